"""Whether an object can be made, set or destroyed at another time than it was, with nobody able to tell."""

from __future__ import annotations

from resync.model.nodes import Node, Variable
from resync.semantics import operations as op
from resync.semantics.classes import Special, constructors, is_assignable, is_trivial
from resync.semantics.code import Code, walk
from resync.semantics.conversions import default, destruction, parts_of
from resync.semantics.effects import Through, keeps_itself, of_operation, summary
from resync.semantics.lookup import bodies_of
from resync.semantics.rivals import open_rivals, scalar_types
from resync.semantics.scopes import Closure
from resync.semantics.signatures import head_of
from resync.semantics.types import Array, Doubt, Library, Reference, Type, innermost


def ends_with_effects(code: Code, variable: Variable) -> bool:
    """Its destructor may do something, or that of a temporary which it keeps alive."""
    type_ = code.variable_type(variable)
    if variable.storage not in ("local", "parameter"):
        return False
    if not isinstance(type_, Reference):
        return not ends_quietly(code, type_, variable)
    bound = walk(code.meaning(variable)) if variable.storage == "local" else []
    return any(isinstance(each, op.Temporary) and not ends_quietly(code, each.type, variable) for each in bound)


def ends_quietly(code: Code, type_: Type, at: Node) -> bool:
    destructor = destruction(code, op.Temporary(at, type_, op.Steps(at, type_, [])))
    return destructor is None or of_operation(code, destructor).is_pure


def has_blank(code: Code, type_: Type, at: Node) -> bool:
    """One can be made from nothing and dropped again, with no effect."""
    if not _has_default_constructor(type_):
        return False
    made = default(code, at, type_)
    effects = of_operation(code, made)
    return (
        effects.is_pure and not effects.reads_memory and not keeps_itself(code, made) and ends_quietly(code, type_, at)
    )


def _has_default_constructor(type_: Type) -> bool:
    type_ = innermost(type_)
    if own := constructors(type_):
        declared = (
            each for body in bodies_of(type_) for each in body.scope.functions if each.name == own[0].declaration.name
        )
        return any(each.takes(0) and "delete" not in head_of(each).specifiers for each in declared)
    parts = (
        part for body in bodies_of(type_) for _, part, field in parts_of(body) if not (field and field.variable.value)
    )
    return not isinstance(type_, (Reference, Library, Closure)) and all(map(_has_default_constructor, parts))


def can_be_set_later(code: Code, type_: Type, at: Node) -> bool:
    """`T x = value;` means the same as `T x; x = value;`."""
    if isinstance(type_, Array):
        return can_be_set_later(code, type_.of, at)
    if not is_assignable(type_):
        return False
    verdicts = {is_trivial(type_, special) for special in (Special.COPY, Special.ASSIGN)}
    if Doubt.UNRESOLVED in verdicts and isinstance(at, Variable) and code.instance and False not in verdicts:
        return bool(code.rules.oracle.is_plain_data(code.instance, at))
    is_copied = (
        verdicts == {True}
        or type_.bare in scalar_types(code)
        or (verdicts <= {True, Doubt.OPEN} and _only_overwrite(code))
    )
    return is_copied and has_blank(code, type_, at)


def _only_overwrite(code: Code) -> bool:
    """Whichever class in view a template is given, assigning to one does no more than set it."""
    rivals = (rival for hidden in ("operator=", "copy") for rival in open_rivals(code, hidden) or ())
    own = Through(None)
    return all(
        not (each.unknown or each.primitives or each.writes - {own} or own in each.reads | each.keeps)
        for each in (summary(code.of(rival)) for rival in rivals)
    )
