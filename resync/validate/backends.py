"""Choosing a backend, and taking each launch through it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from resync.validate import bundle, gpu, toolchain
from resync.validate.cpu import DEFAULT_LIMIT, emulate
from resync.validate.extract import Program
from resync.validate.judge import Pair
from resync.validate.launch import Launch
from resync.validate.memory import require_complete
from resync.validate.outcomes import DoesNotCompile, NotRun, Outcome, Result
from resync.validate.processes import in_parallel, scratch
from resync.validate.scope import Scope

Value = TypeVar("Value")


def strongest_backend() -> str:
    """Every backend needs a host compiler, so the weakest that can be chosen is `cpu`."""
    with suppress(NotRun):
        if toolchain.nvcc() and toolchain.sanitizer() and toolchain.device():
            return "gpu"
    return "cpu"


@dataclass(frozen=True)
class Runner:
    backend: str
    limit: float = DEFAULT_LIMIT
    jobs: int = 1
    progress: Callable[[int, int], None] = lambda done, total: None

    def run(self, scope: Scope) -> list[tuple[Launch, Result]]:
        """A result for each launch whose kernel the rewrite changes."""
        if self.backend == "cpu":
            found = self._each_pair(scope, lambda pair, index: emulate(pair, self.limit).outcome)
            return [(launch, Result(launch.file, launch.label, "cpu", outcome)) for launch, _, outcome in found]
        with scratch() as folder:
            launches, entries = self.build(scope, folder)
            return list(zip(launches, self.run_built(entries, folder), strict=True))

    def build(self, scope: Scope, folder: Path) -> tuple[list[Launch], list[bundle.Entry]]:
        def build_one(pair: Pair, index: int) -> gpu.Built | Outcome:
            (folder / str(index)).mkdir()
            return gpu.build(pair, folder / str(index), self.limit)

        found = self._each_pair(scope, build_one)
        entries = [bundle.Entry(launch.file, launch.label, str(index), state) for launch, index, state in found]
        return [launch for launch, _, _ in found], entries

    def run_built(self, entries: Sequence[bundle.Entry], folder: Path) -> list[Result]:
        """One at a time, or the timings would measure each other."""
        results = []
        for done, (path, subject, name, state) in enumerate(entries):
            self.progress(done, len(entries))
            try:
                outcome = state if isinstance(state, Outcome) else gpu.run(state, folder / name, self.limit)
            except NotRun as reason:
                outcome = Outcome.not_run(reason)
            results.append(Result(path, subject, "gpu", outcome))
        return results

    def _each_pair(self, scope: Scope, work: Callable[[Pair, int], Value]) -> list[tuple[Launch, int, Value | Outcome]]:
        launches = scope.launches()
        # A kernel whose launches are all kept for the other backend must not pass in silence.
        usable = {(launch.file, launch.kernel) for launch in launches if self.backend in launch.backends}
        launches = [
            each for each in launches if self.backend in each.backends or (each.file, each.kernel) not in usable
        ]
        programs = _Programs(scope)

        def take(index: int) -> Value | Outcome | None:
            try:
                pair = self._pair(programs, launches[index])
                return work(pair, index) if isinstance(pair, Pair) else pair
            except NotRun as reason:
                return Outcome.not_run(reason)

        values = in_parallel(take, range(len(launches)), self.jobs, self.progress)
        return [(launches[index], index, value) for index, value in enumerate(values) if value is not None]

    def _pair(self, programs: _Programs, launch: Launch) -> Pair | Outcome | None:
        original = programs.read(launch.file, is_rewrite=False).extract_kernel(launch)
        try:
            rewrite = programs.read(launch.file, is_rewrite=True).extract_kernel(launch)
        except DoesNotCompile as error:
            return Outcome("failed", f"the rewrite does not compile: {error}")
        except NotRun:
            return Outcome("failed", "the rewrite no longer defines this kernel")
        if original.words == rewrite.words and "kernel" not in programs.scope.stated:
            return None
        if self.backend not in launch.backends:
            raise NotRun(f"`backends` keeps this launch from the {self.backend}")
        require_complete(launch, original)
        return Pair(launch, original, rewrite)


class _Programs:
    """A file may hold many kernels, and is read once. Only the last few files are kept."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.read = lru_cache(8)(self._read)

    def _read(self, file: Path, is_rewrite: bool) -> Program:
        return Program(self.scope.rewrite(file) if is_rewrite else self.scope.original(file))
