"""The builds in view: each entry of a file's flags, each includer's macros, and a setting for each `#if` arm.

Settings that agree are merged, so the number of builds follows the arms that exclude each other, and not the files.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from resync.model.borrowing import Borrowing
from resync.model.project import Build, Project, Sources
from resync.model.relevance import Relevance, functions_around
from resync.model.survey import Survey
from resync.model.variation import macros_that_differ
from resync.source import Flags, Span
from resync.syntax.arms import Decided
from resync.syntax.files import File
from resync.syntax.limits import MAX_BUILDS, VAST_BYTES
from resync.syntax.macros import Macro
from resync.syntax.replays import Misreading, follows_compiler
from resync.syntax.switches import Setting, can_be_built, crossed, setting_for
from resync.syntax.vocabulary import SYNCHRONIZES

_MOST_CHOICES = 3
_BRINGS_KERNELS = re.compile(r'__global__|__device__|<<<|include\s*["<][^">]*\.cu|include\s*"')

ArmKey = tuple[Path, int, int]  # a file, a group in it, and an arm of that


class _Wish(NamedTuple):
    """A build that would take an arm."""

    build: Build
    text: Span
    synchronizes: bool


class BuildSearch:
    @classmethod
    def of(cls, survey: Survey) -> BuildSearch:
        if cls not in survey.derived:
            survey.derived[cls] = cls(survey.project)
        found: BuildSearch = survey.derived[cls]
        return found

    def __init__(self, first: Project) -> None:
        self.sources: Sources = first.sources
        self.projects: list[Project] = []
        self.entries = [
            Build(entry=at) for at in range(1, max(map(len, map(self.sources.builds, first.units)), default=0))
        ]
        repeats = (len(own) for path, own in first.repeats.items() if first.units[path] in first.outlines)
        self.entries += (Build(repeat=at + 1) for at in range(max(repeats, default=0)))
        self.includers: dict[frozenset[Misreading], tuple[Path, Build]] = {}  # one of each kind that is still misread
        self.kinds: set[frozenset[Misreading]] = set()
        self.taken: set[ArmKey] = set()
        self.wishes: dict[ArmKey, _Wish] = {}
        self.tried: set[ArmKey] = set()
        self.overruling: dict[ArmKey, Build] = {}  # for the arms of toggles, newer devices and other compilers
        self.misread: dict[Project, dict[Path, set[Misreading]]] = {}  # in ways that device code may notice
        self.definers = defaultdict[str, set[Path]](set)
        self.relevance, self.survey_of = Relevance(), cache(Survey)
        self.uncombined: list[Span] = []  # functions whose arms have more combinations than the limit
        # Beside a vast library one further build is read, and none if it is what is being checked.
        self.is_too_dear = sum(len(unit.text) for unit in first.outlines if unit.path in first.files) > VAST_BYTES
        self.take_in(first)

    @cached_property
    def for_each_arm(self) -> list[Project]:
        """Every project learns from this which groups and macros the builds differ on."""
        first = self.projects[0]
        while len(self.projects) < MAX_BUILDS and not self.is_too_dear and (build := self.next_build()):
            self.take_in(Project(self.sources, build, first))
            self.is_too_dear = not self.entries and first.is_vast
        open_groups, open_macros = self.open_groups(), macros_that_differ(first, self.projects[1:])
        for project in self.projects:
            project.open_groups, project.open_macros, project.builds = open_groups, open_macros, self.projects
        return self.projects[1:]

    def for_proofs(self) -> list[Project]:
        first = self.projects[0]
        has_defaults = any(
            each.macro and each.macro.is_default for unit in first.outlines for each in unit.file.directives
        )
        return [Project(self.sources, Build(frees_defaults=True), first)] if has_defaults else []

    def for_other_days(self) -> list[Project]:
        """The flags may name one device and a toggle may be off, but the fix stays when they change."""
        wanted = dict.fromkeys(build for key, build in sorted(self.overruling.items()) if key not in self.taken)
        merged: list[Build] = []
        for build in wanted if not self.is_too_dear else ():
            at = next((at for at, each in enumerate(merged) if _merged(each, build)), len(merged))
            merged[at : at + 1] = [next(filter(None, (_merged(each, build) for each in merged[at:])), build)]
        merged += (Build(choice=at + 1, overrules=True) for at in range(min(self.other_choices(), _MOST_CHOICES)))
        return [Project(self.sources, each, self.projects[0]) for each in merged[:MAX_BUILDS]]

    def other_choices(self) -> int:
        """With no -I, nothing says which of several headers of settings is meant."""
        first = self.projects[0]
        units = ((first.units.get(path), count) for path, count in first.opened.ties.items() if not self.is_too_dear)
        return max((count for unit, count in units if unit and self.relevance.has_settings(unit.file)), default=0)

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
        known = {path for each in self.projects for path in each.units}
        self.projects.append(project)
        for path in project.units.keys() - known:
            for name in _defined_in(project.units[path].file):
                self.definers[name].add(path)
        self.taken.update((group.file.path, group.number, group.taken) for group, _ in project.decided)
        decided = [(group, top) for group, top in project.decided if _may_have_device_code(project, group)]
        self.relevance.take_in(project, [group for group, _ in decided])
        decided = [(group, top) for group, top in decided if self.relevance.matters(group)]
        for group, top in decided:
            self.look_at(project, group, top)
        self.note_includers(project)

    def note_includers(self, project: Project) -> None:
        self.misread[project] = misread = self.misreadings(project)
        is_read = {top for top in project.build.first if top not in misread} | {*project.build.first[:1]}
        done = {(top, project.build._replace(first=())) for top in is_read}
        self.includers = {kind: wish for kind, wish in self.includers.items() if wish not in done}
        for top, misreadings in () if project.build.first or project.build.repeat else misread.items():
            if (kind := frozenset(misreadings)) not in self.kinds:
                self.kinds.add(kind)
                self.includers[kind] = top, project.build

    def misreadings(self, project: Project) -> dict[Path, set[Misreading]]:
        found = defaultdict[Path, set[Misreading]](set)
        for top, misreadings in project.misread.items():
            for each in misreadings if project.units[top] in project.outlines else ():
                if each.includes or not self.relevance.words.isdisjoint(each.names):
                    found[top].add(each)
        for top, each in Borrowing(project).misreadings():
            found[top].add(each)
        return dict(found)

    def is_set(self, project: Project, group: Decided, name: str, macro: Macro | None) -> bool:
        """A program that has the group defines the macro, or it may well be the system's to define."""
        if macro:
            return not macro.is_default or follows_compiler(macro, group.macros)
        units, own = project.units, project.units[group.file.path]
        paths = (path for path in self.definers.get(name, ()) if path != own.path or _is_defined_in_time(group, name))
        for definer in map(units.get, paths):
            if not definer or any(
                {own, definer} <= project.closure(units[each.includer or each.path]).keys() for each in (own, definer)
            ):
                return True
        return name.startswith("_") and not _is_in_device_code(project, group)

    def look_at(self, project: Project, group: Decided, top: Path) -> None:
        file, directives, build = group.file, group.directives, project.build
        for arm, directive in enumerate(directives if _matters_by_absence(project, group) else directives[:-1]):
            key = file.path, group.number, arm
            if key in self.taken or key in self.wishes or not can_be_built(group, arm):
                continue
            flags = build._replace(setting=Setting()).flags(self.sources.builds(top))
            if setting := setting_for(group, arm, flags, partial(self.is_set, project, group)):
                text = Span(file.path, directive.start, directives[min(arm + 1, len(directives) - 1)].start)
                synchronizes = SYNCHRONIZES.search(file.uncommented[text.start : text.end])
                self.wishes[key] = _Wish(build._replace(setting=setting.on_top_of(build.setting)), text, synchronizes)
            elif setting := self.overruling_setting(project, group, arm, flags):
                self.overruling.setdefault(
                    key, build._replace(setting=setting.on_top_of(build.setting), overrules=True)
                )

    def overruling_setting(self, project: Project, group: Decided, arm: int, flags: Flags) -> Setting | None:
        def is_set(name: str, macro: Macro | None) -> bool:
            return self.is_set(project, group, name, macro) and not (macro and _is_toggle(project, group, macro))

        newer = setting_for(group, arm, flags._replace(arch=None), is_set, above=flags.arch) if flags.arch else None
        found = setting_for(group, arm, flags, is_set) or newer
        is_in_body = any(each.head and each.head.on_device for each in functions_around(project, group))
        return found or (setting_for(group, arm, flags, is_set, with_other_compiler=True) if is_in_body else None)

    def unmet(self) -> list[ArmKey]:
        return sorted(self.wishes.keys() - self.taken, key=lambda key: (not self.wishes[key].synchronizes, key))

    def next_build(self) -> Build | None:
        if self.entries:
            return self.entries.pop(0)
        pending = [key for key in self.unmet() if key not in self.tried]
        if self.projects[0].is_vast:  # a switch such as the name of its namespace would have all of it read again
            pending = [key for key in pending if self.wishes[key].synchronizes]
        is_turn_of_arms = len(self.projects) == 1 or self.projects[-1].build.first
        if self.includers and not (pending and is_turn_of_arms):
            _, base = next(iter(self.includers.values()))
            return base._replace(first=tuple(top for top, own in self.includers.values() if own == base))
        if not pending:
            return None
        # Another setting may keep an arm from being reached. The first wish has had its chance all the same.
        build = self.wishes[pending[0]].build
        self.tried.add(pending[0])
        for other in (self.wishes[key].build for key in pending[1:]):
            build = _merged(build, other) or build
        return build

    def unread(self) -> list[Span]:
        """What synchronizes, and would need more builds than the limit allows."""
        wishes = (self.wishes[key] for key in self.unmet() if key not in self.tried)
        units = self.projects[0].units
        tops = (
            top
            for kind, (top, _) in self.includers.items()
            if any(e.header in units and units[e.header].file.shows(SYNCHRONIZES) for e in kind)
        )
        arms = [each.text for each in wishes if each.synchronizes]
        if self.is_too_dear:  # a file is named once
            arms = list({each.path: each for each in reversed(arms)}.values())
        is_cut_short = any(each.repeat for each in self.entries)
        repeated = (path for path in self.projects[0].repeats if is_cut_short and units[path].file.shows(SYNCHRONIZES))
        return [*arms, *(Span(path, 0, 0) for path in sorted(self.sources.files & {*tops, *repeated})[:1])]

    def open_groups(self) -> dict[Path, set[int]]:
        arms = defaultdict[tuple[Path, int], set[int]](set)
        for path, group, arm in (*self.taken, *self.wishes, *self.overruling):
            arms[path, group].add(arm)
        found = defaultdict[Path, set[int]](set)
        for (path, group), own in arms.items():
            found[path].update([group] if len(own) > 1 else [])
        return dict(found)


