"""Barriers that only some threads of a block reach, and what keeps the others away."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from resync.analysis.divergence.causes import Cause, guard_causes
from resync.analysis.events import Access, Barrier, CountedBarrier, Event, Frame, Gap, Guard, Trace, reaching
from resync.analysis.launch.launches import launch_bound
from resync.analysis.program import Analysis
from resync.analysis.symbolic.algebra import negate
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.lanes import lanes_of
from resync.analysis.symbolic.multiples import alignment, is_tunable
from resync.analysis.symbolic.polynomials import rank, split
from resync.analysis.symbolic.terms import BLOCK, Coordinate, Extent, Negative, parts
from resync.model.nodes import Block, If, Jump, Loop, Node, Switch
from resync.model.survey import is_called_unnamed


@dataclass(eq=False, repr=False)
class Divergence:
    """A barrier, and the guard that keeps some threads from it."""

    kind: Literal["paired", "conditional", "loop", "exit"]
    barrier: Barrier
    trace: Trace
    frame: Frame  # where the threads part
    site: Node  # the barrier, or the call that holds it, in that frame
    guard: Guard
    is_balanced: bool = False  # whole warps part, and each side has as many barriers

    @property
    def causes(self) -> list[Cause]:
        inside = [Cause(self.barrier.frame.function.span(self.barrier.node), "the barrier is here")]
        return [
            *guard_causes(self.guard),
            *(inside if self.site is not self.barrier.node else ()),
            *self.unfilled_tile(),
        ]

    def unfilled_tile(self) -> list[Cause]:
        """Threads that return early never store their share of a tile, which is a second bug if others read it."""
        if self.kind != "exit" or self.guard.kind != "return":
            return []
        middle = self.trace.events.index(self.barrier)
        before, after = (_shared_accesses(part) for part in (self.trace.events[:middle], self.trace.events[middle:]))
        filled = {e.pointer.region for e in before if e.stored is not None and self.guard not in e.guards}
        stores = {e.pointer.region: e for e in before if e.stored is not None and e.pointer.offset.likely < BLOCK}
        for load in (each for each in after if each.stored is None and each.pointer.region not in filled):
            if (store := stores.get(load.pointer.region)) and load.pointer.path != store.pointer.path:
                message = "threads that leave never store their share here; the fix keeps that, so check who reads it"
                return [Cause(store.frame.function.span(store.node), message)]
        return []


def _shared_accesses(events: list[Event]) -> list[Access]:
    return [each for each in events if isinstance(each, Access) and each.pointer.region.space == "shared"]


def divergences(analysis: Analysis) -> list[Divergence]:
    """Four rules ask for these."""
    if _find not in analysis.derived:
        analysis.derived[_find] = _find(analysis)
    found: list[Divergence] = analysis.derived[_find]
    return found


Arms = dict[tuple[Frame, Node], dict[object, tuple[Guard, list[Barrier]]]]


def _find(analysis: Analysis) -> list[Divergence]:
    found: dict[Node, Divergence] = {}
    for trace in analysis.traces:
        barriers = [event for event in trace.events if isinstance(event, Barrier) and not event.is_dead]
        arms = _arms_with_barriers(barriers)
        for barrier in (each for each in barriers if not _may_be_met_elsewhere(trace, each)):
            for each in _divergences_of(trace, barrier, arms):
                if each.site not in found or found[each.site].barrier.is_uncertain > barrier.is_uncertain:
                    found[each.site] = each
    return list(found.values())


def _divergences_of(trace: Trace, barrier: Barrier, arms: Arms) -> Iterator[Divergence]:
    """One for each call on the way to it in which threads part."""
    guards = [guard for guard in barrier.guards if _parts_the_block(trace, guard)]
    for frame, site in barrier.sites() if guards and reaching(trace.terms, barrier.guards).may else ():
        if own := [guard for guard in guards if guard.frame is frame]:
            guard = min(own, key=lambda guard: (guard.tests[0] if guard.tests else guard).node.start)
            partners = _partners(guard, arms)
            is_balanced = len(set(map(len, partners))) == 1 and all(g.term.likely >= WARP for g in own)
            is_balanced &= len({each.resource for arm in partners for each in arm}) == 1 and not _leaves_some_out(guard)
            if barrier.kind != "unaligned" or not _meets_in_other_arm(barrier, partners):
                yield Divergence(_kind(guard, bool(partners)), barrier, trace, frame, site, guard, is_balanced)


def _parts_the_block(trace: Trace, guard: Guard) -> bool:
    if guard.term.likely == BLOCK or _may_span_the_block(guard) or _may_be_one_row(trace, guard):
        return False
    geometry = trace.terms.geometry
    most = launch_bound(trace.entry) if guard.term.known and geometry.is_trusted else None
    launched = (1 << min(most or geometry.threads, geometry.threads)) - 1
    return not most or lanes_of(guard.term).must & launched != launched


def _may_span_the_block(guard: Guard) -> bool:
    """Warps past a constant that is not in view return, and nothing says that the block has any."""
    terms, parting = guard.term.home, [negate(each.term) for each in guard.tests if each.term.likely < BLOCK]
    if not guard.exits_kernel or len(parting) != 1 or None not in terms.geometry.extents:
        return False
    if not isinstance(test := parting[0], Negative):
        return False
    index, bound = split(test.operands[0])
    return index in (terms.thread_idx[0], rank(terms)) and is_tunable(bound) and alignment(bound) % WARP == 0


def _may_be_one_row(trace: Trace, guard: Guard) -> bool:
    """A functor's launch was not followed, and its test would suit a block of any height, one row included."""
    if trace.entry.head.is_kernel or not is_called_unnamed(trace.entry.declaration):
        return False
    found = list(parts(guard.term))
    sources = [each for each in found if each.likely < BLOCK and not each.operands]
    sized = {each.axis for each in found if isinstance(each, Extent)} - {0}
    return bool(sources) and all(isinstance(each, Coordinate) and each.axis in sized for each in sources)


