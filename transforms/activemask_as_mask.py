from __future__ import annotations

from collections.abc import Iterator

from resync.analysis.events import ActiveLanes, Poll, WarpCall
from resync.analysis.partners import may_take_turns, splitting_guards
from resync.analysis.program import Analysis
from resync.model.nodes import Call, Evaluate, Loop, enclosing_lambda
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.plan import History
from resync.semantics.operations import PrimitiveCall
from resync.syntax.primitives import Memory, Result
from resync_transforms._shared import mask_fix

EXPLANATION = """
`__activemask()` gives the lanes that happen to be converged, which may be fewer than those in the branch. It suits only
code that is right for any grouping, such as an aggregated atomic that elects its leader from the mask, or a loop
that retries a lock.

The fix takes a ballot before the branch.
"""

_TURNS = "lanes of one warp may wait for each other in a loop, and a ballot could then hang; pass a mask by hand"
_ELECT = ("__ffs", "__clz", "__fns", "__popc", "__match_any_sync")  # what finds a lane, or its rank, in a mask


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    used = {call.mask.call.node for _, call in analysis.warp_calls if isinstance(call.mask, ActiveLanes)}
    for trace, call in analysis.warp_calls:
        is_asking = call.primitive.result is Result.ACTIVE_LANES and not call.is_ptx
        if is_asking and (call.node in used or splitting_guards(call)) and not _aggregates(call):
            message = "`__activemask()` may leave out lanes that are on their way here"
            fault = mask_fix(trace, call, message, "take a ballot of the lanes that reach it")
            if any(may_take_turns(trace, each) for each in trace.events if isinstance(each, Poll)):
                fault.intent, fault.obstacle = None, _TURNS
            yield fault


def _aggregates(call: WarpCall) -> bool:
    """The group elects a leader to make one atomic for all, or retries a lock, so any grouping does as well."""
    for frame, _ in list(call.sites())[:2]:
        meanings = (
            frame.code.meaning(each) for each in frame.body.find(Call) if enclosing_lambda(each) is frame.closure
        )
        calls = [each for each in meanings if isinstance(each, PrimitiveCall)]
        atomics = [each for each in calls if each.primitive.memory in (Memory.ATOMIC, Memory.FLAG)]
        if (atomics and any(each.primitive.name in _ELECT for each in calls)) or any(map(_is_retried, atomics)):
            return True
    return False


def _is_retried(atomic: PrimitiveCall) -> bool:
    is_tested = atomic.primitive.may_lock and not isinstance(atomic.node.parent, Evaluate)
    return is_tested and any(isinstance(node, Loop) for node in atomic.node.ancestors())


RULE = Rule(
    "activemask-as-mask", "`__activemask()` taken to mean the lanes in a branch.", EXPLANATION, find, family="mask"
)
