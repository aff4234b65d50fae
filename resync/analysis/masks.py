"""Whether a warp call's mask names the lanes that make it, and which lanes a shuffle reads."""

from __future__ import annotations

from typing import Literal, NamedTuple

from resync.analysis.events import Guard, Trace, WarpCall
from resync.analysis.geometry import FULL_MASK, WARP, members
from resync.analysis.lanes import certain, conjuncts, is_data, is_prefix, lanes_of, parts, reaching
from resync.analysis.partners import is_matched_in_other_arm, splitting_guards
from resync.analysis.program import Analysis
from resync.analysis.terms import Term

_LANE_SETS = ("ballot", "collective", "activemask", "pending")


class MaskFault(NamedTuple):
    """What is wrong with a mask, and for which lane or guard."""

    kind: Literal["data", "omits", "names"]
    lane: int | None = None
    guard: Guard | None = None


def mask_fault(trace: Trace, call: WarpCall) -> MaskFault | None:
    mask, values = call.mask, trace.values
    if mask is None or call.is_dead or call.is_uncertain or not reaching(values, call.guards).may:
        return None
    if "shfl" in call.name and len(call.operands) < 2:
        return MaskFault("data")
    if mask.value == FULL_MASK and not splitting_guards(call):
        return None
    if not mask.known:
        made_of = {part.op for part in parts(mask)}
        if (
            mask.likely == 1
            and made_of.isdisjoint(_LANE_SETS)
            and any(p.op == "load" and p.likely == 1 for p in parts(mask))
        ):
            return MaskFault("data")
        is_answer = mask.op == "collective" and mask.args[0].name in ("__any_sync", "__all_sync")
        if is_answer and (guards := splitting_guards(call)):
            return MaskFault("names", None, guards[-1])
        return _stale_ballot(trace, call, mask) if mask.op == "ballot" else None
    masks = [value & FULL_MASK for value in values.values(mask)]
    is_sure = values.geometry.is_trusted or (
        mask.value is not None and all(g.term.likely >= WARP for g in call.guards) and trace.entry.head.is_kernel
    )
    if is_sure and mask.value not in (FULL_MASK, -1):
        for thread in members(certain(values, call.guards)):
            if not masks[thread] >> thread % WARP & 1:
                return MaskFault("omits", thread % WARP)
    group = max(map(_group_size, set(masks)))
    guards = splitting_guards(call, group)
    if not guards or is_matched_in_other_arm(trace, call, guards):
        return None
    callers = reaching(values, call.guards).may
    for guard in guards:
        absent = (
            values.geometry.everyone
            & ~lanes_of(values, guard.term).may
            & reaching(values, (g for g in call.guards if g.exits_kernel)).may
        )
        for thread in members(callers) if absent else ():
            if skipping := masks[thread] & absent >> (thread - thread % WARP):
                return MaskFault("names", members(skipping)[0], guard)
        if any(not part.known and part.likely < group for part in conjuncts(guard.term)):
            return MaskFault("names", None, guard)
    return None


def _group_size(mask: int) -> int:
    """The smallest aligned group of lanes that holds all of a mask."""
    lanes = members(mask) or [0]
    return 1 << (lanes[0] ^ lanes[-1]).bit_length()


def _stale_ballot(trace: Trace, call: WarpCall, mask: Term) -> MaskFault | None:
    """A ballot is the mask of its own condition, and not of a further branch inside that."""
    ballot: WarpCall = mask.args[0]
    if not ballot.operands:
        return None
    voted = set(conjuncts(trace.values.truth(ballot.operands[0]))) - {trace.values.one}
    later = [guard for guard in splitting_guards(call) if guard not in ballot.guards]
    if ragged := next((guard for guard in later if guard.kind == "loop"), None):
        return MaskFault("names", None, ragged)
    tested = {part for guard in later for part in conjuncts(guard.term)}
    if opposed := next((guard for guard in later if trace.values.negate(guard.term) in voted), None):
        return MaskFault("names", None, opposed)
    extra = [
        g
        for g in later
        if g.kind == "branch"
        and any(p.likely < WARP and p not in voted and mask not in parts(p) for p in conjuncts(g.term))
    ]
    if not extra or is_matched_in_other_arm(trace, call, extra):
        return None
    # A condition that the guards do not repeat may yet be one of them in other words.
    others = [part for part in tested - voted if part.likely < WARP]
    untested = [part for part in voted - tested if part.likely < WARP]
    is_sure = all(_differ(trace, part, other) for part in untested for other in others)
    return MaskFault("names", None, extra[0]) if is_sure else None


