"""Takes every subject of a scope through a backend."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from resync.project import ConfigError
from resync.validate import toolchain
from resync.validate.attempts import Attempt, deciding, reach_of
from resync.validate.cpu.backend import DEFAULT_LIMIT
from resync.validate.examining import Examination
from resync.validate.extract.edits import Comparison, Lacking
from resync.validate.gpu import backend as gpu
from resync.validate.gpu import bundle, registers
from resync.validate.handover import hand_over
from resync.validate.launch.spec import as_config
from resync.validate.outcomes import BadLaunch, Cause, NotRun, Outcome, Place, Result
from resync.validate.processes import in_parallel, scratch
from resync.validate.scope import Scope
from resync.validate.subjects import Subject, Subjects

Progress = Callable[[int, int], None]


def strongest_backend() -> str:
    """Every backend needs a host compiler, so the weakest that can be chosen is `cpu`."""
    with suppress(NotRun):
        if toolchain.nvcc() and toolchain.sanitizer() and toolchain.device():
            return "gpu"
    return "cpu"


@dataclass(frozen=True)
class Proof:
    """A subject's result, and what it says of each change."""

    result: Result
    involves: frozenset[Place] = frozenset()  # the changed declarations that its code holds
    ran: frozenset[tuple[Place, int]] = frozenset()  # the edits that ran in a launch which passed
    built: bundle.Entry | None = None  # for the GPU, which has the last word
    is_bad_launch: bool = False


@dataclass
class Proofs:
    each: list[Proof] = field(default_factory=list)
    comparisons: dict[Path, Comparison | NotRun] = field(default_factory=dict)

    @property
    def results(self) -> list[Result]:
        return [proof.result for proof in self.each]


@dataclass(frozen=True)
class Prover:
    backend: str
    limit: float = DEFAULT_LIMIT
    jobs: int = 1
    progress: Progress = lambda done, total: None

    def prove(self, scope: Scope) -> Proofs:
        with scratch() as folder:
            proofs = self.prepare(scope, folder)
            ran = iter(self.run_built([proof.built for proof in proofs.each if proof.built], folder))
            proofs.each = [replace(proof, result=next(ran)) if proof.built else proof for proof in proofs.each]
        return proofs

    def prepare(self, scope: Scope, folder: Path) -> Proofs:
        """All but the runs on a GPU, whose builds are left in the folder."""
        units = scope.units
        proofs = Proofs([], dict(zip(units, in_parallel(scope.compare, units, self.jobs, self.progress), strict=True)))
        subjects, names = Subjects(scope, proofs.comparisons), map(str, count())

        def take(chosen: Sequence[Subject], done_before: int) -> list[Proof]:
            work = [(subject, folder / next(names)) for subject in chosen]
            found = in_parallel(
                lambda each: self._prove(scope, *each),
                work,
                self.jobs,
                lambda done, total: self.progress(done_before + done, done_before + total),
            )
            return [proof for proof in found if proof]

        kernels = self._for_backend(subjects.kernels())
        proofs.each = take(kernels, 0)
        # Where every launch is wrong, it is the settings that need mending and not the code.
        if proofs.each and all(proof.is_bad_launch for proof in proofs.each):
            raise ConfigError(proofs.each[0].result.outcome.detail)
        if not scope.stated.keys() - {"seed", "tolerance"}:
            proofs.each += take(subjects.helpers(_covered(proofs)), len(kernels))
        return proofs

    def run_built(self, entries: Sequence[bundle.Entry], folder: Path) -> list[Result]:
        """One at a time, or the timings would measure each other."""
        results = []
        for done, (result, name, built) in enumerate(entries):
            self.progress(done, len(entries))
            try:
                outcome = gpu.run(built, folder / name, self.limit) if built else result.outcome
            except NotRun as reason:
                outcome = Outcome.not_run(reason)
            results.append(replace(result, outcome=replace(outcome, config=outcome.config or result.outcome.config)))
        return results

    def _for_backend(self, subjects: Sequence[Subject]) -> list[Subject]:
        """A kernel whose launches are all kept for the other backend must not pass in silence."""
        usable = {(each.launch.file, each.launch.kernel) for each in subjects if self.backend in each.launch.backends}
        return [
            each
            for each in subjects
            if self.backend in each.launch.backends or (each.launch.file, each.launch.kernel) not in usable
        ]

    def _prove(self, scope: Scope, subject: Subject, folder: Path) -> Proof | None:
        try:
            attempts = self._attempts(scope, subject)
            return self._concluded(subject, attempts, folder) if attempts else None
        except NotRun as reason:
            outcome = Outcome("failed", str(reason)) if isinstance(reason, Lacking) else Outcome.not_run(reason)
            result = Result(subject.launch.file, subject.launch.label, self.backend, outcome)
            return Proof(
                result, subject.changes, is_bad_launch=isinstance(reason, BadLaunch) and subject.launch.is_stated
            )

    def _attempts(self, scope: Scope, subject: Subject) -> list[Attempt]:
        if isinstance(subject.comparison, NotRun):
            raise subject.comparison
        if self.backend not in subject.launch.backends:
            raise NotRun(f"`backends` keeps this launch from the {self.backend}", cause=Cause.SETTINGS)
        seconds, max_threads = (
            (min(self.limit, gpu.EMULATED_SECONDS), gpu.EMULATED_THREADS)
            if self.backend == "gpu"
            else (self.limit, None)
        )
        with scratch() as folder:
            return Examination(scope, subject, subject.comparison, folder, seconds, max_threads).attempts()

    def _concluded(self, subject: Subject, attempts: Sequence[Attempt], folder: Path) -> Proof:
        decider = deciding(attempts)
        ran = frozenset(site.identity for attempt in attempts for site in attempt.ran)
        outcome, backend, built = decider.outcome, "cpu", None
        if decider.passed and self.backend == "cpu":
            outcome = registers.with_check(outcome, decider.pair, subject.real_blocks)
        if self.backend == "gpu":
            outcome, backend, built = hand_over(subject, decider, folder)
        others = [each.outcome.detail for each in attempts if each.outcome.cause is Cause.OTHER_FAULT]
        outcome = outcome.with_note(*(f"in another launch {detail}" for detail in others[:1] if decider.ran))
        chosen = [as_config(each.launch) for each in attempts if each.trial and (each.ran or each.outcome.is_against)]
        result = Result(decider.launch.file, decider.launch.label, backend, outcome, reach_of(attempts), chosen)
        return Proof(result, subject.changes, ran, bundle.Entry(result, folder.name, built) if built else None)


def _covered(proofs: Proofs) -> set[Place]:
    """The changed functions that a kernel has run, or has already faulted."""
    ran = {identity for proof in proofs.each for identity in proof.ran}
    changes = (
        change
        for each in proofs.comparisons.values()
        if isinstance(each, Comparison)
        for change in each.changes.values()
    )
    found = {change.place for change in changes if any(site.identity in ran for site in change.new_sites)}
    return found.union(
        *(proof.involves for proof in proofs.each if proof.result.outcome.is_against or proof.is_bad_launch)
    )
