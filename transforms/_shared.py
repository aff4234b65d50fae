"""What several rules word alike."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from resync.analysis.divergence.barriers import divergences
from resync.analysis.divergence.causes import Cause, guard_causes
from resync.analysis.events import Access, Trace, WarpCall
from resync.analysis.partners import splitting_guards
from resync.analysis.program import Analysis
from resync.analysis.races.hazards import Hazard
from resync.analysis.symbolic.geometry import WARP
from resync.rewrite.barriers import UniformBarriers
from resync.rewrite.faults import Fault
from resync.rewrite.masks import GiveMask

_MAX_NOTES = 12


def barrier_faults(analysis: Analysis, kind: str, message: str, title: str) -> Iterator[Fault]:
    for found in divergences(analysis):
        if found.kind == kind and not found.barrier.is_uncertain:  # that a call may mean an overload is no evidence
            fault = Fault(
                found.frame, found.site, message, found.causes, UniformBarriers(found.frame.function, found.site), title
            )
            fault.event = found.trace, found.barrier
            if found.is_balanced or (kind == "exit" and found.guard.exits_kernel):
                fault.severity = "warning"
            yield fault


def mask_fix(trace: Trace, call: WarpCall, message: str, title: str) -> Fault:
    causes = [cause for guard in splitting_guards(call)[-1:] for cause in guard_causes(guard, WARP)]
    fault = Fault(call.frame, call.node, message, causes, GiveMask(call.frame.function, call.node), title)
    fault.event, fault.breaks_build = (trace, call), bool(call.primitive.successor)
    return fault


def verb(access: Access) -> str:
    return "reads" if access.stored is None else "writes"


def describe(hazard: Hazard) -> str:
    name, witness = hazard.second.pointer.region.name, hazard.witness
    memory = f"`{name}`" if name else "shared memory"
    if hazard.second.is_scratch and hazard.first.is_scratch and hazard.first.pointer == hazard.second.pointer:
        return f"this collective reuses {memory}, which threads in the last one may still use"
    if not witness:
        who = "thread" if hazard.kind == "warps" else "lane"
        return f"one {who} {verb(hazard.second)} a cell of {memory} that another {verb(hazard.first)}"
    other = f"thread {witness.first} {verb(hazard.first)}"
    return f"thread {witness.second} {verb(hazard.second)} the cell of {memory} that {other}"


def gather(hazards: list[Hazard], kind: str) -> list[list[Hazard]]:
    """One list for each stretch of a function between barriers in which an array is exchanged."""
    stretches: dict[object, list[Hazard]] = {}
    claimed = set()
    for hazard in hazards:
        if hazard.kind == kind and hazard.sites[1] not in claimed:
            claimed.add(hazard.sites[1])
            region = hazard.second.pointer.region
            stretches.setdefault((hazard.frame.function, region.variable or region.name, hazard.interval), []).append(
                hazard
            )
    return list(stretches.values())


def access_notes(hazards: list[Hazard], doubts: Sequence[Hazard] = ()) -> list[Cause]:
    first = hazards[0]
    notes = [Cause(first.first.frame.function.span(first.first.node), f"the other thread {verb(first.first)} it here")]
    if first.second.frame is not first.frame:
        notes.append(
            Cause(first.second.frame.function.span(first.second.node), f"the call {verb(first.second)} it here")
        )
    seen = {first.frame.function.span(first.sites[1]), notes[0].span}
    for hazard in (*hazards[1:], *doubts):
        span = hazard.frame.function.span(hazard.sites[1])
        if not any(other.start <= span.end and span.start <= other.end for other in seen if other.path == span.path):
            seen.add(span)
            notes.append(
                Cause(span, f"this access {'may not be' if hazard.kind == 'doubt' else 'is not'} ordered either")
            )
    return notes[:_MAX_NOTES]
