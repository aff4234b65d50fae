"""Takes one subject through the emulator: with the launch that the user stated, or else with some that are chosen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from resync.validate.cpu.backend import Bench, Emulation
from resync.validate.cpu.binary import Rejected
from resync.validate.cpu.builds import Builds
from resync.validate.evidence import Evidence
from resync.validate.extract.cutting import Omission
from resync.validate.extract.edits import Comparison, Pair, Site
from resync.validate.extract.helpers import open_parameters
from resync.validate.extract.instances import Arguments, Instances
from resync.validate.extract.listing import Key
from resync.validate.judge import Incomplete, build_failure, completed
from resync.validate.launch.choices import filled
from resync.validate.launch.memory import require_names
from resync.validate.launch.search import MOST_STEPS, Company, Goal, Search, Trial, covering
from resync.validate.launch.spec import Launch, as_config
from resync.validate.leads import blocks_to_try, leads_in
from resync.validate.outcomes import Cause, NotRun, Outcome
from resync.validate.scope import Scope
from resync.validate.subjects import Subject

MOST_BUILDS = 8  # sets of template arguments that are compiled
MOST_INSTANCES = 3  # and that are run
MOST_LAUNCHES = 3  # of one instance
MOST_EXCUSED = 5
SLOWDOWN, SPARE_STEPS = 20, 10_000_000  # a rewrite that takes more steps than this, against its original, hangs
VERDICT_ORDER = ("not-run", "sound", "same", "differs", "failed")


@dataclass(frozen=True)
class Attempt:
    """One launch, and what came of it."""

    launch: Launch
    emulation: Emulation
    pair: Pair | None = None
    trial: Trial | None = None  # if the launch was chosen

    @property
    def outcome(self) -> Outcome:
        return self.emulation.outcome

    @property
    def ran(self) -> frozenset[Site]:
        return self.emulation.ran or frozenset() if self.outcome.verdict in ("same", "sound") else frozenset()


def deciding(attempts: Sequence[Attempt]) -> Attempt:
    """One launch that fails outweighs all that pass. Of those that did not run, the one that got furthest says most."""

    def weight(attempt: Attempt) -> tuple[object, ...]:
        is_clean = not (attempt.trial and attempt.trial.blemishes)
        got = attempt.trial.score if attempt.trial and attempt.outcome.verdict == "not-run" else ()
        return (
            VERDICT_ORDER.index(attempt.outcome.verdict),
            is_clean or not attempt.ran,
            len(attempt.ran),
            bool(attempt.emulation.ran_divergently),
            got,
            attempt.outcome.cause is not Cause.BUILD,
        )

    return max(attempts, key=weight)


class Attempts:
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
        self.made: list[Attempt] = []
        self._searches, self._steps, self._is_hopeless = 0, 0, False
        self._omitted: dict[Key, Omission] = {}

    def make(self) -> list[Attempt]:
        """None at all if the kernel turns out not to call what was changed."""
        launch = self.subject.launch
        root = self.comparison.original.root_of(launch)
        needed = [each for each in open_parameters(root) if not each.default and not each.is_pack]
        if len(launch.template_arguments or ()) >= len(needed) and (
            launch.template_arguments or not open_parameters(root)
        ):
            self._take(launch)
            return self.made
        instances = Instances(self.comparison.original, root)
        tried: list[Arguments] = []
        built = next((each for each in self._fresh(instances.first_tries(), tried) if self._take_instance(each)), None)
        for arguments in self._fresh(instances.variations(built), tried) if built is not None else ():
            if self._is_settled or self._searches >= MOST_INSTANCES or self._steps >= MOST_STEPS:
                break
            self._take_instance(arguments)
        return self.made

    @property
    def _is_settled(self) -> bool:
        ran = {site for attempt in self.made for site in attempt.ran}
        functions = {site.function for site in ran}
        edits = {
            site for attempt in self.made if attempt.pair for site in attempt.pair.sites if site.function in functions
        }
        is_stated = any(attempt.ran and not attempt.trial for attempt in self.made)
        return is_stated or any(attempt.outcome.is_against for attempt in self.made) or bool(ran and ran >= edits)

    def _fresh(self, candidates: Iterator[Arguments], tried: list[Arguments]) -> Iterator[Arguments]:
        for arguments in candidates:
            if len(tried) >= MOST_BUILDS or self._is_hopeless:
                return
            if arguments not in tried:
                tried.append(arguments)
                yield arguments

    def _take_instance(self, arguments: Arguments) -> bool:
        given = self.subject.launch.template_arguments or ()
        return self._take(replace(self.subject.launch, template_arguments=(*given, *arguments[len(given) :])))

    def _take(self, launch: Launch) -> bool:
        """Whether it builds."""
        builds = Builds(self.comparison, launch, self._omitted, self.folder)
        is_stated = launch.is_stated
        try:
            _ = builds.original if not is_stated else None, builds.rewrite
        except Rejected as error:
            outcome = build_failure(builds.pair, error, lambda: builds.original)
            self.made.append(Attempt(launch, Emulation(outcome, is_conclusive=False), builds.pair))
            self._is_hopeless = builds.is_hopeless
            return outcome.is_against
        try:
            bench = Bench(builds, self.seconds)
            if is_stated and self._run_stated(bench, launch):
                return True
            if self.subject.is_asked_for or builds.links_a_change:
                self._choose(bench, launch)
            elif launch.template_arguments:
                self._give_up(
                    builds,
                    launch,
                    NotRun("with these template arguments it does not call the changed code", cause=Cause.NOT_REACHED),
                )
        except NotRun as reason:
            if reason.cause is Cause.SETTINGS and is_stated:
                raise
            self._give_up(builds, launch, reason)
        return True

    def _give_up(self, builds: Builds, launch: Launch, reason: NotRun, trial: Trial | None = None) -> None:
        outcome = replace(Outcome.not_run(reason), config=as_config(trial.launch) if trial else reason.config)
        self.made.append(Attempt(launch, Emulation(outcome), builds.pair, trial))

    def _run_stated(self, bench: Bench, launch: Launch) -> bool:
        """False if there is something left to choose, and choosing may help."""
        rewrite = bench.builds.rewrite
        whole = replace(self.subject.from_source or launch, template_arguments=launch.template_arguments)
        try:
            launch, _, guessed = completed(whole, rewrite.extract, rewrite.interface)
        except Incomplete:
            return False
        emulation = _with_reach(bench.judge(launch, max_threads=self.max_threads), bench.builds.pair)
        notes = [f'took "{launch.args[name]}" for {name}' for name in guessed if name in launch.args]
        emulation = emulation._replace(outcome=replace(emulation.outcome, notes=(*emulation.outcome.notes, *notes)))
        self.made.append(Attempt(launch, emulation, bench.builds.pair))
        return not guessed or emulation.outcome.verdict != "not-run"

    def _choose(self, bench: Bench, launch: Launch) -> None:
        builds, original, edits = bench.builds, bench.builds.original, bench.live_edits()
        require_names(launch, original.interface)
        evidence, extract = Evidence(self.scope, builds.pair), original.extract
        linked = [item for item, tokens in extract.ranges.items() if item.has_body and original.has_code_for(tokens)]
        goal = Goal(len(edits), evidence.needs_divergence(linked))
        fill = partial(filled, launch, original.interface, leads=leads_in(builds.pair))
        search = Search(launch, self.subject.hints, fill, partial(bench.observe, edits=edits), goal)
        trials = search.explore(*blocks_to_try(launch, original, linked))
        self._searches, self._steps = self._searches + 1, self._steps + search.steps
        usable = [each for each in trials if (each.suits or each.is_faulty) and (each.seen.edits or not edits)]
        if not usable:
            return self._give_up(builds, launch, _why_not(trials[0]), trials[0])
        self._judge_all(bench, evidence, usable)
        if goal.needs_divergence:
            self._require_divergence()
        return None

    def _judge_all(self, bench: Bench, evidence: Evidence, trials: list[Trial]) -> None:
        """A launch that says nothing makes way for another."""
        judged: list[Trial] = []
        excused, most = 0, MOST_LAUNCHES if trials[0].seen.steps < MOST_STEPS // 8 else 1 + evidence.moves_barriers
        while excused < MOST_EXCUSED and (waiting := [each for each in covering(trials, most) if each not in judged]):
            judged.append(trial := waiting[0])
            emulation = _with_reach(
                bench.judge(trial.launch, SLOWDOWN * trial.seen.steps + SPARE_STEPS), bench.builds.pair
            )
            if emulation.ran_divergently is None:
                emulation = emulation._replace(
                    ran_divergently=any(each & Company.DIVERGENT for each in trial.seen.edits.values())
                )
            reason = evidence.excuse(trial, emulation) if emulation.outcome.is_against else None
            outcome = replace(Outcome.not_run(reason) if reason else emulation.outcome, config=as_config(trial.launch))
            self.made.append(Attempt(trial.launch, emulation._replace(outcome=outcome), bench.builds.pair, trial))
            if outcome.is_against:
                return
            if outcome.verdict == "not-run":
                excused, trials = excused + 1, [each for each in trials if each is not trial]

    def _require_divergence(self) -> None:
        """The launches in which the threads agree count only beside one in which they do not."""
        if not any(each.ran and (not each.trial or "divergent" in each.trial.seen.signs) for each in self.made):
            reason = "no launch was found in which only some threads reach the barrier"
            for index, each in enumerate(self.made):
                outcome = Outcome.not_run(NotRun(reason, each.outcome.config, Cause.NOT_DIVERGENT))
                self.made[index] = (
                    replace(each, emulation=each.emulation._replace(outcome=outcome)) if each.ran else each
                )


def _with_reach(emulation: Emulation, pair: Pair) -> Emulation:
    """Equal output says nothing of an edit that did not run."""
    if pair.sites and emulation.outcome.verdict in ("same", "sound") and not emulation.ran:
        reason = NotRun("no edit runs with this launch", cause=Cause.NOT_REACHED)
        return emulation._replace(outcome=Outcome.not_run(reason))
    return emulation


def _why_not(best: Trial) -> NotRun:
    if best.suits or best.is_faulty:
        return NotRun("no launch was found that runs an edit", cause=Cause.NOT_REACHED)
    problem = (
        f"stops: {best.seen.fault}"
        if best.seen.fault
        else "changes no buffer" if best.is_launchable else "passes its launch bound"
    )
    return NotRun(f"no launch was found that suits it; in the best, the original {problem}", cause=Cause.NO_LAUNCH)
