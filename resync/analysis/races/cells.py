"""Which threads touch which cells, and two that meet at one."""

from __future__ import annotations

from collections import defaultdict
from functools import reduce
from itertools import permutations
from math import gcd
from operator import or_, sub
from typing import NamedTuple

from resync.analysis.events import Access, Event, Guard, reaching
from resync.analysis.symbolic.algebra import binary, conjuncts
from resync.analysis.symbolic.geometry import FULL_MASK, WARP, members
from resync.analysis.symbolic.lanes import Lanes, has_ticket, is_data, is_election, meeting_all
from resync.analysis.symbolic.multiples import alignment
from resync.analysis.symbolic.places import PUNNED, Region
from resync.analysis.symbolic.polynomials import less_constant, split, subtract, values_of
from resync.analysis.symbolic.terms import BLOCK, BitAnd, Function, Monomial, Remainder, Term, Terms, parts

Cell = tuple[int, ...]
Tests = frozenset[Term]


class Witness(NamedTuple):
    first: int  # the thread that makes the first access
    second: int


class Meeting(NamedTuple):
    within_warp: Witness | None = None
    across_warps: Witness | None = None


class Footprint:
    """An access, with each offset as a part that is known for every thread and a rest."""

    def __init__(self, cells: Cells, access: Access) -> None:
        self.access, self.pointer = access, access.pointer
        self.outer_unit = self.pointer.outer_unit if self.pointer.path[1:] else self.pointer.unit
        self.writes = access.stored is not None
        self.known, self.rests = zip(*map(split, access.pointer.offsets), strict=True)
        self.stems, self.shifts = zip(*map(less_constant, self.known), strict=True)
        self.is_fixed = all(offset.likely == BLOCK and offset.proven == BLOCK for offset in access.pointer.offsets)
        self.lanes, self.tests, self.conditions = cells.entrants(access.guards)
        self.electable = cells.electable(access.guards)

    def counts_like(self, other: Footprint) -> bool:
        """Their offsets are not known to count in cells of different sizes."""
        pairs = (self.outer_unit, other.outer_unit), (self.pointer.unit, other.pointer.unit)
        return not any(a and b and a != b for a, b in pairs)

    def agreement(self, other: Footprint) -> int:
        """Across how many threads the unknown parts of the two addresses are equal. 0 if they differ."""
        if not self.counts_like(other):
            return 0
        # The users of dynamic shared memory may each give it a type of their own.
        if (
            (self.outer_unit is None) != (other.outer_unit is None)
            and _is_dynamic(self.pointer.region)
            and not (self.is_fixed or other.is_fixed)
        ):
            return 0
        if self.pointer.region.space == "unknown" and self.is_fixed and other.is_fixed:  # it may be each thread's own
            return 0
        if len(self.rests) == 1:
            return self.rests[0].proven if self.rests[0] is other.rests[0] else 0
        return min(a.proven if a is b else 0 for a, b in zip(self.rests, other.rests, strict=False))

    def punned_at(self, other: Footprint) -> int | None:
        """The step at which one goes into a field of an object, and the other reads that object as an array."""
        steps = zip(self.pointer.path, other.pointer.path, strict=False)
        at = next((at for at, (a, b) in enumerate(steps) if at % 2 and a != b), None)
        return at if at and any(str(each.pointer.path[at]).startswith(PUNNED) for each in (self, other)) else None

    def of_object(self, cells: Cells, step: int) -> Footprint:
        """As an access to all of the object that its path enters at a step."""
        pointer = self.pointer._replace(path=self.pointer.path[:step], unit=None, outer_unit=None)
        return Footprint(cells, self.access.at(pointer))

    def is_apart_from(self, other: Footprint) -> bool:
        """They are in different fields, or in different rows on the way to one."""
        if any(a != b for a, b in zip(self.pointer.path[1::2], other.pointer.path[1::2], strict=False)):
            return True
        pairs = zip(self.pointer.offsets, other.pointer.offsets, strict=False)
        return any(a.value is not None and b.value is not None and a is not b for a, b in pairs)


