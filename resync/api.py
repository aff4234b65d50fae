"""resync from Python, for scripted migrations. The command line is built on this module.

review = check(["src"], Options(select=["legacy-intrinsic"]))
plan = review.plan()
print(plan.diff().decode(errors="replace"))
plan.write()
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from resync.embedded import HostSession
from resync.engine import Finding, Inputs, Note, Refusal, Report, Session, Skipped, Transaction
from resync.patch import Change, WriteError, changes_of, unified_diff, write_files
from resync.project import Baselines, ConfigError, Options, Workspace
from resync.project.git import repository_of
from resync.project.novelty import brought
from resync.project.revision import inputs_at, texts_at
from resync.report import FORMATS_WITH_EDITS, Location, Palette, Results, render
from resync.source import Span

__all__ = [
    "ConfigError",
    "Finding",
    "Location",
    "Note",
    "Options",
    "Plan",
    "Refusal",
    "Review",
    "Skipped",
    "Transaction",
    "WriteError",
    "check",
]


def check(
    paths: Iterable[str | os.PathLike[str]] = (),
    options: Options | None = None,
    *,
    sources: Mapping[str, bytes] | Mapping[Path, bytes] | None = None,
    since: str | None = None,
) -> Review:
    """Analyse files and folders together.

    `sources` adds files from memory, in place of what is on disk. `since` leaves out what a git revision had too.
    """
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    workspace = Workspace(options)
    overlay = {Path(name).resolve(): data for name, data in (sources or {}).items()}
    named = list(paths)
    files = sorted({*workspace.discover(named), *overlay})
    return Review(workspace, files, overlay, around=[Path(path).resolve() for path in named], since=since)


class Review:
    """The findings in a set of files, as those were when it was made."""

    def __init__(
        self,
        workspace: Workspace,
        files: Sequence[Path],
        overlay: Mapping[Path, bytes],
        progress: Callable[[int, int], None] = lambda done, total: None,
        around: Sequence[Path] = (),
        since: str | None = None,
    ) -> None:
        self.workspace, self.files = workspace, files
        inputs = replace(workspace.inputs(files, overlay, around), progress=progress)
        self._earlier = None if since is None else texts_at(since, repository_of(files or around), {*inputs.evidence})
        self._inputs, self._since = inputs, since
        self.hosted = self._start(inputs)
        self.session = self.hosted.engine
        self._baselines = Baselines(workspace, self.session.source)
        self._everything = self.hosted.check()

    @property
    def findings(self) -> list[Finding]:
        return self._new.findings

    @property
    def skipped(self) -> list[Skipped]:
        """What synchronizes and could not be analysed."""
        return self._new.skipped

    @property
    def notices(self) -> list[Note]:
        """Suppressions that are misspelt, or that hide nothing."""
        return self._new.notices

    def locate(self, span: Span) -> Location:
        """The path, line and column of the span of a finding, a note or a skip."""
        return self.results.locate(span)

    def plan(self, findings: Iterable[Finding] | None = None) -> Plan:
        """Work out the fixes of these findings, safe or not. By default, those that `resync fix` would make."""
        chosen = [each for each in (filter(self._may_fix, self.findings) if findings is None else findings) if each.fix]
        if not chosen:
            return Plan(self, (), ())
        repairs = self.hosted.repair(chosen)
        return Plan(self, repairs.transactions, repairs.refusals)

    def render(self, output_format: str = "full", *, coloured: bool = False) -> str:
        """The text that `resync check --output-format` prints."""
        results = self._results_with_edits() if output_format in FORMATS_WITH_EDITS else self.results
        return render(results, output_format, Palette(coloured))

    def write_baseline(self) -> int:
        """Record every finding and skip in the baseline that the settings name, and return their number."""
        contents = self._baselines.updated(self._everything, self.files)
        write_files({path: (path.read_bytes() if path.exists() else None, new) for path, new in contents.items()})
        return _size(self._everything)

    @cached_property
    def results(self) -> Results:
        return Results(
            self.findings,
            self.skipped,
            self.session.source,
            self.workspace.rules,
            files=len(self.files),
            known=_size(self._everything) - _size(self._unknown),
            older=_size(self._unknown) - _size(self._new),
            since=self._since,
            notices=self.notices,
            repository=repository_of(self.files),
        )

    @cached_property
    def _unknown(self) -> Report:
        return self._baselines.subtract(self._everything)

    @cached_property
    def _new(self) -> Report:
        if self._earlier is None or self._unknown == Report():
            return self._unknown
        if not self._earlier:
            return Report()
        earlier = self._start(inputs_at(self._earlier, self._inputs))
        new = brought(self._everything, self.session.source, earlier.untried_report(), earlier.source)
        unknown = {*self._unknown.findings, *self._unknown.skipped}
        return Report([f for f in new.findings if f in unknown], [s for s in new.skipped if s in unknown], new.notices)

    def _start(self, inputs: Inputs) -> HostSession:
        return HostSession(inputs, self.workspace.hosts, lambda inside: Session(inside, self.workspace.rules))

    def _may_fix(self, finding: Finding) -> bool:
        return _is_safe(finding) or self.workspace.settings(finding.span.path).unsafe_fixes

    def _results_with_edits(self) -> Results:
        # Planned apart, so that the edits shown for a safe fix never hold an unsafe one.
        safe = self.plan(filter(_is_safe, self.findings))
        unsafe = self.plan(finding for finding in self.findings if not _is_safe(finding))
        results = replace(self.results, transactions=[*unsafe.transactions, *safe.transactions])
        return results.with_refusals([*unsafe.refusals, *safe.refusals])


@dataclass(frozen=True)
class Plan:
    """Fixes that have passed resync's own check, and are not yet written."""

    review: Review
    transactions: Sequence[Transaction]
    refusals: Sequence[Refusal]

    @property
    def fixed(self) -> list[Finding]:
        """The findings of the review that this plan repairs."""
        repaired = {(finding.rule, finding.span) for each in self.transactions for finding in each.findings}
        return [finding for finding in self.review.findings if (finding.rule, finding.span) in repaired]

    def only(self, transactions: Iterable[Transaction]) -> Plan:
        """The plan cut down to some of its transactions. Any choice is sound."""
        return replace(self, transactions=list(transactions))

    def diff(self) -> bytes:
        """A patch for `git apply`, with paths from the working directory."""
        return unified_diff(self._changes)

    def contents(self) -> dict[Path, bytes]:
        """The new bytes of each file that changes."""
        return {change.path: change.new for change in self._changes}

    def write(self) -> None:
        """Change every file, or else none and raise WriteError."""
        write_files({change.path: (change.old, change.new) for change in self._changes})

    @cached_property
    def _changes(self) -> list[Change]:
        return changes_of(self.transactions, self.review.session.source)


def _is_safe(finding: Finding) -> bool:
    return finding.fix is not None and finding.fix.applicability == "safe"


def _size(report: Report) -> int:
    return len(report.findings) + len(report.skipped)
