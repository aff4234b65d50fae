"""Which lanes a shuffle reads."""

from __future__ import annotations

from resync.analysis.events import Ballot, CallResult, Guard, Trace, WarpCall, reaching
from resync.analysis.interpret.lane_sets import is_current
from resync.analysis.partners import splitting_guards
from resync.analysis.program import Analysis
from resync.analysis.symbolic.algebra import conjuncts, truth
from resync.analysis.symbolic.geometry import WARP, members
from resync.analysis.symbolic.lanes import is_prefix
from resync.analysis.symbolic.polynomials import values_of
from resync.analysis.symbolic.terms import Term, parts
from resync.syntax.primitives import Result


def has_source(call: WarpCall) -> bool:
    return call.primitive.is_shuffle and len(call.operands) > 1 and not call.is_ptx


def source_lane(call: WarpCall, lane: int, operand: int, width: int) -> int:
    first = lane - lane % width
    match call.primitive.result:
        case Result.FROM_BELOW:
            return lane - operand if lane - operand >= first else lane
        case Result.FROM_ABOVE:
            return lane + operand if lane + operand < first + width else lane
        case Result.FROM_PARTNER:
            return lane ^ operand if lane ^ operand < first + width else lane
    return first + operand % width


def _width(call: WarpCall) -> int | None:
    return call.operands[2].value if call.operands[2:] else WARP


def absent_reads(trace: Trace, call: WarpCall, guards: list[Guard]) -> list[tuple[int, int]] | None:
    """Each (thread, source lane) where the source is known to skip the call. None if the sources are not known."""
    if not call.operands[1].known or not (width := _width(call)):
        return None
    operands, callers = values_of(call.operands[1]), reaching(trace.terms, guards).may
    absent = trace.terms.geometry.everyone & ~callers
    reads = [
        (thread, source_lane(call, thread % WARP, operands[thread], width)) for thread in members(callers) if absent
    ]
    return [(thread, lane) for thread, lane in reads if lane >= 0 and absent >> (thread - thread % WARP + lane) & 1]


def may_read_absent_lane(analysis: Analysis, trace: Trace, call: WarpCall) -> bool:
    if not has_source(call) or not splitting_guards(call):
        return False
    if any(_has_only_callers(part, call) for part in parts(call.operands[1])):
        return False  # the source was picked from those
    tests = (part for guard in splitting_guards(call) for part in conjuncts(guard.term))
    unknown = [part for part in tests if not part.known and part.likely < WARP]
    return any(_reads_absent(each_trace, each, unknown) for each_trace, each in _in_each_round(analysis, trace, call))


def _has_only_callers(lanes: Term, call: WarpCall) -> bool:
    """It is what a vote gave, and each lane that is in it has passed the guards of a later call."""
    if not isinstance(lanes, (Ballot, CallResult)):
        return False
    vote = lanes.call
    if not vote or vote.primitive.is_shuffle:
        return not vote
    voted = [truth(each) for each in vote.operands[:1] if isinstance(lanes, Ballot)]
    met = {part for test in (*voted, *(each.term for each in vote.guards)) for part in conjuncts(test)}
    tests = (part for guard in splitting_guards(call) for part in conjuncts(guard.term))
    return all(each in met or each.likely >= WARP for each in tests) or is_current(lanes, call.guards)


def _in_each_round(analysis: Analysis, trace: Trace, call: WarpCall) -> list[tuple[Trace, WarpCall]]:
    """Its source may be a loop's counter."""
    if call.operands[1].known:
        return [(trace, call)]
    unrolled, site = analysis.unrolled(trace), (call.node, call.frame.calls)
    rounds = [(unrolled, e) for e in unrolled.events if isinstance(e, WarpCall) and (e.node, e.frame.calls) == site]
    return rounds or [(trace, call)]


def reads_past(analysis: Analysis, trace: Trace, call: WarpCall, lanes: int) -> bool:
    """In a warp that has only so many lanes, what the first of them gets comes from one that is not there."""
    rounds = [each for _, each in _in_each_round(analysis, trace, call) if each.operands[1].value is not None]
    needed = {0}
    for each in reversed(rounds):
        if width := _width(each):
            needed |= {source_lane(each, lane, each.operands[1].value or 0, width) for lane in needed}
    return max(needed) >= lanes


def _reads_absent(trace: Trace, call: WarpCall, unknown: list[Term]) -> bool:
    width, guards = _width(call) or WARP, splitting_guards(call)
    if all(guard.term.likely >= width for guard in guards):
        return False
    if not call.operands[1].known:
        return not (call.primitive.result is Result.FROM_BELOW and all(is_prefix(guard.term) for guard in guards))
    reads = [
        (lane, source_lane(call, lane, operand, width))
        for lane, operand in enumerate(values_of(call.operands[1])[:WARP])
    ]
    for term in unknown:
        is_rising = is_prefix(term)
        if any(
            source // term.likely != lane // term.likely and not (is_rising and source < lane) for lane, source in reads
        ):
            return True
    return bool(absent_reads(trace, call, guards))
