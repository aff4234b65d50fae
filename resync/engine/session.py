"""One view of a set of files, put together from its parts."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from resync.engine import cache, queries
from resync.engine.catalogue import Catalogue
from resync.engine.inputs import Inputs
from resync.engine.part import Part
from resync.engine.results import Finding, Kernel, Repairs, Report, Uniformity
from resync.engine.splitting import Share, merged, split, weight
from resync.engine.workers import collecting_by_hand, map_in_order
from resync.rewrite.faults import Rule
from resync.source import Source
from resync.syntax.files import File

# Statements, expressions and calls are walked recursively, each within its own stated limit.
_RECURSION_LIMIT = 20_000


class _Outcome(NamedTuple):
    """Of one part, as far as it was worked out."""

    reach: list[Path]  # the files outside it that its findings or fixes may lie in
    report: Report | None = None
    safe_repairs: Repairs | None = None


class Session:
    def __init__(self, inputs: Inputs, rules: Sequence[Rule]) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
        self.inputs, self.rules = inputs, rules
        self._catalogue = Catalogue(inputs)
        self._parts: dict[Share, Part] = {}
        self._sources: dict[Path, Source] = {}

    def source(self, path: Path) -> Source:
        if path not in self._sources:
            file = File(path, self.inputs.read(path) or b"")
            self._sources[path] = Source(path, b"" if file.problem else file.data)
        return self._sources[path]

    def check(self) -> Report:
        """A fix is called safe only once it has been made in memory, and has passed."""
        report = _joined(self._outcomes.values())
        repairs = (each.safe_repairs for each in self._outcomes.values() if each.safe_repairs)
        withdrawn = {refusal.finding: refusal.withdrawn() for each in repairs for refusal in each.refusals}
        findings = [withdrawn.get(each, each) for each in report.findings]
        return replace(report, findings=findings)

    def untried_report(self) -> Report:
        """Quicker than `check`, but its fixes are only proposals."""
        return _joined(self._settled(tries_fixes=False).values())

    def repair(self, findings: Iterable[Finding]) -> Repairs:
        """Fix these findings of `check`, with whatever else their repair needs."""
        wanted, repairs = defaultdict[Share, list[Finding]](list), Repairs()
        for finding in (each for each in findings if each.fix):
            wanted[self._owners[finding]].append(finding)
        for share, own in wanted.items():
            made = (self._outcomes[share].safe_repairs or Repairs()).transactions
            is_made = set(own) == {finding for each in made for finding in each.findings}
            new = Repairs(made) if is_made else self._part(share).repair(own)
            repairs.transactions += new.transactions
            repairs.refusals += new.refusals
        return repairs

    def part_with(self, path: Path) -> Part:
        """The one that has a named file, or else the first that reads it."""
        if path in self._shares:
            return self._part(self._shares[path])
        parts = [self._part(share) for share in self._outcomes]
        return next((each for each in parts if path in each.survey.project.units), parts[0])

    def uniformity_at(self, path: Path, offset: int) -> Uniformity | None:
        return queries.uniformity_at(self.part_with(path).semantics, path, offset)

    def kernels(self, path: Path) -> list[Kernel]:
        return queries.kernels(self.part_with(path).semantics, path)

    @cached_property
    def _outcomes(self) -> dict[Share, _Outcome]:
        return self._settled(tries_fixes=True)

    @cached_property
    def _shares(self) -> dict[Path, Share]:
        return {file: share for share in self._outcomes for file in share.files}

    @cached_property
    def _owners(self) -> dict[Finding, Share]:
        reports = ((share, each.report) for share, each in reversed(self._outcomes.items()) if each.report)
        return {finding: share for share, report in reports for finding in report.findings}

    def _part(self, share: Share) -> Part:
        if share not in self._parts:
            self._parts[share] = Part(share, self._catalogue, self.inputs, self.rules)
        return self._parts[share]

    @collecting_by_hand()
    def _settled(self, tries_fixes: bool) -> dict[Share, _Outcome]:
        shares, known = split(self._catalogue), dict[Share, _Outcome]()
        while True:
            known |= {
                each: found for each in shares if each not in known and (found := self._recall(each, tries_fixes))
            }
            known |= self._work_on([each for each in shares if each not in known], tries_fixes)
            needs = {each: needed for each in shares if (needed := self._needed(known[each]))}
            if not needs:
                return {each: known[each] for each in shares}
            shares = merged(shares, needs)

    def _needed(self, outcome: _Outcome) -> set[Path]:
        return set(outcome.reach) & self._catalogue.named

    def _work_on(self, shares: list[Share], tries_fixes: bool) -> dict[Share, _Outcome]:
        """A part that is most of the work gets all the workers, and any other has one to itself."""
        weights = {share: weight(self._catalogue, share) for share in shares}
        large = [share for share in shares if 2 * weights[share] >= sum(weights.values())][:1]
        small, quiet = [each for each in shares if each not in large], replace(self.inputs, progress=_ignore)
        work = partial(self._outcome, tries_fixes=tries_fixes)
        found = map_in_order(
            lambda share: work(share, Part(share, self._catalogue, quiet, self.rules)),
            small,
            weights.__getitem__,
            self.inputs,
        )
        return dict(zip(small, found, strict=True)) | {share: work(share, self._part(share)) for share in large}

    def _outcome(self, share: Share, part: Part, tries_fixes: bool) -> _Outcome:
        outcome = _Outcome(sorted(part.reach))
        if not self._needed(outcome):
            outcome = _Outcome(sorted(part.reach | part.foreign_homes), part.report)
        if outcome.report and tries_fixes and not self._needed(outcome):
            safe = [each for each in outcome.report.findings if each.fix and each.fix.applicability == "safe"]
            outcome = outcome._replace(safe_repairs=part.repair(safe))
        if self.inputs.store:
            questions = list(part.enquiry.questions)
            entry = [list(map(list, questions)), cache.digest(*map(self._catalogue.answer, questions)), *outcome]
            cache.save(self.inputs.store, self._key(share), entry)
        return outcome

    def _recall(self, share: Share, tries_fixes: bool) -> _Outcome | None:
        if not self.inputs.store or not (entry := cache.load(self.inputs.store, self._key(share))):
            return None
        questions, answers, outcome = entry[0], entry[1], _Outcome(*entry[2:])
        is_enough = self._needed(outcome) or (outcome.safe_repairs if tries_fixes else outcome.report)
        is_current = is_enough and answers == cache.digest(*map(self._catalogue.answer, map(tuple, questions)))
        return outcome if is_current else None

    def _key(self, share: Share) -> str:
        """With the named files' contents, so that going back to an earlier state of them finds its entry."""
        contents = ((file, self._catalogue.answer(("file", file))) for file in map(str, share.files))
        return cache.digest("part", [rule.name for rule in self.rules], share.is_host_code, *contents)


def _ignore(done: int, total: int) -> None:
    pass


def _joined(outcomes: Iterable[_Outcome]) -> Report:
    reports = [each.report for each in outcomes if each.report]
    findings = {(each.span, each.rule): each for report in reversed(reports) for each in report.findings}
    return Report(
        [findings[key] for key in sorted(findings)],
        sorted({each for report in reports for each in report.skipped}, key=lambda each: (each.span, each.reason)),
        sorted((each for report in reports for each in report.notices), key=lambda each: each.span),
    )
