from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from resync.analysis.program import Analysis
from resync.analysis.races.hazards import Hazard
from resync.model.nodes import Block, Statement
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.plan import Change, History
from resync.rewrite.text.blocks import extend_block
from resync.rewrite.text.draft import Draft
from resync_transforms._shared import access_notes, describe, gather

EXPLANATION = """
Warps of a block run in no fixed order, and never did. One that reads what another writes needs a barrier between.
Most often a buffer is reused too early: in a loop's next round, by a helper's second call, or as the `TempStorage` of
CUB's next collective. An asynchronous copy counts as a store until it is awaited. Memory behind a lock, a polled flag,
a counted barrier, an `mbarrier` or a `cuda::pipeline` of more than one thread is not reported. Nor are cells that go by
the lane alone, where a caller or a constant that is not in view may keep them to one warp.

The unsafe fix adds `__syncthreads()` before the second access. Review it: the author may have meant another order, or
a launch that resync cannot see may use a single warp.
"""
_BARRIER = ["__syncthreads();"]


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    races = [hazard.second for hazard in analysis.hazards if hazard.kind == "update"]
    contended = {(race.pointer.region, race.node) for race in races}
    # An update that races with itself is another rule's finding.
    others = [
        h
        for h in analysis.hazards
        if contended.isdisjoint(
            (h.second.pointer.region, node) for a in (h.first, h.second) for node in (a.node, a.node.parent)
        )
    ]
    for hazards in gather(others, "warps"):
        hazard = hazards[0]
        fault = Fault(
            hazard.frame,
            hazard.sites[1],
            f"{describe(hazard)}, with no barrier between their warps",
            access_notes(hazards),
        )
        fault.obstacle = (
            "nothing in the code says which of the two should come first; put `__syncthreads()` between them"
        )
        if hazard.loop or _later_statement(hazard):
            fault.intent = Change(hazard.frame.function, partial(_add_barrier, hazard))
            fault.title = "add a barrier between the accesses"
        yield fault


def _later_statement(hazard: Hazard) -> Statement | None:
    """The statement with the second access, in the innermost block that holds both."""
    first, second = hazard.sites
    holders = (node for node in second.ancestors() if isinstance(node, Statement) and isinstance(node.parent, Block))
    return next(
        (node for node in holders if node.parent and node.parent.contains(first) and node.start > first.start), None
    )


def _add_barrier(hazard: Hazard, draft: Draft) -> None:
    if draft.changes:
        return  # one barrier may settle the other hazards too, so the next round looks again
    if hazard.loop:
        extend_block(draft, hazard.loop.body, [], _BARRIER)
    elif statement := _later_statement(hazard):
        draft.surround(statement, _BARRIER)


RULE = Rule(
    "missing-barrier",
    "Different warps exchange shared memory with nothing between.",
    EXPLANATION,
    find,
    family="race",
)
