"""Witnesses for accesses whose indices have unknowns, or count in different units.

An unknown width is given several values, and a meeting counts only if it is there for each. So `tile[y * w + x]` meets
`tile[x * w + y]`, while `cells[tid]` does not meet `cells[y * w + x]`, which is the same cell if `w` is the block's
width. A shift's unknown count is the logarithm of a width, and an index that data picks is tried at 0 and 1. Two
accesses that start from different unknown offsets may be in different buffers, and never meet.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from resync.analysis.events import Guard
from resync.analysis.races.cells import Cells, Footprint, Meeting, Witness
from resync.analysis.symbolic.algebra import binary
from resync.analysis.symbolic.geometry import MAX_THREADS, WARP
from resync.analysis.symbolic.places import Address, Load, Pointer
from resync.analysis.symbolic.polynomials import add, from_polynomial, multiply, operation, subtract, values_of
from resync.analysis.symbolic.terms import (
    BLOCK,
    IsZero,
    Monomial,
    Negative,
    Operation,
    Parameter,
    Quotient,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Sum,
    Term,
    parts,
)

_COMPONENTS = ("x", "y", "z", "w")
_WIDTHS, _WIDE = (32, 8, 128), 256
_BUDGET, _COST_OF_SAMPLING = 120, 9  # for one pair of places in the source, where a mere look costs 1

_Sides = tuple[tuple[Footprint, int], tuple[Footprint, int]]  # each with how many of its cells make up one of the wider
_Choice = Callable[[Guard], bool]


class _Sample(NamedTuple):
    width: int
    pick: int | None
    widest: Term | None = None  # an unknown that gets a far larger value than the others


class Sampler:
    def __init__(self, cells: Cells) -> None:
        self._cells, self._terms = cells, cells.terms
        self._spent = Counter[object]()

    def may_look(self, first: Footprint, second: Footprint) -> bool:
        self._spent[places := _places(first, second)] += 1
        return self._spent[places] <= _BUDGET

    def witness(self, first: Footprint, second: Footprint, is_refill: bool, is_in_step: bool) -> Witness | None:
        """Two threads of different warps. Where a barrier vouches for that, two lanes will do in the narrow samples.

        One vouches for a store that `is_refill`, and between rounds that `is_in_step`, for wide arguments.
        """
        first, second = self._as_whole(first, second), self._as_whole(second, first)
        rows, scales = _rows(first, second), _scales(first, second)
        if not scales or not _can_be_compared(first, second, rows):
            return None
        self._spent[_places(first, second)] += _COST_OF_SAMPLING
        offsets = [offset for each in (first, second) for offset in each.pointer.offsets]
        is_bounded = any(isinstance(part, Negative) and not part.known for each in offsets for part in parts(each))
        found, unknowns = None, _widths(subtract(offset, _start(offset, rows)) for offset in offsets)
        sides = (first, scales[0]), (second, scales[1])
        may_be_wide = is_in_step and set(map(type, unknowns)) == {Parameter}
        for sample in (*self._samples(unknowns), *[_Sample(_WIDE, 0)] * may_be_wide):
            meeting = self._meeting(sides, sample, rows, lambda guard: is_bounded)
            if not (meeting.across_warps or ((is_refill or may_be_wide) and meeting.within_warp)):
                return None
            if not found and sample.width >= WARP:  # narrower rows may overlap only because no warp fits in one
                found = meeting.across_warps
        return found and self._within_bounds(found, sides, rows, unknowns)

    def _within_bounds(self, found: Witness, sides: _Sides, rows: set[Monomial], unknowns: set[Term]) -> Witness | None:
        """`if (x < w)` keeps `tile[y * w + x]` in its row, so some width has to suit both the guards and the cells."""
        guards = (guard for footprint, _ in sides for guard in footprint.access.guards if guard.term.likely < BLOCK)
        bounds = {guard for guard in guards if (own := _widths([guard.term])) and own <= unknowns}
        if not bounds:
            return found
        samples = (_Sample(width, 0) for width in (*_WIDTHS, _WIDE, MAX_THREADS))
        meetings = (self._meeting(sides, sample, rows, bounds.__contains__) for sample in samples)
        return next((each.across_warps for each in meetings if each.across_warps), None)

    def _meeting(self, sides: _Sides, sample: _Sample, rows: set[Monomial], is_bound: _Choice) -> Meeting:
        mine, theirs = (self._at(*side, sample, rows, is_bound) for side in sides)
        return self._cells.meeting(mine, theirs, (), on_doubt=False) if mine and theirs else Meeting()

    def _as_whole(self, part: Footprint, other: Footprint) -> Footprint:
        """A vector's component stands for the vector, where the other side reads the array as plain numbers."""
        pointer = part.pointer
        is_punned = not other.pointer.path[1:] and pointer.outer_unit != other.pointer.unit
        if len(pointer.path) != 3 or pointer.path[1] not in _COMPONENTS or not is_punned:
            return part
        return Footprint(
            self._cells, part.access.at(Pointer(pointer.region, pointer.path[:1], unit=pointer.outer_unit))
        )

    def _samples(self, unknowns: set[Term]) -> Iterator[_Sample]:
        row_width, *others = self._terms.geometry.sample
        for turn, width in enumerate(dict.fromkeys((*_WIDTHS, *[row_width] * (max(others) > 1)))):
            yield _Sample(width, turn % 2)
        # One may be a multiple of another, as the length of a row is of the number of threads that fill it.
        yield from (_Sample(_WIDTHS[1], 0, each) for each in unknowns if len(unknowns) > 1)

    def _at(
        self, footprint: Footprint, scale: int, sample: _Sample, rows: set[Monomial], is_bound: _Choice
    ) -> Footprint | None:
        path, sample = list(footprint.pointer.path), sample if _is_pick(footprint) else sample._replace(pick=None)
        for index, offset in enumerate(footprint.pointer.offsets):
            if not (value := _sampled(subtract(offset, _start(offset, rows)), sample)):
                return None
            path[2 * index] = value
        pointer = footprint.pointer._replace(path=tuple(path))
        access = footprint.access.at(pointer.at(binary("/", pointer.offset, self._terms.constant(scale))))
        access.guards = tuple(_sampled_guard(guard, sample, is_bound(guard)) for guard in footprint.access.guards)
        return Footprint(self._cells, access)


