from __future__ import annotations

from collections.abc import Iterator

from resync.analysis.program import Analysis
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.plan import History
from resync_transforms._shared import barrier_faults

EXPLANATION = """
Threads that have left the loop, or skipped the rest of a round, never reach the barrier that the others wait at.

The fix rounds a strided loop up to whole blocks, and drives any other with `__syncthreads_or`. A `break` or `continue`
becomes a flag. Round k in one thread lines up with round k in the others. A backward `goto` has no safe fix.
"""


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    return barrier_faults(
        analysis,
        "loop",
        "threads run different numbers of rounds of the loop around this barrier",
        "keep all threads in the loop until the last is done",
    )


RULE = Rule(
    "divergent-loop-barrier",
    "A barrier in a loop that threads leave, or continue, unevenly.",
    EXPLANATION,
    find,
    family="barrier",
)
