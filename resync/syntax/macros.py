"""Macros, and the way back from expanded text to where it was written."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from resync.source import Span
from resync.syntax.lexing import IDENTIFIER, TOKEN, words_in
from resync.syntax.vocabulary import ANY_NUMBER, Cue

BODY = -1

_DEFINITION = re.compile(r"[\s\\]*([A-Za-z_]\w*)(?:\(([^)]*)\))?", re.ASCII)


class Macro:
    def __init__(self, name: str, listed: str | None, body: str, span: Span | None) -> None:
        self.name, self.body = name, body
        self.span = span  # of the body; None for one that comes from flags
        self.variadic = "..." in (listed or "")
        self.parameters: tuple[str, ...] | None = None  # for an object-like macro
        if listed is not None:
            named = re.sub(r"(^|,)[\s\\]*\.\.\.", ",__VA_ARGS__", listed) if self.variadic else listed
            self.parameters = tuple(IDENTIFIER.findall(named))
        self.is_default = False  # it is set under `#ifndef`, so that a build may give it another value
        self.is_hook = False  # likewise, but it takes arguments, and leaves some for another definition to use
        self._cues: dict[Cue, bool] = {}

    @cached_property
    def unfixed(self) -> Macro:
        """Stands for any value of a default. In an `#if` it still has its own."""
        return Macro(self.name, None, f"({ANY_NUMBER}{self.name} + ({self.body}))", None)

    @cached_property
    def tokens(self) -> list[tuple[str, int]]:
        return [(match[0], match.start()) for match in TOKEN.finditer(self.body)]

    @cached_property
    def words(self) -> frozenset[str]:
        return words_in(self.body).difference(self.parameters or ())

    def shows(self, cue: Cue) -> bool:
        if cue not in self._cues:
            self._cues[cue] = cue.search(self.body)
        return self._cues[cue]


def define(text: str, at: Span | None = None) -> Macro | None:
    """Read what follows `#define`."""
    head = _DEFINITION.match(text)
    return head and Macro(head[1], head[2], text[head.end() :], at and Span(at.path, at.start + head.end(), at.end))


class Invocation:
    __slots__ = ("end", "last", "macro", "name", "start")

    def __init__(self, macro: Macro, name: Token, last: Token, start: int) -> None:
        self.macro, self.name, self.last = macro, name, last
        self.start, self.end = start, -1  # in the expanded text


# How a token got here: through the body, or the numbered argument, of each invocation in turn.
Trail = tuple[tuple[Invocation, int], ...]


class Token(NamedTuple):
    text: str
    offset: int  # in the file, or in the macro's body; -1 for one made by `#` or `##`
    macro: Macro | None
    trail: Trail
    hidden: frozenset[str]


class Spelling(NamedTuple):
    """Where a piece of expanded text is written."""

    span: Span
    macro: Macro | None  # the macro whose body holds it
    trail: Trail


class Expansion:
    """A range of a file with its macros expanded."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = ""
        self.starts: list[int] = []
        self.pieces: list[Token] = []  # a run of plain text is one piece
        self.invocations: list[Invocation] = []

    def piece(self, offset: int) -> tuple[Token, int]:
        index = bisect_right(self.starts, offset) - 1
        return self.pieces[index], offset - self.starts[index]

    def trail(self, offset: int) -> Trail:
        return self.piece(offset)[0].trail

    def outer(self, start: int, end: int) -> Span:
        """The smallest range of the file that stands for this text."""
        (first, ahead), (last, behind) = self.piece(start), self.piece(max(start, end - 1))
        if first.macro is None and last.macro is None and first.trail == last.trail and first.offset >= 0:
            return Span(self.path, first.offset + ahead, max(last.offset + behind + 1, first.offset + ahead))
        begin = first.trail[0][0].name.offset if first.trail else first.offset + ahead
        closer = last.trail[0][0].last if last.trail else None
        return Span(self.path, begin, closer.offset + len(closer.text) if closer else last.offset + behind + 1)

    def spelling(self, start: int, end: int) -> Spelling | None:
        """The outermost place where exactly this text is written in one piece."""
        (first, ahead), (last, behind) = self.piece(start), self.piece(end - 1)
        openings = [(call.name, 0) for call, _ in first.trail if call.start == start]
        endings = [(call.last, len(call.last.text)) for call, _ in last.trail if call.end == end]
        for opener, skip in (*openings, (first, ahead)):
            for closer, length in (*endings, (last, behind + 1)):
                if opener.trail != closer.trail or opener.macro is not closer.macro:
                    continue
                home = opener.macro.span if opener.macro else Span(self.path, 0, 0)
                if home and opener.offset >= 0 and closer.offset >= 0:
                    span = Span(home.path, home.start + opener.offset + skip, home.start + closer.offset + length)
                    return Spelling(span, opener.macro, opener.trail)
        return None
