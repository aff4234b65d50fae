"""What a call or an operator runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from resync.model.nodes import Call, Expr, Member, Name, Node
from resync.semantics import operations as op
from resync.semantics.classes import bases_of
from resync.semantics.code import Code, walk
from resync.semantics.conversions import How, construct, invoke, items_of
from resync.semantics.library import function_named
from resync.semantics.lookup import bodies_of, doubt_in, in_namespaces
from resync.semantics.names import as_type, member_of, resolve, with_layers
from resync.semantics.operations import Operation
from resync.semantics.overloads import Rank, Request, Viable, chosen, deduced, viable
from resync.semantics.primitives import primitive_call, suits
from resync.semantics.scopes import Candidate, Closure, Entity, Functions, Held, Instance, Missing, Object
from resync.semantics.signatures import (
    declared_types,
    generic_candidate,
    head_of,
    is_member,
    lambda_instance,
    overloads,
)
from resync.semantics.types import (
    FUNCTION,
    KEYWORD_TYPES,
    NULL,
    NUMBERS,
    VOID,
    Array,
    Doubt,
    Library,
    Number,
    Pointer,
    Reference,
    Type,
    Unknown,
    Vector,
    innermost,
    is_scalar,
    without_reference,
)
from resync.semantics.values import presumed, read, unknown
from resync.semantics.variables import entity_value, member_entity, member_value, own_object, path_of
from resync.syntax.primitives import FUNCTIONS, LIBCU, Primitive
from resync.syntax.spellings import Segment
from resync.syntax.vocabulary import SYNCHRONIZES

_FEW_NAMESAKES = 3


def call(code: Code, node: Call) -> Operation:
    callee, arguments = node.callee, items_of(code, node.arguments)
    if isinstance(callee, Member):
        return member_call(code, node, holder_of(code, callee), callee.path or (Segment(callee.text),), arguments)
    if isinstance(callee, Name) and not callee.variable:
        return _named_call(code, node, callee, arguments)
    return object_call(code, node, code.meaning(callee), arguments)


def holder_of(code: Code, node: Member) -> Operation:
    """The object before a `.` or behind a `->`."""
    holder = code.meaning(node.base)
    while node.arrow and isinstance(holder.type, Object) and (step := overloaded(code, node, "operator->", [holder])):
        holder = step
    return dereferenced(node.base, holder, "operator->") if node.arrow else holder


def dereferenced(node: Node, pointer: Operation, hidden: str, index: Operation | None = None) -> op.Pointee:
    if isinstance(pointer.type, Unknown):
        guess = op.Decay(node, pointer.type, pointer) if isinstance(pointer, op.Place) else pointer
        element = pointer.type.part("*").qualified(False, pointer.type.volatile)
        return op.Pointee(node, element, presumed(guess, hidden, [pointer]), index)
    value = read(pointer)
    if not isinstance(value.type, Pointer):
        return op.Pointee(node, Unknown(Doubt.UNRESOLVED), unknown(node, [pointer]), index)
    return op.Pointee(node, value.type.to, value, index)


def _named_call(code: Code, node: Call, callee: Name, arguments: list[Operation]) -> Operation:
    path = path_of(callee)
    if callee.text in KEYWORD_TYPES:
        return construct(code, node, KEYWORD_TYPES[callee.text], arguments, is_round=True)
    entity = resolve(code.context, path, code.at(callee))
    is_plain = len(path) == 1 and not callee.parenthesized
    if isinstance(entity, (Functions, Missing)):
        is_parameter = (
            is_plain and isinstance(entity, Functions) and entity.candidates[0].declaration.name != callee.text
        )
        if result := _function_call(
            code, node, entity, arguments, is_plain and not is_parameter, "indirect" if is_parameter else "named"
        ):
            return result
    type_ = None if isinstance(entity, Held) else as_type(code.context, entity, code.at(callee))
    if type_ and not (isinstance(entity, Missing) and isinstance(type_, Unknown)):
        made = construct(code, node, type_, arguments, is_round=True, how="named")
        return referent_of(made, type_)
    if isinstance(entity, (Missing, Functions)):
        return unknown(
            node, arguments, Unknown(entity.doubt if isinstance(entity, Missing) else Doubt.UNRESOLVED), is_call=True
        )
    return object_call(code, node, entity_value(code, callee, entity), arguments)


def referent_of(made: Operation, type_: Type) -> Operation:
    """What a conversion gives: for a reference, the place that it is bound to."""
    return op.Pointee(made.node, type_.to, made, is_expiring=type_.is_rvalue) if isinstance(type_, Reference) else made


def _function_call(
    code: Code, node: Call, entity: Functions | Missing, arguments: list[Operation], is_plain: bool, how: How
) -> Operation | None:
    assert isinstance(node.callee, Name)
    last = path_of(node.callee)[-1]
    candidates = _declared_before(code, entity.candidates) if isinstance(entity, Functions) else []
    is_of_class = any(each.context.owner for each in candidates)
    if is_plain and not is_of_class:
        candidates = list(dict.fromkeys((*candidates, *associated(code, last.name, arguments))))
    is_whole = not isinstance(entity, Functions) or entity.is_whole
    choose = viable
    if isinstance(entity, Missing) and entity.within and entity.doubt is not Doubt.UNSEEN:
        candidates, is_whole, choose = _likely_members(code, last.name), entity.doubt is Doubt.OPEN, _best_of_each_class
    if _is_hopeless(code, candidates, arguments):
        candidates = []
    receiver = own_object(code, node.callee) if is_of_class else None
    found = choose(candidates, Request(code.context, arguments, receiver, False, last.arguments, code.at(node)))
    row = None if is_of_class else _competing_primitive(entity, last.name, arguments)
    if row and not _is_overridden(row, found, arguments):
        return primitive_call(code, node, row, arguments, is_certain=not any(_may_override(each) for each in found))
    if node.launch is not None:
        return op.Launch(node, VOID, chosen(found), arguments)
    return (
        _member_invoke(code, node, chosen(found), receiver, arguments, how, is_whole, bool(node.callee.path[1:]))
        if found
        else None
    )


def _is_hopeless(code: Code, candidates: list[Candidate], arguments: list[Operation]) -> bool:
    """In a vast library, arguments of unknown types would rule out none of many overloads that never wait."""
    if not code.view.project.is_vast or len(candidates) <= _FEW_NAMESAKES:
        return False
    is_vague = doubt_in(tuple(each.type for each in arguments)) is not None
    return is_vague and not any(each.declaration.shows(SYNCHRONIZES) for each in candidates)


def _competing_primitive(entity: Functions | Missing, name: str, arguments: list[Operation]) -> Primitive | None:
    by_arguments = tuple(each.type.library for each in arguments if isinstance(each.type, Library))
    if isinstance(entity, Missing):
        return function_named(entity, by_arguments)
    first = entity.candidates[0].context.namespace
    row = (
        function_named(Missing(Doubt.UNSEEN, (Segment(name),), first[-1:]), by_arguments)
        if by_arguments or first
        else None
    )
    return row or FUNCTIONS.get(("", name))


def _is_overridden(row: Primitive, found: list[Viable], arguments: list[Operation]) -> bool:
    """The project's own overload is the better one, or hides CUDA's from within a namespace."""
    if not found:
        return row.library == LIBCU and not suits(row, arguments)
    is_hiding = not row.library and any(each.candidate.context.namespace for each in found if each.is_certain)
    is_exact = any(
        not each.instance.head.template_parameters
        and each.instance.declaration.has_body
        and each.fits[:1]
        and each.fits[0].rank is Rank.EXACT
        and (not row.synchronizes or all(one.rank is Rank.EXACT for one in each.fits[1:2]) or row.successor)
        for each in found
    )
    return is_hiding or is_exact or not suits(row, arguments)


def _may_override(found: Viable) -> bool:
    return any(
        each.rank is Rank.UNKNOWN and not is_scalar(without_reference(each.wanted or VOID)) for each in found.fits
    )


def _invoke(
    code: Code,
    node: Node,
    callees: list[Instance],
    receiver: Operation | None,
    arguments: Sequence[Operation],
    how: How,
    is_whole: bool = True,
) -> Operation:
    if callees[1:] and code.instance and doubt_in(tuple(each.type for each in arguments)) in (None, Doubt.UNRESOLVED):
        meant = code.rules.oracle.callee_of(code.instance, node)
        confirmed = [each for each in callees if meant in (each.declaration, *(p.declaration for p in each.prototypes))]
        callees, is_whole = (confirmed, True) if confirmed else (callees, is_whole)
    if receiver and not any(map(is_member, callees)) and how != "implicit" and not _has_effects(receiver):
        receiver = None
    return invoke(code, node, callees, receiver, arguments, how, is_whole)


def _has_effects(receiver: Operation) -> bool:
    return any(
        isinstance(each, (op.Invoke, op.Choice, op.Write, op.Unknown, op.PrimitiveCall)) for each in walk(receiver)
    )


def _declared_before(code: Code, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Less the overloads that come later in the file. A definition there still belongs to an earlier prototype."""
    own = code.instance.declaration if code.instance else None
    if not own or len(candidates) == 1:
        return list(candidates)
    distinct = overloads(candidates)

    def is_late(each: Candidate) -> bool:
        declared = each.declaration
        return declared.unit is own.unit and declared.start > own.start and not each.context.owner

    late = {c for c, prototypes in distinct.items() if is_late(c) and all(map(is_late, prototypes))}
    return [each for each in candidates if each not in late or len(late) == len(distinct)]