def _differ(trace: Trace, first: Term, second: Term) -> bool:
    """Two conditions are bounds a fixed distance apart, or a test of data and one of the index."""
    if is_data(first) != is_data(second):
        return True
    bounds = [_as_bound(trace, term) for term in (first, second)]
    return bool(bounds[0] and bounds[1] and trace.values.subtract(bounds[0], bounds[1]).value)


def _as_bound(trace: Trace, condition: Term) -> Term | None:
    """What is negative just where the condition holds."""
    if condition.op == "not" and condition.args[0].op == "negative":
        return trace.values.subtract(trace.values.constant(-1), condition.args[0].args[0])
    return condition.args[0] if condition.op == "negative" else None


def source_lane(name: str, lane: int, operand: int, width: int) -> int:
    first = lane - lane % width
    if "_up" in name:
        return lane - operand if lane - operand >= first else lane
    if "_down" in name:
        return lane + operand if lane + operand < first + width else lane
    if "_xor" in name:
        return lane ^ operand if lane ^ operand < first + width else lane
    return first + operand % width


def absent_reads(trace: Trace, call: WarpCall, guards: list[Guard]) -> list[tuple[int, int]] | None:
    """Each (thread, source lane) where the source is known to skip the call. None if the sources are not known."""
    values = trace.values
    width = call.operands[2].value if call.operands[2:] else WARP
    if not call.operands[1].known or not width:
        return None
    operands, callers = values.values(call.operands[1]), reaching(values, guards).may
    absent = values.geometry.everyone & ~callers
    if not absent:
        return []
    reads = [(thread, source_lane(call.name, thread % WARP, operands[thread], width)) for thread in members(callers)]
    return [(thread, lane) for thread, lane in reads if lane >= 0 and absent >> (thread - thread % WARP + lane) & 1]


def may_read_absent_lane(analysis: Analysis, trace: Trace, call: WarpCall) -> bool:
    if "shfl" not in call.name or len(call.operands) < 2 or not splitting_guards(call):
        return False
    if any(part.op in _LANE_SETS for part in parts(call.operands[1])):
        return False  # the source was picked from a set of lanes that are there
    rounds = [(trace, call)]
    if not call.operands[1].known:  # it may be a loop's counter
        unrolled = analysis.unrolled(trace)[0]
        sites = [node for _, node in call.sites()]
        rounds = [
            (unrolled, e)
            for e in unrolled.events
            if isinstance(e, WarpCall) and [node for _, node in e.sites()] == sites
        ] or rounds
    unknown = [
        part
        for guard in splitting_guards(call)
        for part in conjuncts(guard.term)
        if not part.known and part.likely < WARP
    ]
    return any(_reads_absent(each_trace, each, unknown, trace) for each_trace, each in rounds)


def _reads_absent(trace: Trace, call: WarpCall, unknown: list[Term], general: Trace) -> bool:
    width = (call.operands[2].value if call.operands[2:] else WARP) or WARP
    if all(guard.term.likely >= width for guard in splitting_guards(call)):
        return False
    if not call.operands[1].known:
        return not ("_up" in call.name and all(is_prefix(general.values, g.term) for g in splitting_guards(call)))
    operands = trace.values.values(call.operands[1])[:WARP]
    reads = [(lane, source_lane(call.name, lane, operand, width)) for lane, operand in enumerate(operands)]
    for term in unknown:
        is_rising = is_prefix(general.values, term)
        if any(
            source // term.likely != lane // term.likely and not (is_rising and source < lane) for lane, source in reads
        ):
            return True
    return bool(absent_reads(trace, call, splitting_guards(call)))


def has_data_guard(call: WarpCall) -> bool:
    return any(is_data(guard.term) for guard in splitting_guards(call))
