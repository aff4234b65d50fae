"""The meaning of declarations and simple statements, and of what a function does on entry and exit."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from resync.model.functions import lower_expression
from resync.model.nodes import (
    Block,
    Braces,
    Declare,
    Evaluate,
    Expr,
    If,
    Jump,
    Lambda,
    Loop,
    Member,
    Name,
    Node,
    StaticAssert,
    Switch,
    Variable,
    WrittenType,
)
from resync.semantics import operations as op
from resync.semantics.code import Code, walk
from resync.semantics.constants import evaluated
from resync.semantics.conversions import (
    convert,
    default,
    destruction,
    discarded,
    initializer,
    items_of,
    left_out,
    parts_destruction,
    parts_of,
    truth,
)
from resync.semantics.lookup import doubt_in
from resync.semantics.names import named_type, parsed_type, with_layers, written_type
from resync.semantics.operations import Operation
from resync.semantics.overloads import deduced, is_lvalue
from resync.semantics.signatures import declared_types, parameter_types
from resync.semantics.types import (
    LONG,
    VOID,
    Array,
    Doubt,
    Reference,
    Symbol,
    Type,
    Unknown,
    array_of,
    is_scalar,
    pointer_to,
    reference_to,
)
from resync.semantics.values import integer_in, read, unknown
from resync.semantics.variables import own_object, pack_elements
from resync.syntax.limits import Unreadable
from resync.syntax.primitives import Result

_AS_DECLARED = "decltype(auto)"

# Of `auto` results, each for the sake of the last. With arguments that are not known, every overload leads to more.
_MAX_DEDUCTIONS, _MAX_VAGUE_DEDUCTIONS = 24, 1


def variable_type(code: Code, variable: Variable) -> Type:
    instance = code.instance
    if instance and instance.closure and variable in instance.closure.node.captures:
        return code.of(instance.closure.home).variable_type(variable)
    if instance and instance.closure and variable in instance.closure.node.parameters:
        return parameter_types(instance)[instance.closure.node.parameters.index(variable)]
    code.known[variable] = Unknown(Doubt.UNRESOLVED)  # for an initializer that mentions its own variable
    type_ = _own_type(code, variable)
    if instance and doubt_in(type_) is Doubt.UNRESOLVED and variable.name:
        type_ = code.rules.oracle.type_of(instance, variable) or type_
    return type_.qualified(variable.storage == "constant")


def _own_type(code: Code, variable: Variable) -> Type:
    written, value, at = variable.type, variable.value, code.at(variable)
    if value and is_deduced(written) and not (variable.storage == "parameter" and written.base != "auto"):
        value = value.items[0] if isinstance(value, Braces) and not value.type and len(value.items) == 1 else value
        return _deduced(code, written, value, at)
    if variable.storage == "parameter":
        return next(iter(declared_types(code.context, variable)), VOID)
    type_ = written_type(code.context, written, at)
    if (
        isinstance(type_, Array)
        and type_.extent is None
        and isinstance(value, Braces)
        and not isinstance(type_.of, Array)
    ):
        return array_of(type_.of, len(value.items))
    return type_


def is_deduced(written: WrittenType) -> bool:
    return written.base.replace(" ", "") in ("auto", _AS_DECLARED)


def _deduced(code: Code, written: WrittenType, value: Expr, at: int) -> Type:
    if written.base == "auto":
        return deduced(code.context, written, code.meaning(value), at)
    return declared_type(code, value)


def declared_type(code: Code, node: Expr) -> Type:
    """As `decltype` has it."""
    meaning = code.meaning(node)
    if isinstance(node, (Name, Member)) and not node.parenthesized:
        is_reference = isinstance(meaning, op.Pointee)
        named = node.variable if isinstance(node, Name) else None
        return (
            code.variable_type(named)
            if named and isinstance(meaning, op.Constant)
            else (
                reference_to(meaning.type)
                if is_reference
                else meaning.type.qualified(isinstance(meaning, op.Constant) and isinstance(node, Name))
            )
        )
    return (
        reference_to(meaning.type, not is_lvalue(meaning))
        if is_lvalue(meaning) or isinstance(meaning, op.Pointee)
        else meaning.type
    )


def returns(code: Code) -> Type:
    if returns not in code.known:
        code.known[returns] = Unknown(Doubt.UNRESOLVED)  # for a function that calls itself
        with suppress(Unreadable):
            code.known[returns] = _returns(code)
    found: Type = code.known[returns]
    return found


def _returns(code: Code) -> Type:
    instance = code.instance
    assert instance
    text = instance.closure.node.returns if instance.closure else instance.signature.returns
    written = parsed_type(text) if text else WrittenType("void")
    at = instance.closure.node.body.start if instance.closure else instance.signature.parameters_end
    if not written or not is_deduced(written):
        return written_type(code.context, written, at) if written else Unknown(Doubt.UNRESOLVED)
    doubt = doubt_in((*instance.arguments, instance.owner.type if instance.owner else None))
    with code.view.deducing() as count:
        most = _MAX_DEDUCTIONS if not doubt else 0 if code.view.project.is_vast else _MAX_VAGUE_DEDUCTIONS
        if count > most and not instance.closure:
            return with_layers(code.context, Unknown(doubt or Doubt.UNRESOLVED), written, at)
        values = [each.value for each in _live_returns(code) if each.value]
        types = {_deduced(code, written, value, at) for value in (values if _has_open_choice(code) else values[:1])}
    return Unknown(Doubt.OPEN) if len(types) > 1 else types.pop() if types else VOID


def operations_in(code: Code, node: Node) -> Iterator[Operation]:
    """The full expressions of a statement and of those inside it. A lambda's body runs only where it is called."""
    match node:
        case If() | Loop() | Switch() | Block() | Declare():
            tests = [node.condition] if isinstance(node, (If, Loop)) else []
            for child in node.children():
                if child in tests and isinstance(child, Expr):
                    yield condition(code, child)
                elif isinstance(node, Switch) and child is node.condition:
                    yield subject(code, node.condition)
                elif not (isinstance(node, If) and node.is_constexpr and is_discarded(code, child)):
                    yield from operations_in(code, child)
        case _ if type(node) in code.rules.nodes:
            yield code.meaning(node)