def associated(code: Code, name: str, arguments: Sequence[Operation]) -> Iterator[Candidate]:
    """The functions that are declared beside an argument's class, or in it as friends."""
    if not code.view.functions(name):
        return
    types = [innermost(getattr(each.type, "to", each.type)) for each in arguments]
    types += [
        each for type_ in types if isinstance(type_, Object) for each in type_.arguments if isinstance(each, Type)
    ]
    bodies = [body for type_ in types for each in (type_, *bases_of(type_)) for body in bodies_of(each)]
    found = in_namespaces(code.view, dict.fromkeys(body.namespace for body in bodies), name, False)
    yield from found.candidates if isinstance(found, Functions) else ()
    for body in dict.fromkeys(bodies):
        yield from (
            Candidate(d, body)
            for d in body.scope.functions
            if d.name == name and d.has_body and "friend" in head_of(d).specifiers
        )


def _any_member(code: Code, name: str) -> list[Candidate]:
    """For an object whose class may be any in view."""
    return [generic_candidate(code.view, each) for each in code.view.functions(name) if each.scope.parent]


def _likely_members(code: Code, name: str) -> list[Candidate]:
    """None where there are too many to try, which leaves the call unknown."""
    is_common = code.view.project.is_vast and len(code.view.project.functions_by_name.get(name, ())) > _FEW_NAMESAKES
    return [] if is_common else _any_member(code, name)


