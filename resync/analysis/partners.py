"""Which lanes make a warp call together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from resync.analysis.events import Event, Guard, Trace, WarpCall
from resync.analysis.symbolic.algebra import negate
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.lanes import is_implied
from resync.analysis.symbolic.polynomials import values_of
from resync.analysis.symbolic.terms import Doubted, Setting, Term, Terms, parts
from resync.model.nodes import Node


def splitting_guards(call: WarpCall, group: int = WARP) -> list[Guard]:
    """The guards that part lanes within a group. A lane that has left the kernel is excused from every mask."""
    splitting = [guard for guard in call.guards if guard.term.likely < group and not guard.exits_kernel]
    return [guard for guard in splitting if not any(is_implied(guard.term, by=each.term) for each in call.guards)]


def parting_guards(event: Event) -> list[Guard]:
    """Those that are not proved to keep the lanes of a warp together."""
    return [guard for guard in event.guards if guard.term.proven < WARP and not guard.exits_kernel]


def is_matched_in_other_arm(trace: Trace, call: WarpCall, guards: list[Guard]) -> bool:
    """Two calls in two arms under one mask are legal."""
    if is_matched_in_other_arm not in trace.derived:
        split = ((other, splitting_guards(other)) for other in trace.events if isinstance(other, WarpCall))
        arms = {(other.name, other.mask, own[0].node, own[0].term) for other, own in split if len(own) == 1}
        trace.derived[is_matched_in_other_arm] = arms | set(_arms_behind_returns(trace))
    opposite = (call.name, call.mask, guards[0].node, negate(guards[-1].term))
    return len(guards) == 1 and opposite in trace.derived[is_matched_in_other_arm]


def _arms_behind_returns(trace: Trace) -> Iterator[tuple[str, Term | None, Node, Term]]:
    """What follows an arm that leaves the kernel is the other arm."""
    for call in (each for each in trace.events if isinstance(each, WarpCall) and not splitting_guards(each)):
        for guard in (each for each in call.guards if each.exits_kernel and each.tests):
            yield call.name, call.mask, guard.tests[-1].node, guard.term


def groups_of(terms: Terms, call: Event) -> list[int]:
    """The sets of threads that pass one mask."""
    if isinstance(call, WarpCall) and call.width and call.width < WARP:
        return [(1 << call.width) - 1 << first for first in range(0, terms.geometry.threads, call.width)]
    mask = call.mask if isinstance(call, WarpCall) else None
    if not mask or not mask.known or not mask.exact or mask.value is not None:
        return [terms.geometry.everyone]
    groups: dict[int, int] = defaultdict(int)
    for thread, lanes in enumerate(values_of(mask)):
        groups[lanes] |= 1 << thread
    return list(groups.values())


def parting_depth(event: Event) -> int | None:
    """The depth of the outermost call in which some lanes of a warp may turn away from an event."""
    first = entry_depth(event)
    return min((guard.frame.depth for guard in parting_guards(event) if guard.frame.depth >= first), default=None)


def entry_depth(event: Event) -> int:
    """In a template that nothing instantiates, a call whose callee hangs on the template's arguments calls nothing yet.

    So that callee counts as having no caller, and as entered by the whole block, unless there is evidence against that.
    """
    if not event.frame.is_hypothetical:
        return 0
    evident = min((guard.frame.depth for guard in event.guards if _is_evident(guard.term)), default=event.frame.depth)
    return max((frame.depth for frame in event.frame.chain() if frame.rivals and frame.depth <= evident), default=0)


def _is_evident(test: Term) -> bool:
    """It parts the lanes whatever the template's arguments are, and was followed to its sources."""
    return test.likely < WARP and not any(type(part) in (Setting, Term, Doubted) for part in parts(test))
