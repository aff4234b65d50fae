"""The constants, types and functions that a header takes from its includer, where includers differ on them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from resync.model.project import Project
from resync.syntax.heads import class_head
from resync.syntax.outline import Declaration, Scope
from resync.syntax.preprocessor import PROGRAMS, Unit
from resync.syntax.replays import Misreading

_FIXED = {"const", "constexpr", "enum", "typedef", "using"}


class Borrowing:
    def __init__(self, project: Project) -> None:
        self.project = project

    @cached_property
    def _rivals(self) -> dict[str, list[Declaration]]:
        """The names that several files give a meaning to, outside any class."""
        project, found = self.project, defaultdict[str, list[Declaration]](list)
        for name, members in project.members_by_word.items():
            if members[0].unit is not members[-1].unit:
                found[name] += (each for each in members if _fixes(project, each, name))
        for each in project.definitions():
            if (
                each.head
                and each.head.on_device
                and not (each.head.is_kernel or each.scope.parent or each.head.owner_name)
            ):
                found[each.name].append(each)
        return {name: own for name, own in found.items() if len({each.unit for each in own}) > 1}

    def by(self, header: Unit, top: Unit | None = None) -> dict[str, str]:
        """What each name stands for in the program of a top file, or else in the one that the header was read for."""
        project = self.project
        if not header.file.shows_cuda or not header.includer or header.includer == header.path:
            return {}
        own, around = project.closure(header), project.closure(top or project.units[header.includer])
        names = (n for n in self._rivals.keys() & header.file.words if all(e.unit not in own for e in self._rivals[n]))
        return {name: text for name in names if (text := self._spelled(name, around)) and self._is_free(name, header)}

    def _is_free(self, name: str, header: Unit) -> bool:
        """Something in the header uses it, and has no local or parameter of that name."""
        outline = self.project.outlines[header]
        declarator = re.compile(rf"\b(?!return\b|else\b)\w+[*&]?\s+[*&]?{name}\s*[=,;)>\[]")
        users = (each for each in (*outline.functions, *outline.scope.members) if name in each.all_words)
        return any(not declarator.search(each.code) and not _is_bound(name, each.scope) for each in users)

    def _spelled(self, name: str, around: dict[Unit, None]) -> str:
        found = [each for each in self._rivals[name] if each.unit in around]
        for each in found:
            named = (other for word in sorted(self._rivals.keys() & each.all_words) for other in self._rivals[word])
            found += [other for other in named if other.unit in around and other not in found]
        texts = (text for each in found for text in (each.code, *sorted(macro.body for macro in each.macros)))
        return " ".join(" ".join(texts).split())

    def misreadings(self) -> Iterator[tuple[Path, Misreading]]:
        """Each with the top of a program."""
        project = self.project
        tops = [unit for unit in project.outlines if unit.includer == unit.path and unit.path.suffix in PROGRAMS]
        for header in project.outlines if tops[1:] else ():
            read = self.by(header)
            for top in (each for each in tops if read and header in project.closure(each)):
                if differing := {pair for pair in self.by(header, top).items() - read.items() if pair[0] in read}:
                    yield top.path, Misreading(header.path, frozenset(differing))


def _fixes(project: Project, member: Declaration, name: str) -> bool:
    """It gives the name a value or a type at compile time."""
    if head := class_head(member.code.partition("{")[0]):
        return head.name == name and "{" in member.code
    if member.head_words.isdisjoint(_FIXED) or name not in member.declared_words():
        return False
    found = project.members(member)
    return not found.is_whole or any(each.name == name for each in found.declared)


def _is_bound(name: str, scope: Scope) -> bool:
    is_own = name in scope.members_by_word or any(each.name == name for each in scope.template_parameters)
    return scope.parent is not None and (is_own or _is_bound(name, scope.parent))
