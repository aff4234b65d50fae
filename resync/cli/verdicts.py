"""Verdicts as a table for people, and as JSON for scripts."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from resync.patch.changes import relative_name
from resync.report import Palette
from resync.validate.gpu.blockers import CAUSES, Blocker
from resync.validate.outcomes import Cause, Place, Result
from resync.validate.tally import Standing

ROLES = {"sound": "hunk", "differs": "error", "failed": "error", "not-run": "warning"}
MOST_NAMED = 5  # in one line of a summary


@dataclass(frozen=True)
class Report:
    results: list[Result]
    standings: Sequence[Standing] = ()
    unit: str = "fix"  # what a standing is of
    blockers: Sequence[Blocker] = ()

    @property
    def passed(self) -> bool:
        return all(result.passed for result in self.results)


def table(results: Sequence[Result], palette: Palette) -> Iterator[str]:
    if not results:
        return
    heading = ("verdict", "file", "subject", "reference", "original", "rewrite")
    rows = [heading, *map(_cells, results)]
    widths = [max(map(len, column)) if any(column[1:]) else 0 for column in zip(*rows, strict=True)]

    def line(row: Sequence[str], *roles: str | None) -> str:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width]
        return f"{palette(cells[0], roles[0])}  {palette('  '.join(cells[1:]).rstrip(), roles[1])}"

    yield line(heading, "faint", "faint")
    for result, row in zip(results, rows[1:], strict=True):
        yield line(row, ROLES.get(result.outcome.verdict, "added"), "strong")
        yield from (" " * (widths[0] + 2) + palette(text) for text in _explanation(result))


def blockers(found: Sequence[Blocker], palette: Palette) -> Iterator[str]:
    if found:
        yield from ("", palette("What still stops the build:", "strong"))
    for cause in CAUSES:
        places = defaultdict(list)
        for blocker in found:
            if blocker.cause == cause:
                places[blocker.what].append(blocker.place)
        if places:
            yield f"  {palette(cause, 'warning')} ({sum(map(len, places.values()))})"
        ordered = sorted(places.items(), key=lambda entry: -len(entry[1]))
        # Most other errors follow from the causes above them.
        shown = ordered[:MOST_NAMED] if cause == CAUSES[-1] else ordered
        yield from (palette(f"    {what}: {_some(list(map(str, own)), 2)}") for what, own in shown)
        if len(shown) < len(ordered):
            yield f"    and {len(ordered) - len(shown)} more, which --output-format json lists"


def summary(report: Report, backend: str) -> Iterator[str]:
    if not report.results:
        yield "There is no fix to validate."
        return
    counts = Counter(result.outcome.verdict for result in report.results)
    yield f"Validated with {backend}: {', '.join(f'{number} {verdict}' for verdict, number in counts.most_common())}."
    if not report.standings:
        return
    total, proved = len(report.standings), [each for each in report.standings if not each.cause]
    plural = report.unit + ("es" if report.unit.endswith("x") else "s")
    yield f"{len(proved)} of {total} {report.unit if total == 1 else plural} proved."
    for cause in Cause:
        if own := [each for each in report.standings if each.cause is cause]:
            names = [
                f"{each.function} ({each.place}{f', {each.ran} of {each.edits} edits ran' * bool(each.ran)})"
                for each in own
            ]
            yield f"  {len(own)} not, since {cause}: {_some(names)}"
    idle = [user.subject for each in proved for user in each.users if user.outcome.verdict == "not-run"]
    if idle:
        yield f"These use a proved {report.unit} and did not run: {', '.join(dict.fromkeys(idle))}"


def _some(names: Sequence[str], most: int = MOST_NAMED) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def as_json(report: Report, backend: str, device: str | None) -> str:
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
            "cause": result.outcome.cause,
            "edits": result.reach._asdict() if result.reach else None,
            "chosen": result.chosen,
        }
        for result in report.results
    ]
    fixes = [
        {
            **_located(each.place),
            "function": each.function,
            "edits": each.edits,
            "ran": each.ran,
            "proved": not each.cause,
            "cause": each.cause,
        }
        for each in report.standings
    ]
    stopping = [{**_located(each.place), "cause": each.cause, "what": each.what} for each in report.blockers]
    whole = {"backend": backend, "device": device, "passed": report.passed, "results": listed}
    return json.dumps({**whole, "fixes": fixes, "blockers": stopping}, indent=2) + "\n"


def _located(place: Place) -> dict[str, object]:
    return {"path": relative_name(Path(place.file)), "line": place.line}


def _cells(result: Result) -> tuple[str, ...]:
    outcome = result.outcome
    times = [f"{time:,.1f} us" if time else "" for time in outcome.timing or (None, None)]
    return outcome.verdict, relative_name(result.path), result.subject, outcome.reference or "", *times


def _explanation(result: Result) -> Iterator[str]:
    outcome = result.outcome
    yield outcome.detail + (f"; {result.reach}" if result.reach else "")
    yield from outcome.notes
    if outcome.config:
        if outcome.verdict == "not-run":
            yield "add this to resync.toml, with values that suit the kernel:"
        else:
            count = len(result.chosen)
            yield f"resync chose {f'{count} launches, such as this one' if count > 1 else 'this launch'}:"
        yield from (f"    {line}" for line in outcome.config.splitlines())
