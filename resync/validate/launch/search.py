"""Looks for launches that suit a kernel, by running the original.

A trial *suits* if the original finishes inside its buffers, writes something and gives one result. It is *clean* if
threads also keep out of each other's cells. The search starts from plain launches in each likely block, lengthens any
buffer that the kernel runs past, and then changes one setting at a time, keeping what gets further. The rewrite has no
say in it, so a wrong one cannot steer the search away from its fault.

It ends when every edit has run, or at its budget, which counts runs and steps so that the result does not depend on the
machine.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntFlag
from itertools import chain, islice, zip_longest
from math import prod
from typing import NamedTuple

from resync.validate.launch.choices import Choice, Filled, Hints, path_of
from resync.validate.launch.spec import MAX_BLOCK, Extent, Launch, as_config
from resync.validate.outcomes import Fault

MOST_TRIALS = 100
SPARE_TRIALS, SPARE_STEPS = 16, 3_000_000  # to look for divergence at edits that have run without any
PATIENCE = 40  # trials that get no further, once one suits
MOST_STEPS = 24_000_000  # of all trials; a step is a thread's basic block or access, and takes about 0.1 microseconds
TRIAL_STEPS = 2_000_000
MOST_REFITS = 24  # of one trial, each with a longer buffer
MOST_SHARED_BYTES = 200 << 10
SMALL_GRID = 4  # blocks
WIDE_DATA = "0..0x7fffffff"
ROWS: Sequence[Extent] = [(width, 1, 1) for width in (128, 256, 64, 32, 512, 1024, 16)]
TILES: Sequence[Extent] = [
    (x, y, 1) for x, y in ((32, 8), (16, 16), (64, 4), (32, 4), (8, 8), (32, 1), (4, 8), (32, 32), (256, 1))
]
# What makes a launch unlike one that a host would give. See `Sign` in cpu/runtime/emulator.h.
BLEMISHES = frozenset({"race", "collision", "overlap", "crossing", "subscript", "misaligned"})


class Company(IntFlag):
    """Who ran an edit together."""

    RAN = 1
    WITH_BLOCK = 2
    WITH_SOME_WARPS = 4
    WITH_SOME_LANES = 8
    DIVERGENT = WITH_SOME_WARPS | WITH_SOME_LANES


@dataclass(frozen=True)
class Observed:
    """What one run of the original showed."""

    fault: Fault | None = None
    outside: tuple[str, int] | None = None  # the buffer that it left and the index; "" for dynamic shared memory
    reordered: Sequence[str] = ()
    signs: Mapping[str, int] = field(default_factory=dict)
    edits: Mapping[Hashable, Company] = field(default_factory=dict)
    blocks: int = 0  # basic blocks that ran
    steps: int = 0
    bound: int = 0  # of `__launch_bounds__`
    writes: bool = False


class Trial(NamedTuple):
    choice: Choice
    filled: Filled
    seen: Observed

    @property
    def launch(self) -> Launch:
        return self.filled.launch

    @property
    def is_launchable(self) -> bool:
        return self.launch.threads <= (self.seen.bound or MAX_BLOCK)

    @property
    def suits(self) -> bool:
        return not self.seen.fault and self.seen.writes and self.is_launchable

    @property
    def is_faulty(self) -> bool:
        """The original stays in its buffers and has no one result, which a fix may be there to mend."""
        return self.seen.fault is not None and self.seen.fault.kind == "sync" and self.is_launchable

    @property
    def blemishes(self) -> frozenset[str]:
        return BLEMISHES.intersection(self.seen.signs).union(["cleared"] * self.choice.clear_shared)

    @property
    def features(self) -> set[Hashable]:
        ways = {(edit, way) for edit, company in self.seen.edits.items() for way in company}
        return {*ways, *self.seen.signs.keys() & {"divergent"}}

    @property
    def score(self) -> tuple[int, ...]:
        seen, ran = self.seen, len(self.seen.edits)
        level = 2 if self.suits else 1 if self.is_faulty else 0
        meetings = sum(seen.signs.get(name, 0) for name in self.blemishes).bit_length()
        return (
            level * bool(ran),
            ran,
            level,
            -len(self.blemishes),
            "divergent" in seen.signs,
            -meetings,
            "unset" not in seen.signs,
            seen.blocks,
        )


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
        self.steps, self._step_limit = 0, TRIAL_STEPS

    def explore(self, likely_blocks: Sequence[Extent], shapes: Sequence[Extent]) -> list[Trial]:
        """Every trial, the best first."""
        is_settled = self.stated.block or self.hints.knows_every_block
        others = [] if is_settled else [*likely_blocks, *shapes]
        self._blocks = [self.stated.block] if self.stated.block else list(dict.fromkeys([*self.hints.blocks, *others]))
        self._try_blocks()
        self._climb()
        if self._is_content:
            self._look_for_divergence()
        if self._best.suits:
            for choice in self._variety(self._best.choice):
                if self.steps < MOST_STEPS:
                    self._try(choice)
        return sorted(self.trials, key=lambda trial: trial.score, reverse=True)

    @property
    def _best(self) -> Trial:
        return max(self.trials, key=lambda trial: trial.score)

    @property
    def _is_spent(self) -> bool:
        best = self._best
        is_stuck = best.suits and bool(best.seen.edits) and all(each is not best for each in self.trials[-PATIENCE:])
        return is_stuck or len(self.trials) >= MOST_TRIALS or self.steps >= MOST_STEPS

    @property
    def _is_content(self) -> bool:
        suiting = [trial for trial in self.trials if trial.suits and trial.seen.edits]
        return (
            len({edit for trial in suiting for edit in trial.seen.edits}) >= self.goal.edits
            and any(not trial.blemishes for trial in suiting)
            and (not self.goal.needs_divergence or any("divergent" in trial.seen.signs for trial in suiting))
        )

    @property
    def _has_block(self) -> bool:
        best = self._best
        diverges = "divergent" in best.seen.signs or not self.goal.needs_divergence
        return self._is_content or (best.suits and bool(best.seen.edits) and not best.blemishes and diverges)

    def _try_blocks(self) -> None:
        """Small sizes go first, since a kernel that is slow with one is slower with the next."""
        for block in self._blocks:
            grid = self._grid(block)
            choice = Choice(
                grid, block, 0, self.stated.shared_bytes or self.hints.shared_bytes or 0, settings=self.hints.constants
            )
            for size in _sizes(grid, block):
                trial = self._try(replace(choice, size=size))
                if _is_slow(trial) and "atomics" in trial.seen.signs:  # perhaps a lock that has to start open
                    trial = self._try(replace(trial.choice, data="0"))
                choice = trial.choice
                if _is_slow(trial) or not trial.is_launchable:
                    break
            if (
                trial.seen.bound
                and not self.stated.block
                and (bounded := (trial.seen.bound, 1, 1)) not in self._blocks[: self._blocks.index(block) + 2]
            ):
                self._blocks.insert(self._blocks.index(block) + 1, bounded)
            if _is_slow(trial) and not self._best.suits:
                return self._try_smallest(choice)
            is_idle = not any(each.seen.fault or each.seen.writes for each in self.trials)
            if self._is_spent or self._has_block or (is_idle and block != self._blocks[0]):
                return None
        return None

    def _try_smallest(self, slow: Choice) -> None:
        """A kernel with long loops of its own gets the least work and the most time."""
        block = min(self._blocks, key=lambda block: (prod(block) < 32, prod(block)))
        self._step_limit = MOST_STEPS // 3
        smallest = replace(slow, grid=self.stated.grid or (1, 1, 1), block=block, size=2)
        if _is_slow(trial := self._try(smallest)):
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
                self._try(choice)
                if self._best is not best or self._is_content or self._is_spent:
                    break
            else:
                return

    def _look_for_divergence(self) -> None:
        """A mask is put to the test only where some lanes skip its call."""
        best, limit = self._best, self.steps + SPARE_STEPS
        choices = (
            choice
            for _, choice in self._moves(best)
            if (choice.grid, choice.block) == (best.choice.grid, best.choice.block)
        )
        for choice in islice(choices, SPARE_TRIALS):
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

    def _moves(self, trial: Trial) -> Iterator[tuple[Hashable, Choice]]:
        """Each setting gets its first option before any gets its second. Those that the host fixes come last."""
        choice = trial.choice
        whole: list[tuple[Hashable, Choice]] = [
            (("size", size), replace(choice, size=size))
            for size in (*_sizes(choice.grid, choice.block), choice.grid[0] * choice.block[0] + 13, 4, 1)
        ]
        whole += [(("data", data), replace(choice, data=data)) for data in ("0+1", "0", WIDE_DATA)]
        shapes: list[tuple[Hashable, Choice]] = [(("grid", 1), replace(choice, grid=self.stated.grid or (1, 1, 1)))]
        shapes += [(("block", block), replace(choice, block=block)) for block in self._blocks]
        own: dict[str, list[tuple[Hashable, Choice]]] = {
            path: [((path, value), replace(choice, settings={**choice.settings, path: value})) for value in values]
            for path, values in trial.filled.options.items()
        }
        free = [moves for path, moves in own.items() if path not in self.hints.agreed]
        yield from filter(None, chain.from_iterable(zip_longest(shapes, whole, *free)))
        if not trial.suits or (self.goal.needs_divergence and "divergent" not in trial.seen.signs):
            yield from (move for path in own.keys() & self.hints.agreed for move in own[path])

    def _variety(self, choice: Choice) -> Iterator[Choice]:
        """The repaired path should run both whole and ragged, and on data in which a wrong lane shows."""
        if not any(map(_is_slow, self.trials)):
            yield from (replace(choice, size=size) for size in _sizes(choice.grid, choice.block))
            yield from (replace(choice, data=data) for data in ("0..99", WIDE_DATA))

    def _grid(self, block: Extent) -> Extent:
        if self.stated.grid or (self.hints.grid and prod(self.hints.grid) <= SMALL_GRID):
            return self.stated.grid or self.hints.grid or (1, 1, 1)
        return 2, 1, 1

    def _try(self, choice: Choice) -> Trial:
        for _ in range(MOST_REFITS):
            filled = self.fill(choice)
            if known := self._known.get(text := as_config(filled.launch)):
                return known
            trial = Trial(choice, filled, self.run(filled.launch, self._step_limit))
            self.steps += trial.seen.steps
            if self.steps >= 2 * MOST_STEPS or not (refitted := self._refitted(trial)):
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
        if "atomics" in seen.signs and (fresh := [name for name in seen.reordered if name not in choice.unordered]):
            return replace(choice, unordered=(*choice.unordered, *fresh))
        if not seen.outside or seen.outside[1] < 0:
            return None
        path, index = path_of(seen.outside[0]), seen.outside[1]
        if not path and self.stated.shared_bytes is None and index < MOST_SHARED_BYTES:
            return replace(choice, shared_bytes=min(max(1 << index.bit_length(), 1024), MOST_SHARED_BYTES))
        if index < (limit := trial.filled.limits.get(path, 0)):
            return replace(choice, lengths={**choice.lengths, path: min(4 << index.bit_length(), limit)})
        return None


def _is_slow(trial: Trial) -> bool:
    return trial.seen.fault is not None and trial.seen.fault.kind == "hang"


def _sizes(grid: Extent, block: Extent) -> list[int]:
    """Less than a warp, most of the grid with its last warp split, and all of it."""
    width = grid[0] * block[0]
    return list(dict.fromkeys([13, max(width - (19 if block[0] > 32 else 3), 1), width]))


def covering(trials: Sequence[Trial], most: int) -> list[Trial]:
    """The fewest that between them run the edits in every way that was seen, and one more with other sizes or data.

    A kernel is written for one block, so another block than the best trial's is taken only for what needs it.
    """
    if not trials:
        return []
    home = [trial for trial in trials if trial.choice.block == trials[0].choice.block]

    def ends(trial: Trial) -> set[Hashable]:
        return {*trial.seen.edits, *trial.seen.signs.keys() & {"divergent"}}

    reached = set[Hashable]().union(*map(ends, home))
    trials = [*home, *(trial for trial in trials if ends(trial) - reached)]
    chosen: list[Trial] = []
    covered: set[Hashable] = set()
    while len(chosen) < most and (rest := [trial for trial in trials if trial.features - covered]):
        chosen.append(max(rest, key=lambda trial: (trial.suits, not trial.blemishes, len(trial.features - covered))))
        covered |= chosen[-1].features
    for trial in sorted(home, key=lambda trial: -trial.seen.steps):
        is_new = all((trial.choice.size, trial.choice.data) != (each.choice.size, each.choice.data) for each in chosen)
        if len(chosen) < min(most, 2) and is_new and trial.suits and not trial.blemishes:
            chosen.append(trial)
    return chosen or home[:1]
