"""Overload resolution. A function is ruled out only if it is certain to lose, so several may be left."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from resync.model.functions import Function
from resync.model.nodes import WrittenType
from resync.semantics.classes import bases_of, constructors, conversions, derives_from, is_understood
from resync.semantics.lookup import bodies_of, doubt_in
from resync.semantics.names import default_argument, given_arguments, text_type, with_layers
from resync.semantics.operations import Constant, Operation, Place, Pointee, Select, Steps, Temporary, Write
from resync.semantics.scopes import Argument, Candidate, Closure, Context, Instance, Object
from resync.semantics.signatures import (
    head_of,
    instance_of,
    is_member,
    overloads,
    parameter_types,
    pattern_of,
    specialized,
)
from resync.semantics.templates import Deduction, Verdict, all_of, bound, same, unbound
from resync.semantics.types import (
    BOOL,
    BUILT_IN,
    DIM3,
    LIST,
    NULL,
    NUMBERS,
    UNSIGNED,
    VOID,
    Array,
    Doubt,
    Enumerated,
    Library,
    Number,
    Pointer,
    Reference,
    Type,
    Unknown,
    Vector,
    as_number,
    decayed,
    pointer_to,
    promoted,
    reference_to,
)
from resync.syntax.lexing import IDENTIFIER
from resync.syntax.vocabulary import MASK_BOX


class Rank(IntEnum):
    EXACT = 0
    PROMOTION = 1
    CONVERSION = 2
    USER_DEFINED = 3
    UNKNOWN = 4
    NONE = 5


class Fit(NamedTuple):
    """How well an argument suits a parameter."""

    rank: Rank
    wanted: Type | None = None
    detour: int | None = None  # among bindings of references, or among pointers: less is better
    is_certain: bool = True


class Viable(NamedTuple):
    candidate: Candidate
    instance: Instance
    fits: list[Fit]
    is_certain: bool


class Request(NamedTuple):
    """What a call has to offer."""

    context: Context
    arguments: Sequence[Operation]
    receiver: Operation | None = None
    is_operator: bool = False  # a function that is no member takes the receiver as its first argument
    explicit: tuple[str, ...] | None = None
    at: int = 0


def is_lvalue(operation: Operation) -> bool:
    match operation:
        case Temporary() | Pointee(is_expiring=True):
            return False
        case Write():
            return not operation.gives_old_value
        case Select():
            return operation.places is not None
        case Steps():
            return operation.place is not None
    holder = getattr(operation, "holder", None)
    return is_lvalue(holder) if holder else isinstance(operation, Place)


_MANY = 16
_Overload = tuple[Candidate, list[Candidate]]  # with its prototypes


def viable(candidates: Sequence[Candidate], request: Request) -> list[Viable]:
    """Those that may be the best."""
    found = [
        each
        for candidate, prototypes in _worth_trying(overloads(candidates) if candidates else {}, request)
        if (each := _viable(candidate, prototypes, request))
    ]
    if len(found) > 1:
        found = [
            each._replace(is_certain=each.is_certain and bool(v))
            for each in found
            if (v := _substitutes(each.instance)) is not False
        ]
    certain = [each for each in found if each.is_certain]
    best = [each for each in found if not any(_beats(other, each) for other in certain if other is not each)] or found
    return [each for each in best if each.instance.head.on_device] or best


def _worth_trying(distinct: dict[Candidate, list[Candidate]], request: Request) -> Iterable[_Overload]:
    """Of many overloads for one class each, a plain object can only mean those for its own."""
    given = request.arguments[0].type.bare if request.arguments and not request.is_operator else None
    if len(distinct) < _MANY or not isinstance(given, Object):
        return distinct.items()
    if doubt_in(given) or any(bases_of(given)) or any(conversions(given)):
        return distinct.items()

    def classes() -> list[Type | None]:
        return list(map(_only_class, distinct))

    wanted = request.context.view.remember((_only_class, tuple(distinct)), classes)
    return [each for each, own in zip(distinct.items(), wanted, strict=True) if own is None or own is given]


def _only_class(candidate: Candidate) -> Type | None:
    """That of its first parameter, if no other class converts to it of its own accord."""
    if head_of(candidate.declaration).template_parameters or not candidate.declaration.takes(1):
        return None
    first = next(iter(parameter_types(instance_of(candidate, ()))), None)
    wanted = first and (first.to if isinstance(first, Reference) else first).bare
    return wanted if isinstance(wanted, Object) and not doubt_in(wanted) and not _may_be_made(wanted) else None


def chosen(found: list[Viable]) -> list[Instance]:
    return list(dict.fromkeys(instance for each in found for instance in specialized(each.candidate, each.instance)))


def _viable(candidate: Candidate, prototypes: list[Candidate], request: Request) -> Viable | None:
    declarations = [each.declaration for each in (candidate, *prototypes)]
    is_free = not candidate.context.owner or any("friend" in head_of(each).specifiers for each in declarations)
    takes_receiver = request.is_operator and is_free and request.receiver
    arguments = [request.receiver, *request.arguments] if takes_receiver and request.receiver else request.arguments
    if not any(each.takes(len(arguments)) for each in declarations):
        return None
    template_arguments = _deduce(candidate, prototypes, request, arguments)
    if template_arguments is None:
        return None
    instance = instance_of(candidate, template_arguments)
    instance.prototypes = instance.prototypes or [instance_of(each, template_arguments) for each in prototypes]
    fits = [fit(given, wanted) for given, wanted in zip(arguments, parameter_types(instance), strict=False)]
    fits += [Fit(Rank.USER_DEFINED)] * (len(arguments) - len(fits))
    if request.receiver and not takes_receiver:
        fits.insert(0, _receiver_fit(request.receiver, instance))
    if any(each.rank is Rank.NONE for each in fits) or _would_need_box(instance, arguments):
        return None
    return Viable(candidate, instance, fits, all(each.is_certain for each in fits))


def _would_need_box(instance: Instance, arguments: Sequence[Operation]) -> bool:
    """A fix gave it a boxed mask, and no template of a project that never names that type is given one."""
    if not arguments or getattr(arguments[-1].type, "doubt", None) is not Doubt.OPEN:
        return False
    project, last = instance.view.project, len(arguments) - 1
    if not project.is_added(instance.declaration, last) or project.has_own_use_for_box:
        return False
    return any(isinstance(each, Vector) and each.name == MASK_BOX for each in parameter_types(instance)[last:])


def _receiver_fit(receiver: Operation, instance: Instance) -> Fit:
    if not is_member(instance) or isinstance(receiver.type, Unknown):
        return Fit(Rank.EXACT)
    const, volatile, specifiers = (
        instance.is_declared("const"),
        instance.is_declared("volatile"),
        instance.head.specifiers,
    )
    is_wrong_kind = "&&" in specifiers if is_lvalue(receiver) else "&" in specifiers and not const
    if receiver.type.const > const or receiver.type.volatile > volatile or is_wrong_kind:
        return Fit(Rank.NONE)
    return Fit(Rank.EXACT, None, const + volatile)


def _deduce(
    candidate: Candidate, prototypes: list[Candidate], request: Request, arguments: Sequence[Operation]
) -> tuple[Argument, ...] | None:
    parameters = head_of(candidate.declaration).template_parameters
    if not parameters:
        is_specialization = head_of(candidate.declaration).specializes is not None
        return None if request.explicit is not None and not is_specialization else ()
    found = given_arguments(request.context, parameters, request.explicit or (), request.at)
    if len(found) > len(parameters):
        return None
    pattern = pattern_of(candidate, tuple(found))
    deduction = Deduction(bound(parameters[len(found) :], pattern.arguments[len(found) :]))
    if _match_arguments(deduction, parameter_types(pattern), arguments) is False:
        return None
    lists = [head_of(each.declaration).template_parameters for each in (candidate, *prototypes)]
    for index, parameter in list(enumerate(parameters))[len(found) :]:
        value = deduction.found.get(parameter.name)
        if value is None:
            listed = next((each for each in lists if each[index].default), parameters)
            value = default_argument(candidate.context.with_bindings(bound(listed, found)), listed[index])
        if value is None and (deduction.is_settled or _has_only_braces(pattern, parameter.name, arguments)):
            return None
        home = (candidate, index, *(each.type for each in arguments))
        found.append(unbound(request.context.view, (parameter,), home, deduction.doubt)[0] if value is None else value)
    return tuple(found)


def _has_only_braces(pattern: Instance, name: str, arguments: Sequence[Operation]) -> bool:
    """Braces say nothing of a plain `T`, however little is known of the other arguments."""
    at = sole_use(pattern.signature, name) if any(each.type is LIST for each in arguments) else None
    return at is not None and at < len(arguments) and arguments[at].type is LIST


def sole_use(signature: Function, name: str) -> int | None:
    """The only parameter that names a template's type, if that is all of its own type."""
    parameters = signature.parameters
    if not parameters or any(each.is_pack for each in parameters):
        return None
    words = IDENTIFIER.findall(signature.expansion.text, parameters[0].start, signature.parameters_end)
    plain = (at for at, each in enumerate(parameters) if each.type.base == name and not each.type.extents)
    return next(plain, None) if words.count(name) == 1 else None


