"""Bytes, spans, lines and edits. Nothing here knows C++."""

from resync.source.edits import Edit, apply_edits
from resync.source.flags import Flags
from resync.source.text import Source, Span

__all__ = ["Edit", "Flags", "Source", "Span", "apply_edits"]
