"""What a run of the original says of a launch, and which of many launches are worth holding the rewrite to.

A trial *suits* if the original finishes inside its buffers, writes something and gives one result. It has a *blemish*
for each way in which its threads get into each other's cells.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntFlag
from typing import NamedTuple

from resync.validate.launch.choices import WIDE_DATA, Choice, Filled
from resync.validate.launch.spec import MAX_BLOCK, Launch
from resync.validate.outcomes import Fault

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
    leaning: Collection[Hashable] = ()  # the functions in which lanes met with only lock step to order them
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
    def is_slow(self) -> bool:
        return self.seen.fault is not None and self.seen.fault.kind == "hang"

    @property
    def diverges(self) -> bool:
        """Only some threads came to a barrier."""
        return "divergent" in self.seen.signs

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
            self.diverges,
            -meetings,
            "unset" not in seen.signs,
            seen.blocks,
        )


def covering(trials: Sequence[Trial], most: int) -> list[Trial]:
    """The fewest that between them run the edits in every way that was seen, then the longest, and one with wide data.

    A kernel is written for one block, so another block than the best trial's is taken only for what needs it.
    """
    if not trials:
        return []
    home = [trial for trial in trials if trial.choice.block == trials[0].choice.block]

    def ends(trial: Trial) -> set[Hashable]:
        return {*trial.seen.edits, *trial.seen.signs.keys() & {"divergent"}}

    def splits(trial: Trial) -> set[Hashable]:
        """A mask or a barrier is put to the test only where some threads skip it."""
        is_plausible = trial.suits and not trial.blemishes and not trial.launch.threads % 32
        return {
            (edit, way) for edit, ways in trial.seen.edits.items() for way in ways & Company.DIVERGENT if is_plausible
        }

    reached = set[Hashable]().union(*map(ends, home), *map(splits, home))
    trials = [*home, *(trial for trial in trials if (ends(trial) | splits(trial)) - reached)]
    chosen: list[Trial] = []
    covered: set[Hashable] = set()
    while len(chosen) < most and (rest := [trial for trial in trials if trial.features - covered]):
        chosen.append(max(rest, key=lambda trial: (trial.suits, not trial.blemishes, len(trial.features - covered))))
        covered |= chosen[-1].features
    clean = sorted((each for each in home if each.suits and not each.blemishes), key=lambda each: -each.seen.steps)
    for trial in (*clean[:1], *[each for each in clean if each.choice.data == WIDE_DATA][:1]):
        if len(chosen) < most and trial not in chosen:
            chosen.append(trial)
    return chosen or home[:1]