def _best_of_each_class(candidates: Sequence[Candidate], request: Request) -> list[Viable]:
    """Where the class is not known, a member competes only with those of its own."""
    classes: dict[object, list[Candidate]] = {}
    for each in candidates:
        classes.setdefault(each.context.owner, []).append(each)
    return [each for own in classes.values() for each in viable(own, request)]


def member_call(
    code: Code, node: Node, holder: Operation, path: tuple[Segment, ...], arguments: list[Operation], how: How = "named"
) -> Operation:
    name, type_ = path[-1].name, holder.type
    entity: Entity = member_entity(code, node, type_, path)
    if isinstance(type_, Library) and isinstance(entity, Missing) and (row := function_named(entity)):
        return primitive_call(code, node, row, [holder, *arguments])
    choose = viable
    if isinstance(entity, Missing) and entity.doubt is not Doubt.UNSEEN and name != "operator()":
        choose = _best_of_each_class
        entity = Functions(tuple(_likely_members(code, name)), is_whole=entity.doubt is Doubt.OPEN)
    if not isinstance(entity, (Functions, Missing)):
        return object_call(code, node, member_value(code, node, holder, entity, name), arguments)
    candidates = list(entity.candidates) if isinstance(entity, Functions) else []
    found = chosen(
        choose(candidates, Request(code.context, arguments, holder, False, path[-1].arguments, code.at(node)))
    )
    if not found or not isinstance(entity, Functions):
        return unknown(
            node,
            [holder, *arguments],
            Unknown(doubt_in(type_) or (Doubt.UNSEEN if isinstance(type_, Library) else Doubt.UNRESOLVED)),
            is_call=True,
        )
    return _member_invoke(code, node, found, holder, arguments, how, entity.is_whole, is_qualified=bool(path[1:]))


def _member_invoke(
    code: Code,
    node: Node,
    found: list[Instance],
    holder: Operation | None,
    arguments: list[Operation],
    how: How,
    is_whole: bool,
    is_qualified: bool,
) -> Operation:
    is_dynamic = isinstance(holder, (op.Pointee, op.Captured)) and not is_qualified
    if not is_dynamic or not (heirs := _overriders(code, found, Request(code.context, arguments))):
        return _invoke(code, node, found, holder, arguments, how, is_whole)
    defined = [each for each in (*found, *heirs) if each.declaration.has_body] or found
    result = invoke(code, node, defined, holder, arguments, "indirect", is_whole)
    for each in walk(result)[:2]:
        if isinstance(each, op.Choice):
            each.is_virtual = True
    return result


