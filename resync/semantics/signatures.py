"""The instances of a function, their parameters' types, and which declarations are of the same function."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from resync.model.nodes import Variable
from resync.semantics.lookup import bodies_of, doubt_in
from resync.semantics.names import as_type, complete, given_arguments, instantiate, pack_elements, resolve, written_type
from resync.semantics.scopes import Argument, Candidate, ClassBody, Closure, Context, Family, Instance, View
from resync.semantics.templates import Deduction, Verdict, all_of, bound, placeholders, unbound
from resync.semantics.types import FUNCTION, Array, Doubt, Type, Unknown, decayed
from resync.syntax.heads import Head
from resync.syntax.lexing import words_in
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration, Scope
from resync.syntax.spellings import Segment


def head_of(declaration: Declaration) -> Head:
    assert declaration.head
    return declaration.head


def instance_of(candidate: Candidate, arguments: tuple[Argument, ...] = ()) -> Instance:
    declaration, context = candidate
    key = (declaration, arguments)
    if key not in context.known:
        bindings = bound(head_of(declaration).template_parameters, arguments)
        context.known[key] = Instance(declaration, context, arguments, bindings)
    instance: Instance = context.known[key]
    return instance


def lambda_instance(closure: Closure, types: tuple[Type, ...]) -> Instance:
    """`types` are those of its parameters, since they may be `auto`."""
    home = closure.home
    if (closure.node, types) not in home.known:
        opened = {
            name.split()[-1]: home.view.unknown(Doubt.UNRESOLVED, (closure, name))
            for name in closure.node.template_parameters
        }
        instance = home.known[closure.node, types] = Instance(home.declaration, home, types, dict(opened))
        instance.closure, instance.at, instance.known[parameter_types] = closure, closure.node.start, list(types)
    found: Instance = home.known[closure.node, types]
    return found


def adjusted(type_: Type) -> Type:
    """A parameter that is declared as an array or a function is a pointer."""
    return decayed(type_) if isinstance(type_, Array) or type_ is FUNCTION else type_


def declared_types(context: Context, parameter: Variable) -> list[Type]:
    """One, or one for each element of a pack."""
    contexts = pack_elements(context, words_in(parameter.type.base)) if parameter.is_pack else [context]
    return [adjusted(written_type(each, parameter.type, parameter.start)) for each in contexts]


def parameter_types(instance: Instance) -> list[Type]:
    if parameter_types not in instance.known:
        try:
            types = [type_ for each in instance.signature.parameters for type_ in declared_types(instance, each)]
        except Unreadable:
            types = [
                instance.view.unknown(Doubt.UNRESOLVED, (instance, index)) for index in range(instance.head.required)
            ]
        instance.known[parameter_types] = types
    found: list[Type] = instance.known[parameter_types]
    return found


def pattern_of(candidate: Candidate, given: tuple[Argument, ...] = ()) -> Instance:
    """The instance whose template arguments, past those given, are stand-ins."""
    parameters = head_of(candidate.declaration).template_parameters
    stand_ins = candidate.context.view.remember(
        (pattern_of, candidate), lambda: tuple(placeholders(parameters).values())
    )
    return instance_of(candidate, (*given, *stand_ins[len(given) :]))


def is_member(instance: Instance) -> bool:
    """It is called on an object."""
    owner = instance.parent.owner if instance.parent else None
    return bool(
        instance.closure or (owner and not instance.is_declared("static") and not instance.is_declared("friend"))
    )


def _declares(prototype: Candidate, definition: Candidate) -> Verdict:
    """The two are declarations of one function."""
    a, b = head_of(prototype.declaration), head_of(definition.declaration)
    kinds = ([(each.kind, each.is_pack) for each in head.template_parameters] for head in (a, b))
    qualifiers = (head.specifiers & {"const", "volatile", "&", "&&"} for head in (a, b))
    if a.accepted != b.accepted or next(kinds) != next(kinds) or next(qualifiers) != next(qualifiers):
        return False
    mine = pattern_of(prototype)
    return Deduction().match_all(
        *([t.bare for t in parameter_types(each)] for each in (mine, instance_of(definition, mine.arguments)))
    )


def _best(verdicts: Iterable[tuple[Candidate, Verdict]]) -> list[Candidate]:
    possible = [(candidate, verdict) for candidate, verdict in verdicts if verdict is not False]
    return [candidate for candidate, verdict in possible if verdict] or [candidate for candidate, _ in possible]


def overloads(candidates: Sequence[Candidate]) -> dict[Candidate, list[Candidate]]:
    """Each distinct function, by its definition if that is in view, with its prototypes."""
    if len(candidates) == 1 and candidates[0].declaration.has_body:
        return {candidates[0]: []}
    found: dict[Candidate, list[Candidate]] = candidates[0].context.view.remember(
        tuple(candidates), partial(_overloads, candidates)
    )
    return found


def _is_of_instance(head: Head) -> bool:
    """An explicit specialization or instantiation is no overload of its template."""
    return head.specializes is not None or head.returns.split()[:1] == ["template"]


def _overloads(candidates: Sequence[Candidate]) -> dict[Candidate, list[Candidate]]:
    general = [each for each in candidates if not _is_of_instance(head_of(each.declaration))] or candidates
    found: dict[Candidate, list[Candidate]] = {each: [] for each in general if each.declaration.has_body}
    for prototype in (each for each in general if not each.declaration.has_body):
        is_in_class = (
            isinstance(prototype.context, ClassBody) and "friend" not in head_of(prototype.declaration).specifiers
        )
        others = (
            _outside(prototype, specialized=False)
            if is_in_class
            else [c for c in found if c.context.namespace == prototype.context.namespace]
        )
        for definition in _best((each, _declares(prototype, each)) for each in others) or [prototype]:
            found.setdefault(definition, []).extend([prototype] if definition is not prototype else [])
    return found


def _outside(member: Candidate, specialized: bool) -> list[Candidate]:
    """The namesakes that are defined outside its class, each with that class's parameters as it names them."""
    body, found = member.context.owner, []
    assert body
    view, name = body.view, member.declaration.name
    for each in view.remember((_outside, name), lambda: [d for d in view.functions(name) if head_of(d).qualifier]):
        head = head_of(each)
        if head.owner_name == body.scope.name and each.has_body:
            is_for_one = head.specializes is not None or (
                head.qualifier[-1].arguments is not None
                and not head.owner_parameters
                and body.scope.specializes is None
            )
            if is_for_one == specialized and (context := _as_member_of(each, body)):
                found.append(Candidate(each, context))
    return found


