"""Resolves what is written: qualified names, types and template arguments, and so which class a template gives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from resync.model.functions import lower_expression
from resync.model.nodes import Layer, WrittenType
from resync.semantics import library
from resync.semantics.lookup import (
    Borrowed,
    anywhere,
    bodies_of,
    doubt_in,
    joined,
    member,
    namespace_named,
    opened_around,
    qualified,
    unqualified,
)
from resync.semantics.scopes import (
    Aliased,
    Argument,
    ClassBody,
    Context,
    Entity,
    Enumerators,
    Family,
    Functions,
    Held,
    Missing,
    Object,
    Several,
    Space,
    View,
)
from resync.semantics.templates import Deduction, Verdict, all_of, bound, placeholders, unbound
from resync.semantics.types import (
    FUNCTION,
    INT,
    KEYWORD_TYPES,
    Doubt,
    Enumerated,
    Symbol,
    Type,
    Unknown,
    array_of,
    as_number,
    pointer_to,
    reference_to,
)
from resync.syntax.heads import Parameters
from resync.syntax.lexing import words_in
from resync.syntax.outline import Scope
from resync.syntax.spellings import QualifiedName, Segment, TemplateParameter, read_name, read_type, split_pack

_MAX_DEPTH = 60  # of names that are resolved for each other's sake, as in a template that counts down
_MOST_IN_VAST = 24  # of all those that one name leads to, in a vast library
_depth = _resolved = 0
_MANY_SPECIALIZATIONS = 16


def written_type(context: Context, written: WrittenType, at: int = 0) -> Type:
    return with_layers(context, named_type(context, written.base, at), written, at)


def with_layers(context: Context, base: Type, written: WrittenType, at: int) -> Type:
    type_ = base.qualified(written.const, written.volatile)
    for kind, is_const, extent in written.layers:
        if kind == "*":
            type_ = pointer_to(type_).qualified(is_const)
        elif kind == "[]":
            size = context.view.evaluate(context, extent, at).value if extent else None
            type_ = array_of(type_, size if isinstance(size, (int, Symbol)) else None)
        else:
            type_ = FUNCTION if kind == "()" else reference_to(type_, kind == "&&")
    return type_


def parsed_type(text: str) -> WrittenType | None:
    if not (read := read_type(text)):
        return None
    layers = tuple(Layer(kind, const, lower_expression(size) if size else None) for kind, const, size in read.layers)
    return WrittenType(read.base, read.const, read.volatile, layers)


def text_type(context: Context, text: str, at: int = 0) -> Type:
    written = parsed_type(text)
    return written_type(context, written, at) if written else context.view.unknown(Doubt.UNRESOLVED, (context, text))


def named_type(context: Context, base: str, at: int = 0) -> Type:
    if base in KEYWORD_TYPES:
        return KEYWORD_TYPES[base]
    path = read_name(base)
    found = as_type(context, resolve(context, path, at, types_only=True), at) if path and base != "auto" else None
    return found or context.view.unknown(Doubt.UNRESOLVED, (context, base))


def as_type(context: Context, entity: Entity, at: int = 0) -> Type | None:
    """None for what is certain to be no type."""
    view = context.view
    match entity:
        case Type():
            return entity
        case Enumerators(enumeration=declared):
            underlying = as_number(text_type(entity.context, declared.underlying)) if declared.underlying else INT
            enumerated: Type = view.remember(
                entity, lambda: Enumerated(declared.name, underlying or INT, declared.is_scoped)
            )
            return enumerated if underlying else view.unknown(Doubt.UNSEEN, entity)
        case Missing():
            unknown = entity.within.part(entity.path) if isinstance(entity.within, Unknown) else None
            arguments = partial(template_argument, context, at=at)
            return library.type_named(view, entity, arguments) or unknown or view.unknown(entity.doubt, entity)
        case Several():
            options = tuple(dict.fromkeys(filter(None, (as_type(context, each, at) for each in entity.options))))
            return view.unknown(entity.doubt, entity, options) if options[1:] else next(iter(options), None)
        case Family() | Aliased():  # its arguments are left to be deduced
            return view.unknown(Doubt.UNRESOLVED, (context, at))
    return None


def resolve(context: Context, path: QualifiedName, at: int = 0, types_only: bool = False) -> Entity:
    """What a name means. Template arguments are applied, but for those of a function or variable."""
    global _depth, _resolved
    key = (path, types_only, at)
    if key not in context.known:
        _resolved = _resolved + 1 if _depth else 0
        if _depth > _MAX_DEPTH or (_resolved > _MOST_IN_VAST and context.view.project.is_vast):
            return Missing(Doubt.UNRESOLVED, path)
        context.known[key] = Missing(Doubt.UNRESOLVED, path)  # for a name that is defined in terms of itself
        _depth += 1
        try:
            context.known[key] = _resolve(context, path, at, types_only)
        finally:
            _depth -= 1
    entity: Entity = context.known[key]
    return entity


def _resolve(context: Context, path: QualifiedName, at: int, types_only: bool) -> Entity:
    last, view = path[-1], context.view
    found: Entity | None
    if path[1:]:
        found = _inside(context, resolve(context, path[:-1], at, types_only=True), path, at, types_only)
    elif last.name == "decltype" and last.arguments:
        return view.evaluate(context, lower_expression(last.arguments[0]), at).declared
    else:
        found = _followed(unqualified(context, last.name, at, types_only), types_only) if last.name else Space(())
        if found is None:
            found = _undeclared(
                context, path, tuple(space[-1] for space in opened_around(context) if space), types_only
            )
    return _applied(context, found, last, at)


def _undeclared(context: Context, path: QualifiedName, libraries: tuple[str, ...], types_only: bool) -> Entity:
    missing = Missing(Doubt.UNSEEN, path, ("", *libraries))
    found = None if library.declares(missing) else anywhere(context.view, path[-1].name, types_only)
    return missing if found is None else found


def _followed(found: Entity | Borrowed | None, types_only: bool) -> Entity | None:
    if not isinstance(found, Borrowed):
        return found
    target = resolve(found.context, found.target, types_only=types_only)
    if isinstance(found.beside, Functions):
        return joined([found.beside, target], Doubt.UNRESOLVED) if isinstance(target, Functions) else found.beside
    return target


def member_of(holder: Type, segment: Segment, types_only: bool = False) -> Entity:
    found = _followed(member(holder, segment.name, types_only), types_only)
    if found is not None:
        return found
    bodies = bodies_of(holder)
    doubt = doubt_in(holder) or max(map(_why_absent, bodies), key=lambda doubt: doubt.value, default=Doubt.UNSEEN)
    return Missing(doubt, (segment,), within=holder.bare)


def _why_absent(body: ClassBody) -> Doubt:
    """A base that is not known may have the member, and so may a declaration that was not understood."""
    for base in body.bases:
        if doubt := next((d for each in bodies_of(base) if (d := _why_absent(each)) is not Doubt.INVALID), None):
            return doubt
        if not bodies_of(base):
            return doubt_in(base) or Doubt.UNSEEN
    members = map(body.view.project.members, body.scope.members)
    return Doubt.INVALID if all(each.is_whole for each in members) else Doubt.UNRESOLVED


def _inside(context: Context, outer: Entity, path: QualifiedName, at: int, types_only: bool) -> Entity:
    last, view = path[-1], context.view
    if isinstance(outer, Missing) and not outer.within and not any(each.arguments for each in outer.path):
        outer = Space(namespace_named(view, context.namespace, outer.path))
    if isinstance(outer, Space):
        found = _followed(qualified(view, outer.namespace, last.name, types_only), types_only)
        missing = Missing(Doubt.UNSEEN, (*map(Segment, outer.namespace), last), outer.namespace or ("",))
        return missing if found is None else found
    if isinstance(outer, Enumerators):
        variables = (each for each in outer.enumeration.enumerators if each.name == last.name)
        return next((Held(each, outer.context) for each in variables), Missing(Doubt.UNRESOLVED, path))
    if (
        isinstance(outer, Missing)
        and (trait := library.trait(outer, last.name, partial(template_argument, context, at=at))) is not None
    ):
        return trait
    holder = as_type(context, outer, at)
    if types_only and _may_be_any_class(holder):
        holder = _only_class_with(context, last.name) or holder
    return member_of(holder, last, types_only) if holder else Missing(Doubt.UNRESOLVED, path)


def _may_be_any_class(type_: Type | None) -> bool:
    return isinstance(type_, Unknown) and type_.doubt is Doubt.OPEN and not type_.options and not type_.is_rigid


def _only_class_with(context: Context, name: str) -> Type | None:
    """A template's argument that has a type of this name inside it is the one class in view that does."""
    view = context.view

    def find() -> Type | None:
        scopes = (scope for unit in view.visible for scope in view.project.outlines[unit].classes)
        homes = [each for each in scopes if _declares_type(view, each, name)]
        if len(homes) != 1 or not homes[0].parent or homes[0].parent.parent:
            return None
        family = resolve(view.context(homes[0].namespaces), (Segment(homes[0].name),), types_only=True)
        if isinstance(family, Family):
            return instantiate(family, unbound(view, family.parameters, family))
        return family if isinstance(family, Object) else None

    found: Type | None = view.remember((_only_class_with, name), find)
    return found


