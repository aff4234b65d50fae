"""A transaction as HTML tables, with the old text on the left and the new on the right."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import count, groupby, zip_longest
from pathlib import Path

from resync.engine.results import Transaction
from resync.patch import Hunk, changes_of, hunks, relative_name
from resync.report.markup import Markup, element
from resync.source import Source

KINDS = {b" ": "same", b"-": "removed", b"+": "added"}


def side_by_side(transaction: Transaction, source: Callable[[Path], Source]) -> Iterator[Markup]:
    for change in changes_of([transaction], source):
        bodies = (element("tbody", *_rows(hunk)) for hunk in hunks(change))
        yield element("table", element("caption", relative_name(change.path)), *bodies, class_="diff")


def _rows(hunk: Hunk) -> Iterator[Markup]:
    old_numbers, new_numbers = count(hunk.old_start), count(hunk.new_start)
    for _, group in groupby(hunk.lines, key=lambda line: line.startswith(b" ")):
        lines = list(group)
        old = [line for line in lines if not line.startswith(b"+")]
        new = [line for line in lines if not line.startswith(b"-")]
        for left, right in zip_longest(old, new):
            yield element("tr", *_cells(left, old_numbers), *_cells(right, new_numbers))


def _cells(line: bytes | None, numbers: Iterator[int]) -> tuple[Markup, Markup]:
    if line is None:
        return element("th"), element("td", class_="absent")
    text = line[1:].decode(errors="replace").rstrip("\r\n")
    return element("th", str(next(numbers))), element("td", text, class_=KINDS[line[:1]])
