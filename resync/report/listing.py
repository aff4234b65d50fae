"""The source around some findings as HTML, with each cause explained once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from resync.patch import relative_name
from resync.report.markup import Markup, element, prose
from resync.report.results import Results
from resync.source import Span

LINES_AROUND_FAULT = 3
LINES_AROUND_CAUSE = 1
WIDEST_LINE = 400


class Mark(NamedTuple):
    span: Span
    note: str = ""  # of a cause; a fault has none


def listing(results: Results, marks: Iterable[Mark]) -> Iterator[Markup]:
    """A table for each file."""
    by_file: dict[Path, dict[int, list[Mark]]] = defaultdict(lambda: defaultdict(list))
    for mark in dict.fromkeys(marks):
        by_file[mark.span.path][results.locate(mark.span).line].append(mark)
    for path, by_line in by_file.items():
        source = results.source(path)
        last = source.line(max(len(source.data) - 1, 0))
        shown = {near for line, own in by_line.items() for near in _around(line, own) if 1 <= near <= max(last, line)}
        shown |= {line + 1 for line in shown if line + 2 in shown}  # a gap of one line takes as much room as the line
        notes = _notes(by_line)
        runs = groupby(enumerate(sorted(shown)), key=lambda pair: pair[1] - pair[0])
        bodies = (
            element("tbody", *(_row(results, path, line, by_line.get(line, []), notes[line]) for _, line in run))
            for _, run in runs
        )
        yield element("table", element("caption", relative_name(path)), *bodies, class_="excerpt")


def _notes(by_line: dict[int, list[Mark]]) -> defaultdict[int, list[str]]:
    """A note that fits several lines stands under the first."""
    lines = defaultdict(list)
    for at, note in dict.fromkeys((line, mark.note) for line in sorted(by_line) for mark in by_line[line] if mark.note):
        lines[note].append(at)
    notes = defaultdict(list)
    for note, (first, *others) in lines.items():
        also = f" (also {'lines' if others[1:] else 'line'} {', '.join(map(str, others))})"
        notes[first].append(note + also * bool(others))
    return notes


def _around(line: int, marks: list[Mark]) -> range:
    reach = LINES_AROUND_CAUSE if all(mark.note for mark in marks) else LINES_AROUND_FAULT
    return range(line - reach, line + reach + 1)


def _row(results: Results, path: Path, line: int, marks: list[Mark], notes: list[str]) -> Markup:
    text = results.source(path).line_text(line)
    ranges = []
    for mark in marks:
        place = results.locate(mark.span)
        end = place.end_column - 1 if place.end_line == line else len(text)
        ranges.append((place.column - 1, end, "cause" if mark.note else "fault"))
    first = max(0, min(ranges)[0] - WIDEST_LINE // 4) if ranges and len(text) > WIDEST_LINE else 0
    last = min(len(text), first + WIDEST_LINE)
    cuts = sorted({first, last, *(at for each in ranges for at in each[:2] if first < at < last)})
    pieces: list[str] = ["…"] * (first > 0)
    for start, end in pairwise(cuts):
        role = max((role for left, right, role in ranges if left <= start < right), default=None)
        pieces.append(element("mark", text[start:end], class_=role) if role else text[start:end])
    cell = element(
        "td",
        element("code", *pieces, "…" * (last < len(text))),
        *(element("div", prose(note), class_="note") for note in notes),
    )
    is_faulty = not all(mark.note for mark in marks)
    return element("tr", element("th", str(line)), cell, **({"class_": "faulty"} if is_faulty else {}))
