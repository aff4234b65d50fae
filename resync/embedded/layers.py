"""One step of decoding, with the way back. Text has one character for each byte."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Protocol
from zlib import crc32

HOLE = re.compile(r"HOLE_[0-9A-F]{8}")
TAG = re.compile(rf"/\*{HOLE.pattern}\*/")  # stands for a template's tag that may repeat or drop code
OPERATOR = re.compile(rf"/\*({HOLE.pattern})=\*/")  # marks a `+=` whose operator is a hole


class Unspellable(Exception):
    """An edit that the host has no way to write."""


class Escaping(Protocol):
    def escape(self, text: str) -> str: ...


class Piece(NamedTuple):
    """A range of the outer text, and what it stands for."""

    start: int
    end: int
    text: str
    escaping: Escaping  # of new text here
    is_verbatim: bool = False  # only then can it be edited in part


class Replacement(NamedTuple):
    start: int
    end: int
    text: str


class HoleNames:
    """Names that do not depend on position, so that an edited host decodes to the same ones."""

    def __init__(self) -> None:
        self._ordered = 0

    def __call__(self, spelling: str, is_ordered: bool = False) -> str:
        """An ordered hole, such as `%d`, takes another name if it is copied or moved past its like."""
        self._ordered += is_ordered
        return f"HOLE_{crc32(f'{spelling} {self._ordered * is_ordered}'.encode()):08X}"


class Layer:
    """What lies between two pieces, such as a comment between two literals, survives every edit."""

    def __init__(self, outer: str, pieces: Sequence[Piece]) -> None:
        self.outer = outer
        self.pieces = [piece for piece in pieces if piece.text]
        self.text = "".join(piece.text for piece in self.pieces)
        self._starts = list(accumulate((len(piece.text) for piece in self.pieces), initial=0))

    @cached_property
    def holes(self) -> Mapping[str, str]:
        """How each is written in the outer text."""
        found = (piece for piece in self.pieces if not piece.is_verbatim and HOLE.search(piece.text))
        return {piece.text: self.outer[piece.start : piece.end] for piece in found}

    def outer_range(self, start: int, end: int) -> tuple[int, int]:
        ranges = self._outer_ranges(start, end)
        return ranges[0][0], ranges[-1][1]

    def inner_offset(self, offset: int) -> int | None:
        index = bisect_right(self.pieces, offset, key=lambda piece: piece.start) - 1
        if index < 0 or offset >= (piece := self.pieces[index]).end:
            return None
        return self._starts[index] + (offset - piece.start) * piece.is_verbatim

    def carry(self, edit: Replacement) -> list[Replacement]:
        """The same change, made to the outer text."""
        for offset in (edit.start, edit.end):
            index = self._index(offset)
            if not self.pieces[index].is_verbatim and offset not in self._starts[index : index + 2]:
                raise Unspellable
        first, *rest = self._outer_ranges(edit.start, edit.end)
        text = self._spell(edit.text, self.pieces[self._index(edit.start)].escaping)
        return [Replacement(*first, text), *(Replacement(*each, "") for each in rest)]

    def _index(self, offset: int) -> int:
        return min(bisect_right(self._starts, offset), len(self.pieces)) - 1

    def _outer_ranges(self, start: int, end: int) -> list[tuple[int, int]]:
        first = self._index(start)
        last = max(first, min(bisect_left(self._starts, end), len(self.pieces)) - 1)
        ranges: list[tuple[int, int]] = []
        for piece, at in zip(self.pieces[first : last + 1], self._starts[first:], strict=False):
            if piece.is_verbatim:
                left, right = piece.start + max(start - at, 0), min(piece.start + end - at, piece.end)
            else:
                left, right = (piece.end if start >= len(self.text) else piece.start), piece.end
            ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] == left else left, right))
        return ranges if start < end else [(ranges[0][0], ranges[0][0])]

    def _spell(self, text: str, escaping: Escaping) -> str:
        known = {**self._habits(escaping), **self.holes}
        if not known:
            return escaping.escape(text)
        parts = re.split(f"({'|'.join(map(re.escape, sorted(known, key=len, reverse=True)))})", text)
        return "".join(known[part] if index % 2 else escaping.escape(part) for index, part in enumerate(parts))

    def _habits(self, escaping: Escaping) -> dict[str, str]:
        """How the author mostly writes a line's end, a tab or an accent."""
        counts: Counter[tuple[str, str]] = Counter()
        for piece in (piece for piece in self.pieces if piece.escaping == escaping):
            if piece.is_verbatim:
                counts.update({(blank, blank): piece.text.count(blank) for blank in "\n\t"})
            elif piece.text in ("\n", "\t") or not piece.text.isascii():
                counts[piece.text, self.outer[piece.start : piece.end]] += 1
        return {text: spelling for (text, spelling), count in reversed(counts.most_common()) if count}
