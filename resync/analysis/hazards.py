"""Pairs of shared-memory accesses that nothing orders.

A pair is reported with a witness, or where `volatile` or a fence shows that an exchange was meant. Once a kernel has
such a pair, every other that cannot be ruled out is kept as a doubt, so that a repair orders those too.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from math import gcd
from typing import Literal

from resync.analysis.cells import (
    Cells,
    Footprint,
    Meeting,
    Witness,
    are_out_of_step,
    has_own_slice,
    is_own_cell,
    keeps_to_own_column,
    own_row,
    reach,
    reach_of_unknowns,
    uniform_only,
)
from resync.analysis.events import Access, Barrier, Event, Fence, Frame, Gap, Trace, WarpCall
from resync.analysis.geometry import WARP
from resync.analysis.lanes import conjuncts, contradict, is_data, lanes_of
from resync.analysis.partners import groups_of, is_matched_in_other_arm, splitting_guards
from resync.analysis.terms import BLOCK, Term, operands_of
from resync.analysis.trees import warp_tree_loads
from resync.analysis.updates import clash
from resync.analysis.values import Pointer, Region
from resync.model.nodes import Loop, Node

_WINDOW = 48  # earlier accesses of an array that each new one is compared with
_ENOUGH = 100  # races between warps in one array and interval, which has no safe fix for any more to bear on

Kind = Literal["lanes", "warps", "update", "doubt"]


@dataclass(eq=False, repr=False)
class Hazard:
    """Two accesses that may meet at one cell, the first of which comes first in lock step."""

    first: Access
    second: Access
    kind: Kind  # between the lanes of a warp, between warps, or among the threads of one store
    witness: Witness | None
    interval: int  # how many barriers came before
    frame: Frame = field(init=False)  # the innermost call that holds both

    def __post_init__(self) -> None:
        theirs = self.first.frame.chain()
        self.frame = next(frame for frame in reversed(self.second.frame.chain()) if frame in theirs)

    @property
    def sites(self) -> tuple[Node, Node]:
        return self.first.site(self.frame.depth), self.second.site(self.frame.depth)

    @property
    def loop(self) -> Loop | None:
        """The loop, if the two lie in different rounds of one."""
        for a, b in zip(self.first.rounds, self.second.rounds, strict=False):
            if a is not b:
                return a.loop if a.loop is b.loop and all(a.loop in site.ancestors() for site in self.sites) else None
        return None


def suspect_accesses(trace: Trace) -> list[Access]:
    """A quick look at a generalized trace: the accesses at which threads may meet between two barriers."""
    has_fence = any(isinstance(event, Fence) for event in trace.events)
    stretches: dict[object, dict[Region, list[Access]]] = defaultdict(lambda: defaultdict(list))
    interval, first_interval = 0, dict[object, int]()
    accesses: list[tuple[int, Access]] = []
    for event in trace.events:
        interval += isinstance(event, Barrier) and not any(guard.kind == "branch" for guard in event.guards)
        if isinstance(event, Access) and not event.is_dead and _may_be_shared(event, has_fence):
            accesses.append((interval, event))
            for each in event.rounds:
                first_interval.setdefault(each, interval)
    last_interval = {each: interval for interval, access in accesses for each in access.rounds}
    for interval, access in accesses:
        # The end of one round runs into the start of the next.
        wrapped = [each for each in access.rounds if interval in (first_interval[each], last_interval[each])]
        for stretch in (interval, *wrapped):
            stretches[stretch][access.pointer.region].append(access)
    return [
        access for stretch in stretches.values() for own in stretch.values() if _may_meet(trace, own) for access in own
    ]


def _may_be_shared(access: Access, has_fence: bool) -> bool:
    space = access.pointer.region.space
    return space == "shared" or (space == "unknown" and (access.pointer.volatile or has_fence))


def _may_meet(trace: Trace, accesses: list[Access]) -> bool:
    stores = [access for access in accesses if access.stored is not None]
    if not stores or all(access.is_atomic for access in accesses):
        return False
    if len(stores) == len(accesses) and not stores[0].pointer.volatile:
        return not all(
            is_own_cell(trace.values, store.pointer.offsets) or store.stored.value is not None
            for store in stores
            if store.stored
        )
    pointer = stores[0].pointer
    is_fixed = (
        all(trace.values.split(offset)[1] is trace.values.zero for offset in pointer.offsets) or not stores[0].rounds
    )
    is_private = is_fixed and is_own_cell(trace.values, pointer.offsets, trace.values.geometry.threads)
    return not is_private or any(access.pointer.path != pointer.path for access in accesses)


def find_hazards(general: Trace, unrolled: Trace, names: set[str], spans_warps: bool) -> list[Hazard]:
    """Search the unrolled form of a trace, in the arrays with these names."""
    cells = Cells(unrolled.values)
    search = _Search(general, unrolled, cells, names, spans_warps, keeps_doubts=False)
    if search.trusts_lock_step:
        search = _Search(general, unrolled, cells, names, spans_warps, keeps_doubts=True)
    return list(search.found.values())


@dataclass(eq=False, repr=False)
class _Pending:
    """An access that no barrier has yet ordered."""

    footprint: Footprint
    since: list[Event] = field(default_factory=list)  # barriers that may be skipped, warp barriers and fences


@dataclass(eq=False, repr=False)
class _Between:
    """What lies between two accesses."""

    ordered: tuple[int, ...] = ()  # sets of threads that a warp barrier orders
    waited: tuple[int, ...] = ()  # the threads of each warp barrier, whatever their masks
    may_be_ordered: bool = False
    has_fence: bool = False


class _Search:
    def __init__(
        self, general: Trace, trace: Trace, cells: Cells, names: set[str], spans_warps: bool, keeps_doubts: bool
    ) -> None:
        self.general = general
        self.values, self.spans_warps, self.keeps_doubts = trace.values, spans_warps, keeps_doubts
        self.trace, self.names, self.cells = trace, names, cells
        self.found: dict[object, Hazard] = {}
        self.pending: dict[tuple[Region, bool], dict[object, _Pending]] = defaultdict(dict)
        self.interval = 0
        self.has_gap = False
        self.across_warps = Counter[tuple[Region, int]]()
        self.first_use: dict[Region, int] = {}  # the interval
        barriers = (event for event in trace.events if isinstance(event, Barrier))
        # Until such a guard is repaired, the order of what it guards is not that of the source.
        self.unsettled = {guard.node for event in barriers for guard in event.guards if guard.term.likely < BLOCK}
        waits = {event.node: event for event in trace.events if isinstance(event, WarpCall) and event.orders_memory}
        for wait in waits.values():
            if (guards := splitting_guards(wait)) and is_matched_in_other_arm(trace, wait, guards):
                self.unsettled.add(guards[0].node)
        has_fence = any(isinstance(event, Fence) for event in trace.events)
        self.trusts_lock_step = False
        for event in trace.events:
            if self.trusts_lock_step and not keeps_doubts:
                break  # the search starts over, keeping doubts
            if isinstance(event, Access):
                if event.pointer.region.name in names and _may_be_shared(event, has_fence):
                    self.access(event)
            elif isinstance(event, (Barrier, Gap)):
                self.barrier(event)
            elif isinstance(event, Fence) or (isinstance(event, WarpCall) and event.orders_memory):
                self.pass_by(event, _WINDOW)

    def barrier(self, barrier: Event) -> None:
        self.interval += 1
        self.has_gap |= isinstance(barrier, Gap)
        if isinstance(barrier, Gap) or not _conditions(barrier):
            self.pending.clear()
        else:
            self.pass_by(barrier, 2)

    def pass_by(self, event: Event, patience: int) -> None:
        """Forget the accesses that an event is sure to order, and note it on the others."""
        conditions = _conditions(event)
        is_whole = isinstance(event, Barrier) or (
            isinstance(event, WarpCall) and not self.spans_warps and all(g.term.likely >= WARP for g in event.guards)
        )
        for queue in self.pending.values():
            for key, earlier in list(queue.items()):
                if len(earlier.since) >= patience or (is_whole and conditions <= earlier.footprint.conditions):
                    del queue[key]
                earlier.since.append(event)

    def access(self, access: Access) -> None:
        region = access.pointer.region
        if self.across_warps[region, self.interval] > _ENOUGH:
            return
        footprint = Footprint(self.cells, access)
        if not footprint.lanes.may:
            return
        self.first_use.setdefault(region, self.interval)
        for writes in (True, False) if footprint.writes else (True,):
            for earlier in self.pending[region, writes].values():
                self.compare(earlier, footprint)
        if not footprint.writes or access.is_atomic:
            self.find_only_source(footprint)
        if footprint.writes and not access.is_atomic and (found := clash(self.cells, footprint, self.spans_warps)):
            self.add(access, access, "update", found.witness)
        # Whatever orders this access against a later one orders an earlier one just like it too.
        queue, key = self.pending[region, footprint.writes], (footprint.pointer, access.guards)
        queue.pop(key, None)
        queue[key] = _Pending(footprint)
        if len(queue) > _WINDOW:
            del queue[next(iter(queue))]

    def find_only_source(self, load: Footprint) -> None:
        """A load must get its value from some store. If all so far are unordered and other lanes', that is a race."""
        region = load.pointer.region
        if region.space != "shared" or self.has_gap or self.first_use[region] != self.interval:
            return
        stores = self.pending[region, True].values()
        if not self.trace.entry.head.is_kernel or not 0 < len(stores) < _WINDOW or any(each.since for each in stores):
            return
        reaches = {reach_of_unknowns(self.values, each.footprint, load) for each in stores}
        first = next(iter(stores)).footprint
        if len(reaches) > 1 or not self.between([], first, load) or self.is_split_by_barrier(first.access, load.access):
            return
        if reaches == {WARP}:
            self.add(first.access, load.access, "lanes", None)
        elif reaches == {BLOCK} and self.crosses_warps(first.access, load.access):
            self.add(first.access, load.access, "warps", None)

    def add(self, first: Access, second: Access, kind: Kind, witness: Witness | None) -> None:
        self.trusts_lock_step |= kind == "lanes"
        if (key := (_sites(first, second), kind)) not in self.found:
            self.across_warps[second.pointer.region, self.interval] += kind == "warps"
            self.found[key] = Hazard(first, second, kind, witness, self.interval)

    def between(self, events: list[Event], first: Footprint, second: Footprint) -> _Between | None:
        """None if a barrier lies between, or the two never run in one pass."""
        values = self.values
        if first.conditions != second.conditions and contradict(values, first.conditions, second.conditions):
            return None
        between = _Between()
        for event in events:
            conditions = _conditions(event) - first.conditions - second.conditions
            if conditions and contradict(values, conditions, first.conditions | second.conditions):
                continue
            if isinstance(event, Fence):
                between.has_fence = True
            elif conditions:
                between.may_be_ordered = True
            elif isinstance(event, Barrier):
                return None
            else:
                threads = values.geometry.everyone
                for term in (
                    term for guard in event.guards if not guard.exits_kernel for term in conjuncts(guard.term)
                ):
                    if (term.known or term.likely < WARP) and not (term in first.tests and term in second.tests):
                        threads &= lanes_of(values, term).must
                groups = (threads & group for group in groups_of(values, event))
                between.ordered, between.waited = tuple({*between.ordered, *groups}), (*between.waited, threads)
        return between

    def compare(self, earlier: _Pending, second: Footprint) -> None:
        first = earlier.footprint
        is_shared, agreement = first.pointer.region.space == "shared", first.agreement(second)
        is_meant = first.pointer.volatile and second.pointer.volatile
        is_ranged = agreement < WARP and is_shared and bool(reach(first.rests[-1]) or reach(second.rests[-1]))
        if agreement < WARP and not (is_meant or is_ranged or earlier.since or self.keeps_doubts):
            return
        atomics = first.access.is_atomic + second.access.is_atomic
        if atomics == 2:
            return
        both_write, stored = first.writes and second.writes and not atomics, first.access.stored
        if (len(first.known) > 1 and first.is_apart_from(second)) or (
            stored and stored is second.access.stored and stored.likely == BLOCK
        ):
            return
        between = self.between(earlier.since, first, second)
        if not between or not (is_shared or is_meant or between.has_fence):
            return
        meeting = self.cells.meeting(first, second, between.ordered, on_doubt=False) if agreement >= WARP else Meeting()
        if is_ranged and not both_write:
            meeting, agreement = self.cells.ranged_meeting(first, second, between.ordered), BLOCK
        if not (meeting.within_warp or meeting.across_warps or is_meant or between.has_fence or self.keeps_doubts):
            return
        is_sure = not between.may_be_ordered and not (both_write and not is_meant)
        pair = first.access, second.access
        is_sure &= not (atomics and _may_read_early(*pair))
        # In a round that stands for any, guards may be taken together that no real round takes together.
        is_sure &= is_meant or not any(each.is_symbolic for access in pair for each in access.rounds)
        if meeting.across_warps and agreement == BLOCK and is_sure and not both_write and self.crosses_warps(*pair):
            self.add(*pair, "warps", meeting.across_warps)
        elif meeting.within_warp and is_sure and not self.is_split_by_barrier(*pair):
            self.add(*pair, "lanes", meeting.within_warp)
        elif meeting.within_warp:
            self.add(*pair, "doubt", meeting.within_warp)
        else:
            is_shown = (
                is_sure and (is_meant or between.has_fence) and not both_write and self.looks_exchanged(first, second)
            )
            if (is_shown or self.keeps_doubts) and self.may_still_meet(first, second, between):
                is_table = is_shown and self.crosses_warps(*pair) and self.is_lookup(first, second)
                self.add(*pair, "warps" if is_table else "lanes" if is_shown else "doubt", None)

    def crosses_warps(self, first: Access, second: Access) -> bool:
        is_unsettled = any(guard.node in self.unsettled for guard in (*first.guards, *second.guards))
        if not self.spans_warps or first.pointer.region.space != "shared" or is_unsettled:
            return False
        return (first if first.stored is None else second).pointer not in self.tree_loads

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

    def is_lookup(self, first: Footprint, second: Footprint) -> bool:
        """Several warps touch the array, and one side picks its cell by data alone, so it may be any warp's."""
        by_data = any(
            all(k.value is not None for k in f.known) and is_data(f.rests[-1]) and not has_own_slice(f.rests[-1])
            for f in (first, second)
        )
        return by_data and sum(map(bool, self.values.geometry.warps(first.lanes.may | second.lanes.may))) > 1

    def is_split_by_barrier(self, first: Access, second: Access) -> bool:
        """They lie in different arms of a branch whose barriers may pair up."""
        for guard in second.guards:
            if guard.node in self.unsettled and guard not in first.guards:
                opposite = self.values.negate(guard.term)
                if any(other.term is opposite or other in guard.tests for other in first.guards):
                    return True
        return False

    def may_still_meet(self, first: Footprint, second: Footprint, between: _Between) -> bool:
        """With no witness, whether two lanes of a warp could nevertheless touch one cell."""
        values, threads = self.values, first.lanes.may | second.lanes.may
        if any(not threads & ~covered for covered in between.waited):
            return False
        if not threads & threads >> 1 and all(not mask & (mask - 1) for mask in values.geometry.warps(threads)):
            return False
        if first.pointer.path == second.pointer.path and is_own_cell(values, first.pointer.offsets):
            return False
        # Lock step never settled which lane of one store wins, so a scatter cannot have counted on its order.
        if first.writes and second.writes and first.access.node is second.access.node:
            return False
        if are_out_of_step(first, second):
            return False
        pair = first.access, second.access
        is_sampled = any(each.is_sample for access in pair for each in access.rounds)
        is_sampled &= not all((access.node, access.frame.calls) in self.steady for access in pair)
        if first.agreement(second) >= WARP and first.pointer.region.space == "shared" and not is_sampled:
            return self.cells.meeting(first, second, between.ordered, on_doubt=True).within_warp is not None
        return not keeps_to_own_column(values, first, second)

    def looks_exchanged(self, first: Footprint, second: Footprint) -> bool:
        """Whether unknown indices have the form of an exchange, rather than of each thread's own cells."""
        x, y = first.pointer.offset, second.pointer.offset
        is_shared = first.pointer.region.space == "shared"
        if first.pointer.path[:-1] != second.pointer.path[:-1] or (x.known and y.known and is_shared):
            return False
        difference = self.values.subtract(x, y)
        if (row := own_row(x)) and row == own_row(y) and not (difference.known and x.known):
            return False
        if difference.value is None:
            if self.values.alignment(difference, guess=False) % WARP == 0:  # each lane keeps to its own column
                return False
            is_broadcast = x.proven < WARP and y.proven == BLOCK
            is_neighbour = all(part.op == "setting" for part in operands_of(difference) or [difference])
            return difference.likely < WARP or (not is_shared and first.writes and (is_broadcast or is_neighbour))
        if difference.value == 0:  # a mailbox: some lanes fill it, and all read it
            writer, reader = (first, second) if first.writes else (second, first)
            return (
                x.likely >= WARP and x.op != "parameter" and any(t.likely < WARP for t in writer.tests - reader.tests)
            )
        stride = gcd(*(factor for monomial, factor in x.polynomial().items() if monomial))
        if not stride:  # `cell[-1]` through a pointer that each thread has to its own cell
            return min(x.value or 0, y.value or 0) < 0
        return abs(difference.value) <= WARP and difference.value % stride == 0


def _may_read_early(first: Access, second: Access) -> bool:
    """A look at a cell that atomics update is often meant to be loose: ahead of one, to spare it, or to poll."""
    atomic, other = (first, second) if first.is_atomic else (second, first)
    is_ahead = other.frame.function is atomic.frame.function and other.node.start < atomic.node.end
    return other.stored is None and (other is first or is_ahead or other.pointer.volatile)


def _conditions(event: Event) -> set[Term]:
    return uniform_only({term for guard in event.guards for term in conjuncts(guard.term)})


def _sites(first: Access, second: Access) -> object:
    """Equal for pairs that one repair would order: the same two places, in the same round or across the same loop."""
    loop = None
    if first.rounds is not second.rounds:
        loop = next((a.loop for a, b in zip(first.rounds, second.rounds, strict=False) if a is not b), None)
    return first.node, first.frame.calls, second.node, second.frame.calls, loop
