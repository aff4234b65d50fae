"""Finds a file's declarations by their brackets alone.

Parsing one declaration at a time keeps a misreading inside it, and skips the many that cannot matter.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from resync.source import Span
from resync.syntax.heads import Head, class_head, function_head, split_template
from resync.syntax.lexing import IDENTIFIER, LITERAL, closing
from resync.syntax.limits import MAX_NESTING, Unreadable
from resync.syntax.macros import Expansion, expand
from resync.syntax.preprocessor import Unit

_STOP = re.compile(rf"[{{}};]|{LITERAL}")
_NAMESPACE = re.compile(r'(?:\bnamespace\b\s*([\w:\s]*)|\bextern\s*"C(?:\+\+)?"\s*)$')
_LEAD = re.compile(r"(?:[\s\\]|(?:public|private|protected)\s*:(?!:))*")
_DECLARED = re.compile(r"\b([A-Za-z_]\w*)\s*(?=[=\[;,{}(:])")


@dataclass(eq=False)
class Scope:
    """A file, or a class in it. Namespaces are only remembered as part of a function's name."""

    name: str = ""
    parent: Scope | None = None
    bases: tuple[str, ...] = ()
    template_parameters: tuple[str, ...] = ()
    is_specialization: bool = False
    members: list[Declaration] = field(default_factory=list)  # whatever is no function
    functions: list[Declaration] = field(default_factory=list)

    @cached_property
    def members_by_word(self) -> dict[str, list[Declaration]]:
        """For each word, the members that might declare it."""
        index = defaultdict(list)
        for member in self.members:
            for word in set(_DECLARED.findall(member.code)):
                index[word].append(member)
        return index


@dataclass(eq=False)
class Declaration:
    unit: Unit
    scope: Scope
    start: int
    end: int
    head: Head | None = None  # for a function
    has_body: bool = False
    namespaces: tuple[str, ...] = ()
    generated: tuple[Expansion, int, int] | None = None  # where a macro wrote it: the expansion, and its range there

    @property
    def span(self) -> Span:
        return Span(self.unit.path, self.start, self.end)

    @property
    def code(self) -> str:
        if self.generated:
            expansion, start, end = self.generated
            return expansion.text[start:end]
        return self.unit.code[self.start : self.end]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(IDENTIFIER.findall(self.code))

    def expansion(self) -> tuple[Expansion, int, int]:
        if self.generated:
            return self.generated
        expansion = expand(self.unit.path, self.unit.code, self.start, self.end, self.unit.macro)
        return expansion, 0, len(expansion.text)


@dataclass
class Outline:
    scope: Scope = field(default_factory=Scope)
    functions: list[Declaration] = field(default_factory=list)  # definitions and prototypes, members too
    classes: list[Scope] = field(default_factory=list)
    unread: list[tuple[int, int]] = field(default_factory=list)  # braces that belong to nothing known


def outline(unit: Unit) -> Outline:
    result = Outline()
    _Scanner(unit, result, unit.code, None).scan(0, len(unit.code), result.scope, (), 0)
    return result


@dataclass
class _Scanner:
    unit: Unit
    result: Outline
    code: str
    origin: tuple[Expansion, int, int] | None  # when scanning an expansion: it, and the range of its invocation

    def scan(self, start: int, end: int, scope: Scope, namespaces: tuple[str, ...], depth: int) -> None:
        code, position = self.code, start
        if depth > MAX_NESTING:
            self.result.unread.append((start, end))
            return
        while stop := _STOP.search(code, position, end):
            position = stop.end()
            if stop[0] == "}":
                start = position
            if stop[0] not in ("{", ";"):
                continue
            start, head = self.read_head(start, stop.start(), scope, namespaces)
            function = function_head(head) if "(" in head else None
            if stop[0] == ";":
                self.add(start, position, scope, function, False, namespaces)
                start = position
                continue
            close = min(closing(code, stop.start()), end)
            position = close + 1
            if head.count("(") > head.count(")") or (function and function.awaits_initializer):
                continue
            if namespace := _NAMESPACE.search(head):
                self.scan(stop.end(), close, scope, (*namespaces, *IDENTIFIER.findall(namespace[1] or "")), depth + 1)
            elif function:
                self.add(start, min(position, end), scope, function, True, namespaces)
            else:
                self.read_braces(head, stop.end(), close, scope, namespaces, depth)
                continue
            start = position
        self.read_head(min(start, end), end, scope, namespaces)

    def read_braces(
        self, head: str, start: int, end: int, scope: Scope, namespaces: tuple[str, ...], depth: int
    ) -> None:
        """A class, an enumeration or an initializer. The declaration goes on to its semicolon."""
        parameters, rest = split_template(head)
        if not (found := class_head(rest)):
            if self.origin is None:
                self.result.unread.append((start, end))
            return
        name, bases = found
        after = re.compile(r"\}\s*(\w*)").match(self.code, end)
        declarator = after[1] if after else ""
        if not name and not declarator:
            self.scan(start, end, scope, namespaces, depth + 1)
            return
        inner = Scope(name or declarator, scope, bases, parameters, bool(name and re.search(rf"\b{name}\s*<", rest)))
        self.result.classes.append(inner)
        self.scan(start, end, inner, namespaces, depth + 1)

    def read_head(self, start: int, end: int, scope: Scope, namespaces: tuple[str, ...]) -> tuple[int, str]:
        """Where a declaration starts, and its text up to `end` with macros expanded."""
        lead = _LEAD.match(self.code, start, end)
        start = lead.end() if lead else start
        head = self.code[start:end]
        unit = self.unit
        if self.origin or len(head) > 20_000:
            return start, head
        words = IDENTIFIER.findall(head)
        if unit.macros.keys().isdisjoint(words) and unit.history.keys().isdisjoint(words):
            return start, head
        try:
            expansion = expand(unit.path, self.code, start, end, unit.macro)
        except Unreadable:
            return start, head
        after = 0
        for call in expansion.invocations:
            text = expansion.text[call.start : call.end].rstrip()
            if not call.name.trail and text.endswith(("{", "}", ";")):
                after, stop = call.end + 1, call.last.offset + len(call.last.text)
                origin = (expansion, call.name.offset, stop)
                _Scanner(unit, self.result, expansion.text, origin).scan(call.start, call.end, scope, namespaces, 0)
                lead = _LEAD.match(self.code, stop, end)
                start = lead.end() if lead else stop
        return start, expansion.text[after:]

    def add(
        self, start: int, end: int, scope: Scope, head: Head | None, body: bool, namespaces: tuple[str, ...]
    ) -> None:
        declaration = Declaration(self.unit, scope, start, end, head, body, namespaces)
        if self.origin:
            expansion, declaration.start, declaration.end = self.origin
            declaration.generated = (expansion, start, end)
        if head:
            self.result.functions.append(declaration)
            scope.functions.append(declaration)
        elif end - start > 1:
            scope.members.append(declaration)
