"""Derives the final edits, and sorts them into sets that stand or fall together."""

from __future__ import annotations

from collections import defaultdict
from difflib import SequenceMatcher
from itertools import accumulate

from resync.engine.attempts import ChangedTile
from resync.engine.inputs import Inputs
from resync.engine.results import Finding, Transaction
from resync.model.partition import Partition
from resync.model.project import Identity, Project
from resync.rewrite.text.compatibility import compatibility_block
from resync.source import Edit, Span

_MAX_MATCHED_LINES = 400  # matching is quadratic, and one edit is just as right


def transactions(
    project: Project,
    changes: list[ChangedTile],
    findings: dict[Finding, list[Identity]],
    linked: Partition[Identity],
    together: Partition[Identity],
    inputs: Inputs,
) -> list[Transaction]:
    for homes in findings.values():
        linked.join(homes[0], homes)
    claimed = {linked.find(homes[0]) for homes in findings.values()}
    # Any finding of its batch may have needed a change that none lays claim to.
    for tile in [change.tile for change in changes if linked.find(change.tile) not in claimed]:
        linked.join(tile, (homes[0] for homes in findings.values() if together.find(homes[0]) == together.find(tile)))
    edits: dict[Identity, set[Edit]] = defaultdict(set)
    for tile, span, text in changes:
        own = edits[linked.find(tile)]
        own.update(_line_edits(span, project.source(span.path).data[span.start : span.end], text))
        if inputs.policy(span.path).style == "guarded":
            own.update(compatibility_block(project.all_units[span.path], text))
    fixed: dict[Identity, list[Finding]] = defaultdict(list)
    for finding, homes in findings.items():
        fixed[linked.find(homes[0])].append(finding)
    return [
        Transaction(_title(own), tuple(own), tuple(sorted(edits[leader])))
        for leader, own in fixed.items()
        if edits[leader]
    ]


def _title(findings: list[Finding]) -> str:
    titles = list(dict.fromkeys(finding.fix.title for finding in findings if finding.fix))
    return titles[0] if len(titles) == 1 else f"repair the synchronization of `{findings[0].function}`"


def _line_edits(span: Span, old: bytes, new: bytes) -> list[Edit]:
    a, b = old.splitlines(keepends=True), new.splitlines(keepends=True)
    if len(a) > _MAX_MATCHED_LINES and old.count(b"\r\n") in (0, old.count(b"\n")):
        return [Edit(span.path, span.start, span.end, new)]
    starts = list(accumulate(map(len, a), initial=span.start))
    # Where line ends are mixed, a line that has not otherwise changed keeps its own.
    mine, theirs = ([line.replace(b"\r\n", b"\n") for line in lines] for lines in (a, b))
    operations = SequenceMatcher(None, mine, theirs, autojunk=False).get_opcodes()
    return [Edit(span.path, starts[i], starts[j], b"".join(b[k:m])) for tag, i, j, k, m in operations if tag != "equal"]
