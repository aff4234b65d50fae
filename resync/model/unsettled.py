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
from resync.syntax.mentions import declarators_of, is_one_operand
from resync.syntax.outline import Declaration
from resync.syntax.preprocessor import Unit


class Unread(NamedTuple):
    """A range of the source in which another build, or a pragma, may name these words."""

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

    def _is_declared_elsewhere(self, name: str) -> bool:
        return name in self._dead_words and any(declarators_of(self._dead_text, name))

    @cached_property
    def definitions(self) -> dict[str, list[Macro]]:
        """Of each macro that has several, this build's among them. A function of its name counts as one."""
        found = defaultdict(list)
        for unit, arms in self._groups:
            for directive in unit.file.within(arms[0].start, arms[-1].end):
                if directive.macro and directive.keyword == "define":
                    found[directive.macro.name].append(directive.macro)
        for name, others in self.project.open_macros.get(self.unit.path, {}).items():
            found[name] += others
        hooks = {each.name for each in self.function.declaration.macros if each.is_hook}
        for name in sorted(hooks.union(found)):
            macros, is_used = found[name], name in self.function.declaration.all_words
            macros += filter(None, [self.unit.macro(name, self.function.declaration.start)])
            if name in hooks or (
                is_used and (name in self.project.functions_by_name or self._is_declared_elsewhere(name))
            ):
                macros.append(Macro(name, "...", f"({name})(__VA_ARGS__)", None))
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
                bodies = map(self._words_of, (*others, *(call.macro for call in around)))
                found.append((use, Unread(start, end, words_in(self.unit.code[start:end]).union(*bodies))))
        return found

    def _macros_under(self, macro: Macro) -> set[Macro]:
        """It and those that it may expand, in any build."""
        found = [macro]
        for each in found:
            used = self.unit.macros_used(self.function.declaration.start, each.words)
            others = (other for word in each.words for other in self.definitions.get(word, ()))
            found += {*used, *others}.difference(found)
        return set(found)

    def _words_of(self, macro: Macro) -> frozenset[str]:
        return frozenset().union(*(each.words for each in self._macros_under(macro)))

    @cached_property
    def _unshown(self) -> list[Unread]:
        """The words of pragmas and of other builds' macros, with the arguments that this build drops."""
        _, start, end = self.function.declaration.span
        pragmas = (each for each in self.unit.file.within(start, end) if each.keyword == "pragma")
        found = [Unread(each.start, each.end, words_in(each.rest)) for each in pragmas]
        for use, text in self.uses:
            drops = not words_in(use.macro.body).issuperset(use.macro.parameters or ())
            own = frozenset().union(*map(self._words_of, self.definitions[use.macro.name]))
            found.append(text if drops else text._replace(words=own))
        return found

    @cached_property
    def named_unseen(self) -> set[str]:
        """The locals that are named where this build has no node for it."""
        return {word for each in self._unshown for word in each.words if word in self.function.names}

    @cached_property
    def unread(self) -> list[Unread]:
        text, arms = self.unit.file.uncommented, self.project.open_arms(self.function.declaration.span)
        found = list(self._unshown)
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

    def macros_in(self, node: Node) -> list[Macro]:
        """Every definition of those that make another build compute something else in it."""
        if not self.uses:
            return []
        _, start, end = self.function.span(node)
        names = (use.macro.name for use, text in self.uses if start < text.end and text.start < end)
        return [macro for name in names for macro in self.definitions[name]]

    def may_regroup(self, node: Node) -> bool:
        """In another build it may need parentheses to stand beside an operator."""
        return not all(is_one_operand(each) for macro in self.macros_in(node) for each in self._macros_under(macro))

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
        defaults = (macro.name for macro in self.function.declaration.macros if macro.is_default)
        for name in (*self.definitions, *defaults):
            if (macro := self.unit.macro(name, self.function.declaration.start)) and macro.parameters is None:
                found[name] = macro.body.strip()
        return {name: text for name, text in found.items() if name and text[:1].isidentifier()}
