"""Makes an object of one type from something of another, and passes arguments: all the calls that nobody wrote."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from resync.model.nodes import Braces, Node
from resync.semantics import operations as op
from resync.semantics.classes import (
    Special,
    constructors,
    conversions,
    derives_from,
    fields,
    held_type,
    is_trivial,
    is_understood,
    own_special,
)
from resync.semantics.code import Code, walk
from resync.semantics.lookup import bodies_of, doubt_in
from resync.semantics.operations import Operation, Place
from resync.semantics.overloads import Rank, Request, chosen, fit, viable
from resync.semantics.scopes import Candidate, ClassBody, Closure, Held, Instance, Object
from resync.semantics.signatures import generic_instance, head_of, is_member, parameter_types, pattern_of, stand_in
from resync.semantics.templates import same
from resync.semantics.types import (
    BOOL,
    DIM3,
    LIST,
    VOID,
    Array,
    Doubt,
    Library,
    Reference,
    Type,
    Unknown,
    Vector,
    innermost,
    is_scalar,
    pointer_to,
    without_reference,
)
from resync.semantics.values import address, converted, number, place_of, presumed, read, unknown
from resync.syntax.primitives import CUB, STORAGE

_FEW_CALLEES = 3
How = Literal["named", "implicit", "indirect"]


def convert(code: Code, given: Operation, wanted: Type, is_explicit: bool = False) -> Operation:
    """A value of the wanted type, or for a reference the address that it is bound to."""
    result = (
        _bind(code, given, wanted) if isinstance(wanted, Reference) else _make(code, given, wanted.bare, is_explicit)
    )
    code.used[given.node] = result
    return result


def truth(code: Code, given: Operation) -> Operation:
    return convert(code, given, BOOL, is_explicit=True)


def materialized(code: Code, given: Operation) -> Place:
    """What it names, or else a temporary that holds its value."""
    if place := place_of(given):
        return place
    temporary = op.Temporary(given.node, given.type, given)
    temporary.destructor = destruction(code, op.Again(given.node, given.type, temporary))
    return temporary


def _bind(code: Code, given: Operation, wanted: Reference) -> Operation:
    if (
        given.type is LIST
        and len(items := given.operands()) == 1
        and not isinstance(wanted.to, (Object, Array, Vector))
    ):
        given = items[0]
    mine, theirs = given.type.qualified(True, True), wanted.to.qualified(True, True)
    if same(mine, theirs) or derives_from(mine, theirs):
        return address(materialized(code, given), is_binding=True)
    if same(mine, theirs) is None and (place := place_of(given)):  # it may be bound to a converted copy instead
        bound = address(place, is_binding=True)
        return (
            bound
            if not wanted.to.const and not wanted.is_rvalue
            else presumed(bound, "from", [place], doubt_in((mine, theirs)))
        )
    if not wanted.to.const and not wanted.is_rvalue:  # only a conversion that gives a reference could do
        return unknown(given.node, [given], pointer_to(wanted.to))
    return address(materialized(code, _make(code, given, wanted.to.bare, False)), is_binding=True)


def _make(code: Code, given: Operation, wanted: Type, is_explicit: bool) -> Operation:
    source, node = given.type.bare, given.node
    if wanted is VOID:
        return op.Steps(node, VOID, [discarded(code, given)])
    if source is LIST:
        return from_list(code, node, wanted, given.operands(), isinstance(node, Braces) and node.is_designated)
    if source is wanted and not place_of(given):
        return given
    if isinstance(source, Unknown) or (isinstance(wanted, Unknown) and not isinstance(source, Object)):
        hidden = "copy" if source is wanted else "from" if isinstance(source, Unknown) else "to"
        return presumed(op.Convert(node, wanted, read(given)), hidden, [given])
    if isinstance(wanted, (Object, Unknown)):
        return _make_object(code, given, wanted, is_explicit)
    if isinstance(source, Object):
        return _by_conversion(code, given, wanted, is_explicit) or unknown(node, [given], wanted)
    return _make_builtin(given, wanted)


def _make_builtin(given: Operation, wanted: Type) -> Operation:
    value, node = read(given), given.node
    if is_scalar(value.type) and is_scalar(wanted):
        return converted(value, wanted)
    if wanted is DIM3 and is_scalar(value.type):
        return _vector(node, DIM3, [converted(value, DIM3.element)])
    is_alike = any(isinstance(value.type, kind) and isinstance(wanted, kind) for kind in (Vector, Library))
    is_plain_closure = isinstance(wanted, Closure) and value.type is wanted
    return value if is_alike or is_plain_closure else unknown(node, [given], wanted)


def _make_object(code: Code, given: Operation, wanted: Type, is_explicit: bool) -> Operation:
    if isinstance(wanted, Unknown):
        return presumed(op.Convert(given.node, wanted, read(given)), "to", [given], Doubt.UNRESOLVED)
    is_copy = given.type.bare is wanted or derives_from(given.type, wanted)
    if is_copy and not any(own_special(body, Special.COPY) for body in bodies_of(wanted)):
        verdict = is_trivial(wanted, Special.COPY)
        doubt = verdict if isinstance(verdict, Doubt) else Doubt.UNRESOLVED
        return read(given) if verdict is True else presumed(read(given), "copy", [given], doubt)
    usable = [
        each for each in constructors(wanted) if is_explicit or "explicit" not in head_of(each.declaration).specifiers
    ]
    made = _constructed(code, given.node, wanted, usable, [given], "implicit", may_convert=False)
    if not made and same(given.type.bare, wanted) is None:
        return presumed(op.Convert(given.node, wanted, read(given)), "copy", [given], doubt_in((given.type, wanted)))
    return made or _by_conversion(code, given, wanted, is_explicit) or unknown(given.node, [given], wanted)


def _by_conversion(code: Code, given: Operation, wanted: Type, is_explicit: bool) -> Operation | None:
    ranked: dict[Rank, list[Candidate]] = {}
    for each in conversions(given.type):
        if is_explicit or "explicit" not in head_of(each.declaration).specifiers:
            gives = op.Constant(given.node, without_reference(code.of(pattern_of(each)).returns), 1)
            ranked.setdefault(fit(gives, wanted).rank, []).append(each)
    best = min((rank for rank in ranked if rank not in (Rank.NONE, Rank.USER_DEFINED)), default=None)
    found = chosen(viable(ranked[best], Request(code.context, [], given))) if best is not None else []
    return _make(code, invoke(code, given.node, found, given, [], "implicit"), wanted, True) if found else None


def as_builtin(code: Code, given: Operation) -> Operation | None:
    """The operand of a built-in operator: an object has to have one conversion that gives such."""
    if not isinstance(given.type, Object):
        return read(given)
    usable = [each for each in conversions(given.type) if "explicit" not in head_of(each.declaration).specifiers]
    found = chosen(viable(usable, Request(code.context, [], given)))
    result = read(invoke(code, given.node, found, given, [], "implicit")) if len(found) == 1 else None
    if result:
        code.used[given.node] = result
    return None if not result or isinstance(result.type, Object) else result


def discarded(code: Code, given: Operation) -> Operation:
    return materialized(code, given) if isinstance(given.type, Object) and not isinstance(given, op.Write) else given


def invoke(
    code: Code,
    node: Node,
    callees: Sequence[Instance],
    receiver: Operation | None,
    arguments: Sequence[Operation],
    how: How = "named",
    is_whole: bool = True,
    constructs: Type | None = None,
) -> Operation:
    """A call of whichever of these is meant. What returns a reference gives a place."""
    # Working out what each of many overloads takes and returns would unfold a whole library.
    vague = map(stand_in, callees) if len(callees) > _FEW_CALLEES else callees
    calls = [_call(code, node, each, receiver, arguments, how, constructs) for each in vague]
    types = list(dict.fromkeys(each.type for each in calls))
    result: Operation = calls[0]
    if calls[1:] or not is_whole:
        for option, callee in zip(calls, callees, strict=True):  # or each would lead to as many new instances again
            option.as_written, option.callee = callee, stand_in(callee)
        doubt = doubt_in(tuple(each.type for each in (receiver, *arguments) if each)) or Doubt.UNRESOLVED
        options = tuple(types) if is_whole and all(isinstance(each, Object) for each in types) else ()
        result = op.Choice(node, types[0] if is_whole and not types[1:] else Unknown(doubt, options), calls, is_whole)
    if isinstance(returns := result.type, Reference):
        for each in (result, *calls):
            each.type = pointer_to(returns.to)
        return op.Pointee(node, returns.to, result, is_expiring=returns.is_rvalue)
    return result


def _call(
    code: Code,
    node: Node,
    callee: Instance,
    receiver: Operation | None,
    arguments: Sequence[Operation],
    how: How,
    constructs: Type | None,
) -> op.Invoke:
    if code.instance and not callee.caller and callee is not code.instance:
        callee.caller = (code.instance, node)
    if receiver and not is_member(callee) and how == "implicit":
        arguments, receiver = [receiver, *arguments], None
    types = parameter_types(callee)
    passed = [convert(code, *pair) for pair in zip(arguments, types, strict=False)] + [
        *map(read, arguments[len(types) :])
    ]
    this = address(materialized(code, receiver)) if receiver else None
    returns = constructs or code.of(callee).returns
    if code.instance and doubt_in(returns) is Doubt.UNRESOLVED and how == "named":
        returns = code.rules.oracle.type_of(code.instance, node) or returns
    return op.Invoke(node, returns, callee, this, passed, how, constructs is not None)


def _constructed(
    code: Code,
    node: Node,
    type_: Type,
    usable: list[Candidate],
    items: Sequence[Operation],
    how: How,
    may_convert: bool = True,
) -> Operation | None:
    found = viable(usable, Request(code.context, items))
    if not may_convert:  # one implicit conversion cannot hold another
        found = [each for each in found if all(one.rank is not Rank.USER_DEFINED for one in each.fits)]
    return invoke(code, node, chosen(found), None, items, how, constructs=type_) if found else None


def construct(
    code: Code, node: Node, type_: Type, items: Sequence[Operation], is_round: bool, how: How = "implicit"
) -> Operation:
    """`T(a, b)` or `T{a, b}`."""
    if isinstance(type_, Reference):
        return convert(code, items[0], type_) if len(items) == 1 else unknown(node, list(items), pointer_to(type_.to))
    type_ = type_.bare
    is_copy = len(items) == 1 and (items[0].type.bare is type_ or derives_from(items[0].type, type_))
    if not is_copy and (made := _constructed(code, node, type_, constructors(type_), items, how)):
        return made
    is_compound = isinstance(type_, (Object, Array, Vector, Library))
    if len(items) == 1 and (is_copy or not is_compound or (is_round and isinstance(type_, Object))):
        return convert(code, items[0], type_, is_explicit=True)
    return _aggregate(code, node, type_, items, isinstance(node, Braces) and node.is_designated)


def from_list(code: Code, node: Node, type_: Type, items: list[Operation], is_designated: bool) -> Operation:
    return _aggregate(code, node, type_, items, True) if is_designated else construct(code, node, type_, items, False)


def _aggregate(code: Code, node: Node, type_: Type, items: Sequence[Operation], is_designated: bool) -> Operation:
    if isinstance(type_, Library) and type_.library == CUB and len(items) == 1 and (storage := place_of(items[0])):
        while isinstance(storage, op.Field) and storage.overlaps:  # the members of a union are one storage
            storage = storage.holder
        return op.Aggregate(node, type_, [STORAGE], [address(storage, is_binding=True)])
    if isinstance(type_, Library):
        return (
            op.Aggregate(node, type_, [], [], True)
            if not items
            else op.Steps(node, type_, [*items, op.Aggregate(node, type_, [], [], True)])
        )
    if is_scalar(type_) and not items:
        return converted(number(node, 0), type_)
    pending = list(reversed(items))
    filled = None if is_designated else _filled(code, node, type_, pending)
    if filled and not pending:
        return filled
    guess = op.Aggregate(node, type_, ["?"] * len(items), [read(each) for each in items], True)
    return presumed(guess, "to" if items else "default", list(items), doubt_in(type_) or Doubt.UNRESOLVED)


def _filled(code: Code, node: Node, type_: Type, pending: list[Operation]) -> Operation | None:
    """Takes as many items as an aggregate has parts for."""
    if isinstance(type_, Vector):
        return _vector(node, type_, [convert(code, pending.pop(), type_.element) for _ in type_.fields if pending])
    if isinstance(type_, Array):
        elements: list[Operation | None] = []
        while pending and len(elements) != type_.extent and None not in elements:
            elements.append(_part(code, node, type_.of, pending))
        if len(elements) != type_.extent and is_trivial(type_, Special.DEFAULT) is not True:
            return (
                None
                if elements
                else op.Aggregate(node, type_, ["?"], [construct(code, node, type_.of, [], False)], True)
            )
        return (
            None
            if None in elements
            else op.Aggregate(node, type_, list(map(str, range(len(elements)))), list(filter(None, elements)), True)
        )
    bodies = bodies_of(type_)
    if len(bodies) != 1 or isinstance(type_, Unknown) or not is_understood(bodies[0]):
        return (
            op.Aggregate(node, type_, [], [], True)
            if not pending and is_trivial(type_, Special.DEFAULT) is True
            else None
        )
    return _members(code, node, bodies[0], pending, zeroes=True)


def _part(code: Code, node: Node, type_: Type, pending: list[Operation]) -> Operation | None:
    """With its braces left out, a part that has parts takes several items."""
    if not isinstance(type_, (Array, Vector, Object)) or pending[-1].type is LIST or constructors(type_):
        return convert(code, pending.pop(), type_)
    rank = Rank.NONE if isinstance(type_, Array) else fit(pending[-1], type_).rank
    if rank is Rank.UNKNOWN and len(pending) > 1:
        return None
    return _filled(code, node, type_.bare, pending) if rank is Rank.NONE else convert(code, pending.pop(), type_)


def _vector(node: Node, type_: Vector, items: list[Operation]) -> Operation:
    rest = [number(node, int(type_.bare is DIM3))] * (len(type_.fields) - len(items))
    return op.Aggregate(node, type_, list(type_.fields), [*items, *rest], True)


def _members(code: Code, node: Node, body: ClassBody, pending: list[Operation], zeroes: bool) -> Operation | None:
    if any(each.overlaps for each in fields(body)) and (pending or any(each.variable.value for each in fields(body))):
        return None
    made = op.Aggregate(node, body.type, [], [])
    for label, type_, field in parts_of(body):
        item = _part(code, node, type_, pending) if pending else left_out(code, node, type_, field, zeroes)
        if not item or any(
            isinstance(each, op.This) for each in walk(item) if field and field.variable.value and each.node is node
        ):
            return None  # a default that reads other fields
        made.labels.append(label)
        made.items.append(item)
    return made


def parts_of(body: ClassBody) -> list[tuple[str, Type, Held | None]]:
    return [
        *(("", base, None) for base in body.bases),
        *((each.variable.name, held_type(each), each) for each in fields(body)),
    ]


def left_out(code: Code, node: Node, type_: Type, field: Held | None, zeroes: bool) -> Operation:
    """What a base or a field is when nothing is given for it."""
    if field and (value := field.variable.value):
        return code.of(field.context).foreign(node, lambda inside: initializer(inside, type_, value))
    return construct(code, node, type_, [], False) if zeroes else default(code, node, type_)


def items_of(code: Code, nodes: Sequence[Node]) -> list[Operation]:
    """With each pack expanded."""
    meanings = (code.meaning(node) for node in nodes)
    return [item for each in meanings for item in (each.steps if isinstance(each, op.Pack) else [each])]


def initializer(code: Code, type_: Type, value: Node) -> Operation:
    if isinstance(value, Braces) and not value.type and not value.is_designated:
        return construct(code, value, type_, items_of(code, value.items), value.is_round)
    return convert(code, code.meaning(value), type_)


def default(code: Code, node: Node, type_: Type) -> Operation:
    """What a variable with no initializer is."""
    nothing, verdict = op.Aggregate(node, type_, [], []), is_trivial(type_, Special.DEFAULT)
    if verdict is True or isinstance(type_, Reference):
        return _vector(node, DIM3, []) if type_.bare is DIM3 else nothing
    if isinstance(type_, Array):
        return op.Aggregate(node, type_, ["?"], [default(code, node, innermost(type_))])
    made = (
        _constructed(code, node, type_.bare, constructors(type_), [], "implicit") if isinstance(type_, Object) else None
    )
    bodies = bodies_of(type_) if isinstance(type_, Object) else []
    if not made and len(bodies) == 1 and is_understood(bodies[0]):
        made = _members(code, node, bodies[0], [], zeroes=False)
    return made or presumed(nothing, "default", [], verdict if isinstance(verdict, Doubt) else Doubt.UNRESOLVED)


def destruction(code: Code, place: Place) -> Operation | None:
    verdict, node = is_trivial(place.type, Special.DESTROY), place.node
    if verdict is True:
        return None
    bodies = place.type.bodies if isinstance(place.type, Object) else []
    own = [each for body in bodies for each in own_special(body, Special.DESTROY)]
    if own and len(bodies) == 1:
        found = chosen(viable(own, Request(code.context, []))) or [generic_instance(code.view, own[0].declaration)]
        return invoke(code, node, found, place, [], "implicit")
    if len(bodies) == 1 and is_understood(bodies[0]):
        return parts_destruction(code, place, bodies[0])
    return presumed(op.Steps(node, VOID, []), "~", [place], verdict if isinstance(verdict, Doubt) else Doubt.UNRESOLVED)


def parts_destruction(code: Code, place: Place, body: ClassBody) -> Operation:
    steps = []
    for label, type_, _ in reversed(parts_of(body)):
        part = op.Field(place.node, type_, place, label) if label else op.Pointee(place.node, type_, address(place))
        if not isinstance(type_, Reference) and (step := destruction(code, part)):
            steps.append(step)
    return op.Steps(place.node, VOID, steps)