def _match_arguments(deduction: Deduction, patterns: list[Type], arguments: Sequence[Operation]) -> Verdict:
    pack = next((one for one in deduction.packs if patterns and _mentions(patterns[-1], {one})), None)
    single = patterns[:-1] if pack else patterns
    verdicts = [_match_argument(deduction, *pair) for pair in zip(single, arguments, strict=False)]
    if pack:
        each_alone = [(Deduction({"": pack}), argument) for argument in arguments[len(single) :]]
        verdicts += [_match_argument(alone, patterns[-1], argument) for alone, argument in each_alone]
        deduction.found[deduction.names[pack]] = tuple(
            alone.found.get("", Unknown(alone.doubt)) for alone, _ in each_alone
        )
    deduction.is_settled = None not in verdicts
    return all_of(verdicts)


def _mentions(pattern: object, stand_ins: object) -> bool:
    if isinstance(pattern, Type):
        pattern = pattern.bare
    if isinstance(pattern, tuple):
        return any(_mentions(each, stand_ins) for each in pattern)
    parts = (getattr(pattern, name, None) for name in ("to", "of", "extent", "arguments"))
    return pattern in stand_ins or any(_mentions(part, stand_ins) for part in parts if part is not None)  # type: ignore[operator]


def _match_argument(deduction: Deduction, pattern: Type, argument: Operation) -> Verdict:
    given = argument.type
    if not _mentions(pattern, deduction.names):
        return None if doubt_in(pattern) else True
    if given is LIST or (given is NULL and isinstance(pattern, Pointer)):
        return None
    if isinstance(pattern, Reference):
        is_forwarding = pattern.is_rvalue and pattern.to in deduction.names
        pattern, given = pattern.to, reference_to(given) if is_forwarding and is_lvalue(argument) else given
    else:
        pattern, given = pattern.bare, decayed(given)
    if isinstance(pattern, Pointer) and isinstance(given, Pointer):
        pattern, given = pattern.to, given.to
    if isinstance(pattern, Object):
        alike = (
            each for each in (given, *bases_of(given)) if isinstance(each, Object) and each.family is pattern.family
        )
        given = next(alike, given).qualified(given.const, given.volatile)
    return deduction.match(pattern, given.qualified(pattern.const, pattern.volatile))


