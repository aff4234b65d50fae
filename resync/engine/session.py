"""One view of a set of files."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from resync.engine import queries
from resync.engine.analyses import analysis_of
from resync.engine.evidence import surveyed
from resync.engine.finding import find, findings_of, silenced_in, skipped_in
from resync.engine.inputs import Inputs
from resync.engine.readings import OtherBuild, OtherBuilds
from resync.engine.repairing import repair
from resync.engine.results import Finding, Kernel, Refusal, Repairs, Report, Skipped, Uniformity
from resync.engine.suppressions import idle_suppressions
from resync.engine.unread import unread_code
from resync.engine.workers import collecting_by_hand, map_in_order
from resync.model.partition import Partition
from resync.model.project import Identity, Project
from resync.model.survey import Survey
from resync.model.variation import Reading
from resync.rewrite.faults import Rule
from resync.rewrite.plan import History
from resync.semantics.program import Semantics
from resync.source import Source
from resync.syntax.limits import MAX_BUILDS, VAST_BYTES
from resync.syntax.outline import Declaration

# Statements, expressions and calls are walked recursively, each within its own stated limit.
_RECURSION_LIMIT = 20_000


Checked = tuple[list[tuple[Finding, Identity]], list[Skipped]]


class Session:
    def __init__(self, inputs: Inputs, rules: Sequence[Rule]) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
        self.inputs, self.rules = inputs, rules
        self.homes: dict[Finding, list[Identity]] = {}
        self.shown_by: dict[Identity, set[Identity]] = {}  # for each home, a member of each group that showed it

    @cached_property
    @collecting_by_hand()
    def survey(self) -> Survey:
        """Of the build that the settings give."""
        return surveyed(self.inputs)

    @cached_property
    @collecting_by_hand()
    def other_builds(self) -> OtherBuilds:
        return OtherBuilds(self.survey.project)

    @cached_property
    def semantics(self) -> Semantics:
        return Semantics(self.survey)

    def source(self, path: Path) -> Source:
        project = self.survey.project
        return project.source(path) if path in project.all_units else Source(path, self.inputs.read(path) or b"")

    def check(self) -> Report:
        """A fix is called safe only once it has been made in memory, and has passed."""
        withdrawn = {each.finding: each.reason for each in self.safe_repairs.refusals}
        findings = [replace(f, fix=None, obstacle=withdrawn[f]) if f in withdrawn else f for f in self.report.findings]
        return Report(findings, list(self.report.skipped), self.report.notices)

    @cached_property
    def safe_repairs(self) -> Repairs:
        return self._repair([each for each in self.report.findings if each.fix and each.fix.applicability == "safe"])

    @cached_property
    @collecting_by_hand()
    def report(self) -> Report:
        """What the rules find. Its safe fixes have yet to be tried."""
        findings: dict[object, Finding] = {}
        skipped = set(unread_code(self.survey)).union(self._unread_builds())
        silenced: list[Finding] = []
        for (found, unread), member in self._checked_groups():
            silenced += (finding for finding, _ in found if finding.is_silenced)
            for finding, home in (each for each in found if not each[0].is_silenced):
                # One line of a macro may stand for several calls.
                self.homes.setdefault(findings.setdefault((finding.rule, finding.span), finding), []).append(home)
                self.shown_by.setdefault(home, set()).add(member)
            skipped.update(unread)
        return Report(
            sorted(findings.values(), key=lambda f: (f.span, f.rule)),
            sorted(skipped, key=lambda s: (s.span, s.reason)),
            list(idle_suppressions(self.survey.project, [rule.name for rule in self.rules], silenced, list(skipped))),
        )

    def _checked_groups(self) -> Iterator[tuple[Checked, Identity]]:
        """Each with one of its members. The caller notes the homes of findings as it goes."""
        builds, seen = self.other_builds, set[Reading]()
        yield from self._checked(self.check_group, self.survey.project, self.survey.groups())
        for build in chain(list(builds.all), self._combined_builds()):
            if groups := build.new_groups(seen):
                yield from self._checked(partial(self._check_in, build.semantics), build.project, groups)

    def _combined_builds(self) -> Iterator[OtherBuild]:
        """Arms can clash in any combination, but only where there is something to repair are all of those read."""
        yield from self.other_builds.combine_arms(self.survey, set(self.shown_by))

    def _checked(
        self, check: Callable[[list[Declaration]], Checked], project: Project, groups: list[list[Declaration]]
    ) -> Iterator[tuple[Checked, Identity]]:
        members = (project.identity(group[0]) for group in groups)
        return zip(map_in_order(check, groups, self.inputs), members, strict=True)

    def _unread_builds(self) -> Iterator[Skipped]:
        limit = f"2 builds of over {VAST_BYTES >> 20} MiB" if self.other_builds.are_too_dear else f"{MAX_BUILDS} builds"
        reason = f"reading this in every way passes the limit of {limit}; `-D`, `-U` or `--arch` rule some out"
        yield from (
            Skipped(span, reason) for span in self.other_builds.unread if span.path in self.survey.project.files
        )
        for build in self.other_builds.all:
            yield from unread_code(build.semantics.survey)

    def check_group(self, group: list[Declaration]) -> Checked:
        return self._check_in(self.semantics, group)

    def _check_in(self, semantics: Semantics, group: list[Declaration]) -> Checked:
        analysis = analysis_of(semantics, group)
        faults = find(analysis, self.rules, self.inputs, History())
        found = [*findings_of(analysis, faults), *silenced_in(analysis, faults)]
        return found, [skipped for skipped, _ in skipped_in(analysis)]

    def repair(self, findings: Iterable[Finding]) -> Repairs:
        """Fix these findings of `check`, with whatever else their repair needs."""
        wanted = [finding for finding in findings if finding.fix]
        made = vars(self).get("safe_repairs", Repairs()).transactions
        is_made = set(wanted) == {finding for each in made for finding in each.findings}
        return Repairs(list(made)) if is_made else self._repair(wanted)

    @collecting_by_hand()
    def _repair(self, wanted: list[Finding]) -> Repairs:
        if not wanted or not self.report.findings:
            return Repairs()
        together = Partition[Identity]()
        for home, members in self.shown_by.items():
            together.join(home, members)
        builds, reason = self.other_builds, f"its function's `#if` arms combine in more than {MAX_BUILDS} ways"
        homes = {finding: self.homes[finding] for finding in wanted if not builds.has_too_many(finding.span)}
        repairs = repair(self.semantics, [*builds.all, *builds.for_proofs], self.inputs, self.rules, homes, together)
        repairs.refusals += (Refusal(finding, reason) for finding in wanted if finding not in homes)
        return repairs

    def uniformity_at(self, path: Path, offset: int) -> Uniformity | None:
        return queries.uniformity_at(self.semantics, path, offset)

    def kernels(self, path: Path) -> list[Kernel]:
        return queries.kernels(self.semantics, path)