def _is_dynamic(region: Region) -> bool:
    layers = region.variable.type.layers if region.variable else ()
    return any(each.kind == "[]" and not each.extent for each in layers)


def uniform_only(terms: Tests) -> Tests:
    return frozenset(term for term in terms if term.likely == BLOCK and term.value is None)


def reach(term: Term) -> int | None:
    """How many values from 0 up an unknown index may take, where its form shows that."""
    bound = term.operands[1].value if isinstance(term, (BitAnd, Remainder)) else None
    if bound and bound > 0:
        return bound + isinstance(term, BitAnd)
    return WARP if isinstance(term, Function) and term.about == ("__popc", None) else None


def lowest(threads: int) -> int:
    return (threads & -threads).bit_length() - 1


def warp_of(thread: int) -> int:
    return FULL_MASK << (thread - thread % WARP)


def is_own_cell(offsets: list[Term], threads: int = WARP) -> bool:
    """No two of the first threads get one cell from these offsets."""
    if any(map(has_ticket, offsets)):
        return True
    derived, key = offsets[0].home.derived, (is_own_cell, threads, *offsets)
    if key not in derived:
        derived[key] = _are_distinct(offsets, threads)
    return bool(derived[key])


def _are_distinct(offsets: list[Term], threads: int) -> bool:
    columns = []
    for offset in offsets:
        known, rest = split(offset)
        step = alignment(rest) if rest.likely < WARP else 0
        columns.append([cell % step if step else cell for cell in values_of(known)[:threads]])
    return len(set(zip(*columns, strict=True))) == len(columns[0])


def own_row(offset: Term) -> set[tuple[Monomial, int]]:
    """The part of `tid * width + k` that gives each lane a row, which an unknown `k` is presumed to stay within."""
    items = offset.polynomial().items()
    per_lane = ((m, factor) for m, factor in items if any(atom.known and atom.likely == 1 for atom in m))
    return {(monomial, factor) for monomial, factor in per_lane if abs(factor) > 1 or len(monomial) > 1}


def has_own_slice(offset: Term) -> bool:
    """As in `warp * size + k`, which is presumed to stay within the warp's share."""
    return any(atom.known and WARP <= atom.likely < BLOCK for monomial in offset.polynomial() for atom in monomial)


def keeps_to_own_column(a: Footprint, b: Footprint) -> bool:
    """As in `counts[digit][tid]` and `counts[0][tid]`: the unknown parts move a lane by whole rows."""
    row = gcd(alignment(a.rests[-1]), alignment(b.rests[-1]))
    mine, theirs = ([cell % row if row else cell for cell in values_of(f.known[-1])[:WARP]] for f in (a, b))
    return mine == theirs and a.counts_like(b) and len(set(mine)) == len(mine)


def are_out_of_step(a: Footprint, b: Footprint) -> bool:
    """As in `pairs[i][0]` and `pairs[j][1]`: whatever the unknowns are, they move both by multiples of one stride."""
    if a.pointer.unit != b.pointer.unit or len(a.rests) != len(b.rests):
        return False
    mine, theirs = a.pointer.offset.polynomial(), b.pointer.offset.polynomial()
    stride = gcd(*(factor for monomial, factor in (*mine.items(), *theirs.items()) if monomial))
    return stride > 1 and (mine.get((), 0) - theirs.get((), 0)) % stride != 0


def reach_of_unknowns(store: Footprint, load: Footprint) -> int | None:
    """Where an unknown keeps two accesses from being compared: whether it leads across a WARP or a BLOCK.

    None if the load may be of the thread's own cell.
    """
    if store.pointer.path[:-1] != load.pointer.path[:-1] or store.pointer.unit != load.pointer.unit:
        return None
    (mine, my_rest), (theirs, their_rest) = ((f.known[-1], f.rests[-1]) for f in (store, load))
    shift = subtract(my_rest, their_rest)
    if shift.value is not None or store.access.is_atomic or not (store.lanes.must or store.lanes.plausible):
        return None
    if binary("<", theirs, subtract(their_rest, my_rest)) in load.tests and mine is theirs and mine.likely == 1:
        return BLOCK  # a tree's step, whose guard shows that the distance is not 0
    if shift.likely >= WARP:  # `cells[tid]`, then `cells[n - 1 - tid]`
        steps = values_of(subtract(mine, theirs))
        if max(mine.likely, theirs.likely) > 1 or steps[0] == steps[1]:
            return None
        return WARP if steps[WARP:] == steps[:-WARP] or my_rest.likely < BLOCK else BLOCK
    return _reach_of_pick(store, load)


