"""Goes through a run, and pairs each access with the earlier ones that no barrier has ordered."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from resync.analysis.events import Access, Barrier, Event, Fence, Gap, Poll, Trace, WarpCall
from resync.analysis.races.cells import (
    Footprint,
    reach_of_unknowns,
)
from resync.analysis.races.facts import RunFacts
from resync.analysis.races.forms import is_for_one_warp
from resync.analysis.races.hazards import Hazard
from resync.analysis.races.pairs import Judge, Pending, Position
from resync.analysis.races.suspects import may_be_shared
from resync.analysis.races.updates import clash
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.places import Load, Region
from resync.analysis.symbolic.polynomials import subtract
from resync.analysis.symbolic.terms import BLOCK, parts
from resync.model.nodes import Loop

_WINDOW = 48  # earlier accesses of an array that each new one is compared with
_WIDE_WINDOW = 512
_ENOUGH = 100  # races between warps in one array and interval, which has no safe fix for any more to bear on


def find_hazards(general: Trace, unrolled: Trace, names: set[str], keeps_doubts: bool) -> list[Hazard]:
    """Search the unrolled form of a trace, in the arrays with these names."""
    facts = RunFacts(general, unrolled, names)
    judge = _Search(facts, keeps_doubts, is_thorough=keeps_doubts).run()
    if judge.trusts_lock_step and not keeps_doubts:
        judge = _Search(facts, keeps_doubts=True).run()
    return list(judge.found.values())


class _Search:
    def __init__(self, facts: RunFacts, keeps_doubts: bool, is_thorough: bool = False) -> None:
        """A thorough search checks a repair of lock step. It forgets an access only once its warp is sure to wait."""
        self.facts, self.cells, self.position = facts, facts.cells, Position()
        self.judge = Judge(facts, self.position, keeps_doubts, is_thorough)
        self.is_thorough, self.window = is_thorough, _WIDE_WINDOW if is_thorough else _WINDOW
        self.pending: dict[tuple[Region, bool], dict[object, Pending]] = defaultdict(dict)
        self.has_gap = self.holds_lock = False
        self.first_use: dict[Region, int] = {}  # the interval

    def run(self) -> Judge:
        has_fence = any(isinstance(event, Fence) for event in self.facts.trace.events)
        for event in self.facts.trace.events:
            if self.judge.trusts_lock_step and not self.judge.keeps_doubts:
                break  # the search starts over, keeping doubts
            if isinstance(event, Access):
                if event.pointer.region.name in self.facts.names and (
                    self.is_thorough or may_be_shared(event, has_fence, self.facts.handed_on)
                ):
                    self.access(event)
                for alias in self.aliases(event) if self.is_thorough else ():
                    self.access(alias)
            elif isinstance(event, (Barrier, Gap)):
                self.barrier(event)
            elif isinstance(event, Fence) or (isinstance(event, WarpCall) and event.primitive.orders):
                self.pass_by(event, _WINDOW)
            elif isinstance(event, WarpCall) and event.primitive.is_shuffle and not event.primitive.successor:
                self.position.shuffles += 1
        return self.judge

    def aliases(self, access: Access) -> Iterator[Access]:
        """Through a pointer that was picked from several, or kept in shared memory: what it is in each array."""
        pointer, base = access.pointer, access.pointer.region.base
        if not base:
            return
        is_kept = any(isinstance(part, Load) and part.cell.region.space == "shared" for part in parts(base))
        for region in self.arrays if is_kept else pointer.region.may_be:
            path = (subtract(pointer.offsets[0], base), *pointer.path[1:])
            yield access.at(pointer._replace(region=region, path=path))

    @cached_property
    def arrays(self) -> list[Region]:
        regions = dict.fromkeys(event.pointer.region for event in self.facts.trace.events if isinstance(event, Access))
        return [each for each in regions if each.space == "shared"]

    def barrier(self, barrier: Event) -> None:
        self.position.interval += 1
        self.position.barriers += [barrier] if isinstance(barrier, Barrier) else []
        self.has_gap |= isinstance(barrier, Gap)
        self.holds_lock = (
            barrier.takes_lock if isinstance(barrier, Poll) else self.holds_lock and isinstance(barrier, Gap)
        )
        may_be_skipped = isinstance(barrier, Barrier) and self.cells.conditions(barrier)
        if self.is_thorough and (may_be_skipped or isinstance(barrier.node, Loop)):
            self.holds_lock = False  # no repair is made where lanes of one warp contend for a lock
            self.pass_by(barrier, _WIDE_WINDOW)
        elif type(barrier) is Gap and self.judge.keeps_doubts and not isinstance(barrier.node, Loop):
            self.pass_by(barrier, _WINDOW)  # a repair cannot count on unseen code to wait
        elif isinstance(barrier, Gap) or not self.cells.conditions(barrier):
            self.pending.clear()
        else:
            self.pass_by(barrier, 2)

    def pass_by(self, event: Event, patience: int) -> None:
        """Forget the accesses that an event is sure to order, and note it on the others."""
        conditions = self.cells.conditions(event)
        ordered = self.ordered_by(event)
        for queue in self.pending.values():
            for key, earlier in list(queue.items()):
                is_ordered = not earlier.footprint.lanes.may & ~ordered and conditions <= earlier.footprint.conditions
                if is_ordered or len(earlier.since) >= patience:
                    del queue[key]
                earlier.since.append(event)

    def ordered_by(self, event: Event) -> int:
        """The threads whose accesses so far it puts before all later ones that this search would pair them with."""
        everyone = self.cells.terms.geometry.everyone
        if not isinstance(event, WarpCall):
            return everyone * isinstance(event, Barrier)
        if self.is_thorough:
            return self.judge.ordering.whole_warps(event)
        is_whole = event.width in (None, WARP) and all(guard.term.likely >= WARP for guard in event.guards)
        return everyone * (is_whole and not self.facts.spans_warps)

    def access(self, access: Access) -> None:
        region = access.pointer.region
        if self.holds_lock or self.judge.across_warps[region, self.position.interval] > _ENOUGH:
            return
        footprint = Footprint(self.cells, access)
        if not footprint.lanes.may:
            return
        self.first_use.setdefault(region, self.position.interval)
        self.position.filled.setdefault((access.node, access.pointer), len(self.position.barriers))
        for writes in (True, False) if footprint.writes else (True,):
            for earlier in self.pending[region, writes].values():
                self.judge.consider(earlier, footprint)
        if not footprint.writes or access.is_atomic:
            self.find_only_source(footprint)
        if footprint.writes and not access.is_atomic:
            spans_warps = self.facts.spans_warps and not is_for_one_warp(footprint, footprint, self.facts.is_guessed)
            if found := clash(self.cells, footprint, spans_warps):
                self.judge.add(access, access, "update", found.witness)
        # Whatever orders this access against a later one orders an earlier one just like it too.
        queue, key = self.pending[region, footprint.writes], (footprint.pointer, access.guards)
        queue.pop(key, None)
        queue[key] = Pending(footprint, self.position.shuffles)
        if len(queue) > self.window:
            del queue[next(iter(queue))]

    def find_only_source(self, load: Footprint) -> None:
        """A load must get its value from some store. If all so far are unordered and other lanes', that is a race."""
        region = load.pointer.region
        if region.space != "shared" or self.has_gap or self.first_use[region] != self.position.interval:
            return
        stores = self.pending[region, True].values()
        if (
            not self.facts.trace.entry.head.is_kernel
            or not 0 < len(stores) < _WINDOW
            or any(each.since for each in stores)
        ):
            return
        reaches = {reach_of_unknowns(each.footprint, load) for each in stores}
        first = next(iter(stores)).footprint
        if (
            len(reaches) > 1
            or not self.judge.ordering.between([], first, load)
            or self.facts.is_split_by_barrier(first.access, load.access)
        ):
            return
        sharers = min((offset.likely for offset in load.pointer.offsets[:-1]), default=BLOCK)  # of the array's owner
        if reaches == {WARP} or (reaches == {BLOCK} and sharers == WARP):
            self.judge.add(first.access, load.access, "lanes", None)
        elif reaches == {BLOCK} and sharers > WARP and self.facts.crosses_warps(first, load):
            self.judge.add(first.access, load.access, "warps", None)