def body_of(code: Code) -> Node:
    assert code.instance
    return (code.instance.closure.node if code.instance.closure else code.instance.function).body


def _has_open_choice(code: Code) -> bool:
    return any(each.is_constexpr for each in body_of(code).find(If))


def _live_returns(code: Code) -> Iterator[Jump]:
    body = body_of(code)
    return (each for each in body.find(Jump) if each.target is body and not is_discarded(code, each))


def is_discarded(code: Code, node: Node) -> bool:
    """It lies in the arm of an `if constexpr` that this instance leaves out."""
    for inner in (node, *node.ancestors()):
        branch = inner.parent
        if isinstance(branch, Lambda):
            break
        if isinstance(branch, If) and branch.is_constexpr and inner in (branch.then, branch.otherwise):
            holds = integer_in(condition(code, branch.condition))
            if holds is not None and bool(holds) != (inner is branch.then):
                return True
    return False


def condition(code: Code, node: Expr) -> Operation:
    if (condition, node) not in code.known:
        code.known[condition, node] = truth(code, code.meaning(node))
    found: Operation = code.known[condition, node]
    return found


def claim(code: Code, assertion: StaticAssert) -> Operation:
    if (claim, assertion) not in code.known:
        inside = code.nested(at=assertion.start)
        code.known[claim, assertion] = truth(inside, inside.meaning(lower_expression(assertion.claim)))
    found: Operation = code.known[claim, assertion]
    return found


def subject(code: Code, node: Expr) -> Operation:
    """What a `switch` compares."""
    if (subject, node) not in code.known:
        meaning = code.meaning(node)
        code.known[subject, node] = read(meaning) if is_scalar(meaning.type) else convert(code, meaning, LONG)
    found: Operation = code.known[subject, node]
    return found


def _variable(code: Code, variable: Variable) -> Operation:
    if variable.storage in ("shared", "static") or variable.enumeration:  # set up before the kernel starts
        return op.Steps(variable, VOID, [])
    type_ = code.variable_type(variable)
    place = op.Local(variable, pointer_to(type_.to) if isinstance(type_, Reference) else type_, variable)
    value = initializer(code, type_, variable.value) if variable.value else default(code, variable, type_)
    if variable.storage == "constant" and not isinstance(type_, Array) and doubt_in(type_) is None and is_scalar(type_):
        found = evaluated(code, value)
        if found is not None or not _is_capped(value):
            unknown_value = Symbol((variable, code.context), Doubt.UNRESOLVED)
            value = op.Constant(variable, type_.bare, unknown_value if found is None else found)
    return op.Initialize(variable, VOID, place, value, destruction(code, place))


