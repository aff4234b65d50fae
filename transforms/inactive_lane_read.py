from __future__ import annotations

from collections.abc import Iterator

from resync.analysis.divergence.causes import guard_causes
from resync.analysis.divergence.shuffles import absent_reads, has_source, may_read_absent_lane
from resync.analysis.events import Guard, Trace, WarpCall, reaching
from resync.analysis.partners import is_matched_in_other_arm, splitting_guards
from resync.analysis.program import Analysis
from resync.analysis.symbolic.geometry import WARP, members
from resync.analysis.symbolic.lanes import is_data
from resync.model.nodes import Assign, Call, Evaluate, statement_of, variables_named
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.plan import History

EXPLANATION = """
A shuffle from a lane that does not make the call gives an undefined value, whatever the mask says.

There is no automatic fix, since nothing says what the missing lanes should supply. Usually all lanes should make the
call, with a neutral value in those that have no data. The high lanes of a reduction tree, whose results are never
used, are not reported.
"""


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    for trace, call in analysis.warp_calls:
        returns = [each for each in call.guards if each.exits_kernel and each.term.known and each.term.likely < WARP]
        guards = splitting_guards(call) or returns
        is_used = not (call.is_dead or call.is_uncertain or isinstance(call.node.parent, Evaluate))
        if has_source(call) and guards and is_used and (message := _message(analysis, trace, call, guards)):
            fault = Fault(call.frame, call.node, message, guard_causes(guards[-1], WARP), event=(trace, call))
            fault.obstacle = "nothing says what the missing lanes should supply"
            yield fault


def _message(analysis: Analysis, trace: Trace, call: WarpCall, guards: list[Guard]) -> str | None:
    if is_matched_in_other_arm(trace, call, guards):
        return None
    reads = dict(absent_reads(trace, call, guards) or ()) if trace.terms.geometry.is_trusted else {}
    for first in members(reaching(trace.terms, guards).may)[:1]:
        if first in reads:
            return f"thread {first} shuffles from lane {reads[first]}, which skips the call"
    is_by_data = any(is_data(guard.term) for guard in splitting_guards(call))
    if call.mask and is_by_data and _accumulates(call) and may_read_absent_lane(analysis, trace, call):
        return "this shuffle reads lanes that may have skipped the call"
    return None


def _accumulates(call: WarpCall) -> bool:
    """`v += shuffle(v)` uses the result with no chance to check where it came from."""
    statement, node = statement_of(call.node), call.node
    update = statement.expression if isinstance(statement, Evaluate) else None
    if (
        not isinstance(update, Assign)
        or not isinstance(node, Call)
        or not (update.operator or update.value is not node)
    ):
        return False
    return any(variables_named(update.target) & variables_named(each) for each in node.arguments[1:2])


RULE = Rule("inactive-lane-read", "A shuffle whose used result comes from a lane that skips it.", EXPLANATION, find)
