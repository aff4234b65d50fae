"""Finds a file's declarations by their brackets alone.

Parsing one declaration at a time keeps a misreading inside it, and skips the many that cannot matter.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from resync.source import Span
from resync.syntax.braces import Braces
from resync.syntax.heads import Head, class_head, function_head
from resync.syntax.lexing import IDENTIFIER, LITERAL, closing, words_in
from resync.syntax.limits import MAX_HEAD_BYTES, MAX_NESTING, Unreadable
from resync.syntax.macros import Expansion
from resync.syntax.outline import Declaration, Outline, Scope
from resync.syntax.preprocessor import Unit

_STOP = re.compile(rf"\{{|\}}|;|{LITERAL}")
_NAMESPACE = re.compile(r'(?:namespace(?<!\wnamespace)\b([\w:\s]*+)|extern\s*"C(?:\+\+)?"\s*)$')
_LEAD = re.compile(r"(?:[\s\\]++|(?:public|private|protected)\s*:(?!:))*+")
_INVOCATION = re.compile(r"(\w+)\s*\(")
_NEXT_WORD = re.compile(r"\s*(\w*)")


def outline_of(unit: Unit) -> Outline:
    outline = Outline()
    _Scanner(outline, unit, unit.code, 0, len(unit.code)).scan_all(_Place(outline.scope, (), 0))
    return outline


def local_classes(host: Declaration, expansion: Expansion, start: int, end: int) -> list[Scope]:
    """Those that a statement of a function defines."""
    outline = Outline()
    scanner = _Scanner(outline, host.unit, expansion.text, start, end, (expansion, host.span))
    scanner.scan_all(_Place(outline.scope, host.namespaces, 0))
    for function in outline.functions:
        function.host = host
    return outline.scope.classes


class _Place(NamedTuple):
    scope: Scope
    namespaces: tuple[str, ...]
    depth: int
    is_in_union: bool = False


class _Scanner:
    """Reads a file's code, or what a macro outside any function expands to."""

    def __init__(
        self, result: Outline, unit: Unit, code: str, start: int, end: int, origin: tuple[Expansion, Span] | None = None
    ) -> None:
        self.result, self.unit, self.code, self.position, self.end = result, unit, code, start, end
        self.origin = origin  # the expansion that `code` is the text of, and its invocation
        self.braces = Braces(code, start, end)
        self.unexpandable: set[str] = set()

    def scan_all(self, place: _Place) -> None:
        while self.position < self.end:  # a stray brace closes nothing
            self.scan(place)

    def scan(self, place: _Place) -> None:
        """Read declarations, up to and including the brace that closes their scope."""
        while self.declaration(place):
            pass

    def declaration(self, place: _Place) -> bool:
        """Read one, or return False at the end of the scope."""
        start = head_start = self.position  # the two part at a class's body, an enumeration's, or an initializer
        while True:
            stop, mark = self.next_stop()
            if mark == ";" and head_start > start:
                self.add(start, self.position, place)
                return True
            is_first = head_start == start
            head_start, head = self.read_head(head_start, stop, place)
            start = head_start if is_first else start
            function = function_head(head) if "(" in head else None
            if mark == ";":
                self.add(start, self.position, place, function)
            if mark != "{":
                return mark == ";"
            if head.count("(") > head.count(")") or (function and function.awaits_initializer):
                self.skip_braces(stop)
                if self.next_word() or self.position - start > MAX_HEAD_BYTES:  # the head was never finished
                    return True
            elif namespace := _NAMESPACE.search(head):
                is_inline = head[: namespace.start()].rstrip().endswith("inline")
                names = [] if is_inline else IDENTIFIER.findall(namespace[1] or "")
                inside = (*place.namespaces, *names)
                self.result.namespaces.update(inside[: depth + 1] for depth in range(len(inside)))
                self.enter(stop, place._replace(namespaces=inside))
                return True
            elif function:
                self.position = self.braces.body_end(head_start, stop)
                self.add(head_start, self.position, place, function).has_body = True
                return True
            else:
                self.read_braces(head, stop, place)
                head_start = self.position

    def next_stop(self) -> tuple[int, str]:
        """Move past the next brace or semicolon."""
        while stop := _STOP.search(self.code, self.position, self.end):
            self.position = stop.end()
            if stop[0] in "{};":
                return stop.start(), stop[0]
        self.position = self.end
        return self.end, ""

    def next_word(self, offset: int | None = None) -> str:
        match = _NEXT_WORD.match(self.code, self.position if offset is None else offset, self.end)
        return match[1] if match else ""

    def skip_braces(self, opening: int) -> None:
        self.position = self.braces.body_end(opening, opening)

    def enter(self, opening: int, place: _Place) -> None:
        if place.depth < MAX_NESTING:
            self.scan(place._replace(depth=place.depth + 1))
        else:
            self.position = min(self.braces.partner(opening) + 1, self.end)

    def read_braces(self, text: str, opening: int, place: _Place) -> None:
        """A class, an enumeration or an initializer."""
        head = class_head(text)
        if not head:
            self.skip_braces(opening)
            return
        # The members of a class with neither a name nor a declarator belong to the scope around it.
        if name := head.name or self.next_word(self.braces.partner(opening) + 1):
            scope = Scope(head._replace(name=name), place.scope, place.namespaces)
            self.result.classes.append(scope)
            place.scope.classes.append(scope)
            place = place._replace(scope=scope, is_in_union=False)
        elif head.is_union:
            place = place._replace(is_in_union=True)
        self.enter(opening, place)

    def read_head(self, start: int, end: int, place: _Place) -> tuple[int, str]:
        """Where a declaration starts, and its text up to `end` with macros expanded.

        Whole declarations that macros write ahead of it are read on the way.
        """
        start = self.past_lead(start, end)
        if self.origin:
            return start, self.code[start:end][:MAX_HEAD_BYTES]
        # A run of invocations is taken one by one, so that each function's text is no longer than it must be.
        while (call := _INVOCATION.match(self.code, start, end)) and self.unit.macro(call[1], start):
            after, _ = self.expand_head(start, min(closing(self.code, call.end() - 1, end) + 1, end), place)
            if after == start:
                break
            start = self.past_lead(after, end)
        return self.expand_head(start, end, place)

    def expand_head(self, start: int, end: int, place: _Place) -> tuple[int, str]:
        head = self.code[start:end]
        if not self.unit.macro_names(words_in(head)):
            return start, head[:MAX_HEAD_BYTES]
        expansion = self.try_expanding(start, end)
        if not expansion:
            # What the macro writes may be a function. Reading this stand-in fails in the same way, and is reported.
            stand_in = function_head(f"__device__ {self.next_word(start)}()")
            self.add(start, end, place, stand_in).has_body = stand_in is not None
            return end, ""
        head_start = 0
        for call in expansion.invocations:
            if not call.name.trail and expansion.text[call.start : call.end].rstrip().endswith(("{", "}", ";")):
                written = Span(self.unit.path, call.name.offset, call.last.offset + len(call.last.text))
                inner = _Scanner(self.result, self.unit, expansion.text, call.start, call.end, (expansion, written))
                inner.scan_all(place)
                start, head_start = self.past_lead(written.end, end), call.end + 1
        return start, expansion.text[head_start:].lstrip()[:MAX_HEAD_BYTES]

    def try_expanding(self, start: int, end: int) -> Expansion | None:
        """Running into the limit takes a while, so a text that has done so is not tried again."""
        text = self.code[start:end]
        if text not in self.unexpandable:
            try:
                return self.unit.expand(start, end, words_in(text))
            except Unreadable:
                self.unexpandable.add(text)
        return None

    def past_lead(self, start: int, end: int) -> int:
        lead = _LEAD.match(self.code, start, end)
        return lead.end() if lead else start

    def add(self, start: int, end: int, place: _Place, head: Head | None = None) -> Declaration:
        declaration = Declaration(self.unit, place.scope, start, end, place.namespaces)
        declaration.head, declaration.is_in_union = head, place.is_in_union
        if self.origin:
            expansion, (_, declaration.start, declaration.end) = self.origin
            declaration.generated = (expansion, start, end)
        if head:
            self.result.functions.append(declaration)
            place.scope.functions.append(declaration)
        elif end - start > 1:
            place.scope.members.append(declaration)
        return declaration
