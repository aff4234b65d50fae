"""Calls of what the table of primitives lists: their arguments' conversions and their types."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

from resync.model.nodes import Asm, Call, Member, Name, Node
from resync.semantics import operations as op
from resync.semantics.code import Code
from resync.semantics.conversions import convert, materialized
from resync.semantics.library import class_type
from resync.semantics.names import template_argument, text_type
from resync.semantics.operations import Operation
from resync.semantics.scopes import Argument, Closure, Object
from resync.semantics.types import (
    BUILT_IN,
    NUMBERS,
    VOID,
    Doubt,
    Library,
    Pointer,
    Reference,
    Type,
    Unknown,
    Vector,
    as_number,
    common_number,
    decayed,
    innermost,
    promoted,
)
from resync.semantics.values import address, place_of, presumed, read, unknown
from resync.syntax.primitives import GROUP_TYPES, LIBCU, PIPELINE, Memory, Primitive, Result
from resync.syntax.ptx import instructions


def suits(row: Primitive, arguments: list[Operation]) -> bool:
    """CUDA's own functions take numbers and pointers, and only so many."""
    if (
        row.library == LIBCU
        and row.parameters
        and not any(isinstance(each.type, Library) and each.type.name == PIPELINE for each in arguments[-1:])
    ):
        return False
    is_variadic = "..." in row.parameters
    takes_objects = (
        bool(row.library) or row.memory is not Memory.NONE or (not row.synchronizes and row.returns in BUILT_IN)
    )
    are_plain = not any(
        isinstance(each.type, (Object, Closure)) or (isinstance(each.type, Vector) and each.type.element.size > 2)
        for each in arguments
    )
    return (is_variadic or len(arguments) <= len(row.parameters)) and (takes_objects or are_plain)


def primitive_call(
    code: Code, node: Node, row: Primitive, arguments: list[Operation], is_certain: bool = True
) -> Operation:
    if row.result is Result.SAME_OBJECT and len(arguments) == 1:
        place = materialized(code, arguments[0])
        explicit = _explicit(code, node)
        return op.Pointee(
            node, place.type, address(place), is_expiring=not isinstance(explicit, Reference) or explicit.is_rvalue
        )
    spelled = [row.parameters[index] if index < len(row.parameters) else "..." for index in range(len(arguments))]
    passed = [_passed(code, row, *pair) for pair in zip(arguments, spelled, strict=True)]
    call = op.PrimitiveCall(node, _result_type(code, node, row, arguments, spelled), row, passed, is_certain)
    # A library calls the functors and the operators of whatever it is given.
    runs_user_code = (
        any(isinstance(each.type, (Object, Closure)) for each in arguments) and row.memory is not Memory.OUTSIDE
    )
    return presumed(call, "", arguments, Doubt.UNRESOLVED) if runs_user_code else call


def _passed(code: Code, row: Primitive, given: Operation, spelled: str) -> Operation:
    may_be_output = spelled.endswith("&") or (
        row.library and row.memory is Memory.WRITES and not isinstance(given.type, (Library, Pointer))
    )
    if may_be_output and (place := place_of(given)) and not place.type.const:
        return address(place, is_binding=True)
    if spelled in NUMBERS:
        return convert(code, given, NUMBERS[spelled])
    return convert(code, given, given.type) if isinstance(given.type, Unknown) else read(given)


def _explicit(code: Code, node: Node) -> Argument | None:
    path = node.callee.path if isinstance(node, Call) and isinstance(node.callee, (Name, Member)) else ()
    written = next((each.arguments for each in reversed(path) if each.arguments), None)
    return template_argument(code.context, written[0], at=code.at(node)) if written else None


def _result_type(code: Code, node: Node, row: Primitive, arguments: list[Operation], spelled: list[str]) -> Type:
    if row.returns in GROUP_TYPES or row.returns == PIPELINE:
        return class_type(code.view, row.library, row.returns, lanes=_explicit(code, node))
    if row.returns not in ("T", "F", "U"):
        return NUMBERS.get(row.returns) or BUILT_IN.get(row.returns) or text_type(code.view.context(()), row.returns)
    types = list(_types_of_t(arguments, spelled))
    numbers = [number for each in types if (number := as_number(each))]
    if not types:
        explicit = _explicit(code, node)
        return explicit if isinstance(explicit, Type) else Unknown(Doubt.UNSEEN)
    if len(numbers) < len(types):
        return next(each for each in types if not as_number(each))
    common = reduce(common_number, numbers, promoted(numbers[0]))
    if row.returns == "F" and not common.is_floating:
        return NUMBERS["double"]
    return common if row.memory is Memory.NONE else numbers[0]


def _types_of_t(arguments: list[Operation], spelled: list[str]) -> Iterator[Type]:
    for each, name in zip(arguments, spelled, strict=True):
        type_ = decayed(innermost(each.type) if name == "T" else each.type)  # a reduction may take a thread's items
        if name == "T":
            yield type_
        elif name.endswith("T*") and isinstance(type_, Pointer):
            yield type_.to.bare


def assembly(code: Code, node: Asm) -> Operation:
    outputs = [code.meaning(each) for each in node.outputs]
    inputs = [convert(code, meaning, decayed(meaning.type)) for meaning in map(code.meaning, node.inputs)]
    listed, places = instructions(node.template), [place for each in outputs if (place := place_of(each))]
    if len(places) < len(outputs):
        return unknown(node, [*outputs, *inputs], VOID, is_call=True)
    result = op.Assembly(node, VOID, listed, places, inputs, node.updates)
    is_understood = node.is_whole and all(each.primitive for each in listed)
    return result if is_understood else presumed(result, "", inputs, Doubt.UNSEEN)
