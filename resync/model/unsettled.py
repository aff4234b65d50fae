"""The parts of a function that other builds read differently: `#if` arms, and macros and aliases defined in such."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from resync.model.functions import Function
from resync.model.nodes import Node
from resync.model.project import Project
from resync.syntax.arms import Arm
from resync.syntax.lexing import words_in
from resync.syntax.macros import Invocation, Macro
from resync.syntax.outline import Declaration
from resync.syntax.preprocessor import Unit

_ACTS = re.compile(r";|(?<![=!<>])=(?!=)|<<=|>>=|\+\+|--")


class Unread(NamedTuple):
    """A range of the source in which another build may name these words."""

    start: int
    end: int
    words: frozenset[str]


class Unsettled:
    def __init__(self, project: Project, function: Function) -> None:
        self.project, self.function, self.unit = project, function, function.declaration.unit

    @cached_property
    def _groups(self) -> list[tuple[Unit, list[Arm]]]:
        """Those in view on which builds differ. A build that has the function takes the arms around it."""
        project, own, found = self.project, self.function.declaration.start, []
        for unit in {**project.closure(self.unit), **project.visible_from(self.unit)} if project.open_groups else ():
            for arms in map(unit.arms_of, sorted(project.open_groups.get(unit.path, ()))):
                if arms and not (unit is self.unit and arms[0].start < own < arms[-1].end):
                    found.append((unit, arms))
        return found

    @cached_property
    def _dead_text(self) -> str:
        arms = ((unit, arm) for unit, arms in self._groups for arm in arms if not arm.is_live)
        return "\n".join(unit.file.uncommented[arm.start : arm.end] for unit, arm in arms)

    @cached_property
    def _dead_words(self) -> frozenset[str]:
        return words_in(self._dead_text)

    @cached_property
    def destroyed(self) -> set[str]:
        """The classes that have a destructor in another build."""
        return set(re.findall(r"~\s*(\w+)\s*\(", self._dead_text))

    def has_twin(self, declaration: Declaration, name: str) -> bool:
        """Another build may declare the name in its place."""
        return name in self._dead_words and any(
            unit is declaration.unit and arms[0].start < declaration.start < arms[-1].end for unit, arms in self._groups
        )

    @cached_property
    def definitions(self) -> dict[str, list[Macro]]:
        """Of each macro that has several, this build's among them."""
        found = defaultdict(list)
        for unit, arms in self._groups:
            for directive in unit.file.within(arms[0].start, arms[-1].end):
                if directive.macro and directive.keyword == "define":
                    found[directive.macro.name].append(directive.macro)
        for name, macros in found.items():
            macros += filter(None, [self.unit.macro(name, self.function.declaration.start)])
        return {name: macros for name, macros in found.items() if len({each.body.strip() for each in macros}) > 1}

    @cached_property
    def uses(self) -> list[tuple[Invocation, Unread]]:
        """Of the macros that are more than a number in some build."""
        found = []
        for use in self.function.expansion.invocations:
            others = self.definitions.get(use.macro.name, [])
            if any(each.parameters is not None or not all(w[0].isdigit() for w in each.words) for each in others):
                around = [call for call, _ in use.name.trail] if use.name.macro or use.last.macro else []
                outer = (*around, use)[0]
                start, end = outer.name.offset, outer.last.offset + len(outer.last.text)
                bodies = (each.words for each in (*others, *(call.macro for call in around)))
                found.append((use, Unread(start, end, words_in(self.unit.code[start:end]).union(*bodies))))
        return found

    @cached_property
    def in_macros(self) -> list[Unread]:
        """The uses that may do something with a variable which this build does not show."""
        return [text for use, text in self.uses if self._hides(use.macro)]

    def _hides(self, macro: Macro) -> bool:
        drops = not words_in(macro.body).issuperset(macro.parameters or ())
        return drops or any(_ACTS.search(each.body) for each in self.definitions[macro.name])

    @cached_property
    def unread(self) -> list[Unread]:
        text, arms = self.unit.file.uncommented, self.project.open_arms(self.function.declaration.span)
        found = list(self.in_macros)
        for start, end, _ in (arm for arm in arms if not arm.is_live):
            words = words_in(text[start:end])
            found.append(Unread(start, end, words.union(*(each.words for each in self.unit.macros_used(start, words)))))
        return found

    @cached_property
    def vanished(self) -> set[str]:
        """The macros that stand for nothing here, and for whole statements in another build."""
        names = {use.macro.name for use, _ in self.uses if use.end < use.start}
        return {
            name for name in names if any(each.body.rstrip().endswith((";", "}")) for each in self.definitions[name])
        }

    def touches(self, node: Node) -> bool:
        """Another build may compute something else in it."""
        if not self.uses:
            return False
        _, start, end = self.function.span(node)
        return any(start < text.end and text.start < end for _, text in self.uses)

    @cached_property
    def types(self) -> dict[str, str]:
        """The aliases and macros that name another type in some build, each with a spelling of it in this one."""
        project, found = self.project, dict[str, str]()
        for outline in filter(None, map(project.outlines.get, dict.fromkeys(unit for unit, _ in self._groups))):
            members = (member for scope in (outline.scope, *outline.classes) for member in scope.members)
            for member in (each for each in members if each.is_alias):
                for name in (each.name for each in project.members(member).declared):
                    if self.has_twin(member, name):
                        found[name] = "::".join(filter(None, (*member.namespaces, member.scope.name, name)))
        for name in self.definitions:
            if (macro := self.unit.macro(name, self.function.declaration.start)) and macro.parameters is None:
                found[name] = macro.body.strip()
        return {name: text for name, text in found.items() if name and text[:1].isidentifier()}
