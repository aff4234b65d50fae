"""Which lanes make a warp call together."""

from __future__ import annotations

from collections import defaultdict

from resync.analysis.events import Event, Guard, Trace, WarpCall
from resync.analysis.geometry import WARP
from resync.analysis.terms import BLOCK
from resync.analysis.values import Values


def splitting_guards(call: WarpCall, group: int = WARP) -> list[Guard]:
    """The guards that part lanes within a group. A lane that has left the kernel is excused from every mask."""
    return [guard for guard in call.guards if guard.term.likely < group and not guard.exits_kernel]


def parting_depth(event: Event) -> int | None:
    """The depth of the outermost call in which some lanes of a warp may turn away from an event.

    A guard that is merely not known to be uniform cannot do so on the way into a helper that always waits for the
    whole block.
    """
    whole = max((frame.depth for frame, _ in event.sites() if frame.always_waits), default=0)
    guards = (guard for guard in event.guards if guard.term.proven < WARP and not guard.exits_kernel)
    return min((g.frame.depth for g in guards if g.frame.depth >= whole or g.term.likely < BLOCK), default=None)


def is_matched_in_other_arm(trace: Trace, call: WarpCall, guards: list[Guard]) -> bool:
    """Two calls in two arms under one mask are legal."""
    opposite = trace.values.negate(guards[-1].term)
    if trace.arms is None:
        calls = (event for event in trace.events if isinstance(event, WarpCall))
        split = ((other, splitting_guards(other)) for other in calls)
        trace.arms = {(other.name, other.mask, own[0].node, own[0].term) for other, own in split if len(own) == 1}
    return len(guards) == 1 and (call.name, call.mask, guards[0].node, opposite) in trace.arms


def groups_of(values: Values, call: Event) -> list[int]:
    """The sets of threads that pass one mask."""
    mask = call.mask if isinstance(call, WarpCall) else None
    if not mask or not mask.known or not mask.exact or mask.value is not None:
        return [values.geometry.everyone]
    groups: dict[int, int] = defaultdict(int)
    for thread, lanes in enumerate(values.values(mask)):
        groups[lanes] |= 1 << thread
    return list(groups.values())
