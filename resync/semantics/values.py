"""Reads places, takes addresses, and does arithmetic on built-in types. Constants are folded on the way."""

from __future__ import annotations

from resync.model.nodes import Node
from resync.semantics.lookup import doubt_in
from resync.semantics.operations import (
    Address,
    Arithmetic,
    Constant,
    Convert,
    Decay,
    Local,
    Operation,
    Place,
    Pointee,
    Presumed,
    Read,
    Select,
    Steps,
    Unknown,
    Write,
)
from resync.semantics.types import (
    BOOL,
    INT,
    LONG,
    Array,
    Doubt,
    Number,
    Pointer,
    Type,
    as_number,
    common_number,
    decayed,
    pointer_to,
    promoted,
)
from resync.semantics.types import Unknown as UnknownType
from resync.syntax.arithmetic import BINARY

COMPARISONS = ("<", ">", "<=", ">=", "==", "!=")


def number(node: Node, value: int, type_: Type = INT) -> Constant:
    return Constant(node, type_, value)


def integer_in(operation: Operation) -> int | None:
    return operation.value if isinstance(operation, Constant) and isinstance(operation.value, int) else None


def read(operation: Operation) -> Operation:
    """The bits that it holds, or the address of an array."""
    if not isinstance(operation, Place):
        return operation
    kind = Decay if isinstance(operation.type, Array) else Read
    return kind(operation.node, decayed(operation.type), operation)


def address(place: Place, is_binding: bool = False) -> Operation:
    if (
        isinstance(place, Pointee)
        and place.index is None
        and not is_binding
        and isinstance(place.pointer.type, Pointer)
    ):
        return place.pointer
    return Address(place.node, pointer_to(place.type), place, is_binding)


def place_of(operation: Operation) -> Place | None:
    """What it names, if it names anything."""
    node, type_ = operation.node, operation.type
    match operation:
        case Place():
            return operation
        case Select(places=(then, otherwise)):
            return Pointee(
                node, then.type, Select(node, pointer_to(type_), operation.condition, address(then), address(otherwise))
            )
        case Steps(place=Place() as last):
            return Pointee(node, last.type, Steps(node, pointer_to(last.type), [*operation.steps[:-1], address(last)]))
        case Write(gives_old_value=False, place=Local() as target):
            return Pointee(node, type_, Steps(node, pointer_to(type_), [operation, address(target)]))
        case Write(gives_old_value=False):
            return Pointee(
                node,
                type_,
                presumed(Convert(node, pointer_to(type_), operation), "", [operation.place], Doubt.UNRESOLVED),
            )
    return None


def unknown(node: Node, given: list[Operation], type_: Type | None = None, is_call: bool = False) -> Unknown:
    doubts = [doubt for each in given if (doubt := doubt_in(each.type))]
    type_ = type_ or UnknownType(max(doubts, key=lambda doubt: doubt.value, default=Doubt.UNRESOLVED))
    return Unknown(node, type_, [place_of(each) or each for each in given], is_call)


def presumed(guess: Operation, hidden: str, given: list[Operation], doubt: Doubt | None = None) -> Presumed:
    doubts = [each.type.doubt for each in (guess, *given) if isinstance(each.type, UnknownType)]
    worst = max([*doubts, *filter(None, [doubt])], key=lambda each: each.value, default=Doubt.UNRESOLVED)
    return Presumed(guess.node, guess.type, guess, hidden, worst, [place_of(each) or each for each in given])


def converted(value: Operation, type_: Type) -> Operation:
    """Between numbers and pointers."""
    type_, wanted = type_.bare, as_number(type_)
    if value.type.bare is type_:
        return value
    if (constant := integer_in(value)) is not None and wanted and not wanted.is_floating:
        return number(value.node, wanted.wrap(constant), type_)
    return Convert(value.node, type_, value)


def computed_in(operator: str, left: Type, right: Type) -> Number | None:
    a, b = as_number(left), as_number(right)
    return None if not a or not b else promoted(a) if operator in ("<<", ">>") else common_number(a, b)


def arithmetic(node: Node, operator: str, left: Operation, right: Operation) -> Operation:
    """On values that are numbers or pointers, or are taken for such."""
    if operator == "+" and isinstance(right.type, Pointer):
        left, right = right, left
    common, a, b = computed_in(operator, left.type, right.type), integer_in(left), integer_in(right)
    type_: Type | None = BOOL if operator in COMPARISONS else common
    if common and not common.is_floating and a is not None and b is not None and type_:
        result = BINARY[operator](common.wrap(a), b if operator in ("<<", ">>") else common.wrap(b))
        return number(node, int(result) if type_ is BOOL else common.wrap(result), type_)
    if not type_ and isinstance(left.type, Pointer):
        type_ = LONG if isinstance(right.type, Pointer) else left.type
    vague = next((each.type for each in (left, right) if isinstance(each.type, UnknownType)), UnknownType(Doubt.UNSEEN))
    return Arithmetic(node, type_ or vague.part(operator), operator, left, right, common)


def select(node: Node, type_: Type, condition: Operation, then: Operation, otherwise: Operation) -> Operation:
    test = integer_in(condition)
    if test is not None and isinstance(then, Constant) and isinstance(otherwise, Constant):
        return Constant(node, type_, (then if test else otherwise).value)
    return Select(node, type_, condition, then, otherwise)
