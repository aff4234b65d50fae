"""Checks and repairs one part of the named files, in every build."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

from resync.engine.analyses import analysis_of, keep
from resync.engine.catalogue import Catalogue, Enquiry
from resync.engine.evidence import surveyed
from resync.engine.finding import find, findings_of, silenced_in, skipped_in
from resync.engine.fingerprints import Fingerprints
from resync.engine.inputs import Inputs
from resync.engine.memory import Memory, recalling_repair
from resync.engine.readings import OtherBuild, OtherBuilds
from resync.engine.repairing import repair
from resync.engine.results import Finding, Refusal, Repairs, Report, Skipped
from resync.engine.splitting import Share
from resync.engine.suppressions import idle_suppressions
from resync.engine.unread import unread_code
from resync.engine.workers import collecting_by_hand, map_in_order, size_of
from resync.model.partition import Partition
from resync.model.project import Identity
from resync.model.survey import Survey, may_run_on_device
from resync.model.variation import Reading
from resync.rewrite.faults import Rule
from resync.rewrite.plan import History
from resync.semantics.program import Semantics
from resync.syntax.limits import MAX_BUILDS, VAST_BYTES
from resync.syntax.outline import Declaration
from resync.syntax.vocabulary import SYNCHRONIZES

Checked = tuple[list[tuple[Finding, Identity]], list[Skipped]]
Piece = tuple[Semantics, list[Declaration]]  # a group of functions in one build


class Part:
    def __init__(self, share: Share, catalogue: Catalogue, inputs: Inputs, rules: Sequence[Rule]) -> None:
        self.share, self.inputs, self.rules, self.enquiry = share, inputs, rules, Enquiry(catalogue)
        self._catalogue = catalogue
        self._silenced: list[Finding] = []
        self._homes: dict[Finding, list[Identity]] = {}
        self._shown_by: dict[Identity, set[Identity]] = {}  # for each home, a member of each group that showed it

    @cached_property
    @collecting_by_hand()
    def survey(self) -> Survey:
        """Of the build that the settings give."""
        return surveyed(self.share, self.enquiry, self.inputs)

    @cached_property
    @collecting_by_hand()
    def other_builds(self) -> OtherBuilds:
        return OtherBuilds(self.semantics)

    @cached_property
    def semantics(self) -> Semantics:
        return Semantics(self.survey)

    @cached_property
    def reach(self) -> set[Path]:
        """The other files that hold functions of its groups, or their prototypes or macros."""
        found: set[Path] = set()
        for survey in (self.survey, *(build.semantics.survey for build in self.other_builds.all)):
            members = [each for group in survey.groups() for each in group]
            found.update(each.unit.path for each in members)
            project, macros = survey.project, {macro for each in members for macro in each.warp_macros}
            namesakes = (other for name in {each.name for each in members} for other in project.functions_by_name[name])
            found.update(
                each.unit.path
                for each in namesakes
                if not each.has_body and may_run_on_device(each) and not _is_kernel(each)
            )
            macros |= {macro for each in members for macro in each.macros if macro.shows(SYNCHRONIZES)}
            found.update(macro.span.path for macro in macros if macro.span)
        return found.difference(self.share.files)

    @property
    def foreign_homes(self) -> set[Path]:
        """The other files in which it has found faults."""
        return {each.span.path for each in (*self.report.findings, *self._silenced)}.difference(self.share.files)

    @cached_property
    @collecting_by_hand()
    def report(self) -> Report:
        """What the rules find. Its safe fixes have yet to be tried."""
        findings: dict[object, Finding] = {}
        skipped = set(unread_code(self.survey)).union(self._unread_builds())
        for (found, unread), member in self._checked_groups():
            self._silenced += (finding for finding, _ in found if finding.is_silenced)
            for finding, home in (each for each in found if not each[0].is_silenced):
                # One line of a macro may stand for several calls.
                self._homes.setdefault(findings.setdefault((finding.rule, finding.span), finding), []).append(home)
                self._shown_by.setdefault(home, set()).add(member)
            skipped.update(unread)
        names = [rule.name for rule in self.rules]
        return Report(
            sorted(findings.values(), key=lambda f: (f.span, f.rule)),
            sorted(skipped, key=lambda s: (s.span, s.reason)),
            list(idle_suppressions(self.survey.project, names, self._silenced, list(skipped))),
        )

    @cached_property
    def _memory(self) -> Memory | None:
        def settings(path: Path) -> str:
            return self._catalogue.spelled(self.inputs.policy(path))

        store = self.inputs.store
        return Memory(store, self.rules, Fingerprints(self.survey.project, settings)) if store else None

    def _checked_groups(self) -> Iterator[tuple[Checked, Identity]]:
        """Each with one of its members. The caller notes the homes of findings as it goes."""
        builds, seen = self.other_builds, set[Reading]()

        def pieces(others: list[OtherBuild]) -> list[Piece]:
            return [(build.semantics, group) for build in others for group in build.new_groups(seen)]

        yield from self._checked([*((self.semantics, group) for group in builds.first_groups()), *pieces(builds.all)])
        # Arms can clash in any combination, but only where there is something to repair are all of those read.
        yield from self._checked(pieces(builds.combine_arms(self.survey, set(self._shown_by))))

    def _checked(self, pieces: list[Piece]) -> Iterator[tuple[Checked, Identity]]:
        memory = self._memory
        keys = [memory.key("check", [(semantics.survey, group)]) if memory else "" for semantics, group in pieces]
        known = [memory.recall(key) if memory else None for key in keys]
        new = [piece for piece, checked in zip(pieces, known, strict=True) if not checked]
        results = map_in_order(self._check, new, lambda piece: size_of(piece[1]), self.inputs, keeps_largest=True)
        fresh = list(results)[::-1]
        for (semantics, group), key, recalled in zip(pieces, keys, known, strict=True):
            checked: Checked = recalled or fresh.pop()
            if memory and not recalled:
                memory.keep(key, checked)
            yield checked, semantics.project.identity(group[0])

    def _check(self, piece: Piece) -> Checked:
        analysis = analysis_of(*piece)
        faults = find(analysis, self.rules, self.inputs, History())
        if any(each.fault.has_safe_fix for each in faults):
            keep(analysis)
        found = [*findings_of(analysis, faults), *silenced_in(analysis, faults)]
        return found, [skipped for skipped, _ in skipped_in(analysis)]

    def _unread_builds(self) -> Iterator[Skipped]:
        limit = f"{VAST_BYTES >> 20} MiB of code" if self.other_builds.are_too_dear else f"{MAX_BUILDS} builds"
        reason = f"reading this in every way passes the limit of {limit}; `-D`, `-U` or `--arch` rule some out"
        yield from (
            Skipped(span, reason) for span in self.other_builds.unread if span.path in self.survey.project.files
        )
        for build in self.other_builds.all:
            yield from unread_code(build.semantics.survey)

    @collecting_by_hand()
    def repair(self, wanted: list[Finding]) -> Repairs:
        """Fix these findings of its report, with whatever else their repair needs."""
        if not wanted or not self.report.findings:
            return Repairs()
        builds, reason = self.other_builds, f"its function's `#if` arms combine in more than {MAX_BUILDS} ways"
        homes = {finding: self._homes[finding] for finding in wanted if not builds.has_too_many(finding.span)}
        others = [*builds.all, *builds.for_proofs]
        run = partial(repair, self.semantics, others, self.inputs, self.rules)
        if self._memory:
            repairs = recalling_repair(run, homes, self._together, self.survey, others, self._memory)
        else:
            repairs = run(homes, self._together())
        repairs.refusals += (Refusal(finding, reason) for finding in wanted if finding not in homes)
        order = {finding: at for at, finding in enumerate(wanted)}
        repairs.transactions.sort(key=lambda each: order[each.findings[0]])
        repairs.refusals.sort(key=lambda each: order[each.finding])
        return repairs

    def _together(self) -> Partition[Identity]:
        together = Partition[Identity]()
        for home, members in self._shown_by.items():
            together.join(home, members)
        return together


def _is_kernel(function: Declaration) -> bool:
    """Its signature never changes."""
    return bool(function.head and function.head.is_kernel)
