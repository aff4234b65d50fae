from __future__ import annotations

from collections.abc import Iterator

from resync.analysis.program import Analysis
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.plan import History
from resync_transforms._shared import barrier_faults

EXPLANATION = """
Every thread of a block must execute the same `__syncthreads`. Two in two arms are different barriers, even if each
thread meets exactly one. It is a warning where whole warps part and each arm has as many, since today's GPUs run that.

The fix cuts each arm at its barriers and puts one barrier between the pieces. Whole warps that exchange data from
different loops keep their loops and meet at `__barrier_sync(0)`, which may pair across arms. There is no safe fix if
the arms exchange data through barriers that do not match.
"""


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    return barrier_faults(
        analysis,
        "paired",
        "the threads of a block wait at different barriers",
        "hoist the barriers out of the branch",
    )


RULE = Rule("paired-barriers", "Barriers in several arms of a divergent branch.", EXPLANATION, find, family="barrier")
