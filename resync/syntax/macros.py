"""Macro expansion that remembers where each token was written."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from resync.source import Span
from resync.syntax.lexing import IDENTIFIER, LITERAL, TOKEN, words_in
from resync.syntax.limits import MAX_EXPANDED_TOKENS, MAX_NESTING, Unreadable
from resync.syntax.vocabulary import Cue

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
        self._cues: dict[Cue, bool] = {}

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


Lookup = Callable[[str, int], Macro | None]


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


def expand(path: Path, code: str, start: int, end: int, lookup: Lookup) -> Expansion:
    return _Expander(path, code, end, lookup).run(start)


def expand_text(text: str, lookup: Lookup) -> str:
    return expand(Path(), text, 0, len(text), lookup).text


_NOTHING: frozenset[str] = frozenset()
_WORD_OR_STRING = re.compile(rf"\w+|{LITERAL}", re.ASCII)


class _Expander:
    def __init__(self, path: Path, code: str, end: int, lookup: Lookup) -> None:
        self.code, self.end, self.lookup = code, end, lookup
        self.result = Expansion(path)
        self.parts: list[str] = []
        self.length = self.position = self.budget = 0
        self.pending: list[Token | Invocation] = []  # a stack; an invocation marks the end of its own tokens

    def run(self, start: int) -> Expansion:
        self.position = start
        for word in _WORD_OR_STRING.finditer(self.code, start, self.end):
            if word.start() >= self.position and self.lookup(word[0], word.start()):
                self.emit(Token(self.code[self.position : word.start()], self.position, None, (), _NOTHING))
                self.position = word.end()
                self.pending.append(Token(word[0], word.start(), None, (), _NOTHING))
                self.drain()
        self.emit(Token(self.code[self.position : self.end], self.position, None, (), _NOTHING))
        self.result.text = "".join(self.parts)
        return self.result

    def emit(self, token: Token, gap: str = "") -> None:
        self.result.starts.append(self.length)
        self.result.pieces.append(token)
        self.parts.append(token.text + gap)
        self.length += len(token.text) + len(gap)

    def drain(self) -> None:
        while self.pending:
            token = self.pending.pop()
            if isinstance(token, Invocation):
                token.end = self.length - 1
                continue
            macro = None if token.text in token.hidden else self.lookup(token.text, self.position)
            if macro and macro.parameters is None:
                self.substitute(macro, token, token, [])
            elif macro and self.parenthesis_follows():
                self.substitute(macro, token, *self.arguments(macro))
            else:
                self.emit(token, " ")

    def parenthesis_follows(self) -> bool:
        for token in reversed(self.pending):
            if isinstance(token, Token):
                return token.text == "("
        match = TOKEN.search(self.code, self.position, self.end)
        return match is not None and match[0] == "("

    def take(self) -> Token:
        while self.pending:
            if isinstance(token := self.pending.pop(), Token):
                return token
        match = TOKEN.search(self.code, self.position, self.end)
        if not match:
            raise Unreadable("a macro's arguments are never closed")
        self.position = match.end()
        return Token(match[0], match.start(), None, (), _NOTHING)

    def arguments(self, macro: Macro) -> tuple[Token, list[list[Token]]]:
        self.take()
        arguments: list[list[Token]] = [[]]
        depth = 0
        while (token := self.take()).text != ")" or depth:
            depth += (token.text == "(") - (token.text == ")")
            if (
                token.text == ","
                and not depth
                and not (macro.variadic and len(arguments) == len(macro.parameters or ()))
            ):
                arguments.append([])
            else:
                arguments[-1].append(token)
        return token, arguments

    def substitute(self, macro: Macro, name: Token, last: Token, arguments: list[list[Token]]) -> None:
        call = Invocation(macro, name, last, self.length)
        self.result.invocations.append(call)
        trail, hidden, parameters = (*name.trail, (call, BODY)), name.hidden | {macro.name}, macro.parameters or ()
        tokens: list[Token] = []
        operator, produced = "", False
        for text, offset in macro.tokens:
            if text == "##" or (text == "#" and parameters):
                operator = text
                continue
            if text in parameters:
                index = parameters.index(text)
                route = (*name.trail, (call, index))
                given = arguments[index] if index < len(arguments) else []
                new = [Token(t.text, t.offset, t.macro, _route(route, t.trail, name.trail), t.hidden) for t in given]
            else:
                new = [Token(text, offset, macro, trail, hidden)]
            if operator == "#":
                new = [Token('""', -1, macro, trail, hidden)]
            elif operator and produced and tokens[-1].text == ",":
                del tokens[len(tokens) - (not new) :]
            elif operator and produced and new:
                new[0] = Token(self.operand(tokens.pop(), call) + self.operand(new[0], call), -1, macro, trail, hidden)
            tokens += new
            operator, produced = "", bool(new) or (produced and bool(operator))
        self.budget += len(tokens) + len(trail)
        if len(trail) > MAX_NESTING:
            raise Unreadable(f"macros nest deeper than the limit of {MAX_NESTING}")
        if self.budget > MAX_EXPANDED_TOKENS:
            raise Unreadable(f"macro expansion passes the limit of {MAX_EXPANDED_TOKENS:,} tokens")
        self.pending.append(call)
        self.pending += reversed(tokens)

    def operand(self, token: Token, call: Invocation) -> str:
        """An operand of `##`. Arguments are substituted raw, so catch up on what an outer macro would have expanded."""
        text = token.text
        if any(step is not call and slot != BODY for step, slot in token.trail):
            seen = set()
            while (macro := self.lookup(text, self.position)) and macro.parameters is None and text not in seen:
                seen.add(text)
                text = macro.body.strip()
        return text


def _route(route: Trail, own: Trail, shared: Trail) -> Trail:
    """An argument token's trail: into this argument, plus whatever set it apart from the invocation's name."""
    return route if own == shared else (*route, *(step for step in own if step not in shared))