def _is_capped(value: Operation) -> bool:
    """As in `N < 16 ? N : 16`, whose form tells more than a mere unknown would."""
    parts = walk(value)
    picks = (each for each in parts[:2] if isinstance(each, (op.Select, op.PrimitiveCall)))
    has_limit = any(integer_in(operand) is not None for each in picks for operand in each.operands())
    return has_limit and all(
        isinstance(each, (op.Constant, op.Convert, op.Arithmetic, op.Select))
        or (isinstance(each, op.PrimitiveCall) and each.primitive.result is Result.MINIMUM)
        for each in parts
    )


def _evaluate(code: Code, statement: Evaluate) -> Operation:
    return discarded(code, code.meaning(statement.expression))


def _jump(code: Code, jump: Jump) -> Operation:
    return convert(code, code.meaning(jump.value), code.returns) if jump.value else op.Steps(jump, VOID, [])


def parameters(code: Code) -> list[op.Local]:
    """With packs expanded."""
    if parameters not in code.known:
        assert code.instance
        declared = (code.instance.closure.node if code.instance.closure else code.instance.function).parameters
        variables = [v for each in declared for v in (pack_elements(code, each) if each.is_pack else [each])]
        types = (code.variable_type(each) for each in variables)
        code.known[parameters] = [
            op.Local(v, pointer_to(t.to) if isinstance(t, Reference) else t, v)
            for v, t in zip(variables, types, strict=True)
        ]
    found: list[op.Local] = code.known[parameters]
    return found


def default_argument(code: Code, index: int) -> Operation:
    """It is evaluated inside the callee, where its names are looked up."""
    if (default_argument, index) not in code.known:
        assert code.instance
        parameter = parameters(code)[index].variable
        found: Operation = unknown(parameter, [], code.variable_type(parameter))
        if parameter.value:
            found = initializer(code, code.variable_type(parameter), parameter.value)
        for prototype in () if parameter.value else code.instance.prototypes:
            if value := prototype.signature.parameters[index].value:
                found = code.of(prototype).foreign(
                    parameter, partial(initializer, type_=code.variable_type(parameter), value=value)
                )
        code.known[default_argument, index] = found
    operation: Operation = code.known[default_argument, index]
    return operation


def prologue(code: Code) -> list[Operation]:
    """What runs before the body: the set-up of a constructor's bases and fields."""
    if prologue not in code.known:
        instance, owner = code.instance, code.context.owner
        is_constructor = instance and owner and not instance.closure and instance.head.name == owner.scope.name
        code.known[prologue] = list(_member_setups(code)) if is_constructor else []
    found: list[Operation] = code.known[prologue]
    return found


def _member_setups(code: Code) -> Iterator[Operation]:
    owner = code.context.owner
    assert code.instance and owner
    body = code.instance.function.body
    written, whole = dict(code.instance.function.initializers), own_object(code, body)
    assert whole
    by_type = {
        named_type(code.context, text).bare: text
        for text in written
        if text not in {label for label, _, _ in parts_of(owner)}
    }
    delegates = owner.type.bare in by_type
    for label, type_, field in [("", owner.type.bare, None)] if delegates else parts_of(owner):
        listed = written.pop(label or by_type.get(type_.bare, ""), None)
        if listed or not (field and field.overlaps):
            value = initializer(code, type_, listed) if listed else left_out(code, body, type_, field, zeroes=False)
            stored = pointer_to(type_.to) if isinstance(type_, Reference) else type_
            place = op.Field(value.node, stored, whole, label, bool(field and field.overlaps)) if label else whole
            yield op.Initialize(
                value.node, VOID, place, value if label else op.Aggregate(value.node, owner.type, [""], [value])
            )
    for listed in written.values():  # of parts that are not understood
        yield unknown(listed, [whole, *items_of(code, listed.items)], VOID)


def epilogue(code: Code) -> list[Operation]:
    """What runs after it: the destructors of its parameters, and of a destructor's own fields and bases."""
    if epilogue not in code.known:
        instance, owner, body = code.instance, code.context.owner, body_of(code)
        assert instance
        steps = [step for each in parameters(code) if not instance.head.is_kernel and (step := destruction(code, each))]
        if owner and not instance.closure and instance.head.name.startswith("~") and (whole := own_object(code, body)):
            steps.append(parts_destruction(code, whole, owner))
        code.known[epilogue] = steps
    found: list[Operation] = code.known[epilogue]
    return found


RULES: dict[type[Node], Callable[[Code, Any], Operation]] = {Variable: _variable, Evaluate: _evaluate, Jump: _jump}
