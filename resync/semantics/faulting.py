"""What may be undefined in a thread that was never meant to run it: a division, a subscript, a missing `return`."""

from __future__ import annotations

from resync.model.nodes import (
    Assign,
    Binary,
    Block,
    If,
    Index,
    Jump,
    Member,
    Node,
    Variable,
    enclosing_lambda,
)
from resync.semantics import operations as op
from resync.semantics.code import Code
from resync.semantics.operations import Operation
from resync.semantics.types import INT, Array, Pointer, as_number
from resync.semantics.values import integer_in


def is_safe_divisor(code: Code, divisor: Operation) -> bool:
    number, is_nonzero = as_number(divisor.type), isinstance(divisor, op.Constant) and divisor.value != 0
    return bool(number and number.is_floating) or is_nonzero or _is_extent(code, divisor)


def _is_extent(code: Code, value: Operation) -> bool:
    """A field of `blockDim` or `gridDim`, perhaps under another name."""
    if not (number := as_number(value.type)) or number.size < INT.size:
        return False
    match value:
        case op.Convert(value=inner):
            return _is_extent(code, inner)
        case op.Read(place=op.Local(variable=Variable(value=Member() as given, storage="local") as local)):
            return _is_only_read(code, local) and _is_extent(code, code.meaning(given))
    return isinstance(value, op.Builtin) and value.name.endswith("Dim")


def _is_only_read(code: Code, local: Variable) -> bool:
    """Each use is an operand of built-in arithmetic, a subscript, or what is assigned to a number."""

    def is_read(use: Node) -> bool:
        user = use.parent
        if isinstance(user, Assign) and use is user.value:
            return isinstance(code.meaning(user), op.Write)
        if isinstance(user, Index) and use is user.index:
            return isinstance(meant := code.meaning(user), op.Pointee) and meant.index is not None
        return isinstance(user, Binary) and isinstance(code.meaning(user), op.Arithmetic)

    return local.type.const or all(is_read(use) and not enclosing_lambda(use) for use in local.uses)


def may_fault(place: op.Place) -> bool:
    match place:
        case op.Field():
            return may_fault(place.holder)
        case op.Pointee(pointer=op.Decay(place=op.Place(type=Array(extent=int() as extent)) as array)):
            index = integer_in(place.index) if place.index else 0
            return index is None or not 0 <= index < extent or may_fault(array)
        case op.Pointee(pointer=op.This(), index=None):
            return False  # the caller answers for its object
        case op.Pointee(pointer=op.Read(place=op.Local(variable=variable)), index=None):
            return not (variable.storage == "parameter" and variable.type.is_reference)
    return isinstance(place, op.Pointee)


def may_be_out_of_range(lent: Operation | None) -> bool:
    """A callee trusts its object and its references."""
    is_moved = isinstance(lent, op.Arithmetic) and isinstance(lent.type, Pointer) and isinstance(lent.left, op.Decay)
    return is_moved or (isinstance(lent, op.Address) and may_fault(lent.place))


def may_be_absent(place: op.Operation) -> bool:
    """It lies behind a pointer, which may be null. Even to bind a reference to it is then undefined."""
    match place:
        case op.Field(holder=whole) | op.Pointee(pointer=op.Decay(place=whole)):
            return may_be_absent(whole)
        case op.Pointee(pointer=op.This(), index=None):
            return False
        case op.Pointee(
            pointer=op.Read(place=op.Local(variable=variable) | op.Captured(variable=Variable() as variable))
        ):
            return not variable.type.is_reference
    return isinstance(place, op.Pointee)


def always_returns(statement: Node | None) -> bool:
    """To run off the end of a function that has a result is undefined."""
    if isinstance(statement, If):
        return always_returns(statement.then) and always_returns(statement.otherwise)
    if isinstance(statement, Block):
        return any(map(always_returns, statement.statements))
    return isinstance(statement, Jump) and statement.kind == "return"