def _declares_type(view: View, scope: Scope, name: str) -> bool:
    aliases = (
        each
        for member in scope.members_by_word.get(name, ())
        if member.is_alias
        for each in view.project.members(member).declared
    )
    return any(each.name == name for each in (*scope.classes, *aliases))


def _applied(context: Context, entity: Entity, segment: Segment, at: int) -> Entity:
    if isinstance(entity, Object) and segment.arguments is not None:  # a class's own name, inside it
        entity = entity.family
    match entity:
        case Several():
            return joined([_applied(context, each, segment, at) for each in entity.options], entity.doubt)
        case Family() | Aliased() if entity.parameters and segment.arguments is None:
            return entity
        case Family():
            return instantiate(entity, complete(context, entity, segment.arguments or (), at))
        case Aliased():
            inside = entity.context.with_bindings(
                bound(entity.parameters, complete(context, entity, segment.arguments or (), at))
            )
            doubt = doubt_in((*inside.bindings.values(), inside.owner.type if inside.owner else None))
            with context.view.unfolding(entity.alias, not doubt) as goes_on:
                return (
                    written_type(inside, entity.alias.type, entity.at)
                    if goes_on
                    else Unknown(doubt or Doubt.UNRESOLVED)
                )
        case Unknown() if segment.arguments:
            return entity.part((context, segment))
    return entity


