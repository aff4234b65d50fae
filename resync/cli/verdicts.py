"""Verdicts as a table for people, and as JSON for scripts."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from resync.patch.changes import relative_name
from resync.report import Palette
from resync.validate.outcomes import Outcome, Result

ROLES = {"sound": "hunk", "differs": "error", "failed": "error", "not-run": "warning"}


def table(results: Sequence[Result], palette: Palette) -> Iterator[str]:
    heading = ("verdict", "file", "subject", "reference", "original", "rewrite")
    rows = [heading, *map(_cells, results)]
    widths = [max(map(len, column)) if any(column[1:]) else 0 for column in zip(*rows, strict=True)]

    def line(row: Sequence[str], *roles: str | None) -> str:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width]
        return f"{palette(cells[0], roles[0])}  {palette('  '.join(cells[1:]).rstrip(), roles[1])}"

    yield line(heading, "faint", "faint")
    for result, row in zip(results, rows[1:], strict=True):
        yield line(row, ROLES.get(result.outcome.verdict, "added"), "strong")
        yield from (" " * (widths[0] + 2) + palette(text) for text in _explanation(result.outcome))


def summary(results: Sequence[Result], backend: str) -> str:
    counts = Counter(result.outcome.verdict for result in results)
    return f"Validated with {backend}: {', '.join(f'{number} {verdict}' for verdict, number in counts.most_common())}."


def as_json(results: Sequence[Result], backend: str, device: str | None) -> str:
    listed = [
        {
            "path": relative_name(result.path),
            "subject": result.subject,
            "backend": result.backend,
            "verdict": result.outcome.verdict,
            "detail": result.outcome.detail,
            "reference": result.outcome.reference,
            "microseconds": result.outcome.timing._asdict() if result.outcome.timing else None,
            "notes": result.outcome.notes,
            "config": result.outcome.config,
        }
        for result in results
    ]
    passed = all(result.passed for result in results)
    return json.dumps({"backend": backend, "device": device, "passed": passed, "results": listed}, indent=2) + "\n"


def _cells(result: Result) -> tuple[str, ...]:
    outcome = result.outcome
    times = [f"{time:,.1f} us" if time else "" for time in outcome.timing or (None, None)]
    return outcome.verdict, relative_name(result.path), result.subject, outcome.reference or "", *times


def _explanation(outcome: Outcome) -> Iterator[str]:
    yield outcome.detail
    yield from outcome.notes
    if outcome.config:
        yield "add this to resync.toml, with values that suit the kernel:"
        yield from (f"    {line}" for line in outcome.config.splitlines())
