"""Whether the arms of a branch talk to each other, and whether their barriers match."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from itertools import product

from resync.analysis.events import Access, Trace
from resync.analysis.program import Analysis
from resync.analysis.races.cells import is_own_cell
from resync.analysis.symbolic.algebra import negate
from resync.analysis.symbolic.lanes import lanes_of
from resync.analysis.symbolic.places import Pointer
from resync.analysis.symbolic.records import is_given
from resync.model.functions import Function
from resync.model.nodes import Call, Expr, If, Loop, Node, Statement


class Exchanges:
    """The memory accesses of one function, by where they stand."""

    def __init__(self, analysis: Analysis, function: Function, accesses: list[tuple[Node, Trace, Access]]) -> None:
        self.analysis, self.meaning = analysis, analysis.meaning(function)
        self.accesses = sorted(accesses, key=lambda each: each[0].start)
        self.starts = [node.start for node, _, _ in self.accesses]

    def may_exchange(self, first: Sequence[Statement], second: Sequence[Statement]) -> bool:
        """One arm may touch another thread's cell that the other writes."""
        for one, other in ((first, second), (second, first)):
            effects = [self.meaning.effects(each) for each in other]
            if self.has_untraced_accesses(one) and any(each.reads_memory or each.writes_memory for each in effects):
                return True
        pairs = product(self.touched(first), self.touched(second))
        return any(mine[0] is theirs[0] and may_meet(*mine[1:], *theirs[1:]) for mine, theirs in pairs)

    def may_be_among_lanes(self, loop: Statement) -> bool:
        """It loads from an array that it stores to, or its function relies on lock step somewhere."""
        touched = {(pointer.region, stores) for _, pointer, stores in self.touched([loop])}
        frames = (frame for each in self.analysis.hazards if each.kind == "lanes" for frame in each.frame.chain())
        return any((region, not stores) in touched for region, stores in touched if region.space != "global") or any(
            frame.function is self.meaning.function for frame in frames
        )

    def touched(self, arm: Sequence[Statement]) -> set[tuple[Trace, Pointer, bool]]:
        inside = self.accesses[bisect_left(self.starts, arm[0].start) : bisect_left(self.starts, arm[-1].end)]
        return {(trace, a.pointer, a.stored is not None) for _, trace, a in inside if a.pointer.region.space != "local"}

    def has_untraced_accesses(self, arm: Sequence[Statement]) -> bool:
        start, end = self.meaning.function.span(arm[0]).start, self.meaning.function.span(arm[-1]).end
        arms = self.analysis.project.open_arms(self.meaning.function.declaration.span._replace(start=start, end=end))
        if not all(each.is_live for each in arms):
            return True
        unfollowed = (call for each in arm for call in each.find(Call) if call not in self.analysis.calls)
        return any(self.meaning.effects(each).unknown for each in arm) or any(
            self.meaning.callees(call) and self.meaning.effects(call).writes_memory for call in unfollowed
        )


def may_meet(first: Pointer, writes: bool, second: Pointer, other_writes: bool) -> bool:
    if first.region is not second.region:
        bases = (each.region.base for each in (first, second))
        return (writes or other_writes) and any(base and not is_given(base) for base in bases)
    # A barrier has no bearing on two stores to global memory that nobody here reads.
    conflicts = (writes or other_writes) if first.region.space == "shared" else writes != other_writes
    return conflicts and (first.path != second.path or not is_own_cell(first.offsets))


def are_disjoint(proof: Analysis, first: Expr, second: Expr) -> bool:
    """No thread meets both conditions."""
    mine, theirs = proof.outcomes.get(first, []), proof.outcomes.get(second, [])
    return len(mine) == len(theirs) > 0 and all(
        negate(a.term) is b.term or (a.term.exact and b.term.exact and not lanes_of(a.term).may & lanes_of(b.term).may)
        for a, b in zip(mine, theirs, strict=True)
    )


def skeleton(statements: Sequence[Node], sites: set[Node], holders: set[Node]) -> tuple[object, ...]:
    """The barriers of some statements, with the loops around them."""
    shape: list[object] = []
    for node in statements:
        if node in sites:
            shape.append(node.name if isinstance(node, Call) else "")
        elif node in holders:
            inner = skeleton(node.children(), sites, holders)
            shape += [inner] if isinstance(node, (Loop, If)) else inner
    return tuple(shape)
