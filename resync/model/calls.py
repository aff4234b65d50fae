"""Which functions a call may reach."""

from __future__ import annotations

import re

from resync.model.functions import Function
from resync.model.names import Bindings, Names, is_scalar
from resync.model.nodes import Call, Expr, Member, Name, Type
from resync.syntax.heads import parameter_name
from resync.syntax.limits import Unreadable
from resync.syntax.namespaces import borrowed_namespaces, named_in_usings
from resync.syntax.outline import Declaration, Scope
from resync.syntax.vocabulary import LEGACY, MASKED, VECTOR_BYTES

_LIBRARIES = {"std", "thrust", "cuda"}


def callees(names: Names, call: Call, function: Function, bindings: Bindings) -> list[Declaration]:
    """The definitions that fit a call. Several are left where types do not settle it."""
    callee, name = call.callee, call.name
    pool: list[Declaration]
    if isinstance(callee, Name) and not callee.variable and not names.variable(callee, function, bindings):
        pool = _by_name(names, callee, function, bindings)
        pool = pool + _by_arguments(names, call, pool, function, bindings)
    elif isinstance(callee, Member) and names.functions(name):
        pool = methods(names, _holder_of(names, callee, function, bindings), name, function)
    else:
        holder = names.type_of(callee, function, bindings)
        pool = methods(names, holder, "operator()", function) if holder and names.classes(holder.name) else []
    return fitting(names, pool, call.arguments, function, bindings, call)


def _holder_of(names: Names, member: Member, function: Function, bindings: Bindings) -> Type | None:
    if member.qualifier:
        return names.canonical(Type(member.qualifier), function, bindings)
    holder = names.type_of(member.base, function, bindings)
    stands_in_for_pointer = member.arrow and holder and holder.is_value and names.classes(holder.name)
    return None if stands_in_for_pointer else holder


def methods(names: Names, holder: Type | None, name: str, function: Function) -> list[Declaration]:
    every = [d for d in names.functions(name) if names.owner(d)]
    if holder and (classes := names.classes(holder.name)):
        near = _in_classes(names, every, names.nearest(holder.name, function)) if len(holder.words) == 1 else []
        found = near or _in_classes(names, every, classes)
        return found + _overriders(names, every, found)
    if holder and holder.words[:1] in (("cub",), ("cg",), ("cooperative_groups",)):
        return []
    if holder and len(holder.words) > 1 and holder.arguments:  # `conditional<test, Fast, Slow>::type`
        choices = (names.canonical(Type.read(argument), function).name for argument in holder.arguments)
        classes = [scope for choice in choices for scope in names.classes(choice)]
        if len(classes) > 1 and (chosen := _in_classes(names, every, classes)):
            return chosen
    # Any class in view might be a type that is a template parameter or cannot be seen. A named one is a library's.
    is_dependent = not holder or len(holder.words) > 1 or names.is_template_parameter(holder.name, function)
    return every if is_dependent else []


def _overriders(names: Names, pool: list[Declaration], found: list[Declaration]) -> list[Declaration]:
    bases = {each.scope for each in found if "virtual" in each.words}
    others = (each for each in pool if bases and each not in found)
    return [each for each in others if (owner := names.owner(each)) and not bases.isdisjoint(names.with_bases(owner))]


def _in_classes(names: Names, pool: list[Declaration], classes: list[Scope]) -> list[Declaration]:
    own = [d for d in pool if names.owner(d) in classes]
    usings = (member.code for scope in classes for member in scope.members if member.code.startswith("using"))
    if not pool or (own and not any(re.search(rf"::\s*{re.escape(own[0].name)}\s*;", code) for code in usings)):
        return own
    scopes = [each for scope in classes for each in names.with_bases(scope)]
    is_open = any(parameter_name(p) in scope.bases for scope in scopes for p in scope.template_parameters)
    return [d for d in pool if names.owner(d) in scopes] or [d for d in pool if is_open and names.owner(d)]


def _by_name(names: Names, callee: Name, function: Function, bindings: Bindings) -> list[Declaration]:
    pool = names.functions(callee.text)
    if not pool:
        return []
    free = [d for d in pool if not names.owner(d)]
    if callee.qualifier:
        owner = names.canonical(Type(callee.qualifier), function, bindings)
        is_plain = len(Type(callee.qualifier).words) == 1 and owner.name == Type(callee.qualifier).name
        if classes := names.nearest(owner.name, function) if is_plain else names.classes(owner.name):
            return _in_classes(names, pool, classes)
        if inside := _in_namespace(names, free, owner.name):
            return inside
        if owner.name in _LIBRARIES:
            return []
        is_dependent = any(names.is_template_parameter(word, function) for word in owner.words)
        return [d for d in pool if d not in free] if is_dependent else [d for d in free if not d.namespaces]
    for scope in names.enclosing(names.owner(function.declaration)):
        if scope and (own := _in_classes(names, pool, [scope])):
            return own
    here = function.declaration.namespaces
    enclosing = [d for d in free if d.namespaces == here[: len(d.namespaces)]]
    deepest = max((len(d.namespaces) for d in enclosing), default=0)
    return [d for d in enclosing if len(d.namespaces) == deepest] or _brought_in(free, function)


