"""Expressions and statements. Offsets are into the function's expanded text, and nodes compare by identity."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, TypeVar

from resync.syntax.lexing import IDENTIFIER, closing_angle, split_commas

_NOT_THE_NAME = {"const", "volatile", "typename", "struct", "class", "union", "enum", "template"}


@cache
def _read_type(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    arguments: list[str] = []
    while (angle := text.find("<")) >= 0:
        close = closing_angle(text, angle)
        text, arguments = f"{text[:angle]} {text[close + 1 :]}", split_commas(text[angle + 1 : close])
    return tuple(word for word in IDENTIFIER.findall(text) if word not in _NOT_THE_NAME), tuple(arguments)


@dataclass(frozen=True, slots=True)
class Type:
    base: str  # as written, without qualifiers
    pointers: int = 0
    reference: bool = False
    extents: tuple[Expr | None, ...] = ()  # of the array, or of the array pointed to
    const: bool = False  # of the base
    volatile: bool = False
    points_to_array: bool = False

    @classmethod
    def read(cls, text: str) -> Type:
        outside = re.sub(r"<.*>", "", text)
        base = re.sub(r"\b(?:const|volatile)\b|[*&]+(?![^<]*>)", " ", text)
        qualifiers = IDENTIFIER.findall(outside)
        return cls(
            " ".join(base.split()),
            outside.count("*"),
            "&" in outside,
            (),
            "const" in qualifiers,
            "volatile" in qualifiers,
        )

    @property
    def words(self) -> tuple[str, ...]:
        return _read_type(self.base)[0]

    @property
    def name(self) -> str:
        """`Tile` in `ns::Tile<32>`."""
        return self.words[-1] if self.words else ""

    @property
    def arguments(self) -> tuple[str, ...]:
        return _read_type(self.base)[1]

    @property
    def is_array(self) -> bool:
        return bool(self.extents) and not self.points_to_array

    @property
    def is_value(self) -> bool:
        return not self.pointers and not self.extents


@dataclass(eq=False, slots=True)
class Node:
    start: int
    end: int
    parent: Node | None = field(default=None, init=False, repr=False)

    def children(self) -> list[Node]:
        found: list[Node] = []
        for name in self.parts:
            part = getattr(self, name)
            if type(part) is list:
                found += part
            elif part is not None:
                found.append(part)
        return found

    parts = ()  # type: tuple[str, ...]

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in source order."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            if node.parts:
                stack += reversed(node.children())

    def find(self, kind: type[N]) -> Iterator[N]:
        return (node for node in self.walk() if isinstance(node, kind))

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def contains(self, other: Node) -> bool:
        return self.start <= other.start and other.end <= self.end


N = TypeVar("N", bound=Node)


@dataclass(eq=False, slots=True)
class Expr(Node):
    parenthesized: bool = field(default=False, init=False, repr=False)


@dataclass(eq=False, slots=True)
class Constant(Expr):
    value: int | None  # None for a float or a string


@dataclass(eq=False, slots=True)
class Name(Expr):
    text: str
    variable: Variable | None = None
    qualifier: str = ""  # what stands before the last `::`
    template_arguments: tuple[str, ...] = ()


@dataclass(eq=False, slots=True)
class Unary(Expr):
    operator: str
    operand: Expr
    parts = ("operand",)


@dataclass(eq=False, slots=True)
class Binary(Expr):
    operator: str
    left: Expr
    right: Expr
    parts = ("left", "right")


@dataclass(eq=False, slots=True)
class Assign(Expr):
    """`target = value`, `target += value`, or with no value `++target` and its kin."""

    operator: str  # "" for plain assignment, "+" for `+=` and `++`
    target: Expr
    value: Expr | None
    postfix: bool = False
    parts = ("target", "value")


@dataclass(eq=False, slots=True)
class Conditional(Expr):
    condition: Expr
    then: Expr
    otherwise: Expr
    parts = ("condition", "then", "otherwise")


@dataclass(eq=False, slots=True)
class Call(Expr):
    callee: Expr
    arguments: list[Expr]
    open: int  # the offset of the parenthesis
    launch: list[Expr] | None = None
    parts = ("callee", "launch", "arguments")

    @property
    def name(self) -> str:
        return self.callee.text if isinstance(self.callee, (Name, Member)) else ""


@dataclass(eq=False, slots=True)
class Index(Expr):
    base: Expr
    index: Expr
    parts = ("base", "index")


@dataclass(eq=False, slots=True)
class Member(Expr):
    base: Expr
    text: str
    arrow: bool
    template_arguments: tuple[str, ...] = ()
    parts = ("base",)


@dataclass(eq=False, slots=True)
class Cast(Expr):
    type: Type
    operand: Expr
    parts = ("operand",)


@dataclass(eq=False, slots=True)
class Braces(Expr):
    """`{a, b}`, `Pair{a, b}`, or the `(a, b)` of a declarator."""

    items: list[Expr]
    type: Type | None = None
    parts = ("items",)


@dataclass(eq=False, slots=True)
class SizeOf(Expr):
    type: Type
    operands: list[Expr]  # never evaluated
    parts = ("operands",)


@dataclass(eq=False, slots=True)
class Lambda(Expr):
    parameters: list[Variable]
    body: Block
    parts = ("parameters", "body")


@dataclass(eq=False, slots=True)
class Asm(Expr):
    strings: list[tuple[int, int]]  # the contents of each literal
    template: str
    outputs: list[Expr]
    inputs: list[Expr]
    updates: bool  # some output is also read
    colons: list[int]
    parts = ("outputs", "inputs")


@dataclass(eq=False, slots=True)
class Opaque(Expr):
    """Something that is not modelled. It may read and write what it mentions."""

    mentions: list[Expr]
    parts = ("mentions",)


@dataclass(eq=False, slots=True)
class Variable(Node):
    """A declarator, with its initializer."""

    name: str
    type: Type
    name_start: int
    declarator_end: int
    storage: Literal["local", "parameter", "shared", "static", "constant"]
    value: Expr | None = None
    uses: list[Name] = field(default_factory=list, repr=False)
    parts = ("value",)


@dataclass(eq=False, slots=True)
class Statement(Node):
    """Also stands for a statement with nothing to run, such as `;`."""


@dataclass(eq=False, slots=True)
class Block(Statement):
    statements: list[Statement]
    parts = ("statements",)


@dataclass(eq=False, slots=True)
class Evaluate(Statement):
    expression: Expr
    parts = ("expression",)


@dataclass(eq=False, slots=True)
class Declare(Statement):
    variables: list[Variable]  # none for a typedef or the like
    parts = ("variables",)


@dataclass(eq=False, slots=True)
class If(Statement):
    setup: Statement | None
    condition: Expr
    then: Statement
    otherwise: Statement | None
    is_constexpr: bool = False
    parts = ("setup", "condition", "then", "otherwise")


@dataclass(eq=False, slots=True)
class Loop(Statement):
    kind: Literal["for", "while", "do", "range"]
    setup: Statement | None
    condition: Expr | None
    step: Expr | None
    body: Statement
    parts = ("setup", "condition", "body", "step")


@dataclass(eq=False, slots=True)
class Case(Block):
    """The statements after a run of labels. They have no braces of their own."""

    labels: list[Expr]
    is_default: bool
    labels_end: int
    parts = ("labels", "statements")


@dataclass(eq=False, slots=True)
class Switch(Statement):
    condition: Expr
    cases: list[Case]
    parts = ("condition", "cases")


@dataclass(eq=False, slots=True)
class Label(Statement):
    name: str


@dataclass(eq=False, slots=True)
class Jump(Statement):
    kind: Literal["return", "break", "continue", "goto"]
    value: Expr | None = None
    label: str = ""
    target: Node | None = field(default=None, repr=False)  # a loop, a switch, a label, or the body that it returns from
    parts = ("value",)


def statement_of(node: Node) -> Statement:
    """The innermost statement that holds a node."""
    return node if isinstance(node, Statement) else next(a for a in node.ancestors() if isinstance(a, Statement))


def statements_in(arm: Statement | None) -> list[Statement]:
    return [] if arm is None else arm.statements if isinstance(arm, Block) else [arm]


def root_variable(place: Expr) -> Variable | None:
    """The local that an assignment to `place` changes. Going through a pointer changes none."""
    while True:
        if isinstance(place, Name):
            return place.variable
        if isinstance(place, Member) and not place.arrow:
            place = place.base
        elif isinstance(place, Index):
            variable = root_variable(place.base)
            return variable if variable and not (variable.type.pointers and not variable.type.is_array) else None
        else:
            return None
