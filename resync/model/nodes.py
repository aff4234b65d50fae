"""Expressions and statements. Offsets are into the function's expanded text, and nodes compare by identity."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, TypeVar, dataclass_transform

from resync.model.types import Type as Type

N = TypeVar("N", bound="Node")
Storage = Literal["local", "parameter", "shared", "static", "constant"]


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def _node(kind: type[N]) -> type[N]:
    # Making up a docstring and a repr would be most of the cost of importing this module.
    kind.__doc__ = kind.__doc__ or kind.__name__
    return dataclass(eq=False, repr=False, slots=True)(kind)


@_node
class Node:
    start: int
    end: int
    parent: Node | None = field(default=None, init=False)
    walked: list[Node] | None = field(default=None, init=False)
    parts: ClassVar[tuple[str, ...]] = ()  # the fields that hold its children

    def children(self) -> list[Node]:
        found: list[Node] = []
        for name in self.parts:
            part = getattr(self, name)
            if type(part) is list:
                found += part
            elif part is not None:
                found.append(part)
        return found

    def walk(self) -> Sequence[Node]:
        """This node and all below it, in source order."""
        if self.walked is None:
            self.walked, stack = [], [self]
            while stack:
                node = stack.pop()
                self.walked.append(node)
                if node.parts:
                    stack += reversed(node.children())
        return self.walked

    def find(self, kind: type[N]) -> list[N]:
        return [node for node in self.walk() if isinstance(node, kind)]

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def contains(self, other: Node) -> bool:
        return self.start <= other.start and other.end <= self.end


@_node
class Expr(Node):
    parenthesized: bool = field(default=False, init=False)


@_node
class Constant(Expr):
    value: int | None  # None for a float or a string


@_node
class Name(Expr):
    text: str
    variable: Variable | None = None
    qualifier: str = ""  # what stands before the last `::`
    template_arguments: tuple[str, ...] = ()


@_node
class Unary(Expr):
    operator: str
    operand: Expr
    parts = ("operand",)


@_node
class Binary(Expr):
    operator: str
    left: Expr
    right: Expr
    parts = ("left", "right")


@_node
class Assign(Expr):
    """`target = value`, `target += value`, or with no value `++target` and its kin."""

    operator: str  # "" for plain assignment, "+" for `+=` and `++`
    target: Expr
    value: Expr | None
    postfix: bool = False
    parts = ("target", "value")


@_node
class Conditional(Expr):
    condition: Expr
    then: Expr
    otherwise: Expr
    parts = ("condition", "then", "otherwise")


@_node
class Call(Expr):
    callee: Expr
    arguments: list[Expr]
    open: int  # the offset of the parenthesis
    launch: list[Expr] | None = None
    parts = ("callee", "launch", "arguments")

    @property
    def name(self) -> str:
        return self.callee.text if isinstance(self.callee, (Name, Member)) else ""


@_node
class Index(Expr):
    base: Expr
    index: Expr
    parts = ("base", "index")


@_node
class Member(Expr):
    base: Expr
    text: str
    arrow: bool
    template_arguments: tuple[str, ...] = ()
    qualifier: str = ""  # the base class in `this->Base::name`
    parts = ("base",)


@_node
class Cast(Expr):
    type: Type
    operand: Expr
    parts = ("operand",)


@_node
class Braces(Expr):
    """`{a, b}`, `Pair{a, b}`, or the `(a, b)` of a declarator."""

    items: list[Expr]
    type: Type | None = None
    is_designated: bool = False  # the items need not be in the order of the fields
    parts = ("items",)

    @property
    def builds(self) -> Type | None:
        """The type that it names, or that of the variable which it initializes."""
        return self.type or (self.parent.type if isinstance(self.parent, Variable) else None)


@_node
class SizeOf(Expr):
    type: Type
    operands: list[Expr]  # never evaluated
    parts = ("operands",)


@_node
class Lambda(Expr):
    parameters: list[Variable]
    body: Block
    captures: list[Variable]  # those that it declares, as in `[lane = tid % 32]`
    copies: list[Variable]  # the outer locals that it captures by value
    is_mutable: bool
    returns: str
    parts = ("captures", "parameters", "body")


@_node
class Asm(Expr):
    strings: list[tuple[int, int]]  # the contents of each literal
    template: str
    outputs: list[Expr]
    inputs: list[Expr]
    updates: bool  # some output is also read
    colons: list[int]
    parts = ("outputs", "inputs")


@_node
class Opaque(Expr):
    """Something that is not modelled. It may read what it mentions."""

    mentions: list[Expr]
    may_write: bool = False
    parts = ("mentions",)


@_node
class Variable(Node):
    """A declarator, with its initializer."""

    name: str
    type: Type
    name_start: int
    declarator_end: int
    storage: Storage
    value: Expr | None = None
    uses: list[Name] = field(default_factory=list)
    parts = ("value",)


@_node
class Statement(Node):
    """Also stands for a statement with nothing to run, such as `;`."""


@_node
class Block(Statement):
    statements: list[Statement]
    parts: ClassVar[tuple[str, ...]] = ("statements",)


@_node
class Evaluate(Statement):
    expression: Expr
    parts = ("expression",)


@_node
class Declare(Statement):
    variables: list[Variable]  # none for a typedef or the like
    parts = ("variables",)


@_node
class If(Statement):
    setup: Statement | None
    condition: Expr
    then: Statement
    otherwise: Statement | None
    is_constexpr: bool = False
    parts = ("setup", "condition", "then", "otherwise")


@_node
class Loop(Statement):
    kind: Literal["for", "while", "do", "range"]
    setup: Statement | None
    condition: Expr | None
    step: Expr | None
    body: Statement
    parts = ("setup", "condition", "body", "step")


@_node
class Case(Block):
    """The statements after a run of labels. They have no braces of their own."""

    labels: list[Expr]
    is_default: bool
    labels_end: int
    parts = ("labels", "statements")


@_node
class Switch(Statement):
    condition: Expr
    cases: list[Case]
    parts = ("condition", "cases")


@_node
class Label(Statement):
    name: str


@_node
class Jump(Statement):
    kind: Literal["return", "break", "continue", "goto"]
    value: Expr | None = None
    label: str = ""
    target: Node | None = None  # a loop, a switch, a label, or the body that it returns from
    parts = ("value",)


def is_called(name: Name) -> bool:
    return isinstance(name.parent, Call) and name.parent.callee is name


def statement_of(node: Node) -> Statement:
    """The innermost statement that holds a node."""
    return node if isinstance(node, Statement) else next(a for a in node.ancestors() if isinstance(a, Statement))


def statements_in(arm: Statement | None) -> list[Statement]:
    return [] if arm is None else arm.statements if isinstance(arm, Block) else [arm]


def root_variables(place: Expr) -> Iterator[Variable]:
    """Each local that it may name a part of, as `c ? a : b` may of two."""
    match place:
        case _ if variable := root_variable(place):
            yield variable
        case Conditional():
            yield from root_variables(place.then)
            yield from root_variables(place.otherwise)
        case Member(base=whole, arrow=False) | Assign(target=whole, postfix=False) | Binary(operator=",", right=whole):
            yield from root_variables(whole)
        case Cast(operand=whole) if place.type.reference:
            yield from root_variables(whole)
        case Opaque():
            yield from filter(None, map(root_variable, place.mentions))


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
