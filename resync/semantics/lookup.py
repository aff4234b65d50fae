"""Finds what one name means: in a function, a class or a namespace."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from operator import attrgetter

from resync.model.functions import Members
from resync.model.nodes import Alias, Declared, Enumeration, LocalClass, Variable
from resync.semantics.scopes import (
    Aliased,
    Candidate,
    ClassBody,
    Context,
    Entity,
    Enumerators,
    Family,
    Functions,
    Held,
    Instance,
    Namespace,
    Object,
    Several,
    Space,
    View,
)
from resync.semantics.types import Array, Doubt, Number, Pointer, Reference, Symbol, Type, Unknown
from resync.syntax.heads import ClassHead, Parameters, class_head
from resync.syntax.lexing import words_in
from resync.syntax.outline import Declaration, Scope
from resync.syntax.primitives import GROUPS
from resync.syntax.scanner import local_classes
from resync.syntax.spellings import QualifiedName, Using

_CONVENTIONAL_ALIASES = {"cg": (GROUPS,)}  # for a file whose alias is in a header that is not in view


class Borrowed:
    """A using-declaration or a namespace's alias, which `names` follows."""

    def __init__(self, target: QualifiedName, context: Context, beside: Entity | None = None) -> None:
        self.target, self.context = target, context
        self.beside = beside  # the functions that the same scope declares under that name


def unqualified(context: Context, name: str, at: int, types_only: bool = False) -> Entity | Borrowed | None:
    opened: list[QualifiedName] = []
    inner: Context | None = context
    while inner:
        if (found := _in_context(inner, name, at, types_only, opened)) is not None:
            return found
        at, inner = at if inner.at is None else inner.at, inner.parent
    view, namespace = context.view, context.namespace
    extra = tuple(space for target in opened if (space := namespace_named(view, namespace, target)))
    key = (unqualified, namespace, name, types_only, extra)
    found_outside: Entity | Borrowed | None = view.remember(
        key, partial(_outwards, view, namespace, name, types_only, extra)
    )
    if found_outside is None and (body := context.owner):
        return member(body.type, name, types_only)  # in a dependent base, as some compilers allow
    return found_outside


def _in_context(
    context: Context, name: str, at: int, types_only: bool, opened: list[QualifiedName]
) -> Entity | Borrowed | None:
    if isinstance(context, Instance) and at:
        names = context.signature.names
        opened += (
            each.declared.target
            for each in names.get("", ())
            if isinstance(each.declared, Using) and each.start <= at < each.end
        )
        for start, end, declared in reversed(names.get(name, ())):
            is_own = not context.closure or context.closure.node.start <= start
            if start <= at < end and is_own and not (types_only and isinstance(declared, Variable)):
                return _local(context, declared, start)
    if name in context.bindings:
        return context.bindings[name]
    if isinstance(context, ClassBody):
        return _in_body(context, name, types_only, skips_dependent=True)
    return None


def _local(instance: Instance, declared: Declared, at: int) -> Entity | Borrowed:
    if not isinstance(declared, LocalClass):
        return _entity(declared, instance, at=at)
    if declared not in instance.known:
        scopes = local_classes(instance.declaration, instance.signature.expansion, declared.start, declared.end)
        instance.known[declared] = Family(declared.name, instance, scopes[:1], (), at)
    family: Family = instance.known[declared]
    return family


def _entity(
    declared: Declared, context: Context, parameters: Parameters = (), overlaps: bool = False, at: int = 0
) -> Entity | Borrowed:
    match declared:
        case Variable():
            return Held(declared, context, parameters, overlaps)
        case Alias():
            return Aliased(declared, _before(declared, context), parameters, at and at - 1)
        case Enumeration():
            return Enumerators(declared, context)
        case Using():
            return Borrowed(declared.target, context)
        case LocalClass():
            return context.view.unknown(Doubt.UNRESOLVED, declared)


def bodies_of(type_: Type) -> list[ClassBody]:
    if isinstance(type_, Unknown):
        return [body for option in type_.options for body in bodies_of(option)]
    return type_.bodies if isinstance(type_, Object) else []


def member(holder: Type, name: str, types_only: bool = False) -> Entity | Borrowed | None:
    """In a class and its bases. A definition that lacks the name is not the one that is meant."""
    bodies = bodies_of(holder)
    found = [each for body in bodies if (each := _in_body(body, name, types_only)) is not None]
    if len(found) < 2:
        return found[0] if found else None
    return joined([each for each in found if not isinstance(each, Borrowed)], doubt_in(holder) or Doubt.UNRESOLVED)


def joined(options: list[Entity], doubt: Doubt) -> Entity:
    if all(isinstance(each, Functions) for each in options):
        sets = [each for each in options if isinstance(each, Functions)]
        return Functions(
            tuple(dict.fromkeys(c for each in sets for c in each.candidates)), all(s.is_whole for s in sets)
        )
    return options[0] if len(set(options)) == 1 else Several(tuple(options), doubt)


