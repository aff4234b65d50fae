"""Threads that wait for each other apart from the barrier: at a flag, at another barrier, or in a warp call.

A barrier that the whole block reaches holds up those who used to pass it by. If one of them is awaited ahead of it, and
answers only behind it, the block hangs.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

from resync.analysis.events import (
    Access,
    Barrier,
    CountedBarrier,
    Event,
    Gap,
    GlobalAtomic,
    Guard,
    Poll,
    Trace,
    WarpCall,
)
from resync.analysis.partners import is_matched_in_other_arm, splitting_guards
from resync.analysis.symbolic.algebra import negate
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.places import Pointer
from resync.analysis.symbolic.terms import BLOCK, Term
from resync.model.nodes import Asm, Call
from resync.rewrite.barriers.arms import Touch, may_meet
from resync.rewrite.barriers.state import State
from resync.rewrite.text.draft import Obstacle, blaming


def check_handshakes(state: State) -> None:
    for trace in state.planner.analysis.traces_through(state.body):
        events = [each for each in trace.events if not each.is_dead]
        barriers = {at: each for at, each in enumerate(events) if isinstance(each, Barrier)}
        parting = [
            (at, guard)
            for at, barrier in barriers.items()
            for guard in barrier.guards
            if guard.frame.body is state.body and guard.term.proven < BLOCK
        ]
        _check_calls_before_returns(state, events, {guard for _, guard in parting if guard.exits_kernel})
        for wait, answer in _handshakes(trace, events) if parting else ():
            for at, guard in parting:
                is_caught = wait < at < answer and _is_caught(events[wait], events[answer], guard)
                if is_caught and not _meet_in_merged_arms(events, barriers, wait, answer, guard.term):
                    with blaming(state.function, barriers[at].site(guard.frame.depth)):
                        raise Obstacle(
                            "some threads wait ahead of the barrier for what others would do only behind it",
                            "have the whole block reach the barrier, after both",
                        )


def _check_calls_before_returns(state: State, events: Sequence[Event], returns: set[Guard]) -> None:
    """Once the lanes that leave are kept alive, each of the two calls would get a mask of its own arm."""
    calls = [each for each in events if isinstance(each, WarpCall) and each.mask]
    for guard in (each for each in returns if each.term.proven < WARP):
        behind = {(each.name, each.mask) for each in calls if guard in each.guards}
        if any((each.name, each.mask) in behind and _is_under(each, negate(guard.term)) for each in calls):
            with blaming(state.function, guard.node):
                raise Obstacle(
                    "lanes that return make a warp call together with those that go on",
                    "make that call once, ahead of the branch",
                )


def _handshakes(trace: Trace, events: Sequence[Event]) -> Iterator[tuple[int, int]]:
    """The positions of each wait, and of each later event that could end it."""
    opened: dict[object, int] = {}
    for at, wait in enumerate(events):
        if isinstance(wait, Poll) and (wait.node, wait.frame) not in opened:
            opened[wait.node, wait.frame] = at
        elif isinstance(wait, Poll):
            inside = events[opened.pop((wait.node, wait.frame)) : at]
            polled = [each.pointer for each in inside if isinstance(each, (Access, GlobalAtomic))] or [None]
            yield from ((at, end) for end in range(at, len(events)) if _may_write(events[end], polled))
    meetings = [at for at, each in enumerate(events) if _is_meeting(trace, each)]
    yield from ((at, end) for at, end in combinations(meetings, 2) if _may_join(events[end], events[at]))


def _may_write(event: Event, polled: Sequence[Pointer | None]) -> bool:
    if not (isinstance(event, GlobalAtomic) or (isinstance(event, Access) and event.stored is not None)):
        return False
    cell = event.pointer
    is_private = cell is not None and cell.region.space == "local"
    return not is_private and any(
        may_meet(Touch(each, writes=False), Touch(cell, writes=True), may_be_in_place=False) for each in polled
    )


def _is_meeting(trace: Trace, event: Event) -> bool:
    """Other threads may join it from another place."""
    if isinstance(event, WarpCall):
        guards = splitting_guards(event)
        return bool(event.mask and guards) and is_matched_in_other_arm(trace, event, guards)
    is_unread = isinstance(event, Gap) and isinstance(event.node, (Asm, Call))
    return isinstance(event, CountedBarrier) or (is_unread and any(each.term.proven < BLOCK for each in event.guards))


def _may_join(event: Event, wait: Event) -> bool:
    if isinstance(event, CountedBarrier) and isinstance(wait, CountedBarrier):
        return None in (event.resource, wait.resource) or event.resource == wait.resource
    if isinstance(event, WarpCall) and isinstance(wait, WarpCall):
        is_alike = event.name == wait.name and event.mask is wait.mask
    else:
        is_alike = isinstance(event, Gap) and isinstance(wait, Gap)
    return is_alike and any(_is_under(event, negate(guard.term)) for guard in wait.guards)


def _is_under(event: Event, test: Term) -> bool:
    return any(guard.term is test for guard in event.guards)


def _is_caught(wait: Event, answer: Event, guard: Guard) -> bool:
    """One of the two belongs to threads that did not come to a barrier under this guard."""
    return not _is_under(answer, guard.term) or _is_under(wait, negate(guard.term))


def _meet_in_merged_arms(
    events: Sequence[Event], barriers: dict[int, Barrier], wait: int, answer: int, test: Term
) -> bool:
    """Their arms have like barriers, and no more of those stand before the answer than before the wait."""
    if not _is_under(events[wait], test):
        test = negate(test)
    if not (_is_under(events[wait], test) and _is_under(events[answer], negate(test))):
        return False
    mine, theirs = ([at for at, each in barriers.items() if _is_under(each, own)] for own in (test, negate(test)))
    first, second = ([_shape(barriers[at]) for at in arm] for arm in (mine, theirs))
    return first == second and sum(at < answer for at in theirs) <= sum(at < wait for at in mine)


def _shape(barrier: Barrier) -> object:
    return barrier.kind, barrier.frame.function, [guard.kind for guard in barrier.guards]
