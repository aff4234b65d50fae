"""Repairs what was asked for, and keeps only what passes its own check.

A function whose repair fails is set aside with all that had to change with it, and the rest of its batch starts over.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from resync.engine.attempts import Attempt, ChangedTile
from resync.engine.inputs import Inputs
from resync.engine.readings import OtherBuild
from resync.engine.results import Finding, Refusal, Repairs
from resync.engine.steps import Goal, Progress
from resync.engine.tracks import Track
from resync.engine.transactions import transactions
from resync.model.partition import Partition
from resync.model.project import Identity
from resync.rewrite.faults import Rule
from resync.rewrite.plan import History
from resync.semantics.program import Semantics

_UNMET = "no safe change was found that suits all of its callers; repair this function by hand"


def repair(
    semantics: Semantics,
    others: list[OtherBuild],
    inputs: Inputs,
    rules: Sequence[Rule],
    wanted: dict[Finding, list[Identity]],
    together: Partition[Identity],
) -> Repairs:
    """`wanted` has the functions that each finding stands in. `together` joins each to the groups that showed it."""
    inputs = replace(inputs, progress=lambda done, total: None)
    repairs, refused, unshuffled = Repairs(), dict[Goal, str](), set[object]()
    for homes in wanted.values():
        together.join(homes[0], homes)
    while wanted:
        goals = {(home, f.rule): _is_unsafe(f) for f, homes in wanted.items() for home in homes}
        attempt = Attempt(_tracks(semantics, others, Progress(rules, inputs, goals, refused), unshuffled), together)
        attempt.run()
        changes, spoilt = attempt.changes(), attempt.spoilt()
        ended = {f: homes for f, homes in wanted.items() if together.find(homes[0]) not in spoilt}
        _conclude(attempt, [each for each in changes if together.find(each.tile) not in spoilt], ended, repairs)
        unshuffled |= _give_up_shuffles(attempt)
        refused |= _to_set_aside(attempt, goals)
        remaining = {}
        for finding, homes in ((each, homes) for each, homes in wanted.items() if each not in ended):
            reasons = [refused[home, finding.rule] for home in homes if (home, finding.rule) in refused]
            if reasons:
                repairs.refusals.append(Refusal(finding, str(reasons[0]), getattr(reasons[0], "place", None)))
            else:
                remaining[finding] = homes
        wanted = remaining
    return repairs


def _conclude(
    attempt: Attempt, changes: list[ChangedTile], ended: dict[Finding, list[Identity]], repairs: Repairs
) -> None:
    """A finding that no round took up is refused, or `check` would promise a fix that nobody makes."""
    project, met = attempt.tracks[0].original.project, attempt.planned | attempt.cured
    done = {finding: homes for finding, homes in ended.items() if any((home, finding.rule) in met for home in homes)}
    made = transactions(project, changes, done, attempt.linked, attempt.together, attempt.progress.inputs)
    fixed = {finding for each in made for finding in each.findings}
    repairs.transactions += made
    repairs.refusals += (Refusal(finding, _UNMET) for finding in ended if finding not in fixed)


def _tracks(first: Semantics, others: list[OtherBuild], start: Progress, unshuffled: set[object]) -> list[Track]:
    """One for each build. They share what has been done, and each learns for itself what was there before."""
    varying = set[object]().union(*(each.affected for each in others if not each.project.build.frees_defaults))
    tunable = set[object]().union(*(each.affected for each in others if each.project.build.frees_defaults))
    respelling = _legacy_rules(start.rules)
    fresh = partial(
        Progress,
        start.rules,
        start.inputs,
        start.goals,
        start.refused,
        History(varying=varying, tunable=tunable, unshuffled=unshuffled),
        touched=set(),
        at_stake={home for home, _ in start.goals},
        reshaped={home for home, rule in start.goals if rule not in respelling},
    )
    return [Track(first, fresh()), *(Track(each.semantics, fresh(), each.affected) for each in others)]


def _is_unsafe(finding: Finding) -> bool:
    return finding.fix is not None and finding.fix.applicability == "unsafe"


def _give_up_shuffles(attempt: Attempt) -> set[Identity]:
    """The functions whose shuffles may be why a repair failed. That failure is struck out, so that waits get a try."""
    linked, progress = attempt.linked.find, attempt.progress
    failed = set(map(linked, attempt.failures))
    found = {each for each in progress.touched if each in progress.history.shuffled and linked(each) in failed}
    excused = set(map(linked, found))
    attempt.failures = {home: reason for home, reason in attempt.failures.items() if linked(home) not in excused}
    return found


def _to_set_aside(attempt: Attempt, goals: Iterable[Goal]) -> dict[Goal, str]:
    """Give up as little as may help: a function's own goals, or else its callers', or else all that led to it."""
    linked, together, found = attempt.linked.find, attempt.together.find, dict[Goal, str]()
    for home, reason in attempt.failures.items():
        batch = [goal for goal in goals if together(goal[0]) == together(home)]
        related = [goal for goal in batch if linked(goal[0]) == linked(home)]
        own = [goal for goal in related if goal[0] == home]
        planned = [goal for goal in own or related if goal in attempt.suspects]
        tried = [goal for goal in related if goal in attempt.planned]
        near = [goal for goal in tried if goal[0] in attempt.blamed.get(home, ())]
        freed = [goal for goal in attempt.freed() if linked(goal[0]) == linked(home)]
        options = (freed, planned, _dispensable(attempt, own, near, tried), own, tried, related, batch)
        found |= dict.fromkeys(next(filter(None, options), ()), reason)
    return _sparing_legacy(attempt, found)


def _sparing_legacy(attempt: Attempt, found: dict[Goal, str]) -> dict[Goal, str]:
    """A legacy fix may have failed only for the sake of another that is now given up."""
    together, legacy = attempt.together.find, _legacy_rules(attempt.progress.rules)
    relieved = {together(home) for home, rule in found if rule not in legacy}
    return {
        goal: reason for goal, reason in found.items() if goal[1] not in legacy or together(goal[0]) not in relieved
    }


def _dispensable(attempt: Attempt, *options: list[Goal]) -> list[Goal]:
    """Code with a legacy call does not compile, so that fix gets another try without the others."""
    legacy = _legacy_rules(attempt.progress.rules)
    return next(filter(None, ([goal for goal in each if goal[1] not in legacy] for each in options)), [])


def _legacy_rules(rules: Sequence[Rule]) -> set[str]:
    return {rule.name for rule in rules if rule.family == "legacy"}
