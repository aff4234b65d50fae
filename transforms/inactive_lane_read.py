from __future__ import annotations

from collections.abc import Iterator

from resync.analysis.causes import guard_causes
from resync.analysis.events import WarpCall
from resync.analysis.geometry import WARP, members
from resync.analysis.lanes import reaching
from resync.analysis.masks import (
    absent_reads,
    has_data_guard,
    may_read_absent_lane,
)
from resync.analysis.partners import is_matched_in_other_arm, splitting_guards
from resync.analysis.program import Analysis
from resync.model.nodes import Assign, Call, Evaluate, Name, root_variable, statement_of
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
        returns = [
            guard for guard in call.guards if guard.exits_kernel and guard.term.known and guard.term.likely < WARP
        ]
        guards = splitting_guards(call) or returns
        if (
            "shfl" not in call.name
            or len(call.operands) < 2
            or not guards
            or call.is_dead
            or call.is_uncertain
            or isinstance(call.node.parent, Evaluate)
        ):
            continue
        if is_matched_in_other_arm(trace, call, guards):
            continue
        reads = dict(absent_reads(trace, call, guards) or ()) if trace.values.geometry.is_trusted else {}
        first = next(iter(members(reaching(trace.values, guards).may)), None)
        if first in reads and first is not None:
            message = f"thread {first} shuffles from lane {reads[first]}, which skips the call"
        elif call.mask and has_data_guard(call) and _accumulates(call) and may_read_absent_lane(analysis, trace, call):
            message = "this shuffle reads lanes that may have skipped the call"
        else:
            continue
        obstacle = "nothing says what the missing lanes should supply"
        yield Fault(
            call.frame, call.node, message, guard_causes(guards[-1], WARP), obstacle=obstacle, event=(trace, call)
        )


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
    return any(name.variable is root_variable(update.target) for name in node.arguments[1].find(Name))


RULE = Rule("inactive-lane-read", "A shuffle whose used result comes from a lane that skips it.", EXPLANATION, find)
