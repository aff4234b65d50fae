"""From what the runs showed to a verdict, the same way for the CPU and the GPU."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from resync.project.options import ConfigError
from resync.validate.compare import agreement, first_difference
from resync.validate.extract import Extract
from resync.validate.launch import Launch
from resync.validate.memory import Setup, suggested_config
from resync.validate.outcomes import DoesNotCompile, Fault, NotRun, Outcome
from resync.validate.values import read_signature

ADVICE = {"memory": "check that the launch fits the kernel", "hang": "try a smaller launch or a longer --timeout"}


class Pair(NamedTuple):
    launch: Launch
    original: Extract
    rewrite: Extract


def reference_limit(limit: float, rewrite_seconds: float) -> float:
    """Many originals hang. One that is this much slower than its rewrite is not worth the wait."""
    return min(limit, 5 + 100 * rewrite_seconds)


def require_same_types(original: Path, rewrite: Path) -> None:
    if read_signature(original) != read_signature(rewrite):
        raise ConfigError("the original and the rewrite take different parameters, so one launch cannot run both")


def build_failure(pair: Pair, error: DoesNotCompile, build_original: Callable[[], object]) -> Outcome:
    """The rewrite is to blame only if the original builds the same way, with no less to go on."""
    with suppress(DoesNotCompile):
        build_original()
        if set(pair.rewrite.outside_headers) <= set(pair.original.outside_headers):
            return Outcome("failed", f"the rewrite does not compile: {error}")
    if str(error).startswith("launch of"):  # the source's arguments often name a parameter of the host's template
        detail = f"its template arguments or variables do not compile: {error}"
        return Outcome("not-run", detail, config=suggested_config(pair.launch, pair.rewrite))
    own = [name for name in pair.rewrite.outside_headers if name.endswith((".h", ".cuh", ".hpp"))]
    hint = f"not found in the project: {', '.join(own[:12])}; give -I for any that is part of it"
    return Outcome("not-run", f"the kernel does not build here: {error}", notes=(hint,) if own else ())


def judge_fault(setup: Setup, fault: Fault, run_original: Callable[[], object]) -> Outcome:
    """The launch is to blame where the original, too, leaves its buffers or runs out of time."""
    if fault.kind in ADVICE:
        try:
            run_original()
        except Fault as other:
            if other.kind == fault.kind:
                detail = f"{fault}; the original fails too, so {ADVICE[fault.kind]}"
                return Outcome("not-run", detail, notes=tuple(setup.notes))
        except NotRun:
            pass
    return Outcome("failed", str(fault), notes=tuple(setup.notes))


def judge_outputs(
    setup: Setup, folder: Path, rewrite: bytes, original: bytes | Exception, doubt: str | None = None
) -> Outcome:
    """For a rewrite that ran clean. `doubt` says why the original's output may not be what its author meant."""
    notes, before = tuple(setup.notes), (folder / "input").read_bytes()
    equal = agreement(setup, before, rewrite if isinstance(original, Exception) else original, rewrite)
    if equal is None:
        return Outcome("not-run", "with this launch the kernel changes no buffer, which proves nothing", notes=notes)
    if isinstance(original, Exception):
        return Outcome("sound", f"the original gives nothing to compare with: {original}", notes=notes)
    difference = first_difference(setup, original, rewrite, ("in the original", "in the rewrite"))
    if difference is None:
        return Outcome("same", equal, notes=notes)
    if doubt:
        return Outcome("sound", f"the original is no reference: {doubt}", notes=(*notes, difference))
    return Outcome("differs", difference, notes=notes)