def template_argument(context: Context, text: str, kind: str = "", at: int = 0) -> Argument:
    """With no `kind` to go by, it is a type if it can be read as one."""
    written = parsed_type(text) if kind != "value" else None
    if written and kind == "template" and (path := read_name(written.base)):
        template = resolve(context, path, at, types_only=True)
        if isinstance(template, (Family, Aliased, Object)):
            return template.family if isinstance(template, Object) else template
    if written and not kind and (path := read_name(written.base)) and written.base not in KEYWORD_TYPES:
        written = written if as_type(context, resolve(context, path, at), at) else None
    if written or kind in ("type", "template"):
        return text_type(context, text, at)
    return context.view.evaluate(context, lower_expression(text), at).value


def pack_elements(context: Context, words: frozenset[str]) -> Iterator[Context]:
    """The context once for each element of the template parameter packs that some words name."""
    found = {word: unqualified(context, word, 0) for word in words}
    packs = {word: pack for word, pack in found.items() if isinstance(pack, tuple)}
    for elements in zip(*packs.values(), strict=False):
        yield context.with_bindings(dict(zip(packs, elements, strict=True)))


def given_arguments(context: Context, parameters: Parameters, texts: Sequence[str], at: int) -> list[Argument]:
    """Those that are written, with the last of them gathered if they belong to a pack."""
    found: list[Argument] = []
    for written in texts:
        text, is_pack = split_pack(written)
        for inside in pack_elements(context, words_in(text)) if is_pack else (context,):
            parameter = parameters[min(len(found), len(parameters) - 1)] if parameters else None
            found.append(template_argument(inside, text, parameter.kind if parameter else "", at))
    count = next((index for index, each in enumerate(parameters) if each.is_pack), len(found))
    return [*found[:count], tuple(found[count:])] if len(found) > count else found


def complete(
    context: Context, template: Family | Aliased | Held, texts: Sequence[str], at: int
) -> tuple[Argument, ...]:
    parameters = template.parameters
    found = given_arguments(context, parameters, texts, at)
    for parameter in parameters[len(found) :]:
        default = default_argument(template.context.with_bindings(bound(parameters, found)), parameter)
        found.append(
            unbound(context.view, (parameter,), (template, len(found)), Doubt.UNRESOLVED)[0]
            if default is None
            else default
        )
    return tuple(found)