def doubt_in(argument: object) -> Doubt | None:
    """The worst doubt about any part of a type or a template argument."""
    if argument is None or isinstance(argument, (int, Number)):
        return None
    if isinstance(argument, (Symbol, Unknown)):
        return argument.doubt
    if isinstance(argument, Object):
        if doubt_in not in argument.facts:
            owner = argument.family.context.owner
            argument.facts[doubt_in] = doubt_in((*argument.arguments, owner.type if owner else None))
        known: Doubt | None = argument.facts[doubt_in]
        return known
    if isinstance(argument, (Pointer, Reference)):
        return doubt_in(argument.to)
    if isinstance(argument, Array):
        return doubt_in((argument.of, argument.extent))
    if isinstance(argument, tuple):
        return max(filter(None, map(doubt_in, argument)), key=lambda doubt: doubt.value, default=None)
    return getattr(argument, "doubt", None)


def _in_body(body: ClassBody, name: str, types_only: bool, skips_dependent: bool = False) -> Entity | Borrowed | None:
    key = (name, types_only)
    if key not in body.known:
        functions = [d for d in body.scope.functions if d.name == name and d.head and "friend" not in d.head.specifiers]
        scopes = [scope for scope in body.scope.classes if scope.name == name]
        members = body.scope.members_by_word.get(name, [])
        is_own_name = name == body.scope.name
        body.known[key] = body.type if is_own_name else _declared(body, name, types_only, functions, scopes, members)
    found: Entity | Borrowed | None = body.known[key]
    if found is not None:
        return found
    pairs = zip(body.scope.bases, body.bases, strict=False)
    bases = (base for text, base in pairs if not (skips_dependent and body.bindings.keys() & words_in(text)))
    return next((each for base in bases if (each := member(base, name, types_only)) is not None), None)


def _declared(
    context: Context,
    name: str,
    types_only: bool,
    functions: list[Declaration],
    scopes: list[Scope],
    members: list[Declaration],
) -> Entity | Borrowed | None:
    """Of what one scope declares under a name, a variable or a function hides a class."""
    lowered = [(member, context.view.project.members(member)) for member in members]
    named = _named(context, name, types_only, lowered)
    overloads = None if types_only or not functions else Functions(tuple(_candidate(d, context) for d in functions))
    if borrowed := next((each for each in named if isinstance(each, Borrowed)), None):
        return Borrowed(borrowed.target, context, overloads)
    if held := [each for each in named if isinstance(each, Held)]:
        return max(held, key=lambda each: each.variable.value is not None)
    if overloads:
        return overloads
    forward = _forward_declarations(name, lowered)
    if scopes or (forward and not named):
        return _family(context, name, scopes, forward)
    return next((each for each in named if isinstance(each, Enumerators)), named[0] if named else None)


def _named(
    context: Context, name: str, types_only: bool, members: list[tuple[Declaration, Members]]
) -> list[Entity | Borrowed]:
    return [
        _entity(declared, context, found.template_parameters, member.is_in_union or member.scope.is_union)
        for member, found in members
        for declared in found.declared
        if declared.name == name and not (types_only and isinstance(declared, Variable))
    ]


def _candidate(declaration: Declaration, context: Context) -> Candidate:
    return Candidate(declaration, context if context.parent else context.view.context(declaration.namespaces))


def _before(alias: Alias, context: Context) -> Context:
    """In `typedef Tile<T> Tile;`, the first `Tile` is still the one outside the class."""
    if not isinstance(context, ClassBody) or not context.parent or alias.name not in words_in(alias.type.base):
        return context
    outer = unqualified(context.parent, alias.name, context.at or 0, types_only=True)
    return context.with_bindings({alias.name: outer}) if isinstance(outer, (Family, Aliased)) else context


def _forward_declarations(name: str, members: list[tuple[Declaration, Members]]) -> list[ClassHead]:
    texts = (member.code for member, found in members if not found.declared and "friend" not in member.head_words)
    heads = (class_head(text.rstrip("; \t\r\n")) for text in texts if "{" not in text)
    return [head for head in heads if head and head.name == name and head.specializes is None]


def _family(context: Context, name: str, scopes: list[Scope], forward: list[ClassHead]) -> Family:
    if (Family, name) not in context.known:
        lists = [scope.template_parameters for scope in scopes if scope.specializes is None]
        lists += [head.template_parameters for head in forward]
        with_defaults = max(lists, key=lambda listed: sum(bool(each.default) for each in listed), default=())
        context.known[Family, name] = Family(name, context, scopes, with_defaults)
    family: Family = context.known[Family, name]
    return family


class _Namesakes:
    """All that is declared under one name outside classes, by namespace."""

    def __init__(self, view: View, name: str) -> None:
        self.functions, self.scopes = defaultdict[Namespace, list[Declaration]](list), defaultdict[
            Namespace, list[Scope]
        ](list)
        self.members = defaultdict[Namespace, list[Declaration]](list)
        for each in view.functions(name):
            if each.head and not each.scope.parent and (space := _home_of(view, each)) is not None:
                self.functions[space].append(each)
        for scope in view.classes(name):
            if scope.parent and not scope.parent.parent:
                self.scopes[scope.namespaces].append(scope)
        for each in view.project.members_by_word.get(name, ()):
            if each.unit in view.visible:
                self.members[each.namespaces].append(each)
        self.namespaces = list({**self.functions, **self.scopes, **self.members})


