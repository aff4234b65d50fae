"""Which `#if` groups can change device code, although they stand in a file that has none."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from resync.model.project import Project
from resync.syntax.arms import Decided
from resync.syntax.files import File
from resync.syntax.outline import Declaration

_RETURNS_A_NUMBER = re.compile(r"return\s+\d+\s*;")


class Relevance:
    """It goes by names, in live and dead arms alike."""

    def __init__(self) -> None:
        self.words: set[str] = set()  # of the files with device code, and of all that gives those their meaning
        self._files: set[File] = set()
        self._inputs = defaultdict[str, set[str]](set)  # what the meaning of each name is made of, or chosen by
        self._offers: dict[tuple[File, int], set[str] | None] = {}

    def take_in(self, project: Project, groups: list[Decided]) -> None:
        for file in {unit.file for unit in project.outlines} - self._files:
            self._files.add(file)
            self.words.update(file.words if file.shows_cuda else ())
            for name, words in () if file.shows_cuda else _definitions(file, -1, len(file.text)):
                self._inputs[name] |= words
        for group in groups:
            if not group.file.shows_cuda and (group.file, group.number) not in self._offers and not group.is_guard:
                offers = self._offers[group.file, group.number] = _offered(project, group)
                self.words.update(group.macros if offers is None else ())
                for name in offers or ():
                    self._inputs[name].update(group.macros)
        while names := self._inputs.keys() & self.words:
            self.words.update(*map(self._inputs.pop, names))

    def has_settings(self, file: File) -> bool:
        """It has no device code, but gives such code a number."""
        numbers = (name for name, words in _definitions(file, -1, len(file.text)) if any(w.isdigit() for w in words))
        return not file.shows_cuda and not self.words.isdisjoint(numbers)

    def matters(self, group: Decided) -> bool:
        offers = self._offers.get((group.file, group.number), ())
        return group.file.shows_cuda or offers is None or not self.words.isdisjoint(offers)


def functions_around(project: Project, group: Decided) -> list[Declaration]:
    outline, start = project.outlines.get(project.units[group.file.path]), group.directives[0].start
    return [each for each in outline.functions if each.start < start < each.end] if outline else []


def _definitions(file: File, start: int, end: int) -> Iterator[tuple[str, frozenset[str]]]:
    yield from ((each.macro.name, each.macro.words) for each in file.within(start, end) if each.macro)
    yield from ((each.name, each.words) for each in file.constants if start < each.start < end)


def _offered(project: Project, group: Decided) -> set[str] | None:
    """The names that its arms define, themselves or in the files that they include. None if one has device code."""
    pending, found = [(group.file, group.directives[0].start, group.directives[-1].start)], set[str]()
    if _RETURNS_A_NUMBER.search(group.file.uncommented, *pending[0][1:]):
        found.update(each.name for each in functions_around(project, group))
    top = project.units[group.file.path].includer
    seen, flags = {group.file}, project.flags(top or group.file.path)
    for file, start, end in pending:
        found.update(name for name, _ in _definitions(file, start, end))
        for directive in (each for each in file.within(start, end) if each.keyword == "include"):
            header = project.opened.included(directive.rest, file.path, flags)
            if header and header.shows_cuda:
                return None
            if header and header not in seen:
                seen.add(header)
                pending.append((header, -1, len(header.text)))
    return found
