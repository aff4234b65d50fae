"""Threads that wait for each other apart from the barrier, at a flag or at a counted barrier.

A barrier that the whole block reaches holds up those who used to pass it by. If one of them is awaited ahead of it, and
answers only behind it, the block hangs.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from resync.analysis.events import Access, Barrier, CountedBarrier, Event, GlobalAtomic, Guard, Poll
from resync.analysis.symbolic.algebra import negate
from resync.analysis.symbolic.places import Pointer
from resync.analysis.symbolic.terms import BLOCK
from resync.rewrite.barriers.arms import may_meet
from resync.rewrite.barriers.state import State
from resync.rewrite.text.draft import Obstacle, blaming


def check_handshakes(state: State) -> None:
    for trace in state.planner.analysis.traces:
        events = [each for each in trace.events if not each.is_dead]
        for wait, answer, between in _handshakes(events):
            for barrier in (each for each in between if isinstance(each, Barrier)):
                parting = [
                    each for each in barrier.guards if each.frame.body is state.body and each.term.proven < BLOCK
                ]
                if _is_caught(wait, answer, parting):
                    with blaming(state.function, barrier.site(parting[0].frame.depth)):
                        raise Obstacle(
                            "some threads wait ahead of the barrier for what others would do only behind it",
                            "have the whole block reach the barrier, after both",
                        )


def _handshakes(events: Sequence[Event]) -> Iterator[tuple[Event, Event, Sequence[Event]]]:
    """Each wait, each later event that could end it, and what lies between the two."""
    opened: dict[object, int] = {}
    for at, wait in enumerate(events):
        if isinstance(wait, Poll) and (wait.node, wait.frame) not in opened:
            opened[wait.node, wait.frame] = at
        elif isinstance(wait, (Poll, CountedBarrier)):
            inside = events[opened.pop((wait.node, wait.frame), at) : at]
            polled = [each.pointer for each in inside if isinstance(each, (Access, GlobalAtomic))]
            for end in range(at + 1, len(events)):
                if _may_answer(events[end], wait, polled):
                    yield wait, events[end], events[at:end]


def _may_answer(event: Event, wait: Event, polled: list[Pointer | None]) -> bool:
    if isinstance(event, CountedBarrier) and isinstance(wait, CountedBarrier):
        return None in (event.resource, wait.resource) or event.resource == wait.resource
    if not (isinstance(event, GlobalAtomic) or (isinstance(event, Access) and event.stored is not None)):
        return False
    cell = event.pointer
    return any(not each or not cell or may_meet(each, False, cell, True) for each in polled)


def _is_caught(wait: Event, answer: Event, parting: list[Guard]) -> bool:
    """One of the two belongs to threads that did not come to the barrier."""
    waiting, answering = ({guard.term for guard in each.guards} for each in (wait, answer))
    return any(guard.term not in answering or negate(guard.term) in waiting for guard in parting)
