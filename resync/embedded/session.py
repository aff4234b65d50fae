"""The engine, with snippets in place of their hosts on the way in, and hosts in place of snippets on the way out."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from resync.embedded.carrying import carried, in_hosts
from resync.embedded.doubts import doubts
from resync.embedded.hosts import Hosts
from resync.embedded.kinds import is_only_a_host, may_include
from resync.embedded.layers import Unspellable
from resync.embedded.snippets import Host
from resync.engine import (
    Finding,
    Fix,
    Inputs,
    Note,
    Refusal,
    Repairs,
    Report,
    Session,
    Skipped,
    Transaction,
    Uniformity,
)
from resync.source import Edit, Source, Span

_UNSPELLABLE = "the fix cannot be written inside this string, or would reorder or repeat its holes"
_LINE = re.compile(r"(?<=\bline )\d+")


class HostSession:
    """Answers as a `Session` does. `engine` and `inner` give the view from inside, for code that compiles snippets."""

    def __init__(self, inputs: Inputs, known: Hosts, start: Callable[[Inputs], Session]) -> None:
        self._known, named = known, set(inputs.files)
        self._data = {path: inputs.read(path) or b"" for path in (*inputs.files, *inputs.evidence)}
        # A string elsewhere bears on the named files only by including them.
        names = {os.fsencode(path.name).lower() for path in self._data}
        self._hosts = {
            path: known.read(path, data) if path in named or may_include(data, names) else Host()
            for path, data in self._data.items()
        }
        self._snippets = {path: each for host in self._hosts.values() for path, each in host.snippets.items()}
        self._skipped = [each for path in inputs.files for each in self._hosts[path].skipped]
        self._inner_findings: dict[tuple[str, Span], list[Finding]] = {}
        self._inner_transactions: dict[Transaction, Transaction] = {}
        self.engine = start(self._seen_from_inside(inputs))

    def source(self, path: Path) -> Source:
        return self.engine.source(path)

    def check(self) -> Report:
        report = self.engine.check()
        for finding in report.findings:
            self._inner_findings.setdefault((finding.rule, self._span(finding.span)), []).append(finding)
        return self._in_hosts(replace(report, findings=self._as_hosts_allow(report.findings)))

    def untried_report(self) -> Report:
        """Quicker than `check`, but its fixes are only proposals."""
        return self._in_hosts(self.engine.untried_report())

    def repair(self, findings: Iterable[Finding]) -> Repairs:
        """Fix these findings of `check`."""
        if not self._snippets:
            return self.engine.repair(findings)
        inside = self.engine.repair(
            [inner for each in findings for inner in self._inner_findings[each.rule, each.span]]
        )
        failed = self._unspellable(inside.transactions)
        refusals = [*inside.refusals, *(Refusal(each, _UNSPELLABLE) for lost in failed for each in lost.findings)]
        repairs = Repairs()
        repairs.refusals = [
            Refusal(self._finding(r.finding), self._words(r.finding.span, r.reason), r.place and self._span(r.place))
            for r in refusals
        ]
        for each in (each for each in inside.transactions if each not in failed):
            title = self._words(each.findings[0].span, each.title)
            outer = Transaction(title, tuple(map(self._finding, each.findings)), in_hosts(each.edits, self._snippets))
            self._inner_transactions[outer] = each
            repairs.transactions.append(outer)
        return repairs

    def inner(self, transaction: Transaction) -> Transaction:
        return self._inner_transactions.get(transaction, transaction)

    def snippets_of(self, host: Path) -> list[Path]:
        return list(self._hosts[host].snippets) if host in self._hosts else []

    def edits_at(self, place: Span, make: Callable[[Source, int], Edit]) -> Sequence[Edit]:
        """An edit that is worked out on the CUDA at a place, as its file must spell it. Empty if it cannot."""
        path, offset = self._inside(place.path, place.start)
        try:
            return carried([make(self.source(path), offset)], self._snippets)
        except Unspellable:
            return ()

    def uniformity_at(self, path: Path, offset: int) -> Uniformity | None:
        found = self.engine.uniformity_at(*self._inside(path, offset))
        return found and Uniformity(self._span(found.span), found.summary, tuple(map(self._note, found.notes)))

    def _seen_from_inside(self, inputs: Inputs) -> Inputs:
        # Not `self`: an editor keeps parts of an engine's work for longer than its session.
        snippets = self._snippets

        def opened(paths: Sequence[Path]) -> list[Path]:
            return [each for path in paths for each in (path, *self._hosts[path].snippets) if not is_only_a_host(each)]

        return replace(
            inputs,
            files=opened(inputs.files),
            evidence=opened(inputs.evidence),
            read=lambda path: snippets[path].text.encode("latin-1") if path in snippets else inputs.read(path),
            policy=lambda path: inputs.policy(snippets[path].host if path in snippets else path),
        )

    def _as_hosts_allow(self, findings: list[Finding]) -> list[Finding]:
        """Each safe fix of a snippet stays safe only if its host can spell it, and adds nothing that it rests on."""
        if not self._snippets:
            return findings
        safe = [each for each in findings if each.fix and each.fix.applicability == "safe"]
        transactions, changed = self.engine.repair(safe).transactions, {}
        for transaction in (each for each in transactions if any(edit.path in self._snippets for edit in each.edits)):
            part = self.engine.part_with(transaction.edits[0].path)
            builds = (each for each in part.other_builds.all if any(p in self._snippets for p, _ in each.affected))
            surveys = [part.survey, *(build.semantics.survey for build in builds)]
            found = (doubts(survey, transaction.edits, self._snippets, self._other_caller) for survey in surveys)
            if doubt := next(chain.from_iterable(found), None):
                changed.update({each: _held_back(each, doubt) for each in transaction.findings})
        for transaction in self._unspellable(transactions):
            changed.update({each: replace(each, fix=None, obstacle=_UNSPELLABLE) for each in transaction.findings})
        return [changed.get(each, each) for each in findings]

    def _in_hosts(self, report: Report) -> Report:
        skipped = [Skipped(self._span(each.span), self._words(each.span, each.reason)) for each in report.skipped]
        return Report(
            sorted(dict.fromkeys(map(self._finding, report.findings)), key=lambda each: (each.span, each.rule)),
            sorted([*skipped, *self._skipped], key=lambda each: each.span),
            list(dict.fromkeys(map(self._note, report.notices))),
        )

    def _other_caller(self, name: str, home: Path) -> Path | None:
        if name in self._hosts[home].called_unread:
            return home
        others = (path for path, data in self._data.items() if path != home and self._known.may_call(path, data, name))
        return next(others, None)

    def _unspellable(self, transactions: Sequence[Transaction]) -> list[Transaction]:
        """Reading a host again takes a while, so all are tried at once first."""
        try:
            carried([edit for each in transactions for edit in each.edits], self._snippets)
        except Unspellable:
            if len(transactions) == 1:
                return list(transactions)
            half = len(transactions) // 2
            return self._unspellable(transactions[:half]) + self._unspellable(transactions[half:])
        return []

    def _inside(self, path: Path, offset: int) -> tuple[Path, int]:
        offsets = ((each, self._snippets[each].from_host(offset)) for each in self.snippets_of(path))
        return next(((each, at) for each, at in offsets if at is not None), (path, offset))

    def _span(self, span: Span) -> Span:
        return self._snippets[span.path].in_host(span.start, span.end) if span.path in self._snippets else span

    def _note(self, note: Note) -> Note:
        return Note(self._span(note.span), self._words(note.span, note.message))

    def _finding(self, finding: Finding) -> Finding:
        def words(text: str) -> str:
            return self._words(finding.span, text)

        return replace(
            finding,
            span=self._span(finding.span),
            message=words(finding.message),
            function=words(finding.function),
            notes=tuple(map(self._note, finding.notes)),
            fix=finding.fix and replace(finding.fix, title=words(finding.fix.title)),
            obstacle=finding.obstacle and words(finding.obstacle),
            assumptions=tuple(map(words, finding.assumptions)),
        )

    def _words(self, about: Span, message: str) -> str:
        """With the host's line numbers, and its spelling of each hole."""
        if not (snippet := self._snippets.get(about.path)):
            return message

        def in_host(number: re.Match[str]) -> str:
            starts = self.source(about.path).line_starts[int(number[0]) - 1 :]
            return (
                str(self.source(snippet.host).line(snippet.in_host(starts[0], starts[0]).start))
                if starts
                else number[0]
            )

        return snippet.as_written(_LINE.sub(in_host, message))


def _held_back(finding: Finding, doubt: str) -> Finding:
    return replace(finding, fix=finding.fix and Fix("unsafe", finding.fix.title), obstacle=doubt)
