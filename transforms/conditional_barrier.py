from __future__ import annotations

from collections.abc import Iterator

from resync.analysis.divergence.barriers import undersubscribed
from resync.analysis.program import Analysis
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.plan import History
from resync_transforms._shared import barrier_faults

EXPLANATION = """
A barrier waits for the whole block, so a guard that some threads fail makes it hang or lets it order too little.
So do a named barrier with no count, a cluster's `sync`, `cg::wait` and CUB's `Block*` classes. A barrier with a count
is reported if fewer threads than that can reach it.

The fix ends the branch before the barrier and opens it again afterwards. Locals that are needed on both sides are
declared ahead of it, or built from zeros in idle threads if they cannot be assigned. A helper that holds the barrier
gets a trailing `bool active = true`, and idle threads do not count in `__syncthreads_count`, `_and` or `_or`. There
is no safe fix if a local with a destructor would have to cross the cut, or if the barrier is in code that resync may
not edit.
"""


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    for trace in analysis.traces:
        for barrier, coming in undersubscribed(trace):
            message = f"this barrier waits for {barrier.count} threads, and at most {coming} reach it"
            obstacle = "nothing says whether the count or the guard is wrong; make them agree"
            yield Fault(barrier.frame, barrier.node, message, obstacle=obstacle, event=(trace, barrier))
    yield from barrier_faults(
        analysis,
        "conditional",
        "only some threads of a block reach this barrier",
        "split the branch around the barrier",
    )


RULE = Rule(
    "conditional-barrier",
    "A barrier, or a call that holds one, under a divergent guard.",
    EXPLANATION,
    find,
    family="barrier",
)