def _merged(build: Build, other: Build) -> Build | None:
    setting = build.setting.merged(other.setting) if build._replace(setting=other.setting) == other else None
    return setting and build._replace(setting=setting)


def _defined_in(file: File) -> Iterator[str]:
    """A definition under `#if 0` is as good as a comment."""
    off = [group[:2] for group in file.groups.values() if group[0].rest.strip() == "0" and group[1:]]
    for each in file.directives:
        if each.macro and each.keyword == "define" and not any(a.start < each.start < b.start for a, b in off):
            yield each.macro.name


def _is_defined_in_time(group: Decided, name: str) -> bool:
    """Its file defines the macro above it, or in the arm that it takes without the macro."""
    edges = [each.start for each in group.directives]
    earlier = (
        *group.file.within(-1, edges[0]),
        *group.file.within(*(edges + edges[-1:] * 2)[group.taken : group.taken + 2]),
    )
    return any(each.keyword == "define" and each.macro and each.macro.name == name for each in earlier)


def _may_have_device_code(project: Project, group: Decided) -> bool:
    """Its file is part of a program with some, or would be if another arm were taken."""
    file, start, end = group.file, group.directives[0].start, group.directives[-1].start
    is_in_program = project.units[file.path] in project.outlines
    return is_in_program or (
        file.shows_cuda and not group.is_guard and bool(_BRINGS_KERNELS.search(file.uncommented, start, end))
    )


