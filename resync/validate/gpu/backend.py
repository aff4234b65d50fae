"""The gpu backend, in two steps that may happen on different machines.

The emulator goes first wherever it can build the kernel. It finds faults that hardware forgives and the sanitizer
misses, such as a mask that names a lane which never comes. It also chooses the launch, and sees which edits run.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from resync.validate.cpu.backend import DEFAULT_LIMIT, Emulation
from resync.validate.cpu.host_source import OPTIONAL_HEADERS
from resync.validate.extract.cutting import Extract, cut_for
from resync.validate.extract.edits import Pair
from resync.validate.extract.program import Program
from resync.validate.extract.version import Version
from resync.validate.gpu import build as nvcc
from resync.validate.gpu import registers
from resync.validate.gpu.runs import TIMED_REPEATS, Unrepeatable, microseconds, run_repeatably, sanitize
from resync.validate.judge import (
    build_failure,
    completed,
    judge_fault,
    judge_outputs,
    reference_seconds,
    require_same_types,
)
from resync.validate.launch.memory import Setup, prepare
from resync.validate.launch.spec import Launch
from resync.validate.outcomes import DoesNotCompile, Fault, NotRun, Outcome, Timing
from resync.validate.processes import scratch
from resync.validate.toolchain import device, legacy_nvcc

EMULATED_THREADS = 1 << 15
EMULATED_SECONDS = 20
PASCAL, SHIMMED, UNCHANGED = "compute_60 build", "shimmed build", "unchanged build"
ON_CPU = "lock step, on the CPU"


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
        paths, interfaces = [folder / f"version{index}" for index in range(len(versions))], []
        for program, path in zip(map(Program, versions), paths, strict=True):
            extract = cut_for(program, program.root_of(launch), launch, {})
            nvcc.build_shimmed(extract, path, unalign_barriers=False)
            interfaces.append(nvcc.interface_of(extract, folder))
            require_same_types(interfaces[0], interfaces[-1])
        prepare(completed(launch, extract, interfaces[-1]).launch, interfaces[-1], folder).save(folder)
        return microseconds(paths, limit, repeats)


def obstacle(pair: Pair, blemishes: frozenset[str]) -> str | None:
    """Why a launch that the emulator has run would say nothing on a GPU."""
    if any(map(OPTIONAL_HEADERS["textures.h"].fullmatch, pair.rewrite.vocabulary)):
        return "a launch cannot bind a texture"
    if pair.launch.clear_shared or "cleared" in blemishes:
        return "its shared memory cannot be cleared"
    if blemishes - {"race"}:
        return "in the launches that were found, threads meet in a cell or break its alignment"
    return None


def build(pairs: Sequence[Pair], emulation: Emulation, blocks: Sequence[int], folder: Path) -> Built | Outcome:
    """An outcome where the verdict is clear without a GPU.

    The first pair is whole. The last lacks what the host compiler rejected, which nvcc may reject too.
    """
    try:
        pair, resources = _first_that_builds(pairs, folder / "rewrite")
    except DoesNotCompile as error:
        return build_failure(pairs[-1], error, lambda: _build_reference(pairs[-1].original, folder / "original", False))
    interface = nvcc.interface_of(pair.rewrite, folder)
    prepare(completed(pair.launch, pair.rewrite, interface).launch, interface, folder).save(folder)
    emulated, divergent = emulation.outcome, emulation.divergent_barriers
    ran_clean = emulated.verdict in ("same", "sound")
    notes = [note for note in emulated.notes if note.startswith("took")]
    notes += (
        [] if ran_clean else [f"not checked by the emulator, so it is not known which edits ran: {emulated.detail}"]
    )
    if divergent is None:
        divergent = any(word.startswith("__syncthreads") or "bar.sync" in word for word in pair.original.vocabulary)
    with suppress(DoesNotCompile):
        before = nvcc.build_shimmed(pair.original, folder / "measured", unalign_barriers=False)
        if failure := registers.failure(before, resources, blocks):
            return failure
        notes += registers.notes(before, resources)
        if emulation.ran is None:
            require_same_types(nvcc.interface_of(pair.original, folder), interface)
    return Built(
        *_reference(pair.original, folder / "original", divergent),
        emulated.detail if emulated.verdict == "same" and emulation.is_conclusive else None,
        # Version 13.0 reports false divergence in cooperative groups.
        trusts_synccheck=not (ran_clean and "cooperative_groups" in pair.rewrite.vocabulary),
        notes=notes,
    )


def _first_that_builds(pairs: Sequence[Pair], program: Path) -> tuple[Pair, nvcc.Resources]:
    for pair in pairs[:-1]:
        with suppress(DoesNotCompile):
            if pair.rewrite.tokens.words != pairs[-1].rewrite.tokens.words:
                return pair, nvcc.build(pair.rewrite, program)
    return pairs[-1], nvcc.build(pairs[-1].rewrite, program)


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
        if built.emulated_same and built.reference and _varies_too(fault, setup, original, limit):
            # The emulator gives a local that is never set one value, and a GPU does not.
            return Outcome("same", built.emulated_same, ON_CPU, notes=(*notes, f"on the GPU, in both versions {fault}"))
        if built.emulated_same and isinstance(fault, Unrepeatable):
            raise NotRun(f"only on the GPU, {fault}; a local that is never set can do that") from fault
        return judge_fault(fault, lambda: sanitize(original, "memcheck", limit) if built.reference else None)
    outcome, timed = _compare(built, setup, folder, result.data, reference_seconds(limit, result.seconds)), [rewrite]
    if outcome.verdict == "same":
        timed.insert(0, original)
    elif outcome.verdict == "sound" and built.emulated_same:
        notes.append(f"on the GPU, {outcome.detail}")
        outcome = Outcome("same", built.emulated_same, ON_CPU)
    with suppress(Fault):  # an original that hangs only now and then costs the timing, and not the verdict
        *before, after = microseconds(timed, limit)
        outcome = replace(outcome, timing=Timing(before[0] if before else None, after))
    return outcome.with_note(*notes)


def _varies_too(fault: Fault, setup: Setup, original: Path, limit: float) -> bool:
    try:
        if isinstance(fault, Unrepeatable):
            run_repeatably(setup, original, limit)
    except Fault as other:
        return isinstance(other, Unrepeatable)
    return False


def _compare(built: Built, setup: Setup, folder: Path, output: bytes, limit: float) -> Outcome:
    if built.reference is None:
        return judge_outputs(setup, folder, output, NotRun(built.doubt or ""))
    try:
        expected = run_repeatably(setup, folder / "original", limit).data
        outcome = judge_outputs(setup, folder, output, expected, built.doubt)
        if outcome.verdict == "differs":  # a race can give the same wrong answer every time
            sanitize(folder / "original", "racecheck", limit)
    except (Fault, NotRun) as reason:
        return judge_outputs(setup, folder, output, reason)
    return replace(outcome, reference=built.reference)


def _reference(original: Extract, program: Path, divergent_barriers: bool) -> tuple[str | None, str | None]:
    """How the original was built, and why it may be no reference."""
    try:
        how = _build_reference(original, program, divergent_barriers)
    except DoesNotCompile as error:
        return None, f"it does not compile: {error}"
    if how == SHIMMED and _has_legacy_calls(original):
        return how, "its legacy calls need a CUDA 12 compiler"
    return how, "the GPU may pair its barriers wrongly" if divergent_barriers else None


def _build_reference(original: Extract, program: Path, divergent_barriers: bool) -> str:
    has_legacy_calls = _has_legacy_calls(original)
    # The old convergence does not rescue divergent barriers, and the shim often does.
    if (has_legacy_calls or not divergent_barriers or "asm" in original.vocabulary) and (old := legacy_nvcc()):
        with suppress(DoesNotCompile):
            nvcc.build_for_pascal(original, program, old)
            return PASCAL
    nvcc.build_shimmed(original, program, divergent_barriers)
    return SHIMMED if has_legacy_calls or divergent_barriers else UNCHANGED


def _has_legacy_calls(extract: Extract) -> bool:
    return any(nvcc.LEGACY_CALL.fullmatch(word) or nvcc.LEGACY_PTX.search(word) for word in extract.vocabulary)


def _require_device() -> None:
    if device() is None:
        raise NotRun("there is no GPU here; use --backend cpu, or --build-only and then run on another machine")