def _reach_of_pick(store: Footprint, load: Footprint) -> int | None:
    """One side has a cell for each lane, and the other picks among them."""
    for (fixed, rest), (start, pick) in permutations((f.known[-1], f.rests[-1]) for f in (store, load)):
        if fixed.likely == 1 and rest.likely >= WARP and start.likely >= WARP and not own_row(pick):
            is_for_each_warp = min(start.likely, rest.likely) < BLOCK
            is_one_warp = sum(map(bool, fixed.home.geometry.warps(store.lanes.may | load.lanes.may))) == 1
            if is_for_each_warp or is_one_warp:
                return WARP
            return BLOCK if (reach(pick) or BLOCK * is_data(pick)) > WARP else None
    return None


class Cells:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.tables: dict[tuple[tuple[Term, ...], int], dict[Cell, int]] = {}
        self.meetings: dict[object, Meeting] = {}
        self._crowds: dict[tuple[tuple[Term, ...], int], list[int]] = {}
        self._electable: dict[tuple[Guard, ...], int] = {}
        self._entrants: dict[tuple[Guard, ...], tuple[Lanes, Tests, Tests]] = {}

    def entrants(self, guards: tuple[Guard, ...]) -> tuple[Lanes, Tests, Tests]:
        """The threads that pass some guards, the tests in those, and which of the tests are uniform."""
        if guards not in self._entrants:
            tests = frozenset(term for guard in guards for term in conjuncts(guard.term))
            self._entrants[guards] = reaching(self.terms, guards), tests, uniform_only(tests)
        return self._entrants[guards]

    def conditions(self, event: Event) -> Tests:
        """The uniform tests on the way to it."""
        return self.entrants(event.guards)[2]

    def electable(self, guards: tuple[Guard, ...]) -> int:
        """The threads that pass some guards, if one such as `lane == owner` may pick any of them."""
        if guards not in self._electable:
            lanes, tests, _ = self.entrants(guards)
            others = [test for test in tests if not is_election(test)]
            self._electable[guards] = (
                meeting_all(self.terms, others).plausible if len(tests) - len(others) == 1 else lanes.plausible
            )
        return self._electable[guards]

    def owners(self, known: tuple[Term, ...], threads: int) -> dict[Cell, int]:
        """For each cell, the threads that touch it."""
        if (known, threads) not in self.tables:
            cells = list(zip(*map(values_of, known), strict=True))
            table: dict[Cell, int] = defaultdict(int)
            for thread in members(threads):
                table[cells[thread]] |= 1 << thread
            self.tables[known, threads] = table
        return self.tables[known, threads]

    def shared_owners(self, known: tuple[Term, ...], threads: int) -> list[int]:
        """For each cell that several threads touch, those threads."""
        key = tuple(less_constant(each)[0] for each in known), threads
        if key not in self._crowds:
            self._crowds[key] = [each for each in self.owners(*key).values() if each & (each - 1)]
        return self._crowds[key]

    def ranged_meeting(self, first: Footprint, second: Footprint, ordered: tuple[int, ...]) -> Meeting:
        """Where one side picks its cell by data from a small range, and the other's cells are known."""
        ranged, fixed = (first, second) if second.rests[-1] is self.terms.zero else (second, first)
        count = reach(ranged.rests[-1])
        if (
            len(first.rests) > 1
            or fixed.rests != (self.terms.zero,)
            or not count
            or count > WARP
            or ranged.known[0].likely < count
        ):
            return Meeting()
        key = (
            ranged.known,
            ranged.lanes.plausible,
            count,
            fixed.known,
            fixed.lanes.plausible,
            ordered,
            ranged is first,
        )
        if key not in self.meetings:
            starts = self.owners(ranged.known, ranged.lanes.plausible).items()
            spread: dict[Cell, int] = {
                (start + step,): threads for (start,), threads in starts for step in range(count)
            }
            sides = (spread, self.owners(fixed.known, fixed.lanes.plausible))[:: 1 if ranged is first else -1]
            self.meetings[key] = meet(sides[0], sides[1], ordered)
        # A guard on the pick may be just what keeps it within the warp's own cells.
        is_checked = any(ranged.rests[-1] in parts(test) for test in ranged.tests if not test.known)
        return Meeting(self.meetings[key].within_warp) if is_checked else self.meetings[key]

    def meeting(self, first: Footprint, second: Footprint, ordered: tuple[int, ...], on_doubt: bool) -> Meeting:
        """`ordered` has the sets of threads within which a warp barrier lies between the two."""
        mine, theirs = (
            (first.lanes.may, second.lanes.may) if on_doubt else (first.lanes.plausible, second.lanes.plausible)
        )
        if not on_doubt and (mine or theirs):  # two elections may well pick the same thread
            mine, theirs = mine or first.electable, theirs or second.electable
        # A thread that has itself stored the value that all store reads the same whenever it reads.
        stored = first.access.stored
        is_unanimous = stored is not None and not second.writes and stored.likely >= WARP and not on_doubt
        is_unanimous &= first.lanes.plausible == mine
        is_unanimous = is_unanimous and not any(is_data(test) for test in first.tests - second.tests)
        # Unrolled code repeats a pair at many offsets, and only the distance between the two matters.
        distance = tuple(map(sub, first.shifts, second.shifts))
        # Warps that each fill the same cells most likely fill them alike, and read their own.
        is_replicated = first.writes and not second.writes and not first.access.is_atomic
        is_replicated = is_replicated and (bool(ordered) or not any(map(is_data, first.tests - second.tests)))
        key = (first.stems, mine, second.stems, theirs, distance, ordered, is_unanimous, is_replicated)
        if (meeting := self.meetings.get(key)) is None:
            depth = len(distance)
            sides = self.owners(first.known[:depth], mine), self.owners(second.known[:depth], theirs)
            meeting = self.meetings[key] = meet(*sides, ordered, is_unanimous, is_replicated)
        return meeting


