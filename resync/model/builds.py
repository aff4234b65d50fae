"""The builds in view: each entry of a file's flags, each includer's macros, and a setting for each `#if` arm.

Settings that agree are merged, so the number of builds follows the arms that exclude each other, and not the files.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from resync.model.project import Build, Project, Sources
from resync.source import Span
from resync.syntax.arms import Decided
from resync.syntax.limits import MAX_BUILDS
from resync.syntax.replays import Misreading
from resync.syntax.switches import can_be_built, setting_for
from resync.syntax.vocabulary import SYNCHRONIZES

ArmKey = tuple[Path, int, int]  # a file, a group in it, and an arm of that


class Builds(NamedTuple):
    projects: list[Project]  # the first has the flags as they were given
    unread: list[Span]  # what synchronizes, and would need more builds than the limit allows


def builds_of(first: Project) -> Builds:
    search = _Search(first)
    while len(search.projects) < MAX_BUILDS and (build := search.next_build()):
        search.take_in(Project(first.sources, build, first))
    unread = list(search.unread())
    if any(macro.is_default for unit in first.outlines for macro in unit.defined):
        search.projects.append(Project(first.sources, Build(frees_defaults=True), first))
    open_groups = search.open_groups()
    for project in search.projects:
        project.open_groups = open_groups
    return Builds(search.projects, unread)


class _Wish(NamedTuple):
    """A build that would take an arm."""

    build: Build
    text: Span
    synchronizes: bool


class _Search:
    def __init__(self, first: Project) -> None:
        self.sources: Sources = first.sources
        self.projects: list[Project] = []
        self.entries = list(range(1, max((len(self.sources.builds(path)) for path in first.units), default=0)))
        self.includers: dict[frozenset[Misreading], Path] = {}  # one of each kind that is still misread
        self.taken: set[ArmKey] = set()
        self.wishes: dict[ArmKey, _Wish] = {}
        self.tried: set[ArmKey] = set()
        self.defined: set[str] = set()
        self.take_in(first)
        for top, misreadings in first.misread.items():
            if first.units[top] in first.outlines:
                self.includers.setdefault(frozenset(misreadings), top)

    def take_in(self, project: Project) -> None:
        self.projects.append(project)
        directives = (each for unit in project.units.values() for each in unit.file.directives)
        self.defined.update(each.macro.name for each in directives if each.macro and each.keyword == "define")
        self.taken.update((group.file.path, group.number, group.taken) for group, _ in project.decided)
        is_read = {top for top in project.build.first if top not in project.misread} | {*project.build.first[:1]}
        self.includers = {kind: top for kind, top in self.includers.items() if top not in is_read}
        for group, top in project.decided:
            if project.units[group.file.path] in project.outlines:
                self.look_at(project, group, top)

    def look_at(self, project: Project, group: Decided, top: Path) -> None:
        file, directives, build = group.file, group.directives, project.build
        has_else = any(each.keyword == "else" for each in directives)
        for arm, directive in enumerate(directives[:-1] if has_else else directives):
            key = file.path, group.number, arm
            if key in self.taken or key in self.wishes or not can_be_built(group, arm):
                continue
            if setting := setting_for(
                group, arm, build._replace(setting=Build().setting).flags(self.sources.builds(top)), self.defined
            ):
                text = Span(file.path, directive.start, directives[min(arm + 1, len(directives) - 1)].start)
                synchronizes = SYNCHRONIZES.search(file.uncommented[text.start : text.end])
                self.wishes[key] = _Wish(build._replace(setting=setting.on_top_of(build.setting)), text, synchronizes)

    def unmet(self) -> list[ArmKey]:
        return sorted(self.wishes.keys() - self.taken, key=lambda key: (not self.wishes[key].synchronizes, key))

    def next_build(self) -> Build | None:
        if self.entries:
            return Build(entry=self.entries.pop(0))
        pending = [key for key in self.unmet() if key not in self.tried]
        if self.includers and not (pending and self.projects[-1].build.first):  # the two take turns
            return Build(first=tuple(self.includers.values()))
        if not pending:
            return None
        # Another setting may keep an arm from being reached. The first wish has had its chance all the same.
        build = self.wishes[pending[0]].build
        self.tried.add(pending[0])
        for other in (self.wishes[key].build for key in pending[1:]):
            merged = build.setting.merged(other.setting) if other[:2] == build[:2] else None
            build = build._replace(setting=merged or build.setting)
        return build

    def unread(self) -> Iterator[Span]:
        yield from (
            self.wishes[key].text for key in self.unmet() if key not in self.tried and self.wishes[key].synchronizes
        )
        for misreadings, top in self.includers.items():
            if any(self.projects[0].units[each.header].file.shows(SYNCHRONIZES) for each in misreadings):
                yield Span(top, 0, 0)

    def open_groups(self) -> dict[Path, set[int]]:
        arms = defaultdict[tuple[Path, int], set[int]](set)
        for path, group, arm in (*self.taken, *self.wishes):
            arms[path, group].add(arm)
        found = defaultdict[Path, set[int]](set)
        for (path, group), own in arms.items():
            found[path].update([group] if len(own) > 1 else [])
        return dict(found)