def _meets_in_other_arm(barrier: Barrier, partners: list[list[Barrier]]) -> bool:
    return sum(any(each.resource == barrier.resource for each in arm) for arm in partners) > 1


def _may_be_met_elsewhere(trace: Trace, barrier: Barrier) -> bool:
    """The warps that skip a named barrier may come to it from any other place. One with a count is not followed."""
    if barrier.kind != "unaligned":
        return False
    parting = {guard for guard in barrier.guards if guard.term.likely < BLOCK}
    for other in trace.events:
        if isinstance(other, CountedBarrier) and other.resource in (None, barrier.resource):
            return True
        if isinstance(other, Barrier) and barrier.resource and other.resource == barrier.resource:
            theirs = {guard for guard in other.guards if guard.term.likely < BLOCK}
            if theirs - parting and parting - theirs:
                return True
    return False


def _arrivals(trace: Trace, resource: int | None) -> int:
    """A warp arrives as a whole."""
    threads = 0
    for each in trace.events:
        if isinstance(each, (Barrier, CountedBarrier)) and (resource is None or each.resource in (None, resource)):
            threads |= reaching(trace.terms, each.guards).may
    return WARP * sum(map(bool, trace.terms.geometry.warps(threads)))


def undersubscribed(trace: Trace) -> Iterator[tuple[CountedBarrier, int]]:
    """The barriers that wait for more threads than can come, with how many can."""
    gaps = [event for event in trace.events if isinstance(event, Gap) and not event.is_dead]
    counted = [each for each in gaps if isinstance(each, CountedBarrier)]
    if len(counted) < len(gaps) or not trace.entry.head.is_kernel or not trace.terms.geometry.is_trusted:
        return
    for barrier in {each.resource: each for each in reversed(counted) if each.count and not each.is_uncertain}.values():
        coming = _arrivals(trace, barrier.resource)
        if 0 < coming < (barrier.count or 0):
            yield barrier, coming


def _arms_with_barriers(barriers: list[Barrier]) -> Arms:
    """The barriers of each arm of each divergent branch. What follows an arm that jumps away is an arm too."""
    arms: Arms = {}
    for barrier in barriers:
        met = set[tuple[Frame, Node]]()  # a `break` guards a barrier in this round and from earlier ones, as one arm
        for guard in reversed(barrier.guards):
            branch = guard.tests[-1] if guard.tests else guard
            if guard.term.likely < BLOCK and branch.kind == "branch" and (guard.frame, branch.node) not in met:
                met.add((guard.frame, branch.node))
                arms.setdefault((guard.frame, branch.node), {}).setdefault(guard.term, (guard, []))[1].append(barrier)
    return arms


def _partners(guard: Guard, arms: Arms) -> list[list[Barrier]]:
    """The barriers of each arm of the guard's branch, if several arms have some."""
    branch = (guard.tests[-1] if guard.tests else guard).node
    own = dict(arms.get((guard.frame, branch), {}))
    siblings = branch.parent.statements if isinstance(branch.parent, Block) and len(own) == 1 else []
    position = siblings.index(branch) if branch in siblings else 0
    for sibling in siblings[max(0, position - 3) : position + 4]:
        for other, barriers in arms.get((guard.frame, sibling), {}).values():
            mine, theirs = lanes_of(guard.term), lanes_of(other.term)
            if sibling is not branch and (other.term is negate(guard.term) or not mine.may & theirs.may):
                own[other.term] = (other, barriers)
    return [barriers for _, barriers in own.values()] if len(own) > 1 else []


def _leaves_some_out(guard: Guard) -> bool:
    branch = guard.node
    while isinstance(branch, If) and isinstance(branch.otherwise, If):
        branch = branch.otherwise
    if isinstance(branch, Switch):
        return not any(case.is_default for case in branch.cases)
    return isinstance(branch, If) and branch is not guard.node and branch.otherwise is None


def _kind(guard: Guard, is_paired: bool) -> Literal["paired", "conditional", "loop", "exit"]:
    if is_paired:
        return "paired"
    if guard.kind in ("return", "goto"):
        jump = guard.node
        return (
            "loop"
            if isinstance(jump, Jump) and jump.kind == "goto" and jump.target and jump.target.start < jump.start
            else "exit"
        )
    target = guard.node.target if isinstance(guard.node, Jump) else guard.node
    return "loop" if isinstance(target, Loop) else "conditional"