def _as_member_of(definition: Declaration, body: ClassBody) -> Context | None:
    head, view = head_of(definition), body.view
    if (definition, _as_member_of) not in body.known:
        stand_ins = placeholders(head.owner_parameters)
        named = _class_named(view.context(definition.namespaces).with_bindings(stand_ins), head)
        deduction, owner = Deduction(stand_ins), body.type.family.context.owner
        is_same_kind = not head.owner_parameters or any(each.scope is body.scope for each in bodies_of(named))
        fits = isinstance(named, Unknown) or (
            is_same_kind and (owner or deduction.match(named, body.type) is not False)
        )
        body.known[definition, _as_member_of] = body.with_bindings(deduction.found) if fits else None
    found: Context | None = body.known[definition, _as_member_of]
    return found


def _class_named(context: Context, head: Head) -> Type:
    return as_type(context, resolve(context, head.qualifier, types_only=True)) or Unknown(Doubt.UNRESOLVED)


def specializations(candidate: Candidate) -> list[Candidate]:
    """The explicit specializations that go by its name."""
    if candidate.context.owner and not head_of(candidate.declaration).specifiers & {"friend"}:
        beside = (d for d in candidate.declaration.scope.functions if d.name == candidate.declaration.name)
        inside = [
            Candidate(d, candidate.context) for d in beside if d.scope.parent and head_of(d).specializes is not None
        ]
        return [*inside, *_outside(candidate, specialized=True)]
    view, namespace = candidate.context.view, candidate.context.namespace
    name = candidate.declaration.name
    found = view.remember(
        (specializations, name),
        lambda: [d for d in view.functions(name) if d.has_body and head_of(d).specializes is not None],
    )
    return [
        Candidate(d, candidate.context)
        for d in found
        if not d.scope.parent and d.namespaces == namespace[: len(d.namespaces)]
    ]


def specialized(candidate: Candidate, instance: Instance) -> list[Instance]:
    """The instance, or the explicit specializations that take its place or may."""
    if specialized not in instance.known:
        instance.known[specialized] = _specialized(candidate, instance)
    found: list[Instance] = instance.known[specialized]
    return found