def deduced(context: Context, written: WrittenType, initializer: Operation, at: int) -> Type:
    """What a type with `auto` in it stands for."""
    stand_in = Unknown(Doubt.OPEN, is_rigid=True)
    deduction = Deduction({"auto": stand_in})
    _match_argument(deduction, with_layers(context, stand_in, written, at), initializer)
    found, given = deduction.found.get("auto"), initializer.type
    if not isinstance(found, Type):
        found = given.part("auto") if isinstance(given, Unknown) else Unknown(Doubt.UNRESOLVED)
    return with_layers(context, found, written, at)


def _substitutes(instance: Instance) -> Verdict:
    """Its signature makes sense with these template arguments."""
    parameters = instance.head.template_parameters
    if not parameters:
        return True
    texts = [each.type for each in parameters if each.type]
    texts += [] if instance.signature.returns.endswith(("auto", "&")) else [instance.signature.returns]
    types = [text_type(instance, text, instance.signature.parameters_end) for text in filter(None, texts)]
    defaulted = [argument for each, argument in zip(parameters, instance.arguments, strict=False) if each.default]
    doubts = {
        doubt_in(each)
        for each in (*types, *defaulted, *parameter_types(instance))
        if each not in instance.arguments or each in defaulted
    }
    return False if Doubt.INVALID in doubts else None if doubts - {None} else True


