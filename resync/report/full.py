"""Each finding with its source, and the chain of causes underlined."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple
from unicodedata import combining, east_asian_width

from resync.engine.results import Finding, Skipped
from resync.report.results import Location, Results, advice
from resync.report.styling import Palette
from resync.source import Source, Span

TAB = "    "
WIDEST_LINE = 200


class Mark(NamedTuple):
    span: Span
    place: Location
    role: str
    label: str


def render(results: Results, palette: Palette) -> str:
    blocks = [_finding(results, finding, palette) for finding in results.findings]
    blocks += [_skipped(results, skipped, palette) for skipped in results.skipped]
    return "".join("\n".join(block) + "\n\n" for block in blocks)


def _finding(results: Results, finding: Finding, palette: Palette) -> Iterator[str]:
    fault = Mark(finding.span, results.locate(finding.span), finding.severity, "")
    marks = [fault, *(Mark(note.span, results.locate(note.span), "cause", note.message) for note in finding.notes)]
    files = list(dict.fromkeys(mark.span.path for mark in marks))
    gutter = max(2, *(len(str(mark.place.line)) for mark in marks))

    heading = palette(f"{finding.severity}[{finding.rule}]", finding.severity)
    yield heading + palette(f": {finding.message}", "strong")
    for file in files:
        here = [mark for mark in marks if mark.span.path == file]
        arrow = "-->" if file == finding.span.path else ":::"
        yield f"{' ' * gutter}{palette(arrow, 'cause')} {palette(str(here[0].place))}"
        for line, on_line in groupby(sorted(here, key=lambda mark: mark.place.line), lambda mark: mark.place.line):
            yield from _excerpt(results.source(file), line, list(on_line), gutter, palette)
    for label, text in advice(finding):
        yield f"{' ' * gutter} {palette('=', 'cause')} {palette(label, 'strong')}: {palette(text)}"


def _skipped(results: Results, skipped: Skipped, palette: Palette) -> Iterator[str]:
    yield palette("skipped", "warning") + palette(f": {skipped.reason}", "strong")
    yield f"  {palette('-->', 'cause')} {palette(str(results.locate(skipped.span)))}"


def _excerpt(source: Source, line: int, marks: list[Mark], gutter: int, palette: Palette) -> Iterator[str]:
    text = source.line_text(line).rstrip()
    # Of a very long line, show the part around the first mark.
    first = max(0, marks[0].place.column - WIDEST_LINE // 4) if len(text) > WIDEST_LINE else 0
    lead, shown = "..." * (first > 0), text[first : first + WIDEST_LINE]
    trail = "..." * (first + WIDEST_LINE < len(text))
    yield palette(f"{line:>{gutter}} |", "cause") + " " + palette(lead + shown.replace("\t", TAB) + trail)
    for mark in marks:
        start = max(0, mark.place.column - 1 - first)
        end = max(0, mark.place.end_column - 1 - first) if mark.place.end_line == line else len(shown)
        underline = ("-" if mark.role == "cause" else "^") * max(1, _width(shown[start:end]))
        margin = f"{' ' * gutter} {palette('|', 'cause')} {' ' * _width(lead + shown[:start])}"
        yield margin + palette(f"{underline} {mark.label}".rstrip(), mark.role)


def _width(text: str) -> int:
    """How many cells of a terminal the text fills."""
    characters = text.replace("\t", TAB)
    return sum(0 if combining(each) else 2 if east_asian_width(each) in "WF" else 1 for each in characters)
