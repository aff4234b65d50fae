"""What nvcc leaves out of its pass over the host code, which parses device functions too."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from resync.model.functions import Function
from resync.model.nodes import Call
from resync.model.project import Project
from resync.source import Flags, Span
from resync.syntax.arms import Decided, arm_taken

DEVICE_PASS = "__CUDA_ARCH__"


def read_for_host(project: Project) -> Project | None:
    """None if nothing in it asks which pass it is in."""
    if not any(DEVICE_PASS in group.macros for group, _ in project.decided):
        return None

    def builds(path: Path) -> list[Flags]:
        return [each._replace(undefines=(*each.undefines, DEVICE_PASS)) for each in project.sources.builds(path)]

    return Project(project.sources._replace(builds=builds), project.build, project)


class HostPass:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._groups: dict[Path, list[Decided]] = defaultdict(list)
        for group, _ in project.decided:
            self._groups[group.file.path].append(group)
        self._skipped: dict[Span, bool] = {}

    def groups_around(self, place: Span) -> list[Decided]:
        arms = ((each, each.directives[each.taken : each.taken + 2]) for each in self._groups[place.path])
        return [each for each, arm in arms if arm[1:] and arm[0].end <= place.start < arm[1].start]

    def skips(self, place: Span) -> bool:
        if place not in self._skipped:
            self._skipped[place] = False  # headers may include each other
            is_in_arm = any(map(self._takes_another_arm, self.groups_around(place)))
            self._skipped[place] = is_in_arm or self._skips_file(place.path)
        return self._skipped[place]

    def reads(self, function: Function, call: Call) -> Span | None:
        """Where the call is written, unless the host has other text there, or another macro."""
        spelling = function.expansion.spelling(call.open, call.open + 1)
        is_read = spelling and not self.skips(spelling.span) and not self.skips(function.span(call))
        return spelling.span if spelling and is_read else None

    def _takes_another_arm(self, group: Decided) -> bool:
        on_host = {
            name: macro
            for name, macro in group.macros.items()
            if macro and name != DEVICE_PASS and not (macro.span and self.skips(macro.span))
        }
        is_alike = len(on_host) == sum(map(bool, group.macros.values()))
        return not is_alike and arm_taken(group.directives, on_host, group.has_include) != group.taken

    def _skips_file(self, path: Path) -> bool:
        includers = (unit for unit in self.project.units.values() if path in unit.includes)
        places = [
            Span(unit.path, directive.start, directive.end)
            for unit in includers
            for directive, included in unit.followed
            if included == path
        ]
        return bool(places) and all(map(self.skips, places))
