"""What every output format is made from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from resync.engine import Finding, Note, Refusal, Rule, Skipped, Transaction
from resync.patch import relative_name
from resync.source import Source, Span


class Location(NamedTuple):
    """Lines and columns count from 1, columns in characters. The end is just past the last character."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"


@dataclass(eq=False, repr=False)
class Results:
    findings: Sequence[Finding]
    skipped: Sequence[Skipped]
    source: Callable[[Path], Source]
    rules: Sequence[Rule] = ()
    transactions: Sequence[Transaction] = ()
    files: int = 0  # how many were checked
    known: int = 0  # how many findings and skips a baseline excused
    repository: Path = field(default_factory=Path.cwd)  # where paths start for a code host
    since: str | None = None  # a git revision
    older: int = 0  # how many findings and skips it had too
    notices: Sequence[Note] = ()  # suppressions that are misspelt, or hide nothing

    def locate(self, span: Span, start_at: Path | None = None) -> Location:
        source = self.source(span.path)
        start, end = ((source.line(offset), source.column(offset)) for offset in (span.start, span.end))
        return Location(relative_name(span.path, start_at), *start, *end)

    def transaction(self, finding: Finding) -> Transaction | None:
        return self._transactions.get((finding.rule, finding.span))

    def with_refusals(self, refusals: Sequence[Refusal]) -> Results:
        """A finding whose fix was withdrawn has none, and says why."""
        withdrawn = {refusal.finding: refusal.withdrawn() for refusal in refusals}
        findings = [withdrawn.get(each, each) for each in self.findings]
        return replace(self, findings=findings)

    @cached_property
    def _transactions(self) -> dict[tuple[str, Span], Transaction]:
        return {(finding.rule, finding.span): each for each in self.transactions for finding in each.findings}


def advice(finding: Finding) -> list[tuple[str, str]]:
    """What can be done about a finding and what it rests on, as labels with their text."""
    lines = [("assumes", assumption) for assumption in finding.assumptions]
    if finding.obstacle:
        lines.append(("no safe fix", finding.obstacle))
    if finding.fix:
        lines.append(("fix" if finding.fix.applicability == "safe" else "unsafe fix", finding.fix.title))
    return lines
