"""From the emulator to the GPU. The emulator's verdict stands where a GPU can add nothing to it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from resync.validate.attempts import Attempt
from resync.validate.extract.edits import Comparison
from resync.validate.gpu import backend as gpu
from resync.validate.judge import Incomplete
from resync.validate.outcomes import Cause, Outcome
from resync.validate.subjects import Subject


class Handed(NamedTuple):
    outcome: Outcome  # final, unless there is a build
    backend: str = "gpu"
    built: gpu.Built | None = None


def hand_over(subject: Subject, attempt: Attempt, folder: Path) -> Handed:
    outcome, launch, trial = attempt.outcome, attempt.launch, attempt.trial
    if outcome.is_against and attempt.emulation.is_conclusive:
        return Handed(outcome.with_note("the emulator found this, so the GPU was not needed"))
    if outcome.verdict == "not-run" and not _may_do_better(attempt):
        return Handed(outcome)
    if obstacle := gpu.obstacle(attempt.pair, trial.blemishes if trial else frozenset()):
        return Handed(outcome.with_note(f"not run on the GPU: {obstacle}"), "cpu")
    if not trial and subject.from_source and not attempt.passed:
        launch = replace(subject.from_source, template_arguments=launch.template_arguments)
    folder.mkdir()
    assert isinstance(subject.comparison, Comparison)
    pairs = [subject.comparison.pair(launch, {}), replace(attempt.pair, launch=launch)]
    try:
        state = gpu.build(pairs, attempt.emulation, subject.real_blocks, folder)
    except Incomplete as lack:
        return Handed(replace(outcome, config=lack.config).with_note(f"a GPU could run it, but {lack}"))
    if isinstance(state, gpu.Built):
        return Handed(outcome, built=state)
    if state.verdict == "not-run" and attempt.passed and trial:
        return Handed(outcome.with_note(f"not run on the GPU: {state.detail}"), "cpu")
    return Handed(state)


def _may_do_better(attempt: Attempt) -> bool:
    """A GPU has more of CUDA, more time and room for every block, but it cannot choose a launch."""
    if attempt.trial or attempt.outcome.cause is Cause.OTHER_FAULT:
        return False
    return attempt.outcome.cause is not Cause.NOT_REACHED or not attempt.emulation.is_conclusive
