"""The state of one pass that turns tree-sitter's nodes into the model's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from tree_sitter import Node as Syntax

from resync.model.nodes import Declared, Expr, Name, Opaque, Statement, Storage, Variable, WrittenType
from resync.syntax.lexing import IDENTIFIER
from resync.syntax.limits import MAX_EXPRESSION_DEPTH, MAX_NESTING, Unreadable
from resync.syntax.parser import HIDDEN_SPECIFIER


class Scoped(NamedTuple):
    """A local name, and the range in which it is visible."""

    start: int
    end: int
    declared: Declared


class Grammar(NamedTuple):
    """How each kind of node is lowered. Expressions and statements hold each other, so both are looked up here."""

    expressions: Mapping[str, Callable[[Lowering, Syntax], Expr]]
    statement: Callable[[Lowering, Syntax], Statement]


def required(node: Syntax, field: str) -> Syntax:
    """A part that only the parser's recovery from an error can leave out."""
    child = node.child_by_field_name(field)
    if not child:
        raise Unreadable("it does not parse")
    return child


class Lowering:
    def __init__(self, text: str, parsed: str, grammar: Grammar) -> None:
        self.text, self.parsed, self.grammar = text, parsed, grammar
        self.names: dict[str, list[Scoped]] = defaultdict(list)  # a using-directive goes under ""
        self.damage: list[tuple[int, int]] = []  # what did not parse, or not as it was meant
        self.unmodelled: list[tuple[int, int]] = []
        # Characters to overwrite before parsing again, where the grammar took a variable for a type or template.
        self.corrections: dict[int, str] = {}
        self._scopes: list[tuple[dict[str, Variable | None], int]] = [({}, len(text))]
        self._has_typename = "typename" in text
        self._depth = 0

    def source(self, node: Syntax) -> str:
        return self.text[node.start_byte : node.end_byte]

    def start_of(self, node: Syntax) -> int:
        """Where a node starts in the text, with any `typename` or attribute that the parser did not get to see."""
        start = blank = node.start_byte
        while blank and self.parsed[blank - 1].isspace():
            blank -= 1
        hidden = HIDDEN_SPECIFIER.search(self.text, blank, start)
        return hidden.start() if hidden else start

    @contextmanager
    def scope(self, node: Syntax) -> Iterator[None]:
        self._scopes.append(({}, node.end_byte))
        if len(self._scopes) > 3 * MAX_NESTING:  # a statement, its arm, and the arm's block
            raise Unreadable(f"statements nest deeper than the limit of {MAX_NESTING}")
        yield
        self._scopes.pop()

    def lookup(self, name: str) -> Variable | None:
        for scope, _ in reversed(self._scopes):
            if name in scope:
                return scope[name]
        return None

    def introduce(self, declared: Declared, start: int) -> None:
        scope, end = self._scopes[-1]
        scope[declared.name] = declared if isinstance(declared, Variable) else None
        self.names[declared.name].append(Scoped(start, end, declared))

    def bring_in(self, whole: Syntax, name: Syntax | None, type_: WrittenType, end: int, storage: Storage) -> Variable:
        """A new variable of the innermost scope, whose declarator stops at `end`."""
        text, start = (self.source(name), name.start_byte) if name else ("", whole.end_byte)
        variable = Variable(whole.start_byte, whole.end_byte, text, type_, start, end, storage)
        if name:
            self.introduce(variable, start)
        return variable

    def use(self, start: int, end: int, text: str) -> Name:
        name = Name(start, end, text, self.lookup(text))
        if name.variable:
            name.variable.uses.append(name)
        return name

    def mentions(self, start: int, end: int) -> list[Expr]:
        """The locals that a stretch of text names, which count as used there."""
        names = [self.use(*word.span(), word[0]) for word in IDENTIFIER.finditer(self.text, start, end)]
        return [name for name in names if name.variable]

    def opaque(self, node: Syntax) -> Opaque:
        self.unmodelled.append((node.start_byte, node.end_byte))
        return Opaque(node.start_byte, node.end_byte, self.mentions(node.start_byte, node.end_byte))

    def note_damage(self, node: Syntax) -> None:
        self.damage.append((node.start_byte, node.end_byte))

    def part(self, node: Syntax, field: str) -> Expr:
        child = node.child_by_field_name(field)
        return self.expression(child) if child else self.opaque(node)

    def expression(self, node: Syntax) -> Expr:
        lower = self.grammar.expressions.get(node.type)
        if not lower:
            return self.opaque(node)
        self._depth += 1
        if self._depth > MAX_EXPRESSION_DEPTH:
            raise Unreadable(f"an expression nests deeper than the limit of {MAX_EXPRESSION_DEPTH}")
        lowered = lower(self, node)
        if self._has_typename and not lowered.parenthesized:
            lowered.start = min(lowered.start, self.start_of(node))
        self._depth -= 1
        return lowered

    def statement(self, node: Syntax) -> Statement:
        return self.grammar.statement(self, node)


def made_up(at: int, type_: WrittenType, value: Expr) -> Variable:
    """A variable that the compiler declares where an expression ends."""
    return Variable(min(at, value.start), at, "", type_, at, at, "local", value)


def mention(variable: Variable, at: int) -> Name:
    variable.uses.append(name := Name(at, at, "", variable))
    return name
