"""Derives the final edits, and sorts them into sets that stand or fall together."""

from __future__ import annotations

from collections import defaultdict
from difflib import SequenceMatcher
from itertools import accumulate

from resync.engine.inputs import Inputs
from resync.engine.results import Finding, Transaction
from resync.model.project import Identity, Project
from resync.rewrite.compatibility import compatibility_block
from resync.source import Edit, Span


class Partition:
    def __init__(self) -> None:
        self.leaders: dict[Identity, Identity] = {}

    def find(self, member: Identity) -> Identity:
        while (leader := self.leaders.get(member, member)) != member:
            self.leaders[member] = member = self.leaders.get(leader, leader)
        return member

    def join(self, a: Identity, b: Identity) -> None:
        self.leaders[self.find(a)] = self.find(b)


def transactions(
    before: Project, after: Project, partition: Partition, findings: dict[Finding, list[Identity]], inputs: Inputs
) -> list[Transaction]:
    for homes in findings.values():
        for home in homes[1:]:
            partition.join(home, homes[0])
    changes: list[tuple[Identity, list[Edit]]] = []
    for path in sorted(after.changed):
        old, new = before.source(path).data, after.source(path).data
        position = -1
        for (site, was), (_, now) in sorted(
            zip(before.sites(path), after.sites(path), strict=True),
            key=lambda pair: (pair[0][1].start, -pair[0][1].end),
        ):
            if was.start >= position and old[was.start : was.end] != new[now.start : now.end]:
                edits = _line_edits(was, old[was.start : was.end], new[now.start : now.end])
                if inputs.policy(path).style == "guarded":
                    edits += compatibility_block(before.all_units[path], new[now.start : now.end])
                changes.append((site, edits))
                outer, position = site, was.end
            elif was.start < position:
                partition.join(site, outer)
    grouped: dict[Identity, list[Edit]] = defaultdict(list)
    for site, edits in changes:
        grouped[partition.find(site)] += edits
    fixed: dict[Identity, list[Finding]] = defaultdict(list)
    for finding, homes in findings.items():
        fixed[partition.find(homes[0])].append(finding)
    return [
        Transaction(_title(own), tuple(own), tuple(sorted(set(grouped[leader]))))
        for leader, own in fixed.items()
        if grouped[leader]
    ]


def _title(findings: list[Finding]) -> str:
    titles = list(dict.fromkeys(finding.fix.title for finding in findings if finding.fix))
    return titles[0] if len(titles) == 1 else f"repair the synchronization of `{findings[0].function}`"


def _line_edits(span: Span, old: bytes, new: bytes) -> list[Edit]:
    a, b = old.splitlines(keepends=True), new.splitlines(keepends=True)
    starts = list(accumulate(map(len, a), initial=span.start))
    if len(a) > 400:  # matching is quadratic, and one edit is just as right
        return [Edit(span.path, span.start, span.end, new)]
    operations = SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
    return [Edit(span.path, starts[i], starts[j], b"".join(b[k:m])) for tag, i, j, k, m in operations if tag != "equal"]