def _can_be_compared(first: Footprint, second: Footprint, rows: set[Monomial]) -> bool:
    if first.pointer.path[1::2] != second.pointer.path[1::2]:
        return False
    starts = [[_start(offset, rows) for offset in each.pointer.offsets] for each in (first, second)]
    is_one_buffer = starts[0] == starts[1] and all(start.proven == BLOCK for start in starts[0])
    return is_one_buffer and not (_is_pick(first) and _is_pick(second)) and not (first.is_fixed and second.is_fixed)


def _places(first: Footprint, second: Footprint) -> object:
    return first.access.node, second.access.node, first.access.rounds[:1] == second.access.rounds[:1]


def _sampled_guard(guard: Guard, sample: _Sample, is_bounded: bool) -> Guard:
    """One that picks threads by their place in a row. A bound is left open, unless an index hangs on one too."""
    is_by_place = not guard.term.known and any(isinstance(part, (Quotient, Remainder)) for part in parts(guard.term))
    term = (
        _sampled(guard.term, sample._replace(pick=None))
        if is_bounded or (is_by_place and isinstance(guard.term, IsZero))
        else None
    )
    return replace(guard, term=term) if term and guard.term.likely < BLOCK else guard


def _scales(first: Footprint, second: Footprint) -> tuple[int, int] | None:
    """How many of each one's cells make up one of the wider."""
    mine, theirs = first.pointer.unit, second.pointer.unit
    if first.pointer.outer_unit != second.pointer.outer_unit or (mine is None) != (theirs is None):
        return None
    if not mine or not theirs:
        return 1, 1
    wider = max(mine, theirs)
    return None if wider % min(mine, theirs) else (wider // mine, wider // theirs)


def _rows(first: Footprint, second: Footprint) -> set[Monomial]:
    """The unknown lengths that a thread's index is multiplied, divided or masked by. None starts another buffer."""
    monomials = [m for each in (first, second) for offset in each.pointer.offsets for m in offset.polynomial()]
    lone = [m[0] for m in monomials if len(m) == 1 and not _is_datum(m[0])]
    moduli = _widths(atom for atom in lone if atom.likely < BLOCK)
    rows = {tuple(atom for atom in m if not atom.known) for m in monomials if any(atom.known for atom in m)}
    return rows | {(atom,) for atom in lone if moduli and _widths([atom]) <= moduli}


def _start(offset: Term, rows: set[Monomial]) -> Term:
    """The unknown part that is the same in all threads, unless data picks the cell."""
    monomials = [(m, factor) for m, factor in offset.polynomial().items() if m not in rows]
    unknown = {m: f for m, f in monomials if m and all(atom.likely == BLOCK for atom in m) and not _is_datum(m[0])}
    return from_polynomial(offset.home, unknown)


def _widths(terms: Iterable[Term]) -> set[Term]:
    return {part for term in terms for part in parts(term) if _is_width(part)}


def _is_width(term: Term) -> bool:
    return not term.known and term.proven == BLOCK and not isinstance(term, (Sum, Operation, Load, Address))


def _is_datum(atom: Term) -> bool:
    found = list(parts(atom, lambda term: () if isinstance(term, Load) else term.operands))
    return any(isinstance(each, Load) for each in found) and not any(
        each.known and each.value is None for each in found
    )


def _is_pick(footprint: Footprint) -> bool:
    """Data picks its row, or alone picks its cell within a row, and no guard narrows the choice."""
    data = [m for m in footprint.pointer.offset.polynomial() if any(map(_is_datum, m))]
    if len(data) != 1 or len(data[0]) != 1:
        return False
    row, columns = footprint.pointer.offset.polynomial()[data[0]], values_of(footprint.known[-1])
    picks_row = row >= WARP and max(columns) - min(columns) < row
    if not picks_row and subtract(footprint.pointer.offset, data[0][0]).likely < WARP:
        return False
    return not any(data[0][0] in parts(test) for test in footprint.tests if not test.known)


def _sampled(term: Term, sample: _Sample) -> Term | None:
    """With each unknown given a value. None if one of them differs between threads."""
    home, key = term.home, (_sampled, term, sample)
    if term.known:
        return term
    if key not in home.derived:
        home.derived[key] = _with_samples(term, sample)
    found: Term | None = home.derived[key]
    return found


def _with_samples(term: Term, sample: _Sample) -> Term | None:
    home = term.home
    if not isinstance(term, Sum) and _is_datum(term):
        return None if sample.pick is None else home.constant(sample.pick)
    if not isinstance(term, (Sum, Operation)):
        return home.constant(MAX_THREADS if term is sample.widest else sample.width) if _is_width(term) else None
    values = {each: value for each in term.operands if (value := _sampled(each, sample))}
    if not values.keys() >= set(term.operands):
        return None
    if isinstance(term, (ShiftLeft, ShiftRight)) and _is_width(count := term.operands[1]):
        values[count] = home.constant((values[count].value or 1).bit_length() - 1)  # the logarithm of a width
    if isinstance(term, Operation):
        return operation(type(term), *(values[each] for each in term.operands))
    products = (reduce(multiply, map(values.__getitem__, m), home.constant(factor)) for m, factor in term.monomials)
    return reduce(add, products)
