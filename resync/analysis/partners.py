"""Which lanes make a warp call together."""

from __future__ import annotations

from collections import defaultdict

from resync.analysis.events import Access, Decision, Event, Guard, Poll, Trace, WarpCall, reaching
from resync.analysis.symbolic.algebra import conjuncts, negate
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.lanes import is_implied
from resync.analysis.symbolic.polynomials import values_of
from resync.analysis.symbolic.terms import Doubted, Setting, Term, Terms, parts
from resync.model.nodes import Node

_Way = tuple[tuple[Node, Term], ...]  # each branch that parts the lanes, with what holds in those that go on


def splitting_guards(call: WarpCall, group: int = WARP) -> list[Guard]:
    """The guards that part lanes within a group. A lane that has left the kernel is excused from every mask."""
    splitting = [guard for guard in call.guards if guard.term.likely < group and not guard.exits_kernel]
    return [guard for guard in splitting if not any(is_implied(guard.term, by=each.term) for each in call.guards)]


def parting_guards(event: Event) -> list[Guard]:
    """Those that are not proved to keep the lanes of a warp together."""
    return [guard for guard in event.guards if guard.term.proven < WARP and not guard.exits_kernel]


def is_matched_in_other_arm(trace: Trace, call: WarpCall, guards: list[Guard]) -> bool:
    """Calls in all the arms of a branch, under one mask, are legal."""
    if is_matched_in_other_arm not in trace.derived:
        ways = trace.derived[is_matched_in_other_arm] = defaultdict(set)
        for other in (each for each in trace.events if isinstance(each, WarpCall)):
            exits = [[each] for each in other.guards if each.exits_kernel]
            for way in map(_way, [split] if (split := splitting_guards(other)) else exits):
                ways[other.name, other.mask, way[0][0]].add(way)
    own = _way(guards)
    known = trace.derived[is_matched_in_other_arm][call.name, call.mask, own[0][0]] | {own}
    return all(_all_arrive(own[:at], branch, known) for at, (branch, _) in enumerate(own))


def _way(guards: list[Guard]) -> _Way:
    """What follows an arm that jumps away is the other arm."""
    return tuple((each.tests[-1].node if each.tests else each.node, each.term) for each in guards)


def _all_arrive(start: _Way, branch: Node, ways: set[_Way]) -> bool:
    """Each lane that comes to a branch by this start goes on along one of the ways."""
    at = len(start)
    rests = {way[at : at + 2] for way in ways if way[:at] == start and way[at:] and way[at][0] is branch}
    arms = {arm[1] for arm, *inner in rests if not inner or _all_arrive((*start, arm), inner[0][0], ways)}
    others = set(map(negate, arms))
    return any(others.issuperset(conjuncts(each)) for each in arms)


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


def may_take_turns(trace: Trace, poll: Poll) -> bool:
    """Some lanes of a warp may stay in the loop until others have gone on, as for a lock."""
    inside = [
        each
        for each in trace.events
        if poll.frame in each.frame.chain() and poll.node.contains(each.site(poll.frame.depth))
    ]
    tests = [each for each in inside if isinstance(each, Decision)]
    is_by_several = any(
        lanes & (lanes - 1)
        for each in tests
        for lanes in trace.terms.geometry.warps(reaching(trace.terms, each.guards).may)
    )
    is_shared = any(isinstance(each, Access) and each.pointer.region.space != "global" for each in inside)
    return is_by_several and (poll.takes_lock or (is_shared and any(each.term.likely < WARP for each in tests)))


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
