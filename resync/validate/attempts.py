"""One launch on the emulator and what came of it, and which of several speaks for a subject."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from resync.validate.cpu.backend import Emulation
from resync.validate.extract.edits import Pair, Site
from resync.validate.launch.spec import Launch, as_config
from resync.validate.launch.trials import Trial
from resync.validate.outcomes import Cause, NotRun, Outcome, Reach

VERDICT_ORDER = ("not-run", "sound", "same", "differs", "failed")


@dataclass(frozen=True)
class Attempt:
    launch: Launch
    pair: Pair
    emulation: Emulation
    trial: Trial | None = None  # if the launch was chosen

    @property
    def outcome(self) -> Outcome:
        own = self.emulation.outcome
        return replace(own, config=as_config(self.launch)) if self.trial else own

    @property
    def passed(self) -> bool:
        return self.emulation.outcome.verdict in ("same", "sound")

    @property
    def ran(self) -> frozenset[Site]:
        return (self.emulation.ran or frozenset()) if self.passed else frozenset()

    def annulled(self, reason: NotRun) -> Attempt:
        return replace(self, emulation=self.emulation._replace(outcome=Outcome.not_run(reason)))

    def if_an_edit_ran(self) -> Attempt:
        """Equal output says nothing of an edit that did not run."""
        is_idle = self.passed and self.pair.sites and not self.ran
        return self.annulled(NotRun("no edit runs with this launch", cause=Cause.NOT_REACHED)) if is_idle else self


def not_run(launch: Launch, pair: Pair, reason: NotRun, trial: Trial | None = None) -> Attempt:
    return Attempt(launch, pair, Emulation(Outcome.not_run(reason)), trial)


def deciding(attempts: Sequence[Attempt]) -> Attempt:
    """One launch that fails outweighs all that pass. Of those that did not run, the one that got furthest says most."""

    def weight(attempt: Attempt) -> tuple[object, ...]:
        trial, outcome = attempt.trial, attempt.emulation.outcome
        if attempt.passed:
            merits = (not (trial and trial.blemishes), len(attempt.ran), bool(attempt.emulation.ran_divergently))
            return VERDICT_ORDER.index(outcome.verdict), merits
        merits = (outcome.cause is Cause.OTHER_FAULT, trial is not None, outcome.cause is not Cause.BUILD)
        return VERDICT_ORDER.index(outcome.verdict), merits, trial.score if trial else ()

    return max(attempts, key=weight)


def reach_of(attempts: Sequence[Attempt]) -> Reach | None:
    """Edits in an overload that the kernel does not call are not counted."""
    passing = [attempt for attempt in attempts if attempt.ran]
    ran = {site for attempt in passing for site in attempt.ran}
    edits = {site for attempt in passing for site in attempt.emulation.linked}
    watched = {attempt.emulation.ran_divergently for attempt in passing} - {None}
    return Reach(len(edits), len(ran), any(watched) if watched else None) if ran else None
