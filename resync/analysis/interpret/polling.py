"""Loops that wait for a flag or a lock. What those order is not followed, so it gives no finding."""

from __future__ import annotations

from resync.analysis.events import Access, Barrier, Poll
from resync.analysis.interpret.run import Run
from resync.model.nodes import Assign, If, Jump, Loop, Name, runs_once, variables_named


def mark_if_polling(run: Run, loop: Loop, first_event: int, first_watch: int) -> None:
    """It has no counter and no barrier, and looks at a volatile or atomic cell that it does not plainly store to."""
    watched, events = run.memory.watched[first_watch:], run.flow.events[first_event:]
    if not watched or run.is_strict or runs_once(loop) or _is_counted(loop):
        return
    stored = {e.pointer.region for e in events if isinstance(e, Access) and e.stored and not e.is_atomic}
    polled = [each for each in watched if each.region not in stored and each.loop is loop]
    waits_for_block = any(isinstance(event, Barrier) for event in events)
    if polled and not waits_for_block:
        takes_lock = any(each.is_exchange for each in polled)
        run.flow.events.insert(first_event, Poll(loop, run.frame, takes_lock))
        run.flow.emit(Poll(loop, run.frame, takes_lock))


def _is_counted(loop: Loop) -> bool:
    """It steps some variable that decides when it ends."""
    ways_out = (each for each in loop.body.find(If) if any(jump.target is loop for jump in each.find(Jump)))
    conditions = [*filter(None, [loop.condition]), *(each.condition for each in ways_out)]
    tested = set().union(*map(variables_named, conditions))
    return any(_steps(each) and variables_named(each.target) & tested for each in loop.find(Assign))


def _steps(assignment: Assign) -> bool:
    if not isinstance(assignment.target, Name):
        return False
    read = variables_named(assignment.value) if assignment.value else set()
    return assignment.operator not in ("", "&", "|") or assignment.target.variable in read
