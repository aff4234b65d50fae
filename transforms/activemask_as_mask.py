from __future__ import annotations

from collections.abc import Iterator

from resync.analysis.events import WarpCall
from resync.analysis.partners import splitting_guards
from resync.analysis.program import Analysis
from resync.model.nodes import Call
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.plan import History
from resync_transforms._shared import mask_fix

EXPLANATION = """
`__activemask()` gives the lanes that happen to be converged, which may be fewer than those in the branch. It suits only
code that is right for any grouping, such as an aggregated atomic that elects its leader from the mask.

The fix takes a ballot before the branch.
"""


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    used = {call.mask.args[0].node for _, call in analysis.warp_calls if call.mask and call.mask.op == "activemask"}
    for trace, call in analysis.warp_calls:
        if call.name == "__activemask" and (call.node in used or splitting_guards(call)) and not _aggregates(call):
            message = "`__activemask()` may leave out lanes that are on their way here"
            yield mask_fix(trace, call, message, "take a ballot of the lanes that reach it")


def _aggregates(call: WarpCall) -> bool:
    """The group elects a leader to make one atomic for all, so any grouping gives the same total."""
    for frame, _ in list(call.sites())[:2]:
        names = {each.name for each in frame.function.body.find(Call)}
        if any(name.startswith("atomic") for name in names) and not names.isdisjoint(
            ("__ffs", "__clz", "__fns", "__match_any_sync")
        ):
            return True
        elects_by_rank = "__popc" in names and "lanemask" in frame.function.text(frame.function.body)
        if elects_by_rank and any(name.startswith("atomic") for name in names):
            return True
    return False


RULE = Rule("activemask-as-mask", "`__activemask()` taken to mean the lanes in a branch.", EXPLANATION, find)
