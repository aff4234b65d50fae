"""The builds in view: each entry of a file's flags, each includer's macros, and a setting for each `#if` arm.

Settings that agree are merged, so the number of builds follows the arms that exclude each other, and not the files.
"""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from resync.model.project import Build, Project, Sources
from resync.source import Span
from resync.syntax.arms import Decided
from resync.syntax.limits import MAX_BUILDS, VAST_BYTES
from resync.syntax.replays import Misreading
from resync.syntax.switches import Setting, can_be_built, crossed, setting_for
from resync.syntax.vocabulary import SYNCHRONIZES

_CONSTANT = re.compile(r"const[^;=(]*\b(\w+)\s*=")

ArmKey = tuple[Path, int, int]  # a file, a group in it, and an arm of that


class _Wish(NamedTuple):
    """A build that would take an arm."""

    build: Build
    text: Span
    synchronizes: bool


class BuildSearch:
    def __init__(self, first: Project) -> None:
        self.sources: Sources = first.sources
        self.projects: list[Project] = []
        self.entries = list(range(1, max((len(self.sources.builds(path)) for path in first.units), default=0)))
        self.includers: dict[frozenset[Misreading], Path] = {}  # one of each kind that is still misread
        self.taken: set[ArmKey] = set()
        self.wishes: dict[ArmKey, _Wish] = {}
        self.tried: set[ArmKey] = set()
        self.defined: set[str] = set()
        self.words: set[str] = set()  # of the files with device code
        self.uncombined: list[Span] = []  # functions whose arms have more combinations than the limit
        # Beside a vast library one further build is read, and none if it is what is being checked.
        self.is_too_dear = sum(len(unit.text) for unit in first.outlines if unit.path in first.files) > VAST_BYTES
        self.take_in(first)
        for top, misreadings in first.misread.items():
            if first.units[top] in first.outlines:
                self.includers.setdefault(frozenset(misreadings), top)

    def for_each_arm(self) -> list[Project]:
        """Every project learns from this which groups the builds differ on."""
        first = self.projects[0]
        while len(self.projects) < MAX_BUILDS and not self.is_too_dear and (build := self.next_build()):
            self.take_in(Project(self.sources, build, first))
            self.is_too_dear = not self.entries and first.is_vast
        open_groups = self.open_groups()
        for project in self.projects:
            project.open_groups = open_groups
        return self.projects[1:]

    def for_proofs(self) -> list[Project]:
        first = self.projects[0]
        has_defaults = any(macro.is_default for unit in first.outlines for macro in unit.defined)
        return [Project(self.sources, Build(frees_defaults=True), first)] if has_defaults else []

    def for_combinations(self, functions: list[tuple[Span, ...]]) -> list[Project]:
        """Each function comes with its callers, whose arms are left out where they would pass the limit."""
        settings: list[Setting] = []
        for spans in functions:
            found = next(filter(None, (self.combinations(each) for each in (spans, spans[:1]))), None)
            self.uncombined += [] if found else spans[:1]
            for setting in found[1:] if found and len(found) > 2 else ():
                at = next((at for at, each in enumerate(settings) if each.merged(setting)), len(settings))
                settings[at : at + 1] = [next(filter(None, (each.merged(setting) for each in settings[at:])), setting)]
        return [Project(self.sources, Build(setting=each), self.projects[0]) for each in settings]

    def combinations(self, spans: tuple[Span, ...]) -> list[Setting] | None:
        inside = (
            wish.build.setting
            for wish in self.wishes.values()
            if any(each.path == wish.text.path and each.start < wish.text.start < each.end for each in spans)
        )
        return crossed(list(inside), MAX_BUILDS)

    def take_in(self, project: Project) -> None:
        self.projects.append(project)
        directives = (each for unit in project.units.values() for each in unit.file.directives)
        self.defined.update(each.macro.name for each in directives if each.macro and each.keyword == "define")
        self.taken.update((group.file.path, group.number, group.taken) for group, _ in project.decided)
        is_read = {top for top in project.build.first if top not in project.misread} | {*project.build.first[:1]}
        self.includers = {kind: top for kind, top in self.includers.items() if top not in is_read}
        self.words.update(*(unit.file.words for unit in project.outlines if unit.file.shows_cuda))
        for group, top in project.decided:
            if project.units[group.file.path] in project.outlines and self.may_matter(group):
                self.look_at(project, group, top)

    def may_matter(self, group: Decided) -> bool:
        """It is in a file with device code, or sets or includes something that such a file names."""
        file, start, end = group.file, group.directives[0].start, group.directives[-1].start
        if file.shows_cuda or "const" in file.uncommented[start:end]:
            return file.shows_cuda or not self.words.isdisjoint(_CONSTANT.findall(file.uncommented, start, end))
        return any(
            each.macro.name in self.words if each.macro else ".cu" in each.rest for each in file.within(start, end)
        )

    def look_at(self, project: Project, group: Decided, top: Path) -> None:
        file, directives, build = group.file, group.directives, project.build
        for arm, directive in enumerate(directives if _matters_by_absence(project, group) else directives[:-1]):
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
        if self.projects[0].is_vast:  # a switch such as the name of its namespace would have all of it read again
            pending = [key for key in pending if self.wishes[key].synchronizes]
        is_turn_of_arms = len(self.projects) == 1 or self.projects[-1].build.first
        if self.includers and not (pending and is_turn_of_arms):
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

    def unread(self) -> list[Span]:
        """What synchronizes, and would need more builds than the limit allows."""
        wishes = (self.wishes[key] for key in self.unmet() if key not in self.tried)
        units = self.projects[0].units
        tops = (
            top for kind, top in self.includers.items() if any(units[e.header].file.shows(SYNCHRONIZES) for e in kind)
        )
        arms = [each.text for each in wishes if each.synchronizes]
        if self.is_too_dear:  # a file is named once
            arms = list({each.path: each for each in reversed(arms)}.values())
        return [*arms, *(Span(top, 0, 0) for top in sorted(self.sources.files.intersection(tops))[:1])]

    def open_groups(self) -> dict[Path, set[int]]:
        arms = defaultdict[tuple[Path, int], set[int]](set)
        for path, group, arm in (*self.taken, *self.wishes):
            arms[path, group].add(arm)
        found = defaultdict[Path, set[int]](set)
        for (path, group), own in arms.items():
            found[path].update([group] if len(own) > 1 else [])
        return dict(found)


def _matters_by_absence(project: Project, group: Decided) -> bool:
    """A build that takes none of its arms has other code, and not just fewer declarations."""
    start, end = group.directives[0].start, group.directives[-1].start
    if any(each.keyword == "else" for each in group.directives):
        return False
    unit = project.units[group.file.path]
    is_in_function = any(each.start < start < each.end for each in project.outlines[unit].functions)
    return is_in_function or not unit.code[start:end].strip()