def _is_in_device_code(project: Project, group: Decided) -> bool:
    """It stands in a device function, or an arm that was not taken has some."""
    file, arms = group.file, enumerate(pairwise(group.directives))
    if not file.shows_cuda:
        return False
    texts = (file.uncommented[first.end : last.start] for at, (first, last) in arms if at != group.taken)
    is_inside = any(each.head and each.head.on_device for each in functions_around(project, group))
    return is_inside or any(SYNCHRONIZES.search(text) or "threadIdx" in text for text in texts)


def _is_toggle(project: Project, group: Decided, macro: Macro) -> bool:
    """The source sets it to 0 or 1 whatever the build, for its reader to flip."""
    if not macro.span or macro.body.strip() not in ("0", "1", "true", "false") or macro.parameters is not None:
        return False
    home = project.units[macro.span.path]
    since = home.file.groups[0][0].end if home.file.has_guard else 0
    return not home.is_conditional(macro.span.start, since) and _is_in_device_code(project, group)


def _matters_by_absence(project: Project, group: Decided) -> bool:
    """A build that takes none of its arms has other code, and not just fewer declarations."""
    start, end = group.directives[0].start, group.directives[-1].start
    if any(each.keyword == "else" for each in group.directives):
        return False
    unit = project.units[group.file.path]
    is_default = any(start < each.start < end and each.name in group.macros for each in group.file.constants)
    return is_default or bool(functions_around(project, group)) or not unit.code[start:end].strip()
