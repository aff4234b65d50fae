"""Lets idle threads run a declaration that cannot be split, with zeros for the numbers that they cannot work out.

const Row row(base + i / width, scale[i]);    const Row row(active ? base + i / width : 0, active ? scale[i] : 0);
"""

from __future__ import annotations

from resync.model.nodes import Braces, Call, Declare, Expr, Name
from resync.rewrite.moves.conditions import binds_loosely
from resync.rewrite.moves.speculation import IdleThreads
from resync.rewrite.text.draft import Draft
from resync.rewrite.text.guards import Guard
from resync.semantics import operations as op
from resync.semantics.effects import Elsewhere, Through, parameter_variables, summary
from resync.semantics.program import Semantics
from resync.semantics.types import INT, Number, Pointer, Reference, Type, decayed


def mask_operands(draft: Draft, idle: IdleThreads, declaration: Declare, guard: Guard) -> bool:
    """Says whether that could be done."""
    if len(declaration.variables) != 1 or draft.function.expansion.trail(declaration.start):
        return False
    variable = declaration.variables[0]
    operands = _unsafe_operands(draft, idle, variable.value) if variable.value else None
    if not operands or variable.storage != "local" or variable.type.is_reference:
        return False
    if not all(_is_harmless(draft.meaning.semantics, each, operands) for each in draft.meaning.operations(variable)):
        return False
    for each in operands:
        text = f"({draft.text(each)})" if binds_loosely(each) else draft.text(each)
        draft.replace(each, f"{' && '.join(guard)} ? {text} : 0")
    return True


def _unsafe_operands(draft: Draft, idle: IdleThreads, node: Expr) -> list[Expr] | None:
    if not isinstance(node, Braces) and idle.is_safe(node) and not draft.meaning.may_fault_if_read(node):
        return []
    if not isinstance(node, Braces) and draft.meaning.is_always(node, _takes_zero):
        return [node]
    is_named = isinstance(node, Call) and isinstance(node.callee, Name)
    if not (is_named or isinstance(node, Braces)):
        return None
    parts = node.arguments if isinstance(node, Call) else node.items if isinstance(node, Braces) else []
    found = [_unsafe_operands(draft, idle, part) for part in parts]
    return [each for own in found for each in own or ()] if None not in found and (parts or not is_named) else None


def _takes_zero(type_: Type) -> bool:
    """It comes out of the `?:` with the type that it had."""
    type_ = decayed(type_)
    return isinstance(type_, Pointer) or (isinstance(type_, Number) and type_.size >= INT.size)


def _is_harmless(semantics: Semantics, operation: op.Operation, masked: list[Expr]) -> bool:
    """Apart from those operands, it does nothing but put an object together, whatever their values."""
    if isinstance(operation, op.Address) and operation.is_binding and operation.place.node in masked:
        return isinstance(operation.type, Pointer) and operation.type.to.const  # it will be bound to a copy
    if any(each.contains(operation.node) for each in masked) and not _builds(operation):
        return True
    match operation:
        case op.Initialize(value=value):
            return _is_harmless(semantics, value, masked)
        case op.Invoke(receiver=None) if _only_builds(semantics, operation):
            return all(_is_harmless(semantics, each, masked) for each in operation.arguments)
        case op.Aggregate() | op.Convert() | op.Temporary(destructor=None) | op.Address(place=op.Temporary()):
            return all(_is_harmless(semantics, each, masked) for each in operation.operands())
    # Any other operand is one that idle threads can evaluate.
    return not _builds(operation) and not any(operation.node.contains(each) for each in masked)


def _builds(operation: op.Operation) -> bool:
    """It may be an implicit constructor, which is given its operand's node."""
    is_made = isinstance(operation, op.Invoke) and operation.constructs
    return is_made or isinstance(operation, (op.Initialize, op.Temporary, op.Choice, op.Presumed, op.Unknown))


def _only_builds(semantics: Semantics, call: op.Invoke) -> bool:
    callee = semantics.code(call.callee)
    effects = summary(callee)
    referred = {
        Through(each)
        for each in parameter_variables(callee)
        if each and isinstance(callee.variable_type(each), Reference)
    }
    own = {Elsewhere.TEMPORARY, Through(None)}
    is_quiet = not (effects.unknown or effects.primitives or effects.may_fault)
    return is_quiet and effects.writes <= own and effects.reads <= own | referred and referred.isdisjoint(effects.keeps)
