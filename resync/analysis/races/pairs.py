"""Judges two accesses of one array that no barrier is sure to order.

A pair is reported with a witness, or where `volatile` or a fence shows that an exchange was meant. Once a kernel has
such a pair, every other that cannot be ruled out is kept as a doubt, so that a repair orders those too.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace

from resync.analysis.events import Access, Barrier, Event
from resync.analysis.races.cells import (
    Footprint,
    Meeting,
    Witness,
    reach,
)
from resync.analysis.races.facts import RunFacts
from resync.analysis.races.forms import is_lookup, looks_exchanged
from resync.analysis.races.hazards import Hazard, Kind
from resync.analysis.races.ordering import Between, Ordering
from resync.analysis.races.sampling import Sampler
from resync.analysis.races.updates import leaves_settled
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.places import Load, Pointer, Region
from resync.analysis.symbolic.terms import BLOCK, IsZero, Parameter, parts
from resync.model.nodes import Call, Evaluate, Node, statement_of
from resync.syntax.vocabulary import COMMUTING


@dataclass(eq=False, repr=False)
class Pending:
    """An access that no barrier has yet ordered."""

    footprint: Footprint
    shuffles: int  # how many came before it
    since: list[Event] = field(default_factory=list)  # barriers that may be skipped, warp barriers and fences


class Position:
    """How far a search has come."""

    def __init__(self) -> None:
        self.interval = self.shuffles = 0
        self.barriers: list[Barrier] = []
        self.filled: dict[tuple[Node, Pointer], int] = {}  # how many barriers came before each store was first made

    def is_refill(self, store: Footprint) -> bool:
        """The same store came before the last barrier."""
        passed = len(self.barriers)
        return store.writes and self.filled.get((store.access.node, store.pointer), passed) < passed

    def is_in_step(self, first: Access, second: Access) -> bool:
        """The second is in another round, and a barrier shows that whole blocks are meant to go round together.

        Where `volatile` speaks of lock step, that barrier has to be the loop's own.
        """
        if not self.barriers or not second.rounds or second.rounds[-1] in first.rounds:
            return False
        last = self.barriers[-1]
        is_own = last.frame is second.frame and second.rounds[-1].loop.contains(last.node)
        return is_own or (not second.pointer.volatile and last.frame in second.frame.chain())


class Judge:
    def __init__(self, facts: RunFacts, position: Position, keeps_doubts: bool, is_thorough: bool) -> None:
        self.facts, self.position, self.cells = facts, position, facts.cells
        self.keeps_doubts, self.is_thorough = keeps_doubts, is_thorough
        self.sampler, self.ordering = Sampler(self.cells), Ordering(self.cells)
        self.found: dict[object, Hazard] = {}
        self.across_warps = Counter[tuple[Region, int]]()  # how many races each array has in each interval
        self.trusts_lock_step = False

    def consider(self, earlier: Pending, second: Footprint) -> None:
        if second.pointer.path[1:] and (step := second.punned_at(earlier.footprint)):
            self.compare_punned(earlier, second, step)
        else:
            if not self.is_thorough:
                self.compare_across_warps(earlier, second)
            self.compare(earlier, second)
        if self.is_thorough and _may_conflict_too(earlier.footprint, second):
            self.compare_as_doubt(earlier, second)

    def add(self, first: Access, second: Access, kind: Kind, witness: Witness | None) -> None:
        if kind != "warps" and (first.is_scratch or second.is_scratch):
            return  # which lanes a library's access belongs to is not known
        self.trusts_lock_step |= kind == "lanes"
        if (key := (_sites(first, second), kind)) not in self.found:
            self.across_warps[second.pointer.region, self.position.interval] += kind == "warps"
            self.found[key] = Hazard(first, second, kind, witness, self.position.interval)

    def compare(self, earlier: Pending, second: Footprint) -> None:
        first = earlier.footprint
        is_shared, agreement = self.facts.is_shared(first.pointer.region), first.agreement(second)
        is_meant = first.pointer.volatile and second.pointer.volatile
        is_ranged = agreement < WARP and is_shared and bool(reach(first.rests[-1]) or reach(second.rests[-1]))
        is_ranged &= first.pointer.unit == second.pointer.unit
        if (agreement < WARP and not (is_meant or is_ranged or earlier.since or self.keeps_doubts)) or _cannot_conflict(
            first, second
        ):
            return
        found = self.ordering.between(earlier.since, first, second)
        if not found or not (is_shared or is_meant or found.has_fence):
            self.compare_plain_global(first, second, found)
            return
        if earlier.shuffles < self.position.shuffles:
            found = found._replace(has_shuffle=True)
        meeting = self.cells.meeting(first, second, found.ordered, on_doubt=False) if agreement >= WARP else Meeting()
        if is_ranged and not _both_write(first, second):
            meeting, agreement = self.cells.ranged_meeting(first, second, found.ordered), BLOCK
        self.judge(first, second, found, meeting if agreement == BLOCK else Meeting(meeting.within_warp))

    def compare_plain_global(self, first: Footprint, second: Footprint, found: Between | None) -> None:
        """Only the host knows how most such cells relate, so a repair answers for those with a witness."""
        if not (found and self.is_thorough and first.agreement(second) >= WARP):
            return
        if witness := self.cells.meeting(first, second, found.ordered, on_doubt=False).within_warp:
            self.add(first.access, second.access, "doubt", witness)

    def compare_as_doubt(self, earlier: Pending, second: Footprint) -> None:
        if found := self.ordering.between(earlier.since, earlier.footprint, second):
            self.judge_by_form(earlier.footprint, second, found, is_meant=False)

    def compare_punned(self, earlier: Pending, second: Footprint, step: int) -> None:
        """Layouts are not known. But where lanes each take a word of an object, one of them has the field of all."""
        sides = earlier.footprint, second
        spreads = sorted(min(offset.likely for offset in each.pointer.offsets[step // 2 + 1 :]) for each in sides)
        mine, theirs = (each.of_object(self.cells, step) for each in sides)
        if spreads[0] == 1 and spreads[1] >= WARP and not _both_write(*sides):
            self.compare(replace(earlier, footprint=mine), theirs)
        elif not _cannot_conflict(mine, theirs) and (found := self.ordering.between(earlier.since, mine, theirs)):
            self.judge_by_form(mine, theirs, found, is_meant=False)

    def compare_across_warps(self, earlier: Pending, second: Footprint) -> None:
        """Where plain comparison gives no witness, or the memory is only presumed to be shared."""
        first, region = earlier.footprint, second.pointer.region
        pair = first.access, second.access
        is_plain = region.space == "global" or (region.space == "shared" and first.agreement(second) == BLOCK)
        if (
            is_plain
            or _both_write(first, second)
            or not self.sampler.may_look(first, second)
            or not self.facts.crosses_warps(first, second)
            or (_sites(*pair), "warps") in self.found
        ):
            return
        found = None if _cannot_conflict(first, second) else self.ordering.between(earlier.since, first, second)
        # Presumed memory, in a call that may well mean another function, at sampled widths: too many guesses.
        if region.space == "unknown" and (first.access.is_uncertain or second.access.is_uncertain):
            return
        is_sure = found and not found.waited and _is_sure(first, second, found) and not self.facts.is_loose_look(*pair)
        if is_sure and (
            witness := self.sampler.witness(
                first, second, self.position.is_refill(second), self.position.is_in_step(*pair)
            )
        ):
            self.add(*pair, "warps", witness)

    def judge(self, first: Footprint, second: Footprint, found: Between, meeting: Meeting) -> None:
        pair, is_meant = (first.access, second.access), first.pointer.volatile and second.pointer.volatile
        if not (any(meeting) or is_meant or found.has_fence or self.keeps_doubts):
            return
        is_sure = _is_sure(first, second, found) and not self.facts.is_loose_look(*pair)
        is_exchange = is_sure and not _both_write(first, second)
        if (
            meeting.across_warps
            and (is_exchange or _undoes(first, second, found))
            and self.facts.crosses_warps(first, second)
        ):
            self.add(*pair, "warps", meeting.across_warps)
        elif meeting.within_warp:
            is_sure &= not self.facts.is_split_by_barrier(*pair) and not _waits_for_loads(first, second, found)
            self.add(*pair, "lanes" if is_sure else "doubt", meeting.within_warp)
        else:
            # In global memory, `volatile` is most often meant for other blocks.
            is_shown = is_exchange and (is_meant or found.has_fence) and first.pointer.region.space != "global"
            self.judge_by_form(first, second, found, is_shown)

    def judge_by_form(self, first: Footprint, second: Footprint, found: Between, is_meant: bool) -> None:
        pair, is_shown = (first.access, second.access), is_meant and looks_exchanged(first, second)
        if (is_shown or self.keeps_doubts) and (meeting := self.facts.possible_meeting(first, second, found)):
            is_table = is_shown and self.facts.crosses_warps(first, second) and is_lookup(first, second)
            self.add(
                *pair,
                "warps" if is_table else "lanes" if is_shown else "doubt",
                None if is_shown else meeting.within_warp,
            )


def _both_write(first: Footprint, second: Footprint) -> bool:
    return first.writes and second.writes and not (first.access.is_atomic or second.access.is_atomic)


def _undoes(first: Footprint, second: Footprint, found: Between) -> bool:
    """A cell is cleared by one warp and set by another, so a late clearing wipes that out."""
    cleared, stored = first.access.stored, second.access.stored
    if not cleared or not stored or first.access.node is second.access.node:
        return False
    if cleared.likely < BLOCK or any(isinstance(part, (Load, Parameter)) for part in parts(cleared)):
        return False
    is_certain = all(test.known or test in second.conditions for test in first.tests)
    # Two stores by all threads overlap in some block, but a guessed one is no evidence.
    is_certain &= first.lanes.may != second.lanes.may or first.is_fixed or second.is_fixed
    is_certain &= not _may_be_one_thread(first, second)
    return is_certain and not found.may_be_ordered and not any(each.is_symbolic for each in second.access.rounds)


def _cannot_conflict(first: Footprint, second: Footprint) -> bool:
    stored = first.access.stored
    store_the_same = stored is not None and stored is second.access.stored and stored.likely == BLOCK
    return (
        (first.access.is_atomic and second.access.is_atomic)
        or store_the_same
        or (stored is None and leaves_settled(second.access))
        or (len(first.known) > 1 and first.is_apart_from(second))
    )


def _may_conflict_too(first: Footprint, second: Footprint) -> bool:
    """Two atomics never race, but lock step may have settled their order. That never held between two arms."""
    pair = first.access, second.access
    if not all(each.is_atomic for each in pair) or statement_of(pair[0].node) is statement_of(pair[1].node):
        return False
    updates = [
        each.node.name for each in pair if isinstance(each.node, Call) and isinstance(each.node.parent, Evaluate)
    ]
    commute = len(updates) == 2 and updates[0] == updates[1] and updates[0] in COMMUTING
    in_two_arms = any(a.node is b.node and a.term is not b.term for a in pair[0].guards for b in pair[1].guards)
    return not (commute or in_two_arms or first.is_apart_from(second))


def _waits_for_loads(first: Footprint, second: Footprint, found: Between) -> bool:
    """A total that shuffles have gathered from the lanes cannot be stored before those have loaded their shares."""
    total = second.access.stored
    return found.has_shuffle and not first.writes and total is not None and total.likely >= WARP and not total.known


def _is_sure(first: Footprint, second: Footprint, found: Between) -> bool:
    pair, is_meant = (first.access, second.access), first.pointer.volatile and second.pointer.volatile
    # In a round that stands for any, guards may be taken together that no real round takes together.
    is_loose = _both_write(first, second) or any(each.is_symbolic for access in pair for each in access.rounds)
    return not found.may_be_ordered and (is_meant or not is_loose) and not _may_be_one_thread(first, second)


def _may_be_one_thread(first: Footprint, second: Footprint) -> bool:
    """Under `tid == 0`, where a helper with no caller is given `tid`, in code that never looks at the thread."""
    if any(offset.likely < BLOCK for each in (first, second) for offset in each.pointer.offsets):
        return False
    tests = (test for test in first.conditions & second.conditions if isinstance(test, IsZero))
    is_given = any(isinstance(part, Parameter) and part.proven == 1 for test in tests for part in parts(test))
    return is_given and first.lanes.may == second.lanes.may


def _sites(first: Access, second: Access) -> object:
    """Equal for pairs that one repair would order: the same two places, in the same round or across the same loop."""
    loop = None
    if first.rounds is not second.rounds:
        loop = next((a.loop for a, b in zip(first.rounds, second.rounds, strict=False) if a is not b), None)
    return first.node, first.frame.calls, second.node, second.frame.calls, loop
