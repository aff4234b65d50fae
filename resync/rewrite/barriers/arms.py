"""Whether the arms of a branch talk to each other, and whether their barriers match."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from itertools import product

from resync.analysis.cells import is_own_cell
from resync.analysis.effects import is_builtin
from resync.analysis.events import Access, Trace
from resync.analysis.lanes import lanes_of
from resync.analysis.program import Analysis
from resync.analysis.values import Pointer
from resync.model.nodes import Call, Expr, If, Loop, Node, Statement

_HARMLESS = ("printf", "assert", "sync")


class Exchanges:
    """The memory accesses of one function, by where they stand."""

    def __init__(self, analysis: Analysis, accesses: list[tuple[Node, Trace, Access]]) -> None:
        self.analysis = analysis
        self.accesses = sorted(accesses, key=lambda each: each[0].start)
        self.starts = [node.start for node, _, _ in self.accesses]

    def may_exchange(self, first: Sequence[Statement], second: Sequence[Statement]) -> bool:
        """One arm may touch another thread's cell that the other writes."""
        if all(_calls_unseen_code(self.analysis, arm) for arm in (first, second)):
            return True
        pairs = product(self.touched(first), self.touched(second))
        for (trace, pointer, writes), (other_trace, other, other_writes) in pairs:
            # A barrier has no bearing on two stores to global memory that nobody here reads.
            conflicts = (writes or other_writes) if pointer.region.space == "shared" else writes != other_writes
            may_meet = conflicts and trace is other_trace and pointer.region is other.region
            if may_meet and (pointer.path != other.path or not is_own_cell(trace.values, pointer.offsets)):
                return True
        return False

    def touched(self, arm: Sequence[Statement]) -> set[tuple[Trace, Pointer, bool]]:
        inside = self.accesses[bisect_left(self.starts, arm[0].start) : bisect_left(self.starts, arm[-1].end)]
        return {(trace, a.pointer, a.stored is not None) for _, trace, a in inside if a.pointer.region.space != "local"}


def _calls_unseen_code(analysis: Analysis, arm: Sequence[Statement]) -> bool:
    calls = (call for statement in arm for call in statement.find(Call))
    return any(
        call.arguments and not is_builtin(call) and call not in analysis.calls and call.name not in _HARMLESS
        for call in calls
    )


def are_disjoint(analysis: Analysis, first: Expr, second: Expr) -> bool:
    """No thread meets both conditions."""
    mine, theirs = analysis.outcomes.get(first, []), analysis.outcomes.get(second, [])
    if not mine or len(mine) != len(theirs):
        return False
    for a, b in zip(mine, theirs, strict=True):
        is_known = a.term.exact and b.term.exact and not lanes_of(a.values, a.term).may & lanes_of(b.values, b.term).may
        if not (a.values.negate(a.term) is b.term or is_known):
            return False
    return True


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