def default_argument(context: Context, parameter: TemplateParameter) -> Argument | None:
    if parameter.is_pack:
        return ()
    return template_argument(context, parameter.default, parameter.kind) if parameter.default else None


def instantiate(family: Family, arguments: tuple[Argument, ...]) -> Object:
    if arguments not in family.instances:
        family.instances[arguments] = Object(family, arguments, _define)
    return family.instances[arguments]


def _define(type_: Object) -> list[ClassBody]:
    matches = {scope: _specialization(type_, scope) for scope in _specializations_near(type_)}
    certain = [scope for scope, (verdict, _) in matches.items() if verdict]
    possible = [scope for scope, (verdict, _) in matches.items() if verdict is not False]
    chosen = [scope for scope in possible if not any(_is_narrower(type_.family, other, scope) for other in certain)]
    general = [] if certain else [scope for scope in type_.family.scopes if scope.specializes is None]
    bodies = [ClassBody(type_, scope, bound(scope.template_parameters, type_.arguments)) for scope in general]
    bodies += [matches[scope][1] for scope in chosen]
    for body in bodies:
        outside = type_.family.context.with_bindings(body.bindings)
        body.bases = [_base(type_, text_type(outside, text, type_.family.at)) for text in body.scope.bases]
    return bodies


def _specializations_near(type_: Object) -> list[Scope]:
    """Less those for other numbers, which a long table of them would otherwise try one by one."""
    family = type_.family
    special = [scope for scope in family.scopes if scope.specializes is not None]
    if len(special) < _MANY_SPECIALIZATIONS or not _are_numbers(type_.arguments):
        return special

    def numbers() -> list[tuple[Argument, ...] | None]:
        patterns = (_pattern(family, scope)[1] for scope in special)
        return [each if _are_numbers(each) else None for each in patterns]

    listed = family.context.view.remember((_specializations_near, family), numbers)
    return [scope for scope, own in zip(special, listed, strict=True) if own in (None, type_.arguments)]


def _are_numbers(arguments: tuple[Argument, ...]) -> bool:
    return all(isinstance(each, int) for each in arguments)


def _base(heir: Object, base: Type) -> Type:
    """A template that derives from itself would never stop, if its arguments are not known."""
    doubt = doubt_in(heir)
    kin = [
        each
        for each in (base, *getattr(base, "options", ()))
        if isinstance(each, Object) and each.family is heir.family
    ]
    return Unknown(doubt or Doubt.UNRESOLVED) if (doubt and kin) or heir in kin else base


def _pattern(family: Family, scope: Scope) -> tuple[Deduction, tuple[Argument, ...]]:
    def read() -> tuple[dict[str, Argument], tuple[Argument, ...]]:
        stand_ins = placeholders(scope.template_parameters)
        return stand_ins, complete(family.context.with_bindings(stand_ins), family, scope.specializes or (), 0)

    stand_ins, pattern = family.context.view.remember((family, scope), read)
    return Deduction(stand_ins), pattern


def _specialization(type_: Object, scope: Scope) -> tuple[Verdict, ClassBody]:
    family, parameters = type_.family, scope.template_parameters
    deduction, pattern = _pattern(family, scope)
    verdict = deduction.match_all(pattern, type_.arguments)
    rest = unbound(family.context.view, parameters, (type_, scope), doubt_in(type_) or Doubt.UNRESOLVED)
    body = ClassBody(type_, scope, bound(parameters, rest) | deduction.found)
    if verdict is None and not doubt_in(type_):  # some of the pattern follows from the rest, as `enable_if_t<...>` does
        again = complete(family.context.with_bindings(body.bindings), family, scope.specializes or (), 0)
        verdict = all_of([doubt_in(again) is not Doubt.INVALID, Deduction().match_all(again, type_.arguments)])
    return verdict, body


def _is_narrower(family: Family, first: Scope, second: Scope) -> bool:
    (one, mine), (other, theirs) = _pattern(family, first), _pattern(family, second)
    return first is not second and other.match_all(theirs, mine) is True and one.match_all(mine, theirs) is not True
