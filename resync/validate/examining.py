"""Takes one subject through the emulator, an instance at a time: with the stated launch, or else with chosen ones."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from resync.validate.attempts import Attempt, not_run
from resync.validate.choosing import choose
from resync.validate.cpu.backend import Bench, Emulation
from resync.validate.cpu.binary import Rejected
from resync.validate.cpu.builds import Builds
from resync.validate.evidence import Evidence
from resync.validate.extract.cutting import Omission
from resync.validate.extract.edits import Comparison
from resync.validate.extract.helpers import open_parameters
from resync.validate.extract.instances import Arguments, Instances
from resync.validate.extract.listing import Key
from resync.validate.judge import Incomplete, build_failure, completed
from resync.validate.launch.search import MOST_STEPS
from resync.validate.launch.spec import Launch
from resync.validate.outcomes import Cause, NotRun
from resync.validate.scope import Scope
from resync.validate.subjects import Subject

MOST_BUILDS = 8  # sets of template arguments that are compiled
MOST_SEARCHES = 3  # and that are run


class Examination:
    def __init__(
        self,
        scope: Scope,
        subject: Subject,
        comparison: Comparison,
        folder: Path,
        seconds: float,
        max_threads: int | None,
    ) -> None:
        self.scope, self.subject, self.comparison = scope, subject, comparison
        self.folder, self.seconds, self.max_threads = folder, seconds, max_threads
        self._made: list[Attempt] = []
        self._tried: list[Arguments] = []
        self._searches: list[int] = []  # the steps of each
        self._omitted: dict[Key, Omission] = {}
        self._is_hopeless = False

    def attempts(self) -> list[Attempt]:
        """None at all if the kernel turns out not to call what was changed."""
        launch = self.subject.launch
        root = self.comparison.original.root_of(launch)
        parameters, given = open_parameters(root), launch.template_arguments or ()
        if not parameters or (given and len(given) >= sum(not (each.default or each.is_pack) for each in parameters)):
            self._take(launch)
            return self._made
        instances = Instances(self.comparison.original, root)
        built = next(filter(self._take_instance, self._fresh(instances.first_tries())), None)
        for arguments in self._fresh(instances.variations(built)) if built is not None else ():
            if self._is_settled:
                break
            self._take_instance(arguments)
        return self._made

    @property
    def _is_settled(self) -> bool:
        # One instance may spend all its steps on a fault of its own, which says nothing of the next.
        is_spent = sum(self._searches) >= MOST_STEPS and (self._searches[1:] or any(each.ran for each in self._made))
        if is_spent or len(self._searches) >= MOST_SEARCHES:
            return True
        if any(each.outcome.is_against or (each.passed and not each.trial) for each in self._made):
            return True
        ran = {site for each in self._made for site in each.ran}
        return bool(ran) and all(each.emulation.linked <= ran for each in self._made)

    def _fresh(self, candidates: Iterator[Arguments]) -> Iterator[Arguments]:
        for arguments in candidates:
            if len(self._tried) >= MOST_BUILDS or self._is_hopeless:
                return
            if arguments not in self._tried:
                self._tried.append(arguments)
                yield arguments

    def _take_instance(self, arguments: Arguments) -> bool:
        given = self.subject.launch.template_arguments or ()
        return self._take(replace(self.subject.launch, template_arguments=(*given, *arguments[len(given) :])))

    def _take(self, launch: Launch) -> bool:
        """Whether the original builds."""
        builds = Builds(self.comparison, launch, self._omitted, self.folder)
        try:
            builds.require(with_original=not launch.is_stated)
        except Rejected as error:
            if builds.never_called_a_change and not (
                launch.template_arguments or launch.is_stated or self.subject.is_asked_for
            ):
                return True
            outcome = build_failure(builds.pair, error, lambda: builds.original)
            attempt = Attempt(launch, builds.pair, Emulation(outcome, is_conclusive=False))
            reason = Evidence(self.scope, builds.pair).excuse_for_build(error) if outcome.is_against else None
            self._made.append(attempt.annulled(reason) if reason else attempt)
            self._is_hopeless = builds.is_hopeless
            return outcome.is_against
        try:
            self._run(Bench(builds, self.seconds), launch)
        except NotRun as reason:
            if reason.cause is Cause.SETTINGS and launch.is_stated:
                raise
            self._made.append(not_run(launch, builds.pair, reason))
        return True

    def _run(self, bench: Bench, launch: Launch) -> None:
        if launch.is_stated and self._run_stated(bench, launch):
            return
        if self.subject.is_asked_for or bench.builds.links_a_change:
            attempts, steps = choose(bench, launch, self.subject.hints, Evidence(self.scope, bench.builds.pair))
            self._made += attempts
            self._searches.append(steps)
        elif launch.template_arguments:
            raise NotRun("with these template arguments it does not call the changed code", cause=Cause.NOT_REACHED)

    def _run_stated(self, bench: Bench, launch: Launch) -> bool:
        """False if there is something left to choose, and choosing may help."""
        rewrite = bench.builds.rewrite
        whole = replace(self.subject.from_source or launch, template_arguments=launch.template_arguments)
        try:
            launch, _, guessed, _ = completed(whole, rewrite.extract, rewrite.interface)
        except Incomplete:
            return False
        emulation = bench.judge(launch, max_threads=self.max_threads)
        notes = (f'took "{launch.args[name]}" for {name}' for name in guessed if name in launch.args)
        emulation = emulation._replace(outcome=emulation.outcome.with_note(*notes))
        self._made.append(attempt := Attempt(launch, bench.builds.pair, emulation).if_an_edit_ran())
        return not guessed or attempt.outcome.verdict != "not-run"
