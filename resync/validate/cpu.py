"""The cpu backend: the rewrite runs strictly, and the original as its author meant it."""

from __future__ import annotations

import struct
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from resync.validate import emulator
from resync.validate.compare import contents
from resync.validate.emulator import Emulator, Run
from resync.validate.extract import Extract, Program
from resync.validate.judge import Pair, build_failure, judge_fault, judge_outputs, reference_limit, require_same_types
from resync.validate.launch import Launch
from resync.validate.memory import prepare, require_complete
from resync.validate.outcomes import DoesNotCompile, Fault, NotRun, Outcome
from resync.validate.preprocess import Version
from resync.validate.processes import scratch

DEFAULT_LIMIT = 60.0


class Emulation(NamedTuple):
    outcome: Outcome
    is_conclusive: bool = True  # False where a GPU may yet do better: at the time limit, or on a sample
    divergent_barriers: bool | None = None  # in the original, if that ran


def run_on_cpu(version: Version, launch: Launch, limit: float = DEFAULT_LIMIT) -> dict[str, list[Any]]:
    """The buffers after a strict run, by name. Raises `Fault` or `NotRun`. A struct's element is a tuple."""
    extract = Program(version).extract_kernel(launch)
    require_complete(launch, extract)
    with scratch() as folder:
        program = emulator.build(extract, launch, folder / "kernel", legacy=False)
        setup = prepare(launch, extract, program, folder)
        output = Emulator(setup, folder).strictly(program, limit).output
    return {
        region.name: [cells[0] if len(cells) == 1 else cells for cells in struct.iter_unpack(region.format, data)]
        for region, data in contents(setup, output)
    }


def emulate(pair: Pair, limit: float, max_threads: int | None = None) -> Emulation:
    with scratch() as folder:

        def build(extract: Extract) -> Path:
            is_original = extract is pair.original
            return emulator.build(
                extract, pair.launch, folder / ("original" if is_original else "rewrite"), is_original
            )

        try:
            rewrite = build(pair.rewrite)
        except DoesNotCompile as error:
            return Emulation(build_failure(pair, error, lambda: build(pair.original)), is_conclusive=False)
        setup = prepare(pair.launch, pair.rewrite, rewrite, folder)
        machine = Emulator(setup, folder, max_threads)
        try:
            result = machine.strictly(rewrite, limit)
        except Fault as fault:
            outcome = judge_fault(setup, fault, lambda: machine.in_lock_step(build(pair.original), limit))
            return Emulation(outcome, is_conclusive=fault.kind != "hang")
        try:
            original = build(pair.original)
            require_same_types(original, rewrite)
            reference, how = _reference(machine, original, reference_limit(limit, result.seconds))
        except (Fault, NotRun) as obstacle:
            outcome = judge_outputs(setup, folder, result.output, obstacle)
            return Emulation(outcome, machine.is_whole)
        outcome = judge_outputs(setup, folder, result.output, reference.output, reference.doubt)
        is_conclusive = machine.is_whole or outcome.verdict == "differs"
        return Emulation(replace(outcome, reference=how), is_conclusive, reference.divergent_barriers)


def _reference(machine: Emulator, original: Path, limit: float) -> tuple[Run, str]:
    # Code that keeps today's rules means what they say, which may be more than lock step allows.
    with suppress(Fault):
        return machine.strictly(original, limit), "strict, on the CPU"
    return machine.in_lock_step(original, limit), "lock step, on the CPU"