def _specialized(candidate: Candidate, instance: Instance) -> list[Instance]:
    possible = []
    for each in specializations(candidate) if instance.arguments or instance.owner else ():
        own = instance_of(each, instance.arguments if head_of(each.declaration).template_parameters else ())
        written = given_arguments(
            each.context, instance.head.template_parameters, head_of(each.declaration).specializes or (), 0
        )
        types = ([type_.bare for type_ in parameter_types(one)] for one in (own, instance))
        verdict = all_of(
            [Deduction().match_all(written, instance.arguments[: len(written)]), Deduction().match_all(*types)]
        )
        if verdict and not (instance.owner and doubt_in(instance.owner.type)):
            return [own]
        if verdict is not False:
            possible.append(own)
    return [instance, *possible]


def generic_body(view: View, scope: Scope) -> ClassBody:
    """A class as it is with any arguments."""

    def make() -> ClassBody:
        around = (
            generic_body(view, scope.parent) if scope.parent and scope.parent.parent else view.context(scope.namespaces)
        )
        family = resolve(around, (Segment(scope.name),), types_only=True)
        if not isinstance(family, Family) and (bodies := bodies_of(family) if isinstance(family, Type) else []):
            family = bodies[0].type.family
        if not isinstance(family, Family) or scope not in family.scopes:
            family = Family(scope.name, around, [scope], scope.template_parameters)
        arguments = unbound(view, scope.template_parameters, scope)
        bindings = bound(scope.template_parameters, arguments)
        if scope.specializes is not None:
            arguments = complete(around.with_bindings(bindings), family, scope.specializes, 0)
        type_ = instantiate(family, arguments)
        return next((each for each in type_.bodies if each.scope is scope), None) or ClassBody(type_, scope, bindings)

    body: ClassBody = view.remember((generic_body, scope), make)
    return body


def generic_candidate(view: View, declaration: Declaration) -> Candidate:
    head = head_of(declaration)
    if declaration.scope.parent:
        return Candidate(declaration, generic_body(view, declaration.scope))
    context = view.context(declaration.namespaces)
    if head.qualifier and view.classes(head.owner_name):
        bindings = bound(head.owner_parameters, unbound(view, head.owner_parameters, declaration))
        bodies = bodies_of(_class_named(context.with_bindings(bindings), head))
        body = bodies[0] if bodies else generic_body(view, view.classes(head.owner_name)[0])
        context = view.remember((generic_candidate, declaration), lambda: body.with_bindings(bindings))
    elif head.qualifier:
        context = view.context((*declaration.namespaces, *(each.name for each in head.qualifier)))
    return Candidate(declaration, context)


def generic_instance(view: View, declaration: Declaration) -> Instance:
    """A function as it is with any template arguments."""
    arguments = unbound(view, head_of(declaration).template_parameters, declaration)
    instance = instance_of(generic_candidate(view, declaration), arguments)
    if not instance.prototypes and instance.owner and not declaration.scope.parent:
        declared = (
            Candidate(each, instance.owner) for each in instance.owner.scope.functions if each.name == declaration.name
        )
        own = Candidate(declaration, instance.parent or instance)
        instance.prototypes = [instance_of(each, arguments) for each in _best((d, _declares(d, own)) for d in declared)]
    return instance


def doubt_about(instance: Instance) -> Doubt | None:
    if doubt_about not in instance.known:
        instance.known[doubt_about] = doubt_in((instance.arguments, instance.owner.type if instance.owner else None))
    found: Doubt | None = instance.known[doubt_about]
    return found


def stand_in(instance: Instance) -> Instance:
    """Of the countless instances whose arguments are left open, one can speak for all."""
    if stand_in not in instance.known:
        is_open = doubt_about(instance) in (Doubt.OPEN, Doubt.UNRESOLVED) and not instance.closure
        is_special = any(isinstance(each, (tuple, Closure)) for each in instance.arguments)
        generic = generic_instance(instance.view, instance.declaration) if is_open and not is_special else instance
        generic.prototypes = generic.prototypes or instance.prototypes
        instance.known[stand_in] = generic
    found: Instance = instance.known[stand_in]
    return found


def prototypes_of(view: View, definition: Declaration) -> list[Declaration]:
    own = generic_candidate(view, definition)
    if own.context.owner:
        return [each.declaration for each in generic_instance(view, definition).prototypes]
    others = (d for d in view.functions(definition.name) if not d.has_body and d.namespaces == own.context.namespace)
    beside = [Candidate(d, own.context) for d in view.functions(definition.name) if d.has_body and not d.scope.parent]
    prototypes = (Candidate(d, own.context) for d in others if not d.scope.parent or "friend" in head_of(d).specifiers)
    return [
        each.declaration for each in prototypes if own in _best((other, _declares(each, other)) for other in beside)
    ]
