"""What lies between two accesses, and whom that orders."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from resync.analysis.events import Barrier, Event, Fence, Gap, Guard, WarpCall
from resync.analysis.partners import groups_of
from resync.analysis.races.cells import Cells, Footprint, Tests, warp_of
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.lanes import contradict, meeting_all
from resync.analysis.symbolic.places import Load
from resync.analysis.symbolic.terms import parts


class Between(NamedTuple):
    ordered: tuple[int, ...] = ()  # sets of threads that a warp barrier orders
    waited: tuple[int, ...] = ()  # the threads of each warp barrier, whatever their masks
    may_be_ordered: bool = False
    has_fence: bool = False
    has_shuffle: bool = False


class Ordering:
    """For one search, in which the accesses between two events share what lies between them and any later one."""

    def __init__(self, cells: Cells) -> None:
        self._cells, self._contradict, self._waiting = cells, cache(contradict), cache(self._find_waiting)
        self._known: dict[object, Between | None] = {}

    def between(self, events: list[Event], first: Footprint, second: Footprint) -> Between | None:
        """None if a barrier lies between, or the two never run in one pass."""
        place = events and (events[0], len(events), first.access.frame, first.access.rounds)
        if (key := (place or None, first.tests, second.tests)) not in self._known:
            self._known[key] = self._between(events, first, second)
        return self._known[key]

    def _between(self, events: list[Event], first: Footprint, second: Footprint) -> Between | None:
        if first.conditions != second.conditions and self._contradict(first.conditions, second.conditions):
            return None
        own, passed = first.conditions | second.conditions, first.tests & second.tests
        ordered, waited, may_be_ordered, has_fence = set[int](), set[int](), False, False
        for event in events:
            conditions = self._cells.conditions(event) - own
            if conditions and (self._contradict(conditions, own) or _is_skipped_by_data(event, conditions, first)):
                continue
            if isinstance(event, Fence):
                has_fence = True
            elif conditions or isinstance(event, Gap):
                may_be_ordered = True
            elif isinstance(event, Barrier):
                return None
            else:
                waited.add(threads := self._waiting(event.guards, passed))
                ordered.update(threads & group for group in groups_of(self._cells.terms, event))
        return Between(tuple(ordered), tuple(waited), may_be_ordered, has_fence)

    def whole_warps(self, wait: WarpCall) -> int:
        """The threads of the warps in which it orders every lane with every other, wherever it is made at all."""
        terms = self._cells.terms
        absent = terms.geometry.everyone & ~self._waiting(wait.guards, frozenset())
        warps = (warp_of(first) & terms.geometry.everyone for first in range(0, terms.geometry.threads, WARP))
        groups = groups_of(terms, wait)
        return sum(warp for warp in warps if not warp & absent and any(not warp & ~group for group in groups))

    def _find_waiting(self, guards: tuple[Guard, ...], passed: Tests) -> int:
        """The threads that are sure to make a wait under some guards, if they have passed some tests."""
        _, tests, _ = self._cells.entrants(tuple(guard for guard in guards if not guard.exits_kernel))
        return meeting_all(
            self._cells.terms, (term for term in tests - passed if term.known or term.likely < WARP)
        ).must


def _is_skipped_by_data(wait: Event, conditions: Tests, first: Footprint) -> bool:
    """In the round of the first access, a `continue` on what was loaded leads past it."""
    loops = [each.loop for each in first.access.rounds]
    jumps = (guard for guard in wait.guards if guard.kind == "continue")
    return any(
        conditions == {guard.term}
        and any(loop.contains(guard.node) for loop in loops if guard.frame is first.access.frame)
        and any(isinstance(part, Load) for part in parts(guard.term))
        for guard in jumps
    )
