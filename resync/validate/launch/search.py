"""Looks for launches that suit a kernel, by running the original.

The search starts from plain launches in each likely block, lengthens any buffer that the kernel runs past, and then
changes one setting at a time, keeping what gets further. The rewrite has no say in it, so a wrong one cannot steer the
search away from its fault.

It ends when every edit has run, or at its budget, which counts runs, steps and bytes so that the result does not depend
on the machine.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from math import prod
from typing import NamedTuple

from resync.validate.launch.choices import WIDE_DATA, Choice, Filled, Hints, path_of
from resync.validate.launch.spec import Extent, Launch
from resync.validate.launch.trials import Company, Observed, Trial
from resync.validate.outcomes import Cause, NotRun

MOST_TRIALS = 100
SPARE_TRIALS, SPARE_STEPS = 16, 3_000_000  # to look for divergence at edits that have run without any
PATIENCE = 40  # trials that get no further, once one suits
MOST_STEPS = 24_000_000  # of all trials; a step is a thread's basic block or access, and takes about 0.1 microseconds
TRIAL_STEPS = 2_000_000
MOST_FILLED, MOST_IN_TRIAL = 1 << 30, 1 << 27  # bytes of input
MOST_REFITS = 24  # of one trial, each with a longer buffer
MOST_SHARED_BYTES = 200 << 10
SMALL_GRID = 4  # blocks
ROWS: Sequence[Extent] = [(width, 1, 1) for width in (128, 256, 64, 32, 512, 1024, 16)]
TILES: Sequence[Extent] = [
    (x, y, 1) for x, y in ((32, 8), (16, 16), (64, 4), (128, 2), (32, 4), (8, 8), (32, 1), (4, 8), (32, 32), (256, 1))
]


class Goal(NamedTuple):
    edits: int  # how many the compiler gave code to
    needs_divergence: bool


class Search:
    def __init__(
        self,
        stated: Launch,
        hints: Hints,
        fill: Callable[[Choice], Filled],
        run: Callable[[Launch, int], Observed],
        goal: Goal,
    ) -> None:
        self.stated, self.hints, self.fill, self.run, self.goal = stated, hints, fill, run, goal
        self.trials: list[Trial] = []
        self._known: dict[str, Trial] = {}
        self._blocks: list[Extent] = []
        self._knows_blocks = bool(stated.block) or hints.knows_every_block
        self.steps, self._step_limit, self._filled = 0, TRIAL_STEPS, 0

    def explore(self, likely_blocks: Sequence[Extent], shapes: Sequence[Extent]) -> list[Trial]:
        """Every trial, the best first."""
        others = [] if self._knows_blocks else [*likely_blocks, *shapes]
        self._blocks = [self.stated.block] if self.stated.block else list(dict.fromkeys([*self.hints.blocks, *others]))
        self._try_blocks()
        self._climb()
        if self.goal.needs_divergence:
            self._clean_divergence()
        if self._is_content:
            self._look_for_divergence()
        if self._best.suits:
            for choice in self._variety(self._best.choice):
                if self.steps < MOST_STEPS and self._filled < MOST_FILLED:
                    self._try(choice)
        return sorted(self.trials, key=lambda trial: trial.score, reverse=True)

    @property
    def _best(self) -> Trial:
        return max(self.trials, key=lambda trial: trial.score)

    @property
    def _allowance(self) -> int:
        """Of steps for a trial. Once one suits, a far longer one would only use up what other instances need."""
        suiting = [trial.seen.steps for trial in self.trials if trial.suits and trial.seen.edits]
        return min(self._step_limit, max(TRIAL_STEPS, 2 * max(suiting))) if suiting else self._step_limit

    @property
    def _is_spent(self) -> bool:
        best = self._best
        is_stuck = best.suits and bool(best.seen.edits) and all(each is not best for each in self.trials[-PATIENCE:])
        return is_stuck or len(self.trials) >= MOST_TRIALS or self.steps >= MOST_STEPS or self._filled >= MOST_FILLED

    @property
    def _is_content(self) -> bool:
        suiting = [trial for trial in self.trials if trial.suits and trial.seen.edits]
        return (
            len({edit for trial in suiting for edit in trial.seen.edits}) >= self.goal.edits
            and any(not trial.blemishes for trial in suiting)
            and (not self.goal.needs_divergence or any(trial.diverges for trial in suiting))
        )

    @property
    def _has_block(self) -> bool:
        best = self._best
        diverges = best.diverges or not self.goal.needs_divergence
        return self._is_content or (best.suits and bool(best.seen.edits) and not best.blemishes and diverges)

    def _try_blocks(self) -> None:
        for index, block in enumerate(self._blocks):
            trial = self._try_sizes(block)
            bounded = (trial.seen.bound, 1, 1)
            if trial.seen.bound and not self._knows_blocks and bounded not in self._blocks[: index + 2]:
                self._blocks.insert(index + 1, bounded)
            if trial.is_slow and not self._best.suits:
                self._try_smallest(trial.choice)
                return
            is_idle = index and not any(each.seen.fault or each.seen.writes for each in self.trials)
            if self._is_spent or self._has_block or is_idle:
                return

    def _try_sizes(self, block: Extent) -> Trial:
        """Small ones go first, since a kernel that is slow with one is slower with the next. Gives the last."""
        grid, shared_bytes = self._grid(), self.stated.shared_bytes or self.hints.shared_bytes or 0
        choice = Choice(grid, block, 0, shared_bytes, settings=self.hints.constants)
        for size in _sizes(grid, block):
            trial = self._try(replace(choice, size=size))
            if trial.is_slow and "atomics" in trial.seen.signs:  # perhaps a lock that has to start open
                trial = self._try(replace(trial.choice, data="0"))
            if trial.is_slow or not trial.is_launchable:
                break
            choice = trial.choice
        return trial

    def _try_smallest(self, slow: Choice) -> None:
        """A kernel with long loops of its own gets the least work and the most time."""
        block = min(self._blocks, key=lambda block: (prod(block) < 32, prod(block)))
        self._step_limit = MOST_STEPS // 3
        smallest = replace(slow, grid=self.stated.grid or (1, 1, 1), block=block, size=2)
        if (trial := self._try(smallest)).is_slow:
            self._step_limit = MOST_STEPS
            self._known.clear()
            self._try(trial.choice)

    def _climb(self) -> None:
        tried: set[Hashable] = set()
        while not self._is_content and not self._is_spent:
            best = self._best
            moves = [move for move in self._moves(best) if move[0] not in tried]
            for name, choice in moves:
                tried.add(name)
                if (trial := self._try(choice)).is_slow and not best.suits and self._step_limit == TRIAL_STEPS:
                    self._try_smallest(trial.choice)
                if self._best is not best or self._is_content or self._is_spent:
                    break
            else:
                return

    def _clean_divergence(self) -> None:
        """A race that the launch brings about stops a run before it comes to a barrier that is still divergent."""
        diverging = [trial for trial in self.trials if trial.suits and trial.diverges and trial.seen.edits]
        if not diverging or not all(trial.blemishes for trial in diverging):
            return
        start, limit = min(diverging, key=lambda trial: trial.seen.steps), self.steps + SPARE_STEPS
        for choice in self._nearby(start):
            if self.steps + start.seen.steps > limit:
                return
            if (trial := self._try(choice)).suits and trial.diverges and not trial.blemishes:
                for block in dict.fromkeys(each.choice.block for each in diverging):
                    self._try(replace(trial.choice, block=block))
                return

    def _look_for_divergence(self) -> None:
        """A mask is put to the test only where some lanes skip its call."""
        best, limit = self._best, self.steps + SPARE_STEPS
        for choice in self._nearby(best):
            split = {
                edit
                for trial in self.trials
                if trial.suits
                for edit, company in trial.seen.edits.items()
                if company & Company.DIVERGENT
            }
            if len(split) >= self.goal.edits or self.steps + best.seen.steps > limit:
                return
            self._try(choice)

    def _nearby(self, trial: Trial) -> Iterator[Choice]:
        """A few moves that keep its shape."""
        shape = trial.choice.grid, trial.choice.block
        return islice((each for _, each in self._moves(trial) if (each.grid, each.block) == shape), SPARE_TRIALS)

    def _moves(self, trial: Trial) -> Iterator[tuple[Hashable, Choice]]:
        """Each setting gets its first option before any gets its second. Those that the host fixes come last."""
        choice = trial.choice
        whole: list[tuple[Hashable, Choice]] = [
            (("size", size), replace(choice, size=size))
            for size in (*_sizes(choice.grid, choice.block), choice.grid[0] * choice.block[0] + 13, 4, 1)
        ]
        contents: list[tuple[Hashable, Choice]] = [
            (("data", data), replace(choice, data=data)) for data in (WIDE_DATA, "0+1", "0")
        ]
        shapes: list[tuple[Hashable, Choice]] = [(("grid", 1), replace(choice, grid=self.stated.grid or (1, 1, 1)))]
        shapes += [(("block", block), replace(choice, block=block)) for block in self._blocks]
        own: dict[str, list[tuple[Hashable, Choice]]] = {
            path: [((path, value), replace(choice, settings={**choice.settings, path: value})) for value in values]
            for path, values in trial.filled.options.items()
        }
        free = [moves for path, moves in own.items() if path not in self.hints.agreed]
        yield from filter(None, chain.from_iterable(zip_longest(shapes, whole, contents, *free)))
        if not trial.suits or (self.goal.needs_divergence and not trial.diverges):
            yield from (move for path in sorted(own.keys() & self.hints.agreed) for move in own[path])

    def _variety(self, choice: Choice) -> Iterator[Choice]:
        """The repaired path should run both whole and ragged, and on data in which a wrong lane shows."""
        if not any(trial.is_slow for trial in self.trials):
            yield from (replace(choice, size=size) for size in _sizes(choice.grid, choice.block))
            yield from (replace(choice, data=data) for data in ("0..99", WIDE_DATA))

    def _grid(self) -> Extent:
        hinted = self.hints.grid if self.hints.grid and prod(self.hints.grid) <= SMALL_GRID else None
        return self.stated.grid or hinted or (2, 1, 1)

    def _try(self, choice: Choice) -> Trial:
        for _ in range(MOST_REFITS):
            filled = self.fill(choice)
            if filled.size > MOST_IN_TRIAL:
                raise NotRun(f"its arguments need over {MOST_IN_TRIAL >> 20} MiB of buffers", cause=Cause.NO_LAUNCH)
            if known := self._known.get(text := repr(filled.launch)):
                return known
            trial = Trial(choice, filled, self.run(filled.launch, self._allowance))
            self.steps += trial.seen.steps
            self._filled += filled.size
            is_dear = self.steps >= 2 * MOST_STEPS or self._filled >= MOST_FILLED
            refitted = None if is_dear else self._refitted(trial)
            if not refitted or self.fill(refitted).size > MOST_IN_TRIAL:
                break
            choice = refitted
        self._known[text] = trial
        self.trials.append(trial)
        # With a ragged block, some kernels read cells that no thread has set. Both versions can be given the same.
        if trial.is_faulty and trial.seen.signs.keys() >= {"unset", "divergent"} and not choice.clear_shared:
            self._try(replace(choice, clear_shared=True))
        return trial

    def _refitted(self, trial: Trial) -> Choice | None:
        """With what the run has taught of its buffers."""
        choice, seen = trial.choice, trial.seen
        if fresh := [name for name in seen.reordered if name not in choice.unordered]:
            return replace(choice, unordered=(*choice.unordered, *fresh))
        if not seen.outside or seen.outside[1] < 0:
            return None
        path, index = path_of(seen.outside[0]), seen.outside[1]
        if not path and self.stated.shared_bytes is None and index < MOST_SHARED_BYTES:
            return replace(choice, shared_bytes=min(max(1 << index.bit_length(), 1024), MOST_SHARED_BYTES))
        if index < (limit := trial.filled.limits.get(path, 0)):
            return replace(choice, lengths={**choice.lengths, path: min(4 << index.bit_length(), limit)})
        return None


def _sizes(grid: Extent, block: Extent) -> list[int]:
    """Less than a warp, most of the grid with its last warp split, and all of it."""
    width = grid[0] * block[0]
    return list(dict.fromkeys([13, max(width - (19 if block[0] > 32 else 3), 1), width]))
