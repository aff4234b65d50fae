"""A project's builds, each with the functions that are worth analysing in it."""

from __future__ import annotations

from functools import cached_property

from resync.model.project import Identity, Project
from resync.model.survey import Survey
from resync.model.variation import Reading, Variation, affected_by
from resync.semantics.program import Semantics
from resync.syntax.outline import Declaration


class OtherBuild:
    """One that is not the first."""

    def __init__(self, first: Project, project: Project) -> None:
        self.project, self.variation = project, Variation(first, project)

    @cached_property
    def semantics(self) -> Semantics:
        return Semantics(Survey(self.project))

    @cached_property
    def differences(self) -> dict[Reading, Declaration]:
        return self.variation.added | self.variation.removed

    @cached_property
    def affected(self) -> set[Identity]:
        """The functions that may behave differently than in the first build."""
        return set(map(self.project.identity, self._affected(set(self.differences))))

    def _affected(self, readings: set[Reading]) -> set[Declaration]:
        added, removed = (
            [each for reading, each in side.items() if reading in readings]
            for side in (self.variation.added, self.variation.removed)
        )
        return affected_by(self.semantics.survey, added, removed) if readings else set()

    def new_groups(self, seen: set[Reading]) -> list[list[Declaration]]:
        """Those to check for the differences that no earlier build had. It adds its own to `seen`."""
        affected = self._affected(self.differences.keys() - seen)
        seen.update(self.differences)
        groups = (
            ([each for each in group if each in affected] for group in self.semantics.survey.groups())
            if affected
            else ()
        )
        return [group for group in groups if group]


def other_builds(projects: list[Project]) -> list[OtherBuild]:
    """Less those that read like another."""
    distinct = {frozenset(build.differences): build for build in (OtherBuild(projects[0], p) for p in projects[:0:-1])}
    return [build for differences, build in reversed(distinct.items()) if differences]
