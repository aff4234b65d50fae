from __future__ import annotations

from collections.abc import Iterator

from resync.analysis.program import Analysis
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.plan import History
from resync_transforms._shared import barrier_faults

EXPLANATION = """
CUDA asks every thread of a block to reach a barrier. Since sm_70 the hardware excuses threads that have left the
kernel, so a kernel's own early `return` is a warning. A helper's `return` and a `goto` are errors, since those
threads live on.

The fix turns the jump into a flag, and jumps again after the last barrier. Threads that used to leave still do no
work, so if the others read a part of a tile that those should have loaded, that is a second bug to fix by hand.
"""


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    return barrier_faults(
        analysis, "exit", "some threads leave before this barrier", "keep the threads, and guard their work"
    )


RULE = Rule(
    "exit-before-barrier", "A divergent `return` or `goto` ahead of a barrier.", EXPLANATION, find, family="barrier"
)
