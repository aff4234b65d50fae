from __future__ import annotations

from collections.abc import Iterator

from resync.analysis.divergence.causes import Cause
from resync.analysis.program import Analysis
from resync.model.nodes import Node
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.masks.unevaluated import calls_beside, calls_in, respell
from resync.rewrite.plan import Change, History
from resync.source import Span
from resync_transforms._shared import mask_fix

EXPLANATION = """
`__shfl`, `__ballot`, `__any` and `__all` took whichever lanes happened to be together, and do not compile for sm_70 or
later. Their `_sync` forms wait for the lanes of a mask, so a full mask under a branch hangs or gives another answer.

The fix passes the lanes that reach the call: a constant where that is known, and otherwise a ballot taken before the
branch, or in each round of the loop. A helper that only some lanes call gets a trailing mask parameter. A project's own
overloads are left alone, unless a template calls one for some types and the intrinsic for others: then it takes the
`_sync` name and a mask too. Arms for HIP or old toolkits are left alone.
"""


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    for trace, call in analysis.warp_calls:
        if call.primitive.successor and not call.is_ptx:
            message = f"`{call.name}` has no mask, and does not compile for sm_70 or later"
            yield mask_fix(trace, call, message, f"call `{call.primitive.successor}` with the lanes that reach it")
    for function, frame in {frames[0].function: frames[0] for frames in analysis.frames.values()}.items():
        inside, beside = calls_in(analysis.project, function), calls_beside(analysis.project, function)
        if calls := inside or beside:
            node = Node(*calls[0].span("name")) if inside else function.body
            notes = [Cause(Span(function.declaration.unit.path, *each.span("name")), "it is here") for each in beside]
            message = f"`{calls[0]['name']}` in a type has no mask, and does not compile for sm_70 or later"
            yield Fault(
                frame, node, message, notes, Change(function, respell), "use the `_sync` form", breaks_build=True
            )


RULE = Rule("legacy-intrinsic", "A shuffle or vote with no mask.", EXPLANATION, find, family="legacy")
