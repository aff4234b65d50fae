"""From what the runs showed to a verdict, the same way for the CPU and the GPU."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from resync.syntax.predefined import comes_with_compiler
from resync.validate.extract.cutting import GENERATED, Extract
from resync.validate.extract.edits import Pair
from resync.validate.launch.choices import Choice, Filled, filled, with_guessed_buffers
from resync.validate.launch.compare import agreement, first_difference
from resync.validate.launch.layouts import Layout
from resync.validate.launch.memory import Interface, Setup, require_names
from resync.validate.launch.spec import Launch, as_config
from resync.validate.outcomes import BadLaunch, Cause, DoesNotCompile, Fault, NotRun, Outcome

ADVICE = {"memory": "check that the launch fits the kernel", "hang": "try a smaller launch or a longer --timeout"}


class Incomplete(NotRun):
    pass


def completed(launch: Launch, extract: Extract, interface: Interface) -> Filled:
    """A launch that states all but some buffers."""
    require_names(launch, interface)
    lacks_bytes = launch.shared_bytes is None and extract.has_dynamic_shared
    if not lacks_bytes and (found := with_guessed_buffers(launch, interface)):
        return found
    choice = Choice(launch.grid or (4, 1, 1), launch.block or (256, 1, 1), 1000, 4096 * lacks_bytes)
    example = filled(launch, interface, choice)
    lacking = [
        key
        for key, lacks in (("grid", not launch.grid), ("block", not launch.block), ("shared-bytes", lacks_bytes))
        if lacks
    ]
    lacking += [path for path in example.options if path not in example.limits]
    raise Incomplete(f"no launch gives its {', '.join(lacking)}", as_config(example.launch), Cause.SETTINGS)


def reference_seconds(limit: float, rewrite_seconds: float) -> float:
    """Many originals hang. One that is this much slower than its rewrite is not worth the wait."""
    return min(limit, 5 + 100 * rewrite_seconds)


def require_same_types(original: Interface, rewrite: Interface) -> None:
    def shape(layout: Layout) -> list[object]:
        return [layout.format, *(leaf.element.format for _, leaf in layout.leaves if leaf.element)]

    if list(map(shape, original.parameters.values())) != list(map(shape, rewrite.parameters.values())):
        raise BadLaunch("the original and the rewrite take different parameters, so one launch cannot run both")


def build_failure(pair: Pair, error: DoesNotCompile, build_original: Callable[[], object]) -> Outcome:
    """The rewrite is to blame only if the original builds the same way, with no less to go on."""
    headers, is_in_launch = pair.rewrite.program.outside_headers, str(error).startswith(GENERATED)
    with suppress(DoesNotCompile):
        build_original()
        if set(headers) <= set(pair.original.program.outside_headers) and not is_in_launch:
            return Outcome("failed", f"the rewrite does not compile: {error}")
    own = [name for name in headers if name.endswith((".h", ".cuh", ".hpp")) and not comes_with_compiler(name)]
    notes = (f"not found in the project: {', '.join(own[:12])}; give -I for any that is part of it",) if own else ()
    if pair.launch.template_arguments:
        detail = f"it does not build with these template arguments: {error}"
        return Outcome("not-run", detail, notes=notes, config=as_config(pair.launch), cause=Cause.BUILD)
    return Outcome("not-run", f"it does not build here: {error}", notes=notes, cause=Cause.BUILD)


def judge_fault(fault: Fault, run_original: Callable[[], object]) -> Outcome:
    """The launch is to blame where the original, too, leaves its buffers or runs out of time."""
    if fault.kind in ADVICE:
        try:
            run_original()
        except Fault as other:
            if other.kind == fault.kind:
                return Outcome(
                    "not-run", f"{fault}; the original fails too, so {ADVICE[fault.kind]}", cause=Cause.NO_LAUNCH
                )
        except NotRun:
            pass
    return Outcome("failed", str(fault))


def judge_outputs(
    setup: Setup, folder: Path, rewrite: bytes, original: bytes | Exception, doubt: str | None = None
) -> Outcome:
    """For a rewrite that ran clean. `doubt` says why the original's output may not be what its author meant."""
    equal = agreement(
        setup, (folder / "input").read_bytes(), rewrite if isinstance(original, Exception) else original, rewrite
    )
    if equal is None:
        return Outcome(
            "not-run", "with this launch the kernel changes no buffer, which proves nothing", cause=Cause.NO_LAUNCH
        )
    if isinstance(original, Exception):
        return Outcome("sound", f"the original gives nothing to compare with: {original}")
    difference = first_difference(setup, original, rewrite, ("in the original", "in the rewrite"))
    if difference is None:
        return Outcome("same", equal)
    if doubt:
        return Outcome("sound", f"the original is no reference: {doubt}", notes=(difference,))
    return Outcome("differs", difference)
