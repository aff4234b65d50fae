"""Files as the editor knows them: their URIs, versions and positions."""

from __future__ import annotations

import re
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from resync.source import Edit, Span, apply_edits

# The protocol's line ends. pygls splits as Python does, so that a form feed would shift every later line.
LINE_END = re.compile(rb"\r\n?|\n")


@dataclass(frozen=True)
class File:
    """An open buffer, or with no version, a file on disk."""

    path: Path
    uri: str
    data: bytes
    version: int | None
    codec: PositionCodec

    @cached_property
    def line_starts(self) -> list[int]:
        # An editor drops the byte order mark as it loads a file. One that it sends is part of its text.
        hidden = len(BOM_UTF8) if self.version is None and self.data.startswith(BOM_UTF8) else 0
        return [hidden, *(match.end() for match in LINE_END.finditer(self.data))]

    @cached_property
    def encoding_is_known(self) -> bool:
        """Whether the editor will read the text that resync read. For a closed file, that takes UTF-8."""
        return self.version is not None or self.data.decode(errors="ignore").encode() == self.data

    def line(self, offset: int) -> int:
        """The line of an offset, counted from 0."""
        return max(bisect_right(self.line_starts, offset) - 1, 0)

    def line_start(self, line: int) -> int:
        return self.line_starts[line] if line < len(self.line_starts) else len(self.data)

    def line_end(self, line: int) -> int:
        return self.line_start(line) + len(self.line_bytes(line).rstrip(b"\r\n"))

    def line_bytes(self, line: int) -> bytes:
        return self.data[self.line_start(line) : self.line_start(line + 1)]

    def position(self, offset: int) -> types.Position:
        line = self.line(offset)
        before = self.data[self.line_starts[line] : offset].decode(errors="replace")
        return types.Position(line, self.codec.client_num_units(before))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.start), self.position(span.end))

    def offset(self, position: types.Position) -> int:
        text = self.data[self.line_start(position.line) : self.line_end(position.line)].decode(errors="replace")
        on_line = types.Position(0, min(position.character, self.codec.client_num_units(text)))
        column = self.codec.position_from_client_units([text], on_line).character
        return self.line_start(position.line) + len(text[:column].encode())

    def text_edits(self, edits: Iterable[Edit]) -> list[types.TextEdit]:
        """Replacements of whole lines. A byte edit may end inside a CRLF or a character, where no position is."""
        runs: list[tuple[int, int, list[Edit]]] = []
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
            start = self.line_start(self.line(edit.start))
            end = self.line_start(self.line(edit.end) + 1)
            run = [edit]
            if runs and start <= runs[-1][1]:
                start, _, run = runs.pop()
                run.append(edit)
            runs.append((start, end, run))
        return [self._replace_lines(*run) for run in runs]

    def _replace_lines(self, start: int, end: int, edits: list[Edit]) -> types.TextEdit:
        first = min(start, edits[0].start)
        moved = [edit._replace(start=edit.start - first, end=edit.end - first) for edit in edits]
        text = apply_edits(self.data[first:end], moved).removeprefix(self.data[first:start])
        return types.TextEdit(self.range(Span(self.path, start, end)), text.decode())
