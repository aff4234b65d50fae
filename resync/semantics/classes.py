"""What a class is made of, and whether making, copying or destroying one runs any code."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum

from resync.model.nodes import Variable
from resync.semantics.lookup import bodies_of, doubt_in
from resync.semantics.names import named_type, written_type
from resync.semantics.scopes import Candidate, ClassBody, Held, Object
from resync.semantics.signatures import head_of, parameter_types, pattern_of
from resync.semantics.types import Doubt, Library, Reference, Type, Unknown, innermost, without_reference
from resync.syntax.spellings import Using


class Special(Enum):
    """The member functions that the compiler writes unless the class does."""

    DEFAULT = "default"
    COPY = "copy"
    ASSIGN = "operator="
    DESTROY = "~"


def fields(body: ClassBody) -> list[Held]:
    if fields not in body.known:
        members = [(each, body.view.project.members(each)) for each in body.scope.members if not each.is_alias]
        body.known[fields] = [
            Held(declared, body, overlaps=member.is_in_union or body.scope.is_union)
            for member, lowered in members
            for declared in lowered.declared
            if isinstance(declared, Variable) and declared.storage == "local"
        ]
    found: list[Held] = body.known[fields]
    return found


def held_type(held: Held) -> Type:
    return written_type(held.context, held.variable.type)


def is_understood(body: ClassBody) -> bool:
    """No member is beyond resync, as a bit field is, and it inherits no constructors."""
    members = [body.view.project.members(each) for each in body.scope.members]
    usings = (d for each in members for d in each.declared if isinstance(d, Using))
    return all(each.is_whole for each in members) and not any(
        u.target[-2:-1] and u.target[-2].name == u.name for u in usings
    )


def bases_of(type_: Type) -> Iterator[Type]:
    """Direct or not."""
    for body in bodies_of(type_):
        for base in body.bases:
            yield base
            yield from bases_of(base)


def derives_from(type_: Type, base: Type) -> bool:
    return isinstance(base, Object) and any(each.bare is base.bare for each in bases_of(type_))


def named(body: ClassBody, name: str) -> list[Candidate]:
    """Its own functions of a name, but for those that are left to the compiler."""
    return [
        Candidate(each, body)
        for each in body.scope.functions
        if each.name == name and "default" not in head_of(each).specifiers
    ]


def constructors(type_: Type) -> list[Candidate]:
    return [each for body in bodies_of(type_) for each in named(body, body.scope.name)]


def conversions(type_: Type) -> list[Candidate]:
    bodies = (body for each in (type_, *bases_of(type_)) for body in bodies_of(each))
    return [Candidate(d, body) for body in bodies for d in body.scope.functions if head_of(d).is_conversion]


def own_special(body: ClassBody, special: Special) -> list[Candidate]:
    if special is Special.DESTROY:
        return named(body, f"~{body.scope.name}")
    candidates = named(body, special.value if special is Special.ASSIGN else body.scope.name)
    if special is Special.DEFAULT:
        return candidates
    unary = (
        each for each in candidates if each.declaration.takes(1) and not head_of(each.declaration).template_parameters
    )
    return [
        each
        for each in unary
        if any(without_reference(t).bare is body.type.bare for t in parameter_types(pattern_of(each))[:1])
    ]


def is_trivial(type_: Type, special: Special) -> bool | Doubt:
    """Whether that runs none of the project's code, or else why this is not known."""
    type_ = innermost(type_).bare
    if isinstance(type_, Unknown):
        return (bool(type_.options) and all(is_trivial(each, special) is True for each in type_.options)) or type_.doubt
    if not isinstance(type_, Object):
        return not isinstance(type_, Library) or special is not Special.DEFAULT or Doubt.UNSEEN
    if special not in type_.facts:
        type_.facts[special] = True  # for a class that seems to hold itself
        doubt = doubt_in(type_)
        with type_.family.context.view.unfolding((type_.family, special), not doubt) as goes_on:
            verdicts = (
                [verdict for body in type_.bodies for verdict in _verdicts(body, special)]
                if goes_on and type_.bodies
                else [doubt or (Doubt.UNSEEN if goes_on else Doubt.UNRESOLVED)]
            )
        doubts = [each for each in verdicts if isinstance(each, Doubt)]
        type_.facts[special] = False not in verdicts and (
            max(doubts, key=lambda doubt: doubt.value) if doubts else True
        )
    found: bool | Doubt = type_.facts[special]
    return found


def _verdicts(body: ClassBody, special: Special) -> Iterator[bool | Doubt]:
    yield not own_special(body, special) and (is_understood(body) or Doubt.UNRESOLVED)
    yield from (is_trivial(base, special) for base in body.bases)
    for field in fields(body):
        written = field.variable.type  # its extents do not matter here, and can be dear to work out
        if all(layer.kind == "[]" for layer in written.layers):
            type_ = named_type(field.context, written.base)
            yield isinstance(type_, Reference) or is_trivial(type_, special)
        yield special is not Special.DEFAULT or not field.variable.value


def is_assignable(type_: Type) -> bool:
    """It has no part that is constant or a reference, and nothing that is deleted."""
    type_ = innermost(type_)
    if type_.const or isinstance(type_, (Reference, Library)):
        return False
    bodies = bodies_of(type_)
    parts = [part for body in bodies for part in (*body.bases, *map(held_type, fields(body)))]
    is_restricted = any("delete" in head_of(each).specifiers for body in bodies for each in body.scope.functions)
    return not is_restricted and all(is_assignable(part) for part in parts if part.bare is not type_.bare)
