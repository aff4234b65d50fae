from __future__ import annotations

from collections.abc import Iterator

from resync.analysis.program import Analysis
from resync.analysis.races.hazards import Hazard
from resync.model.nodes import statement_of
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.lock_step import OrderLanes
from resync.rewrite.plan import History
from resync_transforms._shared import access_notes, describe, gather

EXPLANATION = """
Since Volta the lanes of a warp run independently. `volatile`, fences, shuffles and votes do not make one lane's store
visible before another's load. `__syncwarp` does. Global memory is checked too, where it is `volatile`,
lanes take turns at one cell, or they read back the cells that they have filled.

A reduction or a scan moves to registers and shuffles, if it is proved that every cell and local which is read
afterwards ends with the same bits. That needs a kernel in view, indices that follow from `threadIdx`, cells of 4 or 8
bytes, and a run of statements in which each lane stores only to its own cell. The order of the arithmetic stays.
A distance that follows from `blockDim` gets no shuffle, since in a larger block it would reach into another warp.

Elsewhere the fix adds a `__syncwarp` wherever a hazard needs one, and splits `v[t] += v[t + 16]` into a load and a
store with one between. It is unsafe in a header's function that has no caller in view, since that may be called by part
of a warp. There is none if lanes exchange between two arms of a branch, race to write one cell, wait for each other in
a loop, or also lack a barrier against other warps.
"""


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    stretches: dict[object, list[Hazard]] = {}
    for each in analysis.hazards:
        stretches.setdefault((each.frame, each.second.pointer.region, each.interval, each.kind), []).append(each)
    contended = {each.second.pointer.region for each in analysis.hazards if each.kind == "update"}
    # Where other warps meet at the same places, a barrier is what is missing.
    wider = {place for each in analysis.hazards if each.kind == "warps" for place in _places(each)}
    for hazards in gather([each for each in analysis.hazards if wider.isdisjoint(_places(each))], "lanes"):
        hazard, function = hazards[0], hazards[0].frame.function
        stretch = (hazard.frame, hazard.second.pointer.region, hazard.interval, "doubt")
        doubts = stretches.get(stretch, [])
        message = f"{describe(hazard)}, with no `__syncwarp` between"
        fault = Fault(
            hazard.frame,
            hazard.sites[1],
            message,
            access_notes(hazards, doubts),
            OrderLanes(function),
            "exchange by shuffles, or order the accesses with `__syncwarp`",
        )
        if (*stretch[:-1], "warps") in stretches:
            fault.intent, fault.obstacle = (
                None,
                "other warps take part too, which a `__syncwarp` would only hide; add their barrier first",
            )
        if hazard.second.pointer.region in contended:
            fault.intent, fault.obstacle = (
                None,
                "lanes also race to write one cell, which a `__syncwarp` would only hide; make that atomic first",
            )
        yield fault


def _places(hazard: Hazard) -> tuple[object, ...]:
    """Its two accesses, and the statement that a wait for it would stand before."""
    first, second = map(statement_of, hazard.sites)
    is_apart = first is not second and not hazard.loop
    return frozenset(hazard.sites), *([(second, hazard.frame, hazard.interval)] if is_apart else [])


RULE = Rule(
    "implicit-warp-sync",
    "Lanes of one warp exchange shared memory with nothing between.",
    EXPLANATION,
    find,
    family="race",
)
