"""A file's bytes, and positions in them."""

from __future__ import annotations

import re
from bisect import bisect_right
from codecs import BOM_UTF8
from functools import cached_property
from pathlib import Path
from typing import NamedTuple


class Span(NamedTuple):
    """A half-open range of bytes in the file at an absolute path."""

    path: Path
    start: int
    end: int


class Source:
    """Bytes as the user saved them. They are decoded for display only."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        self.data = data

    @cached_property
    def line_starts(self) -> list[int]:
        first = len(BOM_UTF8) if self.data.startswith(BOM_UTF8) else 0
        return [first, *(match.end() for match in re.finditer(b"\n", self.data))]

    def line(self, offset: int) -> int:
        """The line of an offset, counted from 1."""
        return max(bisect_right(self.line_starts, offset), 1)

    def column(self, offset: int) -> int:
        """The column of an offset in characters, counted from 1."""
        return len(self.text(self.line_starts[self.line(offset) - 1], offset)) + 1

    def line_text(self, line: int) -> str:
        end = self.line_starts[line] if line < len(self.line_starts) else len(self.data)
        return self.text(self.line_starts[line - 1], end).rstrip("\r\n")

    def text(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="replace")