def _in_namespace(names: Names, pool: list[Declaration], namespace: str) -> list[Declaration]:
    if inside := [d for d in pool if d.head and namespace in (*d.namespaces, d.head.qualifier)]:
        return inside
    borrowed = {other for unit in names.visible for other in borrowed_namespaces(unit.code).get(namespace, ())}
    return [d for d in pool if not borrowed.isdisjoint(d.namespaces[-1:])]


def _by_arguments(
    names: Names, call: Call, found: list[Declaration], function: Function, bindings: Bindings
) -> list[Declaration]:
    """The functions that lie in the namespace of an argument's class."""
    is_plain = isinstance(call.callee, Name) and not call.callee.qualifier and not any(map(names.owner, found))
    others = [d for d in names.functions(call.name) if d.namespaces and d not in found] if is_plain else []
    types = (names.type_of(argument, function, bindings) for argument in call.arguments if others)
    homes = {(scope.name, scope.namespaces) for type_ in types if type_ for scope in names.classes(type_.name)}
    return [d for d in others if not names.owner(d) and any(n in d.words and d.namespaces == ns for n, ns in homes)]


def _brought_in(pool: list[Declaration], function: Function) -> list[Declaration]:
    """Those that a `using` names, if any does."""
    if len({definition.namespaces for definition in pool}) < 2:
        return pool
    used = named_in_usings(function.declaration.unit.code, 0, function.declaration.end)
    return [definition for definition in pool if used.issuperset(definition.namespaces[-1:])] or pool


def fitting(
    names: Names,
    pool: list[Declaration],
    arguments: list[Expr],
    function: Function,
    bindings: Bindings,
    call: Call | None = None,
) -> list[Declaration]:
    count = len(arguments)
    prototypes = [d for d in pool if not d.has_body and d.takes(count)]  # they may hold the default arguments
    found = [d for d in pool if d.has_body and (d.takes(count) or any(is_prototype_of(p, d) for p in prototypes))]
    is_builtin = call is not None and (call.name in LEGACY or call.name in MASKED)
    if len(found) > 1 or (found and is_builtin):
        types = [names.type_of(argument, function, bindings) for argument in arguments]
        scores = {definition: _score(names, definition, types, is_builtin) for definition in found}
        best = max(scores.values())
        found = [d for d in found if scores[d] == best and (best > 0 or not is_builtin)]
        found = [d for d in found if d.unit in names.near] or found
        found = [d for d in found if d.head and d.head.on_device] or found
    return found


def is_prototype_of(prototype: Declaration, definition: Declaration) -> bool:
    a, b = prototype.head, definition.head
    if not a or not b or prototype.has_body or (a.name, a.accepted) != (b.name, b.accepted):
        return False
    return (prototype.scope.name or a.qualifier) == (definition.scope.name or b.qualifier) or not prototype.scope.parent


def _score(names: Names, definition: Declaration, types: list[Type | None], against_builtin: bool) -> int:
    """How well known argument types fit: each exact match counts, and one that cannot convert rules it out."""
    try:
        signature = names.project.function(definition, signature_only=True)
    except Unreadable:
        return 0
    score = 0
    for index, (parameter, given) in enumerate(zip(signature.parameters, types, strict=False)):
        wanted = names.canonical(parameter.type, signature)
        if given is None:
            continue
        if wanted.name == "uint1" and given.name != "uint1" and parameter.value:  # a mask that a fix has added
            return -1
        if not _is_concrete(names, wanted) or not _is_concrete(names, given):
            if not wanted.is_value and given.is_value and _is_concrete(names, given) and given.name != "int":
                return -1
            continue
        converts = wanted.name == given.name or (is_scalar(wanted) and is_scalar(given))
        if wanted.is_value != given.is_value or not converts:
            return -1
        # Against a builtin, only a type that it does not take itself speaks for the project's own overload.
        suits_builtin = against_builtin and is_scalar(wanted) and (index > 0 or wanted.name != "double")
        if wanted.words == given.words and not suits_builtin:
            score += 1
    return score


def _is_concrete(names: Names, type_: Type) -> bool:
    return is_scalar(Type(type_.base)) or type_.name in VECTOR_BYTES or bool(names.classes(type_.name))
