"""Evaluates constant expressions that call functions. All others are folded as they are read."""

from __future__ import annotations

from resync.model.nodes import Block, Declare, If, Jump, Statement, Variable
from resync.semantics import operations as op
from resync.semantics.code import Code
from resync.semantics.conversions import truth
from resync.semantics.values import arithmetic, converted, integer_in, number
from resync.syntax.limits import Unreadable
from resync.syntax.primitives import Result

_MAX_DEPTH = 40  # of calls
Locals = dict[Variable, int | None]


class _NotConstant(Exception):
    pass


def evaluated(code: Code, operation: op.Operation) -> int | None:
    try:
        return _value(code, operation, {}, 0)
    except (_NotConstant, Unreadable):
        return None


def _value(code: Code, operation: op.Operation, known: Locals, depth: int) -> int:
    def folded(operand: op.Operation) -> op.Constant:
        return number(operand.node, _value(code, operand, known, depth), operand.type)

    result: int | None = None
    match operation:
        case op.Constant():
            result = integer_in(operation)
        case op.Read(place=op.Local(variable=variable)):
            result = known.get(variable)
        case op.Convert():
            result = integer_in(converted(folded(operation.value), operation.type))
        case op.Arithmetic():
            result = integer_in(
                arithmetic(operation.node, operation.operator, folded(operation.left), folded(operation.right))
            )
        case op.Select():
            result = _value(
                code, operation.then if folded(operation.condition).value else operation.otherwise, known, depth
            )
        case op.PrimitiveCall() if operation.primitive.result in (Result.MINIMUM, Result.MAXIMUM):
            pick = min if operation.primitive.result is Result.MINIMUM else max
            result = pick(_value(code, each, known, depth) for each in operation.arguments)
        case op.Invoke(receiver=None) if depth < _MAX_DEPTH and operation.callee.is_declared("constexpr"):
            function = operation.callee.function
            given = [_value(code, each, known, depth) for each in operation.arguments]
            result = _run(
                code.of(operation.callee), function.body, dict(zip(function.parameters, given, strict=False)), depth + 1
            )
    if result is None:
        raise _NotConstant
    return result


def _run(code: Code, statement: Statement | None, known: Locals, depth: int) -> int | None:
    """What it returns, if it does."""
    match statement:
        case Block():
            return next(
                (found for each in statement.statements if (found := _run(code, each, known, depth)) is not None), None
            )
        case If(setup=None):
            holds = _value(code, truth(code, code.meaning(statement.condition)), known, depth)
            return _run(code, statement.then if holds else statement.otherwise, known, depth)
        case Jump(kind="return"):
            return _value(code, code.meaning(statement), known, depth)
        case Declare():
            for variable in statement.variables:
                if isinstance(declared := code.meaning(variable), op.Initialize):
                    known[variable] = _value(code, declared.value, known, depth)
        case Statement():
            raise _NotConstant
    return None
