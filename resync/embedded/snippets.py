"""A piece of CUDA in a host, and the way from one to the other."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path

from resync.embedded.layers import HOLE, Layer, Replacement
from resync.engine import Skipped
from resync.source import Edit, Span

_TOKEN = re.compile(rf"(?:#\w+ (?:// )?|/\* ?){HOLE.pattern}(?: ?\*/)?|[\w\x80-\xff]+|[ \t]+|.", re.S)
_MAX_MATCHED = 1000  # lines or tokens; matching is quadratic, and one replacement is just as right


@dataclass(frozen=True)
class Snippet:
    host: Path
    layers: tuple[Layer, ...]  # from the host inwards

    @property
    def text(self) -> str:
        return self.layers[-1].text

    def in_host(self, start: int, end: int) -> Span:
        for layer in reversed(self.layers):
            start, end = layer.outer_range(start, end)
        return Span(self.host, start, end)

    def from_host(self, offset: int) -> int | None:
        inner: int | None = offset
        for layer in self.layers:
            inner = None if inner is None else layer.inner_offset(inner)
        return inner

    def carry(self, edit: Edit) -> list[Edit]:
        """Only what differs is spelt anew, so the rest keeps its escapes and its own literal."""
        changes = list(_differences(edit.start, self.text[edit.start : edit.end], edit.text.decode("latin-1")))
        for layer in reversed(self.layers):
            changes = [outer for change in changes for outer in layer.carry(change)]
        return [Edit(self.host, start, end, text.encode("latin-1")) for start, end, text in changes]

    def as_written(self, message: str) -> str:
        """With each hole as the host spells it."""
        for layer in reversed(self.layers):
            for text, spelling in layer.holes.items():
                shown = " ".join(spelling.encode("latin-1").decode(errors="replace").split())
                message = message.replace(HOLE.findall(text)[0], shown)
        return message


@dataclass
class Host:
    snippets: dict[Path, Snippet] = field(default_factory=dict)  # by the name that the engine knows each by
    skipped: list[Skipped] = field(default_factory=list)
    called_unread: set[str] = field(default_factory=set)  # what its other strings may call
    defined: set[str] = field(default_factory=set)


def _differences(start: int, old: str, new: str) -> Iterator[Replacement]:
    """Lines are paired up first, whatever their indentation, and then the tokens of each pair."""
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old, new))
    starts = list(accumulate(map(len, before), initial=start))
    for is_same, i, j, k, m in _matching([line.strip() for line in before], [line.strip() for line in after]):
        runs = [(i + n, i + n + 1, k + n, k + n + 1) for n in range(j - i)] if is_same else [(i, j, k, m)]
        for first, last, new_first, new_last in runs:
            yield from _token_differences(
                starts[first], "".join(before[first:last]), "".join(after[new_first:new_last])
            )


def _token_differences(start: int, old: str, new: str) -> Iterator[Replacement]:
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    starts = list(accumulate(map(len, before), initial=start))
    for is_same, i, j, k, m in _matching(before, after):
        if not is_same:
            yield Replacement(starts[i], starts[j], "".join(after[k:m]))


def _matching(before: list[str], after: list[str]) -> list[tuple[bool, int, int, int, int]]:
    if before == after or len(before) > _MAX_MATCHED:
        return [(before == after, 0, len(before), 0, len(after))]
    operations = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return [(tag == "equal", i, j, k, m) for tag, i, j, k, m in operations]
