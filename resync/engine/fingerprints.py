"""Keys for the result of a few functions, which stay the same while other code of their part changes.

A key covers each file that the functions, their callers or their launchers can see, and what the survey says of it.
It leaves out the bodies of other kernels, which no code can enter.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, partial
from pathlib import Path

from resync.engine.cache import digest
from resync.model.host_pass import read_for_host
from resync.model.project import Project
from resync.model.survey import Survey, is_template, may_run_on_device
from resync.syntax.lexing import words_in
from resync.syntax.outline import Declaration
from resync.syntax.preprocessor import Unit

_QUOTES_A_LINE = re.compile(r"\blines? \d")


def can_move(result: object) -> bool:
    """Its text stays true when lines are added above it."""
    return not _QUOTES_A_LINE.search(repr(result))


class Fingerprints:
    def __init__(self, first: Project, settings: Callable[[Path], str]) -> None:
        self._first, self._settings = first, settings
        self._bodies = cache(self._find_bodies)
        self.anchors: Callable[[Path], Sequence[int]] = cache(self._find_anchors)
        self._outside = cache(self._find_outside)
        self._sight, self._users, self._tops = cache(self._of_sight), cache(self._of_macro_users), cache(_tops)
        self._units: Callable[[Survey], Callable[[Unit], str]] = cache(lambda each: cache(partial(self._of_unit, each)))

    def of(self, survey: Survey, functions: Sequence[Declaration]) -> str:
        project, around = survey.project, _with_launchers(survey, functions)
        names = {each.name for each in functions}
        prototypes = (each for name in names for each in project.functions_by_name.get(name, ()) if not each.has_body)
        units = {each.unit for each in (*around, *prototypes)}
        macros = {macro.name for each in functions for macro in each.warp_macros}
        return digest(
            [project.identity(each) for each in functions],
            sorted(self._of_function(survey, each) for each in around),
            sorted(self._sight(survey, unit) for unit in units),
            sorted(self._users(survey, name) for name in macros),
            project.build.frees_defaults,
        )

    @cached_property
    def of_host_pass(self) -> str:
        """The headers that only nvcc's pass over the host code includes. A repair is checked against them too."""
        first, host = self._first, read_for_host(self._first)
        own = sorted(host.units.keys() - first.units.keys()) if host else []
        return digest([(str(path), self._outside(path)[0]) for path in own])

    def _of_function(self, survey: Survey, function: Declaration) -> str:
        body = self._bodies(function.unit.path).get(function.start)
        text = function.unit.text[slice(*body)] if body else ""
        facts = survey.facts_about([function], function.all_words)
        return digest(survey.project.identity(function), text, facts)

    def _of_sight(self, survey: Survey, unit: Unit) -> str:
        """A header's macros come from its first includer, which may belong to another program."""
        project, visible = survey.project, survey.project.visible_from(unit)
        tops, of_unit = set(map(self._tops(project).__getitem__, visible)), self._units(survey)
        around = set[Unit]().union(*map(project.closure, tops)).difference(visible)
        return digest("".join(map(of_unit, visible)), "".join(sorted(map(of_unit, around))))

    def _of_macro_users(self, survey: Survey, name: str) -> str:
        return digest([self._units(survey)(unit) for unit in survey.project.units.values() if name in unit.text])

    def _of_unit(self, survey: Survey, unit: Unit) -> str:
        project, (text, words) = survey.project, self._outside(unit.path)
        outline, bodies = project.outlines.get(unit), self._bodies(unit.path)
        functions = [each for each in outline.functions if each.start not in bodies] if outline else []
        return digest(
            (str(unit.path), text, self._settings(unit.path), unit.path in project.files, outline is not None),
            (unit.includer, unit.includer and project.flags(unit.includer), unit.includes, unit.taken),
            sorted(project.open_groups.get(unit.path, ())),
            sorted((name, [each.body for each in own]) for name, own in project.open_macros.get(unit.path, {}).items()),
            survey.facts_about(functions, words),
        )

    def _find_bodies(self, path: Path) -> dict[int, tuple[int, int]]:
        """Of the kernels that nothing else has to look into, by the start of each."""
        unit = self._first.units.get(path)
        found = {}
        for each in self._first.outlines[unit].functions if unit in self._first.outlines else ():
            head, brace, _ = each.code.partition("{")
            if brace and "__global__" in head and each.has_body and not each.generated:
                text = each.unit.text[each.start + len(head) : each.end]
                if not each.warp_macros and "resync" not in text and not each.unit.file.within(each.start, each.end):
                    found[each.start] = each.start + len(head), each.end
        return found

    def _find_anchors(self, path: Path) -> list[int]:
        return sorted([0, *(edge for body in self._bodies(path).values() for edge in body)])

    def _find_outside(self, path: Path) -> tuple[str, frozenset[str]]:
        """The digest and the words of a file's text less those bodies."""
        text, edges = (self._first.sources.read(path) or b"").decode("latin-1"), [*self.anchors(path), None]
        rest = "\0".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        return digest(rest), words_in(rest)


def _tops(project: Project) -> dict[Unit, Unit]:
    return {unit: project.units[unit.includer or unit.path] for unit in project.units.values()}


def _with_launchers(survey: Survey, functions: Iterable[Declaration]) -> list[Declaration]:
    """With all that calls or launches them, up to the host code that chooses their template arguments."""
    found = list(functions)
    seen = set(found)
    for each in found:
        if may_run_on_device(each) or is_template(each):
            users = survey.launchers(each) if each.head and each.head.is_kernel else survey.callers(each)
            found += (user for user in users if user not in seen)
            seen.update(users)
    return found