def _overriders(code: Code, found: list[Instance], request: Request) -> list[Instance]:
    namesakes = code.view.functions(found[0].declaration.name)
    if not any("virtual" in head_of(each).specifiers for each in namesakes):
        return []
    homes = {each.owner.type.family for each in found if each.owner}
    heirs = [
        c
        for c in _any_member(code, found[0].declaration.name)
        if c.context.owner and any(isinstance(b, Object) and b.family in homes for b in bases_of(c.context.owner.type))
    ]
    return [instance for each in heirs for instance in chosen(viable([each], request))]


def object_call(code: Code, node: Node, callee: Operation, arguments: list[Operation]) -> Operation:
    """Of a lambda, a functor or a pointer."""
    type_ = callee.type
    if isinstance(type_, Closure) and (
        len(arguments) <= len(type_.node.parameters) or any(each.is_pack for each in type_.node.parameters)
    ):
        return invoke(code, node, [lambda_called(code, type_.bare, arguments)], callee, arguments)
    if bodies_of(type_):
        return member_call(code, node, callee, (Segment("operator()"),), arguments)
    result = unknown(
        node,
        arguments if isinstance(type_, Pointer) or type_ is FUNCTION else [callee, *arguments],
        Unknown(doubt_in(type_) or Doubt.UNRESOLVED),
        is_call=True,
    )
    result.callee = read(callee) if isinstance(type_, Pointer) else None
    return result


def lambda_called(code: Code, closure: Closure, arguments: Sequence[Operation]) -> Instance:
    """A parameter that is `auto` and gets no argument may be of any type."""
    types: list[Type] = []
    for index, parameter in enumerate(closure.node.parameters):
        given = arguments[index:] if parameter.is_pack else arguments[index : index + 1]
        if parameter.type.base != "auto":
            types += declared_types(closure.home, parameter)
        elif given or parameter.is_pack:
            types += (deduced(closure.home, parameter.type, each, parameter.start) for each in given)
        else:
            types.append(
                with_layers(closure.home, code.view.unknown(Doubt.OPEN, parameter), parameter.type, parameter.start)
            )
    return lambda_instance(closure, tuple(types))


def through_pointer(code: Code, call_: op.Unknown, functions: Functions) -> Operation | None:
    """The call, once it is known where its pointer points."""
    key = (call_, functions)
    if key not in code.known:
        found = chosen(viable(functions.candidates, Request(code.context, call_.given)))
        code.known[key] = invoke(code, call_.node, found, None, call_.given, "indirect") if found else None
    result: Operation | None = code.known[key]
    return result


def overloaded(code: Code, node: Expr, name: str, operands: list[Operation]) -> Operation | None:
    """The project's own operator, if one is certain to fit. Operands of unknown type are left to the caller."""
    types = [each.type for each in operands]
    if not code.view.functions(name) or all(is_plainly_builtin(each) or _may_be_anything(each) for each in types):
        return None
    found = viable(_operators(code, name, operands), Request(code.context, operands[1:], operands[0], is_operator=True))
    if not any(bodies_of(each) or isinstance(each, Vector) for each in types):  # the built-in one competes
        found = [each for each in found if all(one.rank < Rank.USER_DEFINED for one in each.fits)]
    is_whole = not _may_be_anything(types[0])
    return _invoke(code, node, chosen(found), operands[0], operands[1:], "implicit", is_whole) if found else None


def _may_be_anything(type_: Type) -> bool:
    return isinstance(type_, Unknown) and not type_.options


def _operators(code: Code, name: str, operands: list[Operation]) -> list[Candidate]:
    own = member_of(operands[0].type, Segment(name)) if bodies_of(operands[0].type) else None
    entities = own, resolve(code.view.context(code.context.namespace), (Segment(name),))
    candidates = [each for entity in entities if isinstance(entity, Functions) for each in entity.candidates]
    return list(dict.fromkeys((*candidates, *associated(code, name, operands))))


def is_plainly_builtin(type_: Type) -> bool:
    return isinstance(type_, (Pointer, Array)) or (isinstance(type_, Number) and type_.name in NUMBERS) or type_ is NULL