def meet(
    mine: dict[Cell, int],
    theirs: dict[Cell, int],
    ordered: tuple[int, ...],
    is_unanimous: bool = False,
    is_replicated: bool = False,
) -> Meeting:
    within = across = None
    common = sorted(mine.keys() & theirs.keys())
    involved = reduce(or_, (*map(mine.__getitem__, common), *map(theirs.__getitem__, common)), 0)
    is_near_settled = any(not involved & ~covered for covered in ordered)
    for cell in common:
        first = mine[cell]
        later = theirs[cell] & ~first if is_unanimous else theirs[cell]
        if not (later | first) & ~(warp_of(lowest(first)) if is_near_settled else first & -first):
            continue
        while later:
            thread = lowest(later)
            later &= later - 1
            near, far = _others(first, thread, ordered, is_replicated)
            if near and not within:
                within, is_near_settled = Witness(lowest(near), thread), True
            if far and not across:
                across = Witness(lowest(far), thread)
            if is_near_settled and across:
                return Meeting(within, across)
    return Meeting(within, across)


def _others(threads: int, thread: int, ordered: tuple[int, ...], is_replicated: bool) -> tuple[int, int]:
    """Those that race with a thread: in its warp, and outside it."""
    warp = warp_of(thread)
    near = threads & warp & ~(1 << thread)
    for covered in ordered:
        if covered >> thread & 1:
            near &= ~covered
    return near, 0 if is_replicated and threads & (warp if ordered else 1 << thread) else threads & ~warp
