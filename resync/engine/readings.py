"""A project's builds, each with the functions that are worth analysing in it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from pathlib import Path

from resync.analysis.launch.launches import launches_of
from resync.model.builds import BuildSearch
from resync.model.project import Build, Identity, Project
from resync.model.survey import Survey
from resync.model.variation import Reading, affected_by, differences, launched_by
from resync.semantics.program import Semantics
from resync.semantics.scopes import Argument
from resync.semantics.types import Doubt, Symbol, Unknown
from resync.source import Span
from resync.syntax.outline import Declaration


class OtherBuild:
    """One that is not the first."""

    def __init__(self, first: Semantics, project: Project) -> None:
        self._first, self.project, self.differences = first, project, differences(first.project, project)
        self.misread: Collection[Path] = ()  # the programs for which another build reads the headers right

    @cached_property
    def semantics(self) -> Semantics:
        return Semantics(BuildSearch.of(self._first.survey).survey_of(self.project))

    @cached_property
    def affected(self) -> set[Identity]:
        """The functions that may behave differently than in the first build."""
        return set(map(self.project.identity, self._affected_by(list(self.differences.values()))))

    def _affected_by(self, changed: list[Declaration]) -> set[Declaration]:
        """Host code differs wherever a macro checks for errors in one build only, yet launches just the same."""
        found = affected_by(self.semantics.survey, changed)
        launched = launched_by(self.semantics.survey, changed) - found
        return found.union(each for each in launched if not self._is_launched_alike(each))

    def _is_launched_alike(self, kernel: Declaration) -> bool:
        twin = self._first.project.by_identity.get(self.project.identity(kernel))
        if not twin or twin.name != kernel.name:
            return False
        return _launches(self._first, twin) == _launches(self.semantics, kernel)

    def with_free_defaults(self) -> OtherBuild:
        """A build that takes other arms may override a default too. Only what both bear on needs a further proof."""
        first, build = self._first.project, self.project.build._replace(frees_defaults=True)
        both = OtherBuild(self._first, Project(first.sources, build, self.project))
        changed = list(differences(self.project, both.project).values())
        both.affected = self.affected.intersection(
            map(both.project.identity, both._affected_by(changed)) if changed else ()
        )
        return both

    def new_groups(self, seen: set[Reading]) -> list[list[Declaration]]:
        """Those to check for the differences that no earlier build had. It adds its own to `seen`."""
        build = self.project.build
        is_for_includer = build == Build(first=build.first)  # whose callers may be new, if nothing else is
        new = [each for reading, each in self.differences.items() if is_for_includer or reading not in seen]
        if not new:
            return []
        seen.update(self.differences)
        survey = self.semantics.survey
        affected = self._affected_by(new)
        groups = ([each for each in group if each in affected] for group in survey.groups())
        return _without(survey, groups, lambda each: each.unit.includer in self.misread)


def _without(
    survey: Survey, groups: Iterable[list[Declaration]], is_misread: Callable[[Declaration], bool]
) -> list[list[Declaration]]:
    """Less the functions of a program that never has the headers as they read here, and those that only they call."""
    found = []
    for group in groups:
        kept = {each for each in group if each.unit.includer != each.unit.path or not is_misread(each)}
        while len(kept) < len(group) and (orphans := {each for each in kept if _is_orphan(survey, each, group, kept)}):
            kept -= orphans
        found += [[each for each in group if each in kept]] if kept else []
    return found


def _is_orphan(survey: Survey, function: Declaration, group: list[Declaration], kept: set[Declaration]) -> bool:
    callers = survey.callers(function) if function.head and not function.head.is_kernel else []
    return kept.isdisjoint(callers) and any(each in group for each in callers)


def _launches(semantics: Semantics, kernel: Declaration) -> list[object]:
    """A class belongs to its build, so launches with one among their template arguments never compare equal."""
    launches = launches_of(semantics, kernel)
    found = [
        (each._replace(kernel=None), each.kernel and list(map(_plain, each.kernel.arguments))) for each in launches
    ]
    return [semantics.survey.is_uninstantiated(kernel), *found]


def _plain(argument: Argument) -> object:
    is_open = isinstance(argument, (Symbol, Unknown)) and argument.doubt is Doubt.OPEN
    return Doubt.OPEN if is_open and not getattr(argument, "options", ()) else argument


class OtherBuilds:
    """Less those that read like another."""

    def __init__(self, first: Semantics) -> None:
        self._first, self._search = first, BuildSearch.of(first.survey)
        self.all: list[OtherBuild] = []
        self._add(self._search.for_each_arm)
        self.unread, self.are_too_dear = self._search.unread(), self._search.is_too_dear

    @cached_property
    def for_proofs(self) -> list[OtherBuild]:
        """No finding rests on these, so they are read only once there is a fix to prove."""
        freed = [OtherBuild(self._first, each) for each in self._search.for_proofs()]
        newer = [OtherBuild(self._first, each) for each in self._search.for_other_days()]
        crossed = [each.with_free_defaults() for each in (*self.all, *newer) if freed and each.affected]
        return [*(each for each in (*newer, *freed) if each.differences), *(each for each in crossed if each.affected)]

    def _add(self, projects: list[Project]) -> list[OtherBuild]:
        known = {frozenset(), *(frozenset(each.differences) for each in self.all)}
        builds = (OtherBuild(self._first, each) for each in reversed(projects))
        distinct = {frozenset(each.differences): each for each in builds}
        new = [each for differing, each in reversed(distinct.items()) if differing not in known]
        self.all += new
        for each in (each for each in new if each.project.build.first):
            each.misread = {top for top in self._search.misread.get(each.project, ()) if self._is_read_right(top)}
        return new

    def _is_read_right(self, top: Path) -> bool:
        return top not in self._search.misread[self._first.project] or bool(self._reader_of(top))

    def _reader_of(self, top: Path) -> OtherBuild | None:
        """Of a program that the first build misreads."""
        plain = (each for each in self.all if each.project.build == Build(first=each.project.build.first))
        return next((each for each in plain if top not in self._search.misread.get(each.project, [top])), None)

    def first_groups(self) -> list[list[Declaration]]:
        """Those to check in the first build."""
        project, survey = self._first.project, self._first.survey
        readers = {top: self._reader_of(top) for top in self._search.misread[project]}

        def is_misread(function: Declaration) -> bool:
            reader = readers.get(function.unit.path)
            return reader is not None and project.identity(function) in reader.affected

        return _without(survey, survey.groups(), is_misread)

    def combine_arms(self, survey: Survey, functions: set[Identity]) -> list[OtherBuild]:
        """Add the builds that take the arms of these functions and of their callers in every combination."""
        if not self.all:
            return []
        surveys = (survey, *(each.semantics.survey for each in self.all if functions & each.affected))
        spans = {
            (own.span, *sorted(caller.span for caller in each.with_callers({own}) & each.relevant))
            for each in surveys
            for own in each.relevant
            if each.project.identity(own) in functions
        }
        return self._add(self._search.for_combinations(sorted(spans)))

    def has_too_many(self, span: Span) -> bool:
        return any(each.path == span.path and each.start <= span.start < each.end for each in self._search.uncombined)
