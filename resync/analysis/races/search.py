"""Searches a run for pairs of shared-memory accesses that nothing orders.

A pair is reported with a witness, or where `volatile` or a fence shows that an exchange was meant. Once a kernel has
such a pair, every other that cannot be ruled out is kept as a doubt, so that a repair orders those too.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from resync.analysis.events import Access, Barrier, Event, Fence, Gap, Poll, Trace, WarpCall, reaching
from resync.analysis.partners import is_matched_in_other_arm, splitting_guards
from resync.analysis.races.cells import (
    Cell,
    Cells,
    Footprint,
    Meeting,
    Witness,
    are_out_of_step,
    is_own_cell,
    keeps_to_own_column,
    meet,
    reach,
    reach_of_unknowns,
)
from resync.analysis.races.forms import is_for_one_warp, is_lookup, looks_exchanged, may_read_early
from resync.analysis.races.hazards import Hazard, Kind
from resync.analysis.races.ordering import Between, between
from resync.analysis.races.sampling import Sampler
from resync.analysis.races.suspects import handed_across_barriers, may_be_shared
from resync.analysis.races.trees import warp_tree_loads
from resync.analysis.races.updates import clash, leaves_settled
from resync.analysis.races.workspace import workspaces
from resync.analysis.symbolic.algebra import negate
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.places import Load, Pointer, Region
from resync.analysis.symbolic.polynomials import subtract
from resync.analysis.symbolic.terms import BLOCK, IsZero, Parameter, parts
from resync.model.nodes import Call, Evaluate, Loop, Node, statement_of
from resync.syntax.vocabulary import COMMUTING

_WINDOW = 48  # earlier accesses of an array that each new one is compared with
_WIDE_WINDOW = 512
_ENOUGH = 100  # races between warps in one array and interval, which has no safe fix for any more to bear on


def find_hazards(general: Trace, unrolled: Trace, names: set[str], keeps_doubts: bool) -> list[Hazard]:
    """Search the unrolled form of a trace, in the arrays with these names."""
    cells: Cells = unrolled.terms.derived.setdefault((Cells,), Cells(unrolled.terms))
    has_barrier = any(isinstance(event, Barrier) for event in general.events)  # which nobody writes for one warp
    spans_warps = has_barrier or general.entry.head.is_kernel
    search = _Search(general, unrolled, cells, names, spans_warps, keeps_doubts, is_thorough=keeps_doubts).run()
    if search.trusts_lock_step and not keeps_doubts:
        search = _Search(general, unrolled, cells, names, spans_warps, keeps_doubts=True).run()
    return list(search.found.values())


@dataclass(eq=False, repr=False)
class _Pending:
    """An access that no barrier has yet ordered."""

    footprint: Footprint
    shuffles: int  # how many came before it
    since: list[Event] = field(default_factory=list)  # barriers that may be skipped, warp barriers and fences


class _Search:
    def __init__(
        self,
        general: Trace,
        trace: Trace,
        cells: Cells,
        names: set[str],
        spans_warps: bool,
        keeps_doubts: bool,
        is_thorough: bool = False,
    ) -> None:
        """A thorough search checks a repair, so it forgets an access only once that is sure to be ordered."""
        self.is_thorough, self.window = is_thorough, _WIDE_WINDOW if is_thorough else _WINDOW
        self.general, self.is_guessed = general, None in general.terms.geometry.extents
        self.terms, self.spans_warps, self.keeps_doubts = trace.terms, spans_warps, keeps_doubts
        self.trace, self.names, self.cells = trace, names, cells
        self.sampler = Sampler(cells)
        self.found: dict[object, Hazard] = {}
        self.pending: dict[tuple[Region, bool], dict[object, _Pending]] = defaultdict(dict)
        self.interval = self.shuffles = 0
        self.barriers: list[Barrier] = []
        self.has_gap = self.holds_lock = False
        self.across_warps = Counter[tuple[Region, int]]()
        self.first_use: dict[Region, int] = {}  # the interval
        self.filled: dict[tuple[Node, Pointer], int] = {}  # how many barriers came before each store was first made
        self.unsettled, self.handed_on = _unsettled(trace), handed_across_barriers(general) | workspaces(general)
        self.trusts_lock_step = False

    def run(self) -> _Search:
        has_fence = any(isinstance(event, Fence) for event in self.trace.events)
        for event in self.trace.events:
            if self.trusts_lock_step and not self.keeps_doubts:
                break  # the search starts over, keeping doubts
            if isinstance(event, Access):
                if event.pointer.region.name in self.names and (
                    self.is_thorough or may_be_shared(event, has_fence, self.handed_on)
                ):
                    self.access(event)
                for alias in self.aliases(event) if self.is_thorough else ():
                    self.access(alias)
            elif isinstance(event, (Barrier, Gap)):
                self.barrier(event)
            elif isinstance(event, Fence) or (isinstance(event, WarpCall) and event.primitive.orders):
                self.pass_by(event, _WINDOW)
            elif isinstance(event, WarpCall) and event.primitive.is_shuffle and not event.primitive.successor:
                self.shuffles += 1
        return self

    def aliases(self, access: Access) -> Iterator[Access]:
        """Through a pointer that was picked from several, or kept in shared memory: what it is in each array."""
        pointer, base = access.pointer, access.pointer.region.base
        if not base:
            return
        is_kept = any(isinstance(part, Load) and part.cell.region.space == "shared" for part in parts(base))
        for region in self.arrays if is_kept else pointer.region.may_be:
            path = (subtract(pointer.offsets[0], base), *pointer.path[1:])
            alias = replace(access, pointer=pointer._replace(region=region, path=path))
            alias.guards = access.guards
            yield alias

    @cached_property
    def arrays(self) -> list[Region]:
        regions = dict.fromkeys(event.pointer.region for event in self.trace.events if isinstance(event, Access))
        return [each for each in regions if each.space == "shared"]

    def barrier(self, barrier: Event) -> None:
        self.interval += 1
        self.barriers += [barrier] if isinstance(barrier, Barrier) else []
        self.has_gap |= isinstance(barrier, Gap)
        self.holds_lock = (
            barrier.takes_lock if isinstance(barrier, Poll) else self.holds_lock and isinstance(barrier, Gap)
        )
        may_be_skipped = isinstance(barrier, Barrier) and self.cells.conditions(barrier)
        if self.is_thorough and (may_be_skipped or isinstance(barrier.node, Loop)):
            self.holds_lock = False  # no repair is made where lanes of one warp contend for a lock
            self.pass_by(barrier, _WIDE_WINDOW)
        elif type(barrier) is Gap and self.keeps_doubts and not isinstance(barrier.node, Loop):
            self.pass_by(barrier, _WINDOW)  # a repair cannot count on unseen code to wait
        elif isinstance(barrier, Gap) or not self.cells.conditions(barrier):
            self.pending.clear()
        else:
            self.pass_by(barrier, 2)

    def pass_by(self, event: Event, patience: int) -> None:
        """Forget the accesses that an event is sure to order, and note it on the others."""
        conditions = self.cells.conditions(event)
        is_whole = isinstance(event, Barrier) or (
            isinstance(event, WarpCall)
            and not self.spans_warps
            and event.width in (None, WARP)
            and all(g.term.likely >= WARP for g in event.guards)
        )
        for queue in self.pending.values():
            for key, earlier in list(queue.items()):
                if len(earlier.since) >= patience or (is_whole and conditions <= earlier.footprint.conditions):
                    del queue[key]
                earlier.since.append(event)

    def access(self, access: Access) -> None:
        region = access.pointer.region
        if self.holds_lock or self.across_warps[region, self.interval] > _ENOUGH:
            return
        footprint = Footprint(self.cells, access)
        if not footprint.lanes.may:
            return
        self.first_use.setdefault(region, self.interval)
        self.filled.setdefault((access.node, access.pointer), len(self.barriers))
        for writes in (True, False) if footprint.writes else (True,):
            for earlier in self.pending[region, writes].values():
                if footprint.pointer.path[1:] and (step := footprint.punned_at(earlier.footprint)):
                    self.compare_punned(earlier, footprint, step)
                else:
                    self.compare_across_warps(earlier, footprint)
                    self.compare(earlier, footprint)
                if self.is_thorough and _may_conflict_too(earlier.footprint, footprint):
                    self.compare_as_doubt(earlier, footprint)
        if not footprint.writes or access.is_atomic:
            self.find_only_source(footprint)
        if footprint.writes and not access.is_atomic:
            spans_warps = self.spans_warps and not is_for_one_warp(footprint, footprint, self.is_guessed)
            if found := clash(self.cells, footprint, spans_warps):
                self.add(access, access, "update", found.witness)
        # Whatever orders this access against a later one orders an earlier one just like it too.
        queue, key = self.pending[region, footprint.writes], (footprint.pointer, access.guards)
        queue.pop(key, None)
        queue[key] = _Pending(footprint, self.shuffles)
        if len(queue) > self.window:
            del queue[next(iter(queue))]

    def find_only_source(self, load: Footprint) -> None:
        """A load must get its value from some store. If all so far are unordered and other lanes', that is a race."""
        region = load.pointer.region
        if region.space != "shared" or self.has_gap or self.first_use[region] != self.interval:
            return
        stores = self.pending[region, True].values()
        if not self.trace.entry.head.is_kernel or not 0 < len(stores) < _WINDOW or any(each.since for each in stores):
            return
        reaches = {reach_of_unknowns(each.footprint, load) for each in stores}
        first = next(iter(stores)).footprint
        if (
            len(reaches) > 1
            or not between(self.cells, [], first, load)
            or self.is_split_by_barrier(first.access, load.access)
        ):
            return
        sharers = min((offset.likely for offset in load.pointer.offsets[:-1]), default=BLOCK)  # of the array's owner
        if reaches == {WARP} or (reaches == {BLOCK} and sharers == WARP):
            self.add(first.access, load.access, "lanes", None)
        elif reaches == {BLOCK} and sharers > WARP and self.crosses_warps(first, load):
            self.add(first.access, load.access, "warps", None)

    def add(self, first: Access, second: Access, kind: Kind, witness: Witness | None) -> None:
        if kind != "warps" and (first.is_scratch or second.is_scratch):
            return  # which lanes a library's access belongs to is not known
        self.trusts_lock_step |= kind == "lanes"
        if (key := (_sites(first, second), kind)) not in self.found:
            self.across_warps[second.pointer.region, self.interval] += kind == "warps"
            self.found[key] = Hazard(first, second, kind, witness, self.interval)

    def is_shared(self, region: Region) -> bool:
        return region.space == "shared" or (region.space == "global" and region.name in self.handed_on)

    def compare(self, earlier: _Pending, second: Footprint) -> None:
        first = earlier.footprint
        is_shared, agreement = self.is_shared(first.pointer.region), first.agreement(second)
        is_meant = first.pointer.volatile and second.pointer.volatile
        is_ranged = agreement < WARP and is_shared and bool(reach(first.rests[-1]) or reach(second.rests[-1]))
        is_ranged &= first.pointer.unit == second.pointer.unit
        if (agreement < WARP and not (is_meant or is_ranged or earlier.since or self.keeps_doubts)) or _cannot_conflict(
            first, second
        ):
            return
        found = between(self.cells, earlier.since, first, second)
        if not found or not (is_shared or is_meant or found.has_fence):
            self.compare_plain_global(first, second, found)
            return
        found.has_shuffle = earlier.shuffles < self.shuffles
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

    def compare_as_doubt(self, earlier: _Pending, second: Footprint) -> None:
        if found := between(self.cells, earlier.since, earlier.footprint, second):
            self.judge_by_form(earlier.footprint, second, found, is_meant=False)

    def compare_punned(self, earlier: _Pending, second: Footprint, step: int) -> None:
        """Layouts are not known. But where lanes each take a word of an object, one of them has the field of all."""
        sides = earlier.footprint, second
        spreads = sorted(min(offset.likely for offset in each.pointer.offsets[step // 2 + 1 :]) for each in sides)
        mine, theirs = (each.of_object(self.cells, step) for each in sides)
        if spreads[0] == 1 and spreads[1] >= WARP and not _both_write(*sides):
            self.compare(replace(earlier, footprint=mine), theirs)
        elif not _cannot_conflict(mine, theirs) and (found := between(self.cells, earlier.since, mine, theirs)):
            self.judge_by_form(mine, theirs, found, is_meant=False)

    def compare_across_warps(self, earlier: _Pending, second: Footprint) -> None:
        """Where plain comparison gives no witness, or the memory is only presumed to be shared."""
        first, region = earlier.footprint, second.pointer.region
        pair = first.access, second.access
        is_plain = region.space == "global" or (region.space == "shared" and first.agreement(second) == BLOCK)
        if (
            is_plain
            or _both_write(first, second)
            or not self.sampler.may_look(first, second)
            or not self.crosses_warps(first, second)
            or (_sites(*pair), "warps") in self.found
        ):
            return
        found = None if _cannot_conflict(first, second) else between(self.cells, earlier.since, first, second)
        is_sure = found and not found.waited and _is_sure(first, second, found) and not self.is_loose_look(*pair)
        if is_sure and (witness := self.sampler.witness(first, second, self.is_refill(second), self.is_in_step(*pair))):
            self.add(*pair, "warps", witness)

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

    def judge(self, first: Footprint, second: Footprint, found: Between, meeting: Meeting) -> None:
        pair, is_meant = (first.access, second.access), first.pointer.volatile and second.pointer.volatile
        if not (any(meeting) or is_meant or found.has_fence or self.keeps_doubts):
            return
        is_sure = _is_sure(first, second, found) and not self.is_loose_look(*pair)
        is_exchange = is_sure and not _both_write(first, second)
        if (
            meeting.across_warps
            and (is_exchange or _undoes(first, second, found))
            and self.crosses_warps(first, second)
        ):
            self.add(*pair, "warps", meeting.across_warps)
        elif meeting.within_warp:
            is_sure &= not self.is_split_by_barrier(*pair) and not _waits_for_loads(first, second, found)
            self.add(*pair, "lanes" if is_sure else "doubt", meeting.within_warp)
        else:
            # In global memory, `volatile` is most often meant for other blocks.
            is_shown = is_exchange and (is_meant or found.has_fence) and first.pointer.region.space != "global"
            self.judge_by_form(first, second, found, is_shown)

    def is_loose_look(self, first: Access, second: Access) -> bool:
        """One that decides who comes to a barrier has to be the same in all threads."""
        is_early = (first.is_atomic or second.is_atomic) and may_read_early(first, second)
        return is_early and self.deciding.isdisjoint((first.pointer, second.pointer))

    @cached_property
    def deciding(self) -> set[Pointer]:
        tests = {guard.term for event in self.trace.events if isinstance(event, Barrier) for guard in event.guards}
        return {part.cell for test in tests for part in parts(test) if isinstance(part, Load)}

    def judge_by_form(self, first: Footprint, second: Footprint, found: Between, is_meant: bool) -> None:
        pair, is_shown = (first.access, second.access), is_meant and looks_exchanged(first, second)
        if (is_shown or self.keeps_doubts) and (meeting := self.possible_meeting(first, second, found)):
            is_table = is_shown and self.crosses_warps(first, second) and is_lookup(first, second)
            self.add(
                *pair,
                "warps" if is_table else "lanes" if is_shown else "doubt",
                None if is_shown else meeting.within_warp,
            )

    def crosses_warps(self, first: Footprint, second: Footprint) -> bool:
        is_unsettled = any(guard.node in self.unsettled for guard in (*first.access.guards, *second.access.guards))
        region = first.pointer.region
        if not self.spans_warps or not (region.space == "shared" or region.name in self.handed_on) or is_unsettled:
            return False
        if is_for_one_warp(first, second, self.is_guessed):
            return False
        return (second if first.writes else first).pointer not in self.tree_loads

    @cached_property
    def tree_loads(self) -> set[Pointer]:
        return warp_tree_loads(self.trace, self.names)

    @cached_property
    def steady(self) -> set[object]:
        """The accesses that the same threads make at the same cells in every round, so that a sample shows them all."""
        return {
            (event.node, event.frame.calls)
            for event in self.general.events
            if isinstance(event, Access)
            and all(offset.known for offset in event.pointer.offsets)
            and all(guard.term.known or guard.term.proven >= WARP for guard in event.guards)
        }

    @cached_property
    def fixed(self) -> dict[object, set[Node]]:
        """The accesses whose cells are the same in every round, each with those of its guards that are too."""
        return {
            (event.node, event.frame.calls): {g.node for g in event.guards}
            - {g.node for g in event.guards if not g.term.known}
            for event in self.general.events
            if isinstance(event, Access) and all(offset.known for offset in event.pointer.offsets)
        }

    def in_any_round(self, touch: Footprint) -> dict[Cell, int] | None:
        """The threads that may touch each cell, if the rounds that were run show all the cells."""
        access = touch.access
        steady = self.fixed.get((access.node, access.frame.calls))
        if not any(each.is_sample for each in access.rounds):
            return self.cells.owners(touch.known, touch.lanes.may)
        if steady is None:
            return None
        return self.cells.owners(touch.known, reaching(self.terms, (g for g in access.guards if g.node in steady)).may)

    def never_meet(self, first: Footprint, second: Footprint) -> bool:
        mine, theirs = self.in_any_round(first), self.in_any_round(second)
        if mine is None or theirs is None or len(first.known) != len(second.known):
            return False
        return not meet(mine, theirs, ()).within_warp

    def is_split_by_barrier(self, first: Access, second: Access) -> bool:
        """They lie in different arms of a branch whose barriers may pair up."""
        for guard in second.guards:
            if guard.node in self.unsettled and guard not in first.guards:
                opposite = negate(guard.term)
                if any(other.term is opposite or other in guard.tests for other in first.guards):
                    return True
        return False

    def possible_meeting(self, first: Footprint, second: Footprint, found: Between) -> Meeting | None:
        """With no witness, whether two lanes of a warp could nevertheless touch one cell."""
        threads = first.lanes.may | second.lanes.may
        is_one_lane = not threads & threads >> 1 and all(
            not mask & (mask - 1) for mask in self.terms.geometry.warps(threads)
        )
        if is_one_lane or any(not threads & ~covered for covered in found.waited) or _keep_apart(first, second):
            return None
        pair = first.access, second.access
        is_sampled = any(each.is_sample for access in pair for each in access.rounds)
        is_sampled &= not all((access.node, access.frame.calls) in self.steady for access in pair)
        if first.agreement(second) >= WARP and self.is_shared(first.pointer.region):
            meeting = self.cells.meeting(first, second, found.ordered, on_doubt=True)
            if meeting.within_warp or not is_sampled or self.never_meet(first, second):
                return meeting if meeting.within_warp else None
        return None if keeps_to_own_column(first, second) else Meeting()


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


def _keep_apart(first: Footprint, second: Footprint) -> bool:
    is_own = first.pointer.path == second.pointer.path and is_own_cell(first.pointer.offsets)
    is_own &= first.counts_like(second)
    # Lock step never settled which lane of one store wins, so a scatter cannot have counted on its order.
    is_scatter = first.writes and second.writes and first.access.node is second.access.node
    return is_own or is_scatter or are_out_of_step(first, second)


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


def _unsettled(trace: Trace) -> set[Node]:
    """Until such a guard is repaired, the order of what it guards is not that of the source."""
    barriers = (event for event in trace.events if isinstance(event, Barrier))
    found = {guard.node for event in barriers for guard in event.guards if guard.term.likely < BLOCK}
    found = {node for node in found if not isinstance(node, Loop)}  # its rounds line up, and so keep their order
    waits = {event.node: event for event in trace.events if isinstance(event, WarpCall) and event.primitive.orders}
    split = ((wait, splitting_guards(wait)) for wait in waits.values())
    return found | {guards[0].node for wait, guards in split if guards and is_matched_in_other_arm(trace, wait, guards)}


def _sites(first: Access, second: Access) -> object:
    """Equal for pairs that one repair would order: the same two places, in the same round or across the same loop."""
    loop = None
    if first.rounds is not second.rounds:
        loop = next((a.loop for a, b in zip(first.rounds, second.rounds, strict=False) if a is not b), None)
    return first.node, first.frame.calls, second.node, second.frame.calls, loop
