"""Whether a rewrite still fits its block. A wait or a flag can cost registers, and a block has only so many."""

from __future__ import annotations

from collections.abc import Sequence

from resync.validate.extract.edits import Pair
from resync.validate.gpu import build
from resync.validate.gpu.build import Resources
from resync.validate.launch.spec import MAX_BLOCK
from resync.validate.outcomes import NotRun, Outcome
from resync.validate.processes import scratch

BLOCK_REGISTERS = 1 << 16
ALWAYS_FITS = 256  # threads, since one has at most 255 registers


def most_threads(registers: int) -> int:
    """A thread is given registers by eights, and each quarter of a multiprocessor holds whole warps."""
    warps = BLOCK_REGISTERS // 4 // (32 * 8 * -(-max(registers, 1) // 8))
    return min(4 * 32 * warps, MAX_BLOCK)


def failure(before: Resources, after: Resources, blocks: Sequence[int]) -> Outcome | None:
    lost = [threads for threads in blocks if most_threads(after.registers) < threads <= most_threads(before.registers)]
    if not lost:
        return None
    return Outcome("failed", f"{_growth(before, after)}, so it can no longer be launched with {min(lost):,} threads")


def notes(before: Resources, after: Resources) -> list[str]:
    found = []
    if (most := most_threads(after.registers)) < most_threads(before.registers):
        found.append(f"{_growth(before, after)}, which allows a block of {most:,} threads and no more")
    if after.spilled_bytes > before.spilled_bytes:
        found.append(
            f"the rewrite spills {after.spilled_bytes} bytes a thread, and the original {before.spilled_bytes}"
        )
    return found


def with_check(outcome: Outcome, pair: Pair, blocks: Sequence[int]) -> Outcome:
    """For a backend that has not built the kernel for a GPU. Without nvcc, nothing can be said."""
    if max(blocks, default=0) <= ALWAYS_FITS:
        return outcome
    try:
        with scratch() as folder:
            after = build.build(pair.rewrite, folder / "rewrite")
            if most_threads(after.registers) == MAX_BLOCK and not after.spilled_bytes:
                return outcome
            before = build.build_shimmed(pair.original, folder / "original", unalign_barriers=False)
    except NotRun:
        return outcome
    return failure(before, after, blocks) or outcome.with_note(*notes(before, after))


def _growth(before: Resources, after: Resources) -> str:
    return f"the rewrite needs {after.registers} registers a thread, and the original {before.registers}"
