"""Chooses launches for one instance of a kernel, and holds the rewrite to them."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from resync.validate.attempts import Attempt, not_run
from resync.validate.cpu.backend import Bench
from resync.validate.evidence import Evidence
from resync.validate.launch.choices import Hints, filled
from resync.validate.launch.memory import require_names
from resync.validate.launch.search import MOST_STEPS, Goal, Search
from resync.validate.launch.spec import DOUBLE_TOLERANCE, Launch
from resync.validate.launch.trials import Company, Trial, covering
from resync.validate.leads import blocks_to_try, computes_in_doubles, leads_in
from resync.validate.outcomes import Cause, NotRun

MOST_LAUNCHES = 4
MOST_ANNULLED = 5
HEAVY_STEPS = MOST_STEPS // 8  # a kernel that takes so many gets no more launches than it needs
SLOWDOWN, SPARE_STEPS = 20, 10_000_000  # a rewrite that takes more steps than this, against its original, hangs


class Chosen(NamedTuple):
    attempts: list[Attempt]
    steps: int  # of the search


def choose(bench: Bench, launch: Launch, hints: Hints, evidence: Evidence) -> Chosen:
    """`launch` has what the user stated, and the template arguments."""
    pair, original, edits = bench.builds.pair, bench.builds.original, bench.live_edits()
    require_names(launch, original.interface)
    ranges = original.extract.ranges
    linked = [item for item, tokens in ranges.items() if item.has_body and original.has_code_for(tokens)]
    if launch.tolerance is None and computes_in_doubles(original, linked):
        # The usual tolerance would hide the whole low word of a double, which is often shuffled by itself.
        launch = replace(launch, tolerance=DOUBLE_TOLERANCE)
    goal = Goal(len(edits), evidence.needs_divergence(linked))
    fill = partial(filled, launch, original.interface, leads=leads_in(pair))
    search = Search(launch, hints, fill, partial(bench.observe, edits=edits), goal)
    trials = search.explore(*blocks_to_try(launch, original, linked))
    usable = [each for each in trials if (each.suits or each.is_faulty) and (each.seen.edits or not edits)]
    if not usable:
        return Chosen([not_run(trials[0].launch, pair, _why_not(trials[0]), trials[0])], search.steps)
    attempts = _judged(bench, evidence, usable)
    return Chosen(_if_one_diverged(attempts) if goal.needs_divergence else attempts, search.steps)


def _judged(bench: Bench, evidence: Evidence, trials: list[Trial]) -> list[Attempt]:
    """A launch that says nothing makes way for another."""
    most = MOST_LAUNCHES if trials[0].seen.steps < HEAVY_STEPS else 1 + evidence.moves_barriers
    made: list[Attempt] = []
    while sum(not each.passed for each in made) < MOST_ANNULLED:
        judged = [each.trial for each in made]
        if not (trial := next((each for each in covering(trials, most) if each not in judged), None)):
            break
        attempt = _attempt(bench, trial)
        if attempt.outcome.is_against:
            if not evidence.is_shared(attempt.emulation.fault, trial):
                # The launch is sound and the kernel is not, so what it did in the others proves nothing.
                reason = evidence.excuse(attempt.emulation, trial)
                return [attempt.annulled(reason)] if reason else [*made, attempt]
            shared = NotRun(f"the original breaks in the same way: {attempt.outcome.detail}", cause=Cause.NO_LAUNCH)
            attempt = attempt.annulled(evidence.excuse(attempt.emulation, trial) or shared)
        made.append(attempt)
        trials = [each for each in trials if attempt.passed or each is not trial]
    return made


def _attempt(bench: Bench, trial: Trial) -> Attempt:
    emulation = bench.judge(trial.launch, SLOWDOWN * trial.seen.steps + SPARE_STEPS)
    divergently = any(company & Company.DIVERGENT for company in trial.seen.edits.values())
    return Attempt(
        trial.launch, bench.builds.pair, emulation._replace(ran_divergently=divergently), trial
    ).if_an_edit_ran()


def _if_one_diverged(attempts: list[Attempt]) -> list[Attempt]:
    """The launches in which all threads reach a barrier count only beside one in which some do not."""
    if any(each.passed and each.trial and each.trial.diverges for each in attempts):
        return attempts
    reason = NotRun("no launch was found in which only some threads reach the barrier", cause=Cause.NOT_DIVERGENT)
    return [each.annulled(reason) if each.passed else each for each in attempts]


def _why_not(best: Trial) -> NotRun:
    if best.suits or best.is_faulty:
        return NotRun("no launch was found that runs an edit", cause=Cause.NOT_REACHED)
    if best.seen.fault:
        problem = f"stops: {best.seen.fault}"
    else:
        problem = "changes no buffer" if best.is_launchable else "is past its launch bound"
    return NotRun(f"no launch was found that suits it; in the best, the original {problem}", cause=Cause.NO_LAUNCH)
