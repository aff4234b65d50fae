"""Recalls the findings and repairs of the functions that a change has left alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from resync.engine import cache
from resync.engine.batches import batches, is_function
from resync.engine.fingerprints import Fingerprints, can_move
from resync.engine.inputs import Store
from resync.engine.readings import OtherBuild
from resync.engine.results import Finding, Repairs
from resync.model.partition import Partition
from resync.model.project import Identity
from resync.model.survey import Survey
from resync.rewrite.faults import Rule
from resync.syntax.outline import Declaration

Wanted = dict[Finding, list[Identity]]  # each with the functions that it stands in


class Memory:
    def __init__(self, store: Store, rules: Sequence[Rule], fingerprints: Fingerprints) -> None:
        self._store, self._rules, self.fingerprints = store, [rule.name for rule in rules], fingerprints

    def key(self, task: object, readings: Iterable[tuple[Survey, list[Declaration]]]) -> str:
        return cache.digest(task, self._rules, [self.fingerprints.of(*each) for each in readings])

    def recall(self, key: str) -> Any:
        return cache.load(self._store, key, self.fingerprints.anchors)

    def keep(self, key: str, result: object) -> None:
        if can_move(result):
            cache.save(self._store, key, result, self.fingerprints.anchors)

    def spelled(self, result: object) -> bytes:
        return cache.encoded(result, self.fingerprints.anchors)


class _Job:
    """The findings of one batch of functions."""

    def __init__(self) -> None:
        self.wanted: Wanted = {}
        self.key = ""
        self.members: set[Identity] = set()  # in any build
        self.recalled: Repairs | None = None


def recalling_repair(
    run: Callable[[Wanted, Partition[Identity]], Repairs],
    wanted: Wanted,
    start: Callable[[], Partition[Identity]],
    survey: Survey,
    others: list[OtherBuild],
    memory: Memory,
) -> Repairs:
    """Gives what `run` would for all of them. A batch that is drawn into another's repair is not kept or recalled."""
    jobs = _jobs(wanted, start(), survey, others, memory)
    everyone = {member: job for job in jobs for member in job.members}
    while True:
        fresh, together = [job for job in jobs if not job.recalled], start()
        asked = {finding for job in fresh for finding in job.wanted}
        repairs = run({finding: homes for finding, homes in wanted.items() if finding in asked}, together)
        shares, drawn_in = _shared_out(repairs, fresh), _drawn_in(together, everyone, fresh)
        if not (stale := [job for job in drawn_in if job.recalled]):
            break
        for job in stale:
            job.recalled = None
    for job in jobs:
        if job.recalled:
            repairs.transactions += job.recalled.transactions
            repairs.refusals += job.recalled.refusals
        elif job not in drawn_in:
            memory.keep(job.key, shares[job])
    return repairs


def _jobs(
    wanted: Wanted, together: Partition[Identity], first: Survey, others: list[OtherBuild], memory: Memory
) -> list[_Job]:
    for homes in wanted.values():
        together.join(homes[0], homes)
    surveys = [first, *(each.semantics.survey for each in others)]
    every = [batches(survey, together) for survey in surveys]
    jobs, readings = defaultdict[Identity, _Job](_Job), defaultdict[Identity, dict[Survey, list[Declaration]]](dict)
    for finding, homes in wanted.items():
        jobs[together.find(homes[0])].wanted[finding] = homes
    for survey, own in zip(surveys, every, strict=True):
        for batch in own:
            if (leader := together.find(survey.project.identity(batch[0]))) in jobs:
                readings[leader].setdefault(survey, []).extend(batch)
                jobs[leader].members.update(map(survey.project.identity, batch))
    for leader, job in jobs.items():
        job.members.update(*job.wanted.values())
        task = memory.spelled(list(job.wanted.items())), [sorted(job.members & each.affected) for each in others]
        job.key = memory.key((task, memory.fingerprints.of_host_pass), readings[leader].items())
        job.recalled = memory.recall(job.key)
    return list(jobs.values())


def _shared_out(repairs: Repairs, jobs: list[_Job]) -> dict[_Job, Repairs]:
    shares = {job: Repairs() for job in jobs}
    owners = {finding: shares[job] for job in jobs for finding in job.wanted}
    for transaction in repairs.transactions:
        owners[transaction.findings[0]].transactions.append(transaction)
    for refusal in repairs.refusals:
        owners[refusal.finding].refusals.append(refusal)
    return shares


def _drawn_in(together: Partition[Identity], everyone: dict[Identity, _Job], fresh: list[_Job]) -> set[_Job]:
    """The jobs whose repair has come to involve another job, or a function that their key does not cover."""
    involved = defaultdict[Identity, set[_Job | None]](set)
    for member in {*together, *everyone}:
        if member in everyone or is_function(member):
            involved[together.find(member)].add(everyone.get(member))
    active = {together.find(member) for job in fresh for member in job.members}
    return {job for leader in active if len(involved[leader]) > 1 for job in involved[leader] if job}
