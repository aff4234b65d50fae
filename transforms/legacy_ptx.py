from __future__ import annotations

from collections.abc import Iterator

from resync.analysis.program import Analysis
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.plan import History
from resync_transforms._shared import mask_fix

EXPLANATION = """
ptxas rejects `shfl` and `vote` without `.sync` for sm_70 and later.

The fix adds `.sync`, and the lanes that reach the instruction as its last operand.
"""


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    for trace, call in analysis.warp_calls:
        if call.primitive.successor and call.is_ptx:
            message = "this PTX has a `shfl` or `vote` without `.sync`, which does not assemble for sm_70 or later"
            yield mask_fix(trace, call, message, "use the `.sync` form with the lanes that reach it")


RULE = Rule("legacy-ptx", "Inline `shfl` or `vote` without `.sync`.", EXPLANATION, find, family="legacy")
