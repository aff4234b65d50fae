"""Finds the place that an operation names, and moves and casts pointers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from resync.analysis.events import Subscript
from resync.analysis.interpret.memory import MAX_SLOTS
from resync.analysis.interpret.run import Run
from resync.analysis.symbolic.algebra import binary
from resync.analysis.symbolic.places import PUNNED, Address, Local, Place, Pointer, Space, address_of, pointer_in
from resync.analysis.symbolic.polynomials import add, from_polynomial, function, multiply
from resync.analysis.symbolic.terms import BLOCK, Setting, Term, Terms
from resync.semantics import operations as op
from resync.semantics.classes import derives_from
from resync.semantics.expressions import capture_label
from resync.semantics.types import VOID, Array, Symbol, Type, Unknown, innermost, is_scalar, size_of


def constant(terms: Terms, value: int | Symbol | None) -> Term:
    return terms.constant(value) if isinstance(value, int) else terms.make(Setting, (), value)


def unit_of(type_: Type) -> int | None:
    return size_of(innermost(type_))


def slots_of(type_: Type) -> int:
    match type_:
        case Array(extent=int() as extent) if extent <= MAX_SLOTS and is_scalar(type_.of):
            return extent
    return 0


def _local(run: Run, place: op.Local) -> Place:
    return Local((place.variable, run.frame.depth))


def _again(run: Run, place: op.Again) -> Place:
    return Local((place.temporary, run.frame.depth))


def _captured(run: Run, place: op.Captured) -> Place:
    held = field_place(run.memory.pointee(run.frame.this or run.terms.symbol(1, BLOCK)), capture_label(place.variable))
    return run.memory.pointee(run.memory.load(held, place.node, run.frame)) if place.is_reference else held


def _static(run: Run, place: op.Static) -> Place:
    """All dynamic shared arrays start at one place."""
    variable, type_ = place.variable, place.type
    space: Space = "shared" if variable.storage == "shared" else "global"
    is_dynamic = space == "shared" and isinstance(type_, Array) and type_.extent is None
    start = run.memory.start_of("dynamic" if is_dynamic else (variable, place.home), variable.name, space, variable)
    return start._replace(volatile=type_.volatile, unit=unit_of(type_))


def field_place(holder: Place, name: str) -> Place:
    if isinstance(holder, Pointer):
        return holder.into(name)
    return holder if holder.blur else Local(holder.key, (*holder.fields, name))


def _field(run: Run, place: op.Field) -> Place:
    holder = run.locate(place.holder)
    if place.overlaps and run.is_thorough and isinstance(holder, Pointer):
        return holder.into(PUNNED + place.name)
    if not place.overlaps or isinstance(holder, Pointer):
        return field_place(holder, place.name)
    if run.is_strict:
        return holder._replace(blur=function(run.terms, place.name, holder.blur or run.terms.zero))
    return field_place(holder, place.name if isinstance(place.type, Unknown) else "union")


def _pointee(run: Run, place: op.Pointee) -> Place:
    address = run.evaluate(place.pointer)
    start = run.memory.pointee(address, unit=unit_of(place.type))
    index = run.evaluate(place.index) if place.index else run.terms.zero
    if place.index and isinstance(start, Pointer) and start.region.space == "shared" and not run.is_unrolled:
        run.flow.emit(Subscript(place.node, run.frame, index, start.bound))
    return moved(start, index, place.type)


def moved(start: Place, count: Term, element: Type) -> Place:
    terms = count.home
    if isinstance(start, Local):  # past the object, into some other part of its variable
        return (
            start
            if count is terms.zero
            else Local(start.key, blur=function(terms, start.fields, count, start.blur or count))
        )
    while isinstance(element, Array):
        count, element = multiply(count, constant(terms, element.extent)), element.of
    return start.at(add(start.offset, count))


def decay(run: Run, operation: op.Decay) -> Term:
    place, type_ = run.locate(operation.place), operation.place.type
    if not isinstance(type_, Array):
        is_array = isinstance(place, Pointer) and place.region.space == "shared"
        if not (is_array and isinstance(place, Pointer)):
            return run.memory.load(place, operation.node, run.frame)
        return address_of(run.terms, place.into(""))
    start = run.memory.local_array(place, slots_of(type_), unit_of(type_)) if isinstance(place, Local) else place
    bound = type_.extent if isinstance(type_.extent, int) else None
    return address_of(
        run.terms, start._replace(volatile=start.volatile or type_.volatile, unit=unit_of(type_), bound=bound)
    )


def cast(run: Run, value: Term, given: Type, wanted: Type) -> Term:
    """A pointer to one type, as a pointer to another."""
    if not isinstance(value, Address):
        return (
            value
            if value.value is not None or not unit_of(wanted)
            else cast(run, address_of(run.terms, run.memory.pointee(value, unit=unit_of(wanted))), wanted, wanted)
        )
    is_same = given.bare is wanted.bare or derives_from(given, wanted) or derives_from(wanted, given)
    if isinstance(place := value.place, Local):
        is_punned = not is_same and (run.is_strict or not isinstance(wanted, Unknown))
        return address_of(run.terms, place._replace(blur=place.blur or run.terms.zero)) if is_punned else value
    # A template parameter may itself stand for a volatile type.
    place = place._replace(volatile=wanted.volatile or (place.volatile and isinstance(wanted, Unknown)))
    if run.is_strict and place.region.holder and not is_same:
        place = place.into("?")
    return address_of(run.terms, place if is_same or wanted.bare is VOID else _rescaled(place, given, wanted))


def _rescaled(place: Pointer, given: Type, wanted: Type) -> Pointer:
    terms, unit, offset = place.offset.home, unit_of(wanted), place.offset
    bound = (
        place.bound * place.unit // unit
        if place.bound and place.unit and unit and not isinstance(given, Array) and not isinstance(wanted, Array)
        else None
    )
    if isinstance(wanted, Unknown):  # storage is most often declared with as many elements as it is to hold
        bound = place.bound
    if unit and place.unit and unit != place.unit:
        scaled = multiply(offset, terms.constant(place.unit))
        polynomial = scaled.polynomial()
        is_whole = not any(factor % unit for factor in polynomial.values())
        place = place.at(
            from_polynomial(terms, {m: f // unit for m, f in polynomial.items()})
            if is_whole
            else binary("/", scaled, terms.constant(unit))
        )
    elif (
        offset is not terms.zero
        and not (unit and place.unit)
        and not any(isinstance(innermost(each), Unknown) for each in (given, wanted))
    ):
        place = place.into(f"{PUNNED}{unit}")  # objects, whose size is not known, lie on one side
    return place._replace(unit=unit, bound=bound)


def compared(a: Term, b: Term) -> tuple[Term, Term]:
    """The offsets of two pointers into one array, or else the pointers."""
    p, q = pointer_in(a), pointer_in(b)
    return (
        (p.offset, q.offset)
        if p and q and (p.region, p.path[:-1], p.unit) == (q.region, q.path[:-1], q.unit)
        else (a, b)
    )


PLACES: dict[type[op.Operation], Callable[[Run, Any], Place]] = {
    op.Local: _local,
    op.Again: _again,
    op.Captured: _captured,
    op.Static: _static,
    op.Field: _field,
    op.Pointee: _pointee,
}
