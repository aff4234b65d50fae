"""Running a binary on the emulator in runtime/."""

from __future__ import annotations

import math
import os
import re
import struct
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_
from pathlib import Path
from typing import NamedTuple

from resync.validate.cpu.binary import Binary
from resync.validate.launch.compare import first_difference, reordered
from resync.validate.launch.memory import Setup
from resync.validate.outcomes import Cause, Fault, NotRun
from resync.validate.processes import run

STRICT_SCHEDULES = 6
PAIRING_PASSES = 6
BYTES_PER_STEP = 32  # of input, which take as long to pass in and out
CHANCES = ("collision", "overlap", "undefined", "atomics")  # the only ways for a schedule to matter in lock step
UNWATCHED = {f"{prefix}mem{verb}" for prefix in ("", "__builtin_") for verb in ("cpy", "move", "set", "cmp")}
FAULTS = ("sync", "memory", "hang")


class Limit(NamedTuple):
    seconds: float
    steps: int = 0  # none


class Run(NamedTuple):
    reports: dict[str, str]  # by kind; see runtime/reports.cpp
    coverage: bytes = b""
    output: bytes = b""
    seconds: float = 0
    leaning: Sequence[int] = ()  # the tokens of the accesses that only lock step ordered

    def count(self, kind: str) -> int:
        return int(self.reports.get(kind, 0))

    @property
    def doubt(self) -> str | None:
        """Why a run in lock step may not be what the author meant."""
        return self.reports.get("doubt")

    def company(self, hooks: Iterable[int]) -> int:
        base = self.count("base")
        return reduce(or_, (self.coverage[hook - base] for hook in hooks), 0) if self.coverage else 0


class Stopped(Fault):
    """With what the run showed up to there."""

    run = Run({})
    reordered: tuple[str, ...] = ()  # the buffers in which two runs with atomics differ only by order


class Emulator:
    """Runs binaries on the input in a folder. With `max_threads`, a larger launch runs its first and last blocks."""

    def __init__(self, setup: Setup, folder: Path, max_threads: int | None = None) -> None:
        self.setup, self.folder = setup, folder
        blocks = math.prod(setup.grid)
        self.blocks = min(blocks, max_threads // math.prod(setup.block)) if max_threads else blocks
        self.is_whole = self.blocks == blocks
        self.steps = 0  # of all runs

    def strictly(self, binary: Binary, limit: Limit) -> Run:
        self._plan(binary)
        first = self._run(binary, 0, limit)
        for schedule in range(1, STRICT_SCHEDULES):
            self._require_same(first, self._run(binary, schedule, limit))
        return first

    def in_lock_step(self, binary: Binary, limit: Limit) -> Run:
        self._plan(binary)
        pairings = self.folder / "pairings"
        pairings.write_bytes(b"")
        for _ in range(PAIRING_PASSES):
            known = pairings.stat().st_size
            try:
                first = self._run(binary, 1, limit, pairings)
            except Fault:  # perhaps only for want of the pairings that it has just found
                if pairings.stat().st_size == known:
                    raise
            if pairings.stat().st_size == known:
                if first.reports.keys().isdisjoint(CHANCES) and binary.extract.vocabulary.isdisjoint(UNWATCHED):
                    # A second run would give the same. It counts nonetheless, so that luck buys no longer search.
                    self._spend(first)
                else:
                    self._require_same(first, self._run(binary, 0, limit, pairings))
                return first
        raise Stopped("sync", "it is not clear which of its barriers belong together")

    def _plan(self, binary: Binary) -> None:
        setup, variables = self.setup, list(binary.extract.variables)
        plan: list[object] = [
            os.getpid(),
            *setup.grid,
            *setup.block,
            setup.shared_bytes,
            int(setup.clears_shared),
            -(-self.blocks // 2),
            self.blocks // 2,
        ]
        plan += [len(binary.shared_variables), *(int(number) for each in binary.shared_variables for number in each)]
        for region in setup.regions:
            if region.kind == "global" and region.name not in variables:
                raise NotRun(f"only one version has the variable `{region.name}`", cause=Cause.SETTINGS)
            plan += [region.kind, variables.index(region.name) if region.kind == "global" else 0, f'"`{region.name}`"']
            plan += [region.size, struct.calcsize(region.format), len(region.pointers)]
            plan += [number for pointer in region.pointers for number in pointer]
        (self.folder / "plan").write_text(" ".join(map(str, plan)))

    def _spend(self, run: Run) -> None:
        self.steps += run.count("steps") + (self.folder / "input").stat().st_size // BYTES_PER_STEP

    def _require_same(self, first: Run, other: Run) -> None:
        if difference := first_difference(self.setup, first.output, other.output, ("once", "once")):
            fault = Stopped(
                "sync", f"the output depends on the order of threads or on an undefined value: {difference}"
            )
            fault.run = first
            if "atomics" in first.reports:
                fault.reordered = tuple(reordered(self.setup, first.output, other.output))
            raise fault

    def _run(self, binary: Binary, schedule: int, limit: Limit, *pairings: Path) -> Run:
        plan, given, output, coverage = (self.folder / name for name in ("plan", "input", "output", "coverage"))
        finished = run(
            [binary.path, str(schedule), str(limit.steps), plan, given, output, coverage, *pairings], limit.seconds
        )
        if finished.status is None:
            raise Stopped("hang", f"it did not finish in {limit.seconds:.3g} s")
        raw = {kind: text for kind, _, text in (line.partition(" ") for line in finished.errors.splitlines())}
        if "steps" not in raw:
            reason = f"the emulator stopped with status {finished.status}: {finished.errors.strip()[-200:]}"
            raise NotRun(reason, cause=Cause.UNSUPPORTED)
        leaning = [stack[0] for stack in _stacks(raw.pop("leaning", ""), binary)]
        reports = {kind: _with_lines(text, binary) for kind, text in raw.items()}
        seen = Run(reports, coverage.read_bytes(), leaning=leaning)
        self._spend(seen)
        if "unsupported" in raw:
            raise NotRun(f"the cpu backend does not support {seen.reports['unsupported']}", cause=Cause.UNSUPPORTED)
        for kind in FAULTS:
            if kind in raw:
                fault = Stopped(kind, seen.reports[kind], _stacks(raw[kind], binary))  # type: ignore[arg-type]
                fault.run = seen
                raise fault
        return seen._replace(output=output.read_bytes(), seconds=finished.seconds)


_ADDRESSES = re.compile(r"\{((?: [\da-f]+)*)\}")


def _tokens(addresses: str, binary: Binary) -> list[int]:
    return [token for each in addresses.split() if (token := binary.token_at(int(each, 16))) is not None]


def _stacks(message: str, binary: Binary) -> list[list[int]]:
    return [stack for listed in _ADDRESSES.findall(message) if (stack := _tokens(listed, binary))]


def _with_lines(message: str, binary: Binary) -> str:
    """Replace each list of code addresses with its innermost line of the user's."""
    return _ADDRESSES.sub(
        lambda listed: next(map(binary.place_of, _tokens(listed[1], binary)), "an unknown line"), message
    )
