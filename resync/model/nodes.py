"""Expressions and statements. Offsets are into the function's expanded text, and nodes compare by identity."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple, TypeVar, dataclass_transform

from resync.syntax.spellings import LayerKind, QualifiedName, Using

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


class Layer(NamedTuple):
    kind: LayerKind
    const: bool = False
    extent: Expr | None = None


class WrittenType(NamedTuple):
    """A type as it is spelled. Only `semantics` can say what it means: an alias may hide any layer."""

    base: str  # without qualifiers
    const: bool = False
    volatile: bool = False
    layers: tuple[Layer, ...] = ()  # what a declarator adds, from the base outwards

    @property
    def is_reference(self) -> bool:
        return bool(self.layers) and self.layers[-1].kind in ("&", "&&")

    @property
    def extents(self) -> list[Expr]:
        return [layer.extent for layer in self.layers if layer.extent]


@_node
class Constant(Expr):
    value: int | None  # None for a float or a string
    type: str  # "nullptr" for the null pointer, and "" if it is not known
    text: str = ""  # of a number


@_node
class Name(Expr):
    text: str
    variable: Variable | None = None
    path: QualifiedName = ()  # the whole name, if it is qualified or has template arguments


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
    path: QualifiedName = ()  # as for a name: `this->Base::name<int>`
    parts = ("base",)


@_node
class Cast(Expr):
    type: WrittenType
    operand: Expr
    parts = ("operand",)


@_node
class Braces(Expr):
    """`{a, b}`, `Pair{a, b}`, or the `(a, b)` of a declarator."""

    items: list[Expr]
    type: WrittenType | None = None
    is_round: bool = False
    is_designated: bool = False  # the items need not be in the order of the fields
    parts = ("items",)


@_node
class SizeOf(Expr):
    operand: str  # a type, an expression or a pack
    is_of_pack: bool
    mentions: list[Expr]  # never evaluated
    parts = ("mentions",)


@_node
class PackExpansion(Expr):
    """`pattern...`"""

    pattern: Expr
    parts = ("pattern",)


@_node
class Fold(Expr):
    """`(left + ... + right)`. One side names a pack, and the other may be missing."""

    left: Expr | None
    right: Expr | None
    operator: str
    parts = ("left", "right")


@_node
class Part(Expr):
    """What the name at an index of a structured binding stands for."""

    whole: Expr
    index: int
    parts = ("whole",)


@_node
class RangeEdge(Expr):
    """Where the range of a range-`for` begins or ends."""

    range: Expr
    name: Literal["begin", "end"]
    parts = ("range",)


@_node
class Lambda(Expr):
    parameters: list[Variable]
    body: Block
    captures: list[Variable]  # those that it declares, as in `[lane = tid % 32]`
    by_reference: dict[Variable, bool]  # for each outer local that it uses
    copies_this: bool
    template_parameters: tuple[str, ...]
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
    is_whole: bool = True  # no part of its text is a macro that is not in view
    parts = ("outputs", "inputs")


@_node
class Opaque(Expr):
    """Something that is not modelled. It may do anything, to the locals that it mentions too."""

    mentions: list[Expr]
    parts = ("mentions",)


@_node
class Variable(Node):
    """A declarator, with its initializer."""

    name: str  # empty for one that the compiler makes up
    type: WrittenType
    name_start: int
    declarator_end: int
    storage: Storage
    value: Expr | None = None
    uses: list[Name] = field(default_factory=list)
    is_pack: bool = False
    enumeration: Enumeration | None = None
    parts = ("value",)


@dataclass(eq=False, repr=False)
class Enumeration:
    name: str
    is_scoped: bool
    underlying: str
    enumerators: list[Variable] = field(default_factory=list)


class Alias(NamedTuple):
    name: str
    type: WrittenType


class LocalClass(NamedTuple):
    name: str
    start: int
    end: int


Declared = Variable | Enumeration | Alias | LocalClass | Using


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
class StaticAssert(Declare):
    claim: str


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
    """A range-`for` has the set-up, condition and step that the compiler makes up for it."""

    kind: Literal["for", "while", "do", "range"]
    setup: Statement | None
    condition: Expr | None
    step: Expr | None
    body: Statement
    element: Declare | None = None  # what a range-`for` declares in each round
    parts = ("setup", "condition", "element", "body", "step")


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


def comma_operands(node: Expr | None) -> list[Expr]:
    if isinstance(node, Binary) and node.operator == ",":
        return [*comma_operands(node.left), *comma_operands(node.right)]
    return [node] if node else []


def variables_named(node: Node) -> set[Variable]:
    return {name.variable for name in node.find(Name) if name.variable}


def runs_once(loop: Loop) -> bool:
    return loop.kind == "do" and isinstance(loop.condition, Constant) and loop.condition.value == 0


def enclosing_lambda(node: Node) -> Lambda | None:
    """The innermost whose body or parameters hold a node. What it captures is evaluated outside it."""
    for holder in node.ancestors():
        if isinstance(holder, Lambda) and not any(capture.contains(node) for capture in holder.captures):
            return holder
    return None
