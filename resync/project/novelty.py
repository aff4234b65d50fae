"""Which findings a change brought.

Each earlier finding excuses at most one of today's. The surest matches are made first: the same line of the same
file, then the same code for the same cause, and last a function that has moved or been renamed.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from resync.engine import Finding, Note, Report, Skipped
from resync.source import Source, Span

Item = TypeVar("Item", Finding, Skipped, Note)
Sources = Callable[[Path], Source]


class _Sighting(NamedTuple):
    kind: str  # a rule, or the words of a skip
    path: Path
    line: int | None  # in today's file, and None if that line is gone
    function: str
    code: str
    causes: tuple[str, ...]


def brought(now: Report, source: Sources, before: Report, old_source: Sources) -> Report:
    source, old_source = cache(source), cache(old_source)
    lines_today = cache(lambda path: _kept_lines(old_source(path), source(path)))

    def new(items: Sequence[Item], earlier: Sequence[Item]) -> list[Item]:
        old = [_sighting(each, old_source) for each in earlier]
        old = [each._replace(line=lines_today(each.path).get(each.line or 0)) for each in old]
        unmatched = _unmatched([_sighting(each, source) for each in items], old, source, old_source)
        return [items[index] for index in unmatched]

    return Report(
        new(now.findings, before.findings), new(now.skipped, before.skipped), new(now.notices, before.notices)
    )


def _unmatched(today: list[_Sighting], old: list[_Sighting], source: Sources, old_source: Sources) -> list[int]:
    def lacks(text: Source, function: str) -> bool:
        return not re.search(rb"\b%s\b" % re.escape(function.encode(errors="replace")), text.data)

    keys: list[Callable[[_Sighting, bool], Hashable | None]] = [
        lambda each, is_old: each.line and (each.path, each.function, each.line),
        lambda each, is_old: (each.path, each.function, each.code, each.causes),
        # Its line was edited or moved. If that is still there, the finding on it was mended.
        lambda each, is_old: None if is_old and each.line else (each.function, each.code),
        lambda each, is_old: (
            (each.code, each.causes) if lacks((source if is_old else old_source)(each.path), each.function) else None
        ),
    ]
    left = list(range(len(today)))
    for key in keys:
        waiting = defaultdict(list)
        for each in old:
            waiting[each.kind, key(each, True)].append(each)
        wanted = ((index, key(today[index], False)) for index in left)
        left = [
            index
            for index, own in wanted
            if own is None or not (alike := waiting[today[index].kind, own]) or not alike.pop(0)
        ]
        old = [each for alike in waiting.values() for each in alike]
    return left


def _sighting(item: Finding | Skipped | Note, source: Sources) -> _Sighting:
    def code(span: Span) -> str:
        text = source(span.path)
        return "".join((text.text(span.start, span.end) or text.line_text(text.line(span.start))).split())

    path, line = item.span.path, source(item.span.path).line(item.span.start)
    if isinstance(item, Finding):
        return _Sighting(item.rule, path, line, item.function, code(item.span), tuple(code(n.span) for n in item.notes))
    words = item.reason if isinstance(item, Skipped) else item.message
    return _Sighting(re.sub(r"\bline \d+", "", words), path, line, "", code(item.span), ())


def _kept_lines(old: Source, new: Source) -> dict[int, int]:
    """Where each line is now, whatever its indentation."""
    before, after = ([line.strip() for line in each.data.split(b"\n")] for each in (old, new))
    blocks = [(0, 0, len(before))] if before == after else SequenceMatcher(None, before, after).get_matching_blocks()
    return {first + n: second + n for first, second, size in blocks for n in range(1, size + 1)}