def fit(argument: Operation, wanted: Type) -> Fit:
    if not isinstance(wanted, Reference):
        return _value_fit(argument, decayed(argument.type), wanted.bare)._replace(wanted=wanted)
    given, to, lvalue = argument.type, wanted.to, is_lvalue(argument)
    is_related = given.bare is to.bare or (
        isinstance(given, Array) and same(given.qualified(True, True), to.qualified(True, True))
    )
    takes_rvalue = wanted.is_rvalue or (to.const and not to.volatile)
    if is_related or derives_from(given, to):
        is_barred = (
            given.const > to.const or given.volatile > to.volatile or (wanted.is_rvalue if lvalue else not takes_rvalue)
        )
        detour = to.const + to.volatile + 3 * (not lvalue and not wanted.is_rvalue)
        return Fit(Rank.NONE if is_barred else Rank.EXACT if is_related else Rank.CONVERSION, wanted, detour)
    if same(given.bare, to.bare) is None and (lvalue or takes_rvalue or isinstance(given, Unknown)):
        return Fit(Rank.UNKNOWN, wanted, is_certain=False)
    converted = _value_fit(argument, decayed(given), to.bare)
    return converted._replace(wanted=wanted) if takes_rvalue or isinstance(given, Object) else Fit(Rank.NONE)


def _value_fit(argument: Operation, given: Type, wanted: Type) -> Fit:
    if given is wanted:
        return Fit(Rank.EXACT, detour=None)
    if _fills_box(argument, wanted):
        return Fit(Rank.USER_DEFINED)
    if given is LIST or same(given, wanted) is None or (isinstance(given, Library) and isinstance(wanted, Library)):
        return Fit(Rank.UNKNOWN, is_certain=False)
    if derives_from(given, wanted):
        return Fit(Rank.CONVERSION)
    if isinstance(given, (Object, Closure, Library)) or isinstance(wanted, (Object, Library)):
        return _class_fit(given, wanted)
    if isinstance(wanted, Pointer):
        is_null = given is NULL or (isinstance(argument, Constant) and argument.value == 0)
        return (
            _pointer_fit(given, wanted)
            if isinstance(given, Pointer)
            else Fit(Rank.CONVERSION if is_null else Rank.NONE)
        )
    if wanted is DIM3 or given is DIM3:
        return Fit(
            Rank.USER_DEFINED if isinstance(given, Number) or {given.bare, wanted.bare} <= _TRIPLES else Rank.NONE
        )
    return Fit(_number_rank(given, wanted))


def _fills_box(argument: Operation, wanted: Type) -> bool:
    items = argument.operands() if argument.type is LIST else ()
    return wanted is BUILT_IN[MASK_BOX] and [each.type.bare for each in items] == [UNSIGNED]


_TRIPLES = {DIM3, BUILT_IN["uint3"]}