def _home_of(view: View, function: Declaration) -> Namespace | None:
    """The namespace that it belongs to, or None for a member that is defined outside its class."""
    assert function.head
    if not function.head.qualifier:
        return function.namespaces
    return (
        None
        if view.classes(function.head.owner_name)
        else namespace_named(view, function.namespaces, function.head.qualifier)
    )


def _namesakes(view: View, name: str) -> _Namesakes:
    found: _Namesakes = view.remember((_Namesakes, name), partial(_Namesakes, view, name))
    return found


def in_namespaces(view: View, spaces: Iterable[Namespace], name: str, types_only: bool) -> Entity | Borrowed | None:
    every, found = _namesakes(view, name), list[Entity | Borrowed]()
    for space in spaces:
        if space in every.namespaces:
            parts = every.functions[space], every.scopes[space], every.members[space]
            if (declared := _declared(view.context(space), name, types_only, *parts)) is not None:
                found.append(declared)
        if not found and (*space, name) in _namespaces(view):
            found.append(Space((*space, name)))
    overloads: list[Entity] = [each for each in found if isinstance(each, Functions)]
    return joined(overloads, Doubt.UNRESOLVED) if overloads else found[0] if found else None


def qualified(view: View, space: Namespace, name: str, types_only: bool) -> Entity | Borrowed | None:
    found = in_namespaces(view, [space], name, types_only)
    return in_namespaces(view, opened_in(view, space), name, types_only) if found is None else found


def anywhere(view: View, name: str, types_only: bool) -> Entity | None:
    """In whatever namespace declares it: one that a macro opens, or that a header out of view makes visible."""
    options = (in_namespaces(view, [space], name, types_only) for space in _namesakes(view, name).namespaces)
    found = [each for each in options if each is not None and not isinstance(each, Borrowed)]
    entity = joined(found, Doubt.UNRESOLVED) if found else None
    return Functions(entity.candidates, is_whole=False) if isinstance(entity, Functions) else entity


def _outwards(
    view: View, namespace: Namespace, name: str, types_only: bool, extra: tuple[Namespace, ...]
) -> Entity | Borrowed | None:
    """What a using-directive opens counts as declared in the nearest namespace that holds both it and the directive."""
    opened = list(extra)
    for depth in range(len(namespace), -1, -1):
        here = namespace[:depth]
        opened += opened_in(view, here)
        spaces = dict.fromkeys((here, *(space for space in opened if space[:depth] == here)))
        if (found := in_namespaces(view, spaces, name, types_only)) is not None:
            return found
    return None


def opened_around(context: Context) -> Iterator[Namespace]:
    """The namespaces that using-directives open here."""
    view, namespace = context.view, context.namespace
    for depth in range(len(namespace) + 1):
        yield from opened_in(view, namespace[:depth])
    for each in context.signature.names.get("", ()) if isinstance(context, Instance) else ():
        if isinstance(each.declared, Using):
            yield namespace_named(view, namespace, each.declared.target)


def opened_in(view: View, space: Namespace) -> list[Namespace]:
    def closure() -> list[Namespace]:
        found = [space]
        for known in found:
            targets = (using.target for using in _usings(view).get(known, ()) if not using.name)
            found += (each for target in targets if (each := namespace_named(view, known, target)) not in found)
        return found[1:]

    opened: list[Namespace] = view.remember((opened_in, space), closure)
    return opened


def _usings(view: View) -> dict[Namespace, list[Using]]:
    def gather() -> dict[Namespace, list[Using]]:
        found = defaultdict[Namespace, list[Using]](list)
        for each in view.project.namespace_members:
            if each.unit in view.visible:
                found[each.namespaces] += (d for d in view.project.members(each).declared if isinstance(d, Using))
        return found

    usings: dict[Namespace, list[Using]] = view.remember(_usings, gather)
    return usings


def _namespaces(view: View) -> set[Namespace]:
    outlines = map(view.project.outlines.__getitem__, view.visible)
    found: set[Namespace] = view.remember(
        _namespaces, lambda: set().union(*filter(None, map(attrgetter("namespaces"), outlines)))
    )
    return found


def namespace_named(view: View, here: Namespace, path: QualifiedName, depth: int = 0) -> Namespace:
    """One that is not in view, such as a library's, is taken to be at the top."""
    first, *rest = (segment.name for segment in path)
    for outer in (here[:length] for length in range(len(here), -1, -1)) if first else ():
        if (*outer, first) in _namespaces(view):
            return (*outer, first, *rest)
        for using in _usings(view).get(outer, ()) if depth < len(here) + 4 else ():
            if using.name == first:
                return (*namespace_named(view, outer, using.target, depth + 1), *rest)
    anywhere_ = (space for space in sorted(_namespaces(view)) if space[-1] == first)
    return (*next(anywhere_, _CONVENTIONAL_ALIASES.get(first, (first,) if first else ())), *rest)
