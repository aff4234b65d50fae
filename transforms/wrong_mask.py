from __future__ import annotations

from collections.abc import Iterator

from resync.analysis.divergence.causes import guard_causes
from resync.analysis.divergence.masks import MaskFault, is_full, mask_fault
from resync.analysis.divergence.shuffles import may_read_absent_lane
from resync.analysis.divergence.unused import is_absent_value_unused
from resync.analysis.events import Trace, WarpCall
from resync.analysis.program import Analysis
from resync.analysis.symbolic.geometry import WARP
from resync.model.nodes import Call
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.plan import History
from resync_transforms._shared import mask_fix

EXPLANATION = """
A `_sync` call waits for every lane in its mask, and each caller must be in it. Only lanes that have left the kernel are
excused. A mask that names a lane which merely skips the call hangs or gives an undefined result.
A tile's collectives, CUB's `Warp*` classes and `wmma` take no mask, and need every lane of their tile or warp.

The fix passes the lanes that reach the call. There is none if per-lane data stands where the mask should be, if a
vote's subgroup mask is mistyped, since a wider one gives another answer, or if a shuffle may read a lane that skips it
and that value may be used.
"""
_TITLE = "pass the lanes that reach the call"


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    for trace, call in analysis.warp_calls:
        if problem := mask_fault(trace, call):
            fault = mask_fix(trace, call, _message(call, problem), _TITLE)
            fault.causes = guard_causes(problem.guard, WARP) if problem.guard else ()
            fault.obstacle = _obstacle(analysis, trace, call, problem)
            fault.intent = None if fault.obstacle else fault.intent
            yield fault


def _message(call: WarpCall, problem: MaskFault) -> str:
    if problem.kind == "data":
        return f"`{call.name}` takes a mask first, but is given per-lane data"
    if problem.kind == "group":
        name = call.node.name if isinstance(call.node, Call) else call.name
        return f"`{name}` needs all {call.width} lanes of its group, and some skip the call"
    if problem.kind == "omits":
        return f"lane {problem.lane} calls `{call.name}` with a mask that leaves it out"
    which = "lanes that skip" if problem.lane is None else f"lane {problem.lane}, which skips"
    return f"the mask of `{call.name}` names {which} the call"


def _obstacle(analysis: Analysis, trace: Trace, call: WarpCall, problem: MaskFault) -> str | None:
    if problem.kind == "data":
        return (
            "the mask seems to have been left out, so the other arguments are in the wrong places too; put a mask first"
        )
    if problem.kind == "group":
        return "the call takes no mask, so the whole group has to make it"
    if call.is_ptx:
        return "the mask is an operand of a PTX instruction; pass it a ballot of the lanes that reach it"
    is_vote = not (call.primitive.is_shuffle or call.primitive.orders)
    if is_vote and call.mask and call.mask.known and not is_full(call.mask):
        return "the mask was meant to name a subgroup, and a wider one would change the vote; spell it out"
    if may_read_absent_lane(analysis, trace, call) and not is_absent_value_unused(analysis, trace, call):
        return "the shuffle may read a lane that skips it; have all lanes call it, with a neutral value"
    return None


RULE = Rule(
    "wrong-mask", "A mask that names lanes which skip the call, or omits a caller.", EXPLANATION, find, family="mask"
)
