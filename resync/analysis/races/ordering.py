"""What lies between two accesses, and whom that orders."""

from __future__ import annotations

from dataclasses import dataclass

from resync.analysis.events import Barrier, Event, Fence, Gap
from resync.analysis.partners import groups_of
from resync.analysis.races.cells import Cells, Footprint
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.lanes import contradict, meeting_all
from resync.analysis.symbolic.places import Load
from resync.analysis.symbolic.terms import Term, parts


@dataclass(eq=False, repr=False)
class Between:
    ordered: tuple[int, ...] = ()  # sets of threads that a warp barrier orders
    waited: tuple[int, ...] = ()  # the threads of each warp barrier, whatever their masks
    may_be_ordered: bool = False
    has_fence: bool = False
    has_shuffle: bool = False


def between(cells: Cells, events: list[Event], first: Footprint, second: Footprint) -> Between | None:
    """None if a barrier lies between, or the two never run in one pass."""
    if first.conditions != second.conditions and contradict(first.conditions, second.conditions):
        return None
    found, terms = Between(), cells.terms
    for event in events:
        conditions = cells.conditions(event) - first.conditions - second.conditions
        if conditions and contradict(conditions, first.conditions | second.conditions):
            continue
        if conditions and _is_skipped_by_data(event, conditions, first):
            continue
        if isinstance(event, Fence):
            found.has_fence = True
        elif conditions or isinstance(event, Gap):
            found.may_be_ordered = True
        elif isinstance(event, Barrier):
            return None
        else:
            threads = _waiting(cells, event, first.tests & second.tests)
            groups = (threads & group for group in groups_of(terms, event))
            found.ordered, found.waited = tuple({*found.ordered, *groups}), (*found.waited, threads)
    return found


def _is_skipped_by_data(wait: Event, conditions: set[Term], first: Footprint) -> bool:
    """In the round of the first access, a `continue` on what was loaded leads past it."""
    loops = [each.loop for each in first.access.rounds]
    jumps = (guard for guard in wait.guards if guard.kind == "continue")
    return any(
        conditions == {guard.term}
        and any(loop.contains(guard.node) for loop in loops if guard.frame is first.access.frame)
        and any(isinstance(part, Load) for part in parts(guard.term))
        for guard in jumps
    )


def _waiting(cells: Cells, wait: Event, passed: set[Term]) -> int:
    """The threads that are sure to make it, if they have passed some tests."""
    _, tests, _ = cells.entrants(tuple(guard for guard in wait.guards if not guard.exits_kernel))
    return meeting_all(cells.terms, (term for term in tests - passed if term.known or term.likely < WARP)).must
