"""The gpu backend, in two steps that may happen on different machines.

The emulator goes first wherever it can build the kernel. It finds faults that hardware forgives and the sanitizer
misses, such as a mask that names a lane which never comes.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from resync.validate import gpu_build
from resync.validate.cpu import DEFAULT_LIMIT, Emulation, emulate
from resync.validate.extract import Program
from resync.validate.gpu_runs import TIMED_REPEATS, microseconds, run_repeatably, sanitize
from resync.validate.judge import Pair, build_failure, judge_fault, judge_outputs, reference_limit, require_same_types
from resync.validate.launch import Launch
from resync.validate.memory import Setup, prepare, require_complete
from resync.validate.outcomes import DoesNotCompile, Fault, NotRun, Outcome, Timing
from resync.validate.preprocess import Version
from resync.validate.processes import scratch
from resync.validate.toolchain import device, legacy_nvcc

EMULATED_THREADS = 1 << 15
EMULATED_SECONDS = 20
PASCAL, SHIMMED, UNCHANGED = "compute_60 build", "shimmed build", "unchanged build"


@dataclass(frozen=True)
class Built:
    """What the run needs to know, beside the files `rewrite.*`, `original.*`, `setup.json` and `input`."""

    reference: str | None  # how the original was built, if it could be
    doubt: str | None  # why its output may not be what its author meant, or why it has no build
    emulated_same: str | None  # the emulator's account, if it ran the whole launch and found the outputs equal
    trusts_synccheck: bool
    notes: Sequence[str]


def time_on_gpu(
    versions: Sequence[Version], launch: Launch, limit: float = DEFAULT_LIMIT, repeats: int = TIMED_REPEATS
) -> list[float]:
    """Median microseconds of each version, taken in turns in one process. Raises `Fault` or `NotRun`.

    Legacy calls get `__activemask()` for their mask. A version that may hang is best timed in a call of its own.
    """
    _require_device()
    with scratch() as folder:
        programs = [folder / f"version{index}" for index in range(len(versions))]
        for version, program in zip(versions, programs, strict=True):
            extract = Program(version).extract_kernel(launch)
            require_complete(launch, extract)
            gpu_build.build_shimmed(extract, launch, program, unalign_barriers=False)
            require_same_types(program.with_suffix(".cubin"), programs[0].with_suffix(".cubin"))
        prepare(launch, extract, programs[0].with_suffix(".cubin"), folder)
        return microseconds(programs, limit, repeats)


def build(pair: Pair, folder: Path, limit: float) -> Built | Outcome:
    """An outcome where the verdict is clear without a GPU."""
    rewrite, original = folder / "rewrite", folder / "original"
    try:
        gpu_build.build(pair.rewrite, pair.launch, rewrite)
    except DoesNotCompile as error:
        return build_failure(pair, error, lambda: _build_reference(pair, original, divergent_barriers=False))
    prepare(pair.launch, pair.rewrite, rewrite.with_suffix(".cubin"), folder)
    try:
        emulation = emulate(pair, min(limit, EMULATED_SECONDS), EMULATED_THREADS)
    except NotRun as reason:
        emulation = Emulation(Outcome.not_run(reason))
    emulated = emulation.outcome
    if emulation.is_conclusive and emulated.verdict in ("failed", "differs"):
        return replace(emulated, notes=(*emulated.notes, "the emulator found this, so the GPU was not needed"))
    ran_clean = emulated.verdict in ("same", "sound")
    divergent = emulation.divergent_barriers
    if divergent is None:
        divergent = any(word.startswith("__syncthreads") or "bar.sync" in word for word in pair.original.vocabulary)
    reference: str | None
    try:
        reference = _build_reference(pair, original, divergent)
        if reference != PASCAL:
            require_same_types(original.with_suffix(".cubin"), rewrite.with_suffix(".cubin"))
        doubt = "the GPU may pair its barriers wrongly" if divergent else None
        if reference == SHIMMED and gpu_build.LEGACY_CALL.search(pair.original.text):
            doubt = "its legacy calls need a CUDA 12 compiler"
    except DoesNotCompile as error:
        reference, doubt = None, f"it does not compile: {error}"
    return Built(
        reference,
        doubt,
        emulated.detail if emulated.verdict == "same" and emulation.is_conclusive else None,
        # Version 13.0 reports false divergence in cooperative groups.
        trusts_synccheck=not (ran_clean and "cooperative_groups" in pair.rewrite.vocabulary),
        notes=() if ran_clean else (f"not checked by the emulator: {emulated.detail}",),
    )


def run(built: Built, folder: Path, limit: float) -> Outcome:
    _require_device()
    setup, rewrite, original = Setup.load(folder), folder / "rewrite", folder / "original"
    notes = list(built.notes)
    try:
        result = run_repeatably(setup, rewrite, limit)
        for tool in ("memcheck", "racecheck", "synccheck"):
            try:
                sanitize(rewrite, tool, limit)
            except Fault as fault:
                if tool != "synccheck" or built.trusts_synccheck:
                    raise
                notes.append(f"overruled by the emulator, since it errs on cooperative groups: {fault}")
    except Fault as fault:
        return judge_fault(setup, fault, lambda: sanitize(original, "memcheck", limit) if built.reference else None)
    outcome, timed = _compare(built, setup, folder, result.data, reference_limit(limit, result.seconds)), [rewrite]
    if outcome.verdict == "same":
        timed.insert(0, original)
    elif outcome.verdict == "sound" and built.emulated_same:
        notes.append(f"on the GPU, {outcome.detail}")
        outcome = Outcome("same", built.emulated_same, "lock step, on the CPU", notes=tuple(setup.notes))
    with suppress(Fault):  # an original that hangs only now and then costs the timing, and not the verdict
        *before, after = microseconds(timed, limit)
        outcome = replace(outcome, timing=Timing(before[0] if before else None, after))
    return replace(outcome, notes=(*outcome.notes, *notes))


def _compare(built: Built, setup: Setup, folder: Path, output: bytes, limit: float) -> Outcome:
    if built.reference is None:
        return judge_outputs(setup, folder, output, NotRun(built.doubt or ""))
    try:
        expected = run_repeatably(setup, folder / "original", limit).data
        outcome = judge_outputs(setup, folder, output, expected, built.doubt)
        if outcome.verdict == "differs":  # a race can give the same wrong answer every time
            sanitize(folder / "original", "racecheck", limit)
    except (Fault, NotRun) as obstacle:
        return judge_outputs(setup, folder, output, obstacle)
    return replace(outcome, reference=built.reference)


def _build_reference(pair: Pair, program: Path, divergent_barriers: bool) -> str:
    has_legacy_calls = bool(gpu_build.LEGACY_CALL.search(pair.original.text))
    # The old convergence does not rescue divergent barriers, and the shim often does.
    if (has_legacy_calls or not divergent_barriers or "asm" in pair.original.vocabulary) and (old := legacy_nvcc()):
        with suppress(DoesNotCompile):
            gpu_build.build_for_pascal(pair.original, pair.launch, program, old)
            return PASCAL
    gpu_build.build_shimmed(pair.original, pair.launch, program, divergent_barriers)
    return SHIMMED if has_legacy_calls or divergent_barriers else UNCHANGED


def _require_device() -> None:
    if device() is None:
        raise NotRun("there is no GPU here; use --backend cpu, or --build-only and then run on another machine")
