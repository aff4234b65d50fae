"""Whether the arms of a branch talk to each other, and whether their barriers match."""

from __future__ import annotations

from collections.abc import Sequence

from resync.analysis.effects import is_builtin
from resync.analysis.events import Access, Trace
from resync.analysis.cells import is_own_cell
from resync.analysis.lanes import lanes_of
from resync.analysis.program import Analysis
from resync.model.nodes import Call, Expr, If, Loop, Node, Statement


def _inside(node: Node, arm: Sequence[Statement]) -> bool:
    return bool(arm) and arm[0].start <= node.start and node.end <= arm[-1].end


def may_exchange(
    analysis: Analysis,
    accesses: list[tuple[Node, Trace, Access]],
    first: Sequence[Statement],
    second: Sequence[Statement],
) -> bool:
    """One arm may touch another thread's cell that the other writes."""
    if all(_calls_unseen_code(analysis, arm) for arm in (first, second)):
        return True
    mine, theirs = (
        {
            (trace, a.pointer, a.stored is not None)
            for node, trace, a in accesses
            if _inside(node, arm) and a.pointer.region.space != "local"
        }
        for arm in (first, second)
    )
    for trace, pointer, writes in mine:
        for other_trace, other, other_writes in theirs:
            is_shared = pointer.region.space == "shared"
            if (
                trace is other_trace
                and pointer.region is other.region
                and (writes or other_writes if is_shared else writes != other_writes)
            ):
                if pointer.path != other.path or not is_own_cell(trace.values, pointer.offsets):
                    return True
    return False


def _calls_unseen_code(analysis: Analysis, arm: Sequence[Statement]) -> bool:
    calls = (call for statement in arm for call in statement.find(Call))
    return any(
        call.arguments
        and not is_builtin(call)
        and call not in analysis.calls
        and call.name not in ("printf", "assert", "sync")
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
            shape.append(getattr(node, "name", ""))
        elif node in holders:
            inner = skeleton(node.children(), sites, holders)
            shape += [inner] if isinstance(node, (Loop, If)) else inner
    return tuple(shape)