def _number_rank(given: Type, wanted: Type) -> Rank:
    number = None if isinstance(given, Enumerated) and given.is_scoped else as_number(given)
    if not number or not isinstance(wanted, Number):
        return Rank.CONVERSION if wanted is BOOL and isinstance(given, Pointer) else Rank.NONE
    if any(each.is_floating and each.size == 2 for each in (number, wanted)):  # `half` is a class
        return Rank.USER_DEFINED
    is_widened = wanted is promoted(number) or (number is NUMBERS["float"] and wanted is NUMBERS["double"])
    return Rank.PROMOTION if is_widened else Rank.CONVERSION


def _pointer_fit(given: Pointer, wanted: Pointer) -> Fit:
    mine, theirs = given.to, wanted.to
    if mine.const > theirs.const or mine.volatile > theirs.volatile:
        return Fit(Rank.NONE)
    if same(pointer_to(mine.qualified(theirs.const, theirs.volatile)), wanted.bare) is not False or isinstance(
        mine, Pointer
    ):
        return Fit(Rank.EXACT, None, theirs.const + theirs.volatile + 1, not isinstance(mine, Pointer))
    return Fit(Rank.CONVERSION if theirs.bare is VOID or derives_from(mine, theirs) else Rank.NONE)


def _class_fit(given: Type, wanted: Type) -> Fit:
    """Whether the constructor or conversion that there is will take it is left open."""
    is_possible = _may_be_made(wanted)
    is_possible |= any("explicit" not in head_of(each.declaration).specifiers for each in conversions(given))
    is_possible |= isinstance(given, Closure) and isinstance(wanted, Pointer)
    is_possible |= any(isinstance(each, Unknown) for each in bases_of(given))
    return Fit(Rank.USER_DEFINED if is_possible else Rank.NONE, is_certain=False)


def _may_be_made(wanted: Type) -> bool:
    """From a value of another type, with no cast."""
    makers = (each.declaration for each in constructors(wanted))
    is_implicit = any(each.takes(1) and "explicit" not in head_of(each).specifiers for each in makers)
    return is_implicit or not all(map(is_understood, bodies_of(wanted)))


def _comparisons(first: Viable, second: Viable) -> Iterator[int | None]:
    """For each argument: below 0 if the first suits it better, and None if that is not known."""
    for a, b in zip(first.fits, second.fits, strict=False):
        if (a.rank, b.rank) == (Rank.EXACT, Rank.UNKNOWN) and not (a.detour or first.instance.head.template_parameters):
            yield -1  # at worst the call is ambiguous, and does not compile
        elif Rank.UNKNOWN in (a.rank, b.rank):
            yield 0 if a.wanted is b.wanted else None
        elif a.rank == b.rank and isinstance(a.wanted, Pointer) and isinstance(b.wanted, Pointer):
            yield (a.detour or 0) - (b.detour or 0)
        else:
            yield a.rank - b.rank or (a.detour - b.detour if a.detour is not None and b.detour is not None else 0)


def _beats(first: Viable, second: Viable) -> bool:
    comparisons = list(_comparisons(first, second))
    if any(each is None or each > 0 for each in comparisons):
        return False
    if any(comparisons) or not second.instance.head.template_parameters:
        return any(comparisons)
    return not first.instance.head.template_parameters or (_covers(second, first) and not _covers(first, second))


def _covers(general: Viable, special: Viable) -> bool:
    """The first template takes whatever the second does."""
    mine, theirs = (pattern_of(each.candidate) for each in (general, special))
    deduction = Deduction(bound(mine.head.template_parameters, mine.arguments))
    a, b = ([decayed(type_) for type_ in parameter_types(each)] for each in (mine, theirs))
    is_wider_pack = bool(deduction.packs) >= any(each.is_pack for each in theirs.head.template_parameters)
    return is_wider_pack and all(deduction.match(*pair) is True for pair in zip(a, b, strict=False))
