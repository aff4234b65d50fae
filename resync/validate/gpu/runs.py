"""Running built kernels on the GPU: plainly, under compute-sanitizer, or against the clock."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from resync.validate.launch.compare import first_difference
from resync.validate.launch.memory import Setup
from resync.validate.outcomes import Fault, NotRun
from resync.validate.processes import Finished, run
from resync.validate.toolchain import GPU_RUNNER, START_LIMIT, sanitizer

REPEATS = 3
TIMED_REPEATS = 200
SANITIZER_SLOWDOWN = 5


class Unrepeatable(Fault):
    pass


class Output(NamedTuple):
    data: bytes
    seconds: float


def run_repeatably(setup: Setup, program: Path, limit: float) -> Output:
    finished = run(_command("run", [program], limit, REPEATS), START_LIMIT + REPEATS * limit)
    _require_success(finished)
    first, *others = (program.with_suffix(f".output{repeat}").read_bytes() for repeat in range(REPEATS))
    for other in others:
        if difference := first_difference(setup, first, other, ("in one run", "in another")):
            raise Unrepeatable("sync", f"the output is not repeatable: {difference}")
    return Output(first, max(map(float, re.findall(r"(?m)^seconds (.*)", finished.errors))))


def microseconds(programs: Sequence[Path], limit: float, repeats: int = TIMED_REPEATS) -> list[float]:
    finished = run(_command("time", programs, limit, repeats), START_LIMIT + 5 * len(programs) * limit)
    _require_success(finished)
    return list(json.loads(finished.output))


def sanitize(program: Path, tool: str, limit: float) -> None:
    """It exits with 0 whatever it finds, and rates hazards within a warp as warnings, so read its summary."""
    limit *= SANITIZER_SLOWDOWN
    options = ["--tool", tool, "--report-api-errors", "no", "--show-backtrace", "no", "--print-limit", "1"]
    finished = run([sanitizer(), *options, *_command("run", [program], limit, 1)], START_LIMIT + limit)
    lines = [line for line in map(str.strip, re.findall(r"(?m)^=========(.*)", finished.output)) if line]
    report = " ".join(line for line in lines[1:4] if "SUMMARY" not in line).replace(f"{Path.cwd()}/", "")
    summary = re.search(r"SUMMARY: (\d+) ", finished.output)
    if "not supported" in finished.output or not summary:
        raise NotRun(f"compute-sanitizer's {tool} did not run: {report or finished.errors.strip() or 'time limit'}")
    if int(summary[1]):
        raise Fault("memory" if tool == "memcheck" else "sync", f"{tool}: {' '.join(report.split())}")
    try:
        _require_success(finished)
    except Fault as fault:
        raise NotRun(f"under compute-sanitizer's {tool}, {fault}") from fault


def _command(mode: str, programs: Sequence[Path], limit: float, repeats: int) -> list[str]:
    return [*GPU_RUNNER, mode, str(programs[0].parent), str(limit), str(repeats), *(each.name for each in programs)]


def _require_success(finished: Finished) -> None:
    if finished.status is None:
        raise NotRun("the GPU did not answer")
    if finished.status:
        kind, _, message = (finished.errors.splitlines() or [f"- status {finished.status}"])[-1].partition(" ")
        if kind == "hang" or kind == "memory" or kind == "sync":
            raise Fault(kind, message)  # type: ignore[arg-type]
        raise NotRun(f"the GPU could not run the kernel: {message}")
