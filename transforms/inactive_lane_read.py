from __future__ import annotations

from collections.abc import Iterator

from resync.analysis.divergence.causes import Cause, guard_causes
from resync.analysis.divergence.masks import is_from_lanes, is_full
from resync.analysis.divergence.shuffles import absent_reads, has_source, may_read_absent_lane, reads_past
from resync.analysis.events import Guard, Trace, WarpCall, reaching
from resync.analysis.launch.launches import Launch
from resync.analysis.partners import is_matched_in_other_arm, splitting_guards
from resync.analysis.program import Analysis
from resync.analysis.symbolic.geometry import WARP, members
from resync.analysis.symbolic.lanes import is_data
from resync.analysis.symbolic.terms import BLOCK
from resync.model.nodes import Assign, Call, Conditional, Evaluate, Node, Variable, statement_of, variables_named
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.plan import History

EXPLANATION = """
A shuffle from a lane that does not make the call gives an undefined value, whatever the mask says. So does one from a
lane that was never launched, as when a block is `min(columns, 1024)` threads wide.

There is no automatic fix, since nothing says what the missing lanes should supply. Usually all lanes should make the
call, with a neutral value in those that have no data. The high lanes of a reduction tree, whose results are never
used, are not reported.
"""
_OBSTACLE = "nothing says what the missing lanes should supply; have all lanes call it, with a neutral value"


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    for trace, call in analysis.warp_calls:
        returns = [each for each in call.guards if each.exits_kernel and each.term.known and each.term.likely < WARP]
        guards = splitting_guards(call) or returns
        is_used = not (call.is_dead or call.is_uncertain or isinstance(call.node.parent, Evaluate))
        if has_source(call) and guards and is_used and (message := _message(analysis, trace, call, guards)):
            fault = Fault(call.frame, call.node, message, guard_causes(guards[-1], WARP), event=(trace, call))
            fault.obstacle = _OBSTACLE
            yield fault
    for trace in analysis.traces:
        yield from _beyond_the_block(analysis, trace)


def _beyond_the_block(analysis: Analysis, trace: Trace) -> Iterator[Fault]:
    """One for each kernel, at its first sum over lanes that a launch may not have."""
    launches = [
        each
        for each in analysis.launches(trace.entry)
        if _last_warp(each) and each.block[0] == trace.terms.geometry.extents[0]
    ]
    sums = (event for event in trace.events if isinstance(event, WarpCall) and _is_sum_by_all(event))
    for call, launch in ((call, launch) for call in (sums if launches else ()) for launch in launches):
        if reads_past(analysis, trace, call, _last_warp(launch)):
            causes = [Cause(launch.span, "this block need not be whole warps")]
            causes += [Cause(call.frame.function.span(call.node), "the shuffle is here")] * bool(call.frame.caller)
            message = "this shuffle reads lanes of the last warp that were never launched"
            yield Fault(trace.root, call.site(0), message, causes, obstacle=_OBSTACLE)
            return


def _is_sum_by_all(call: WarpCall) -> bool:
    is_live = not call.is_dead and not call.is_uncertain and has_source(call) and is_full(call.mask)
    is_by_all = all(guard.term.likely == BLOCK for guard in call.guards)
    return is_live and is_by_all and any(_accumulates(node) for _, node in call.sites())


def _last_warp(launch: Launch) -> int:
    """How many lanes it may have, if not all."""
    x, y, z = launch.block
    return x * y * z % WARP if x and y and z else int(launch.is_ragged)


def _message(analysis: Analysis, trace: Trace, call: WarpCall, guards: list[Guard]) -> str | None:
    if is_matched_in_other_arm(trace, call, guards):
        return None
    reads = dict(absent_reads(trace, call, guards) or ()) if trace.terms.geometry.is_trusted else {}
    for first in members(reaching(trace.terms, guards).may)[:1]:
        if first in reads:
            return f"thread {first} shuffles from lane {reads[first]}, which skips the call"
    is_by_data = any(is_data(guard.term) for guard in splitting_guards(call)) and not is_from_lanes(call.operands[1])
    if call.mask and is_by_data and _accumulates(call.node) and may_read_absent_lane(analysis, trace, call):
        return "this shuffle reads lanes that may have skipped the call"
    return None


def _accumulates(node: Node) -> bool:
    """`v += shuffle(v)` uses the result with no chance to check where it came from."""
    statement = statement_of(node)
    if isinstance(node.parent, Variable) and isinstance(node, Call):
        return _is_folded_at_once(node.parent, node)
    update = statement.expression if isinstance(statement, Evaluate) else None
    if (
        not isinstance(update, Assign)
        or not isinstance(node, Call)
        or not (update.operator or update.value is not node)
    ):
        return False
    return any(variables_named(update.target) & variables_named(each) for each in node.arguments[:2])


def _is_folded_at_once(other: Variable, shuffle: Call) -> bool:
    """As in `float other = shuffle(v); v += other;`."""
    uses = [statement_of(use) for use in other.uses]
    if len(uses) != 1 or uses[0].parent is not statement_of(shuffle).parent or not isinstance(uses[0], Evaluate):
        return False
    update = uses[0].expression
    if not isinstance(update, Assign) or update.find(Conditional):
        return False
    total = variables_named(update.target)
    is_update = update.operator or (update.value and total & variables_named(update.value))
    return bool(is_update) and any(total & variables_named(each) for each in shuffle.arguments[:2])


RULE = Rule(
    "inactive-lane-read",
    "A shuffle whose used result comes from a lane that skips it.",
    EXPLANATION,
    find,
    family="mask",
)
