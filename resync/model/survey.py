"""A cheap look at every function's words, to decide which are worth parsing."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from typing import Any

from resync.model.classes import Classes, is_called_unnamed
from resync.model.functions import Function
from resync.model.names import Names
from resync.model.nodes import Node
from resync.model.project import Project
from resync.syntax.lexing import IDENTIFIER, words_in
from resync.syntax.limits import Unreadable
from resync.syntax.macros import Macro
from resync.syntax.outline import Declaration
from resync.syntax.preprocessor import Unit
from resync.syntax.vocabulary import (
    SHARES,
    SYNCHRONIZES,
    TESTS_BITS,
    USES_LAYERS,
    USES_ROWS,
    USES_THREAD,
    WAITS_FOR_BLOCK,
    Cue,
)

_JUMPS = {"return", "break", "continue", "goto"}


class Survey:
    """Every answer errs towards yes: it goes by names, and so takes all overloads and namesakes for one."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.definitions = list(project.definitions())
        self.words = {definition: definition.all_words for definition in self.definitions}
        self.memos: dict[object, dict[object, Any]] = defaultdict(dict)  # for each function and binding of its types
        self._names: dict[Unit, Names] = {}
        self._classes: dict[Names, Classes] = {}
        self._callers: dict[Declaration, list[Declaration]] = {}
        self._synchronizing_spans: dict[Function, list[tuple[int, int]]] = {}

    @cached_property
    def macros(self) -> dict[Declaration, list[Macro]]:
        return {definition: definition.macros for definition in self.definitions}

    def names(self, unit: Unit) -> Names:
        if unit not in self._names:
            self._names[unit] = Names(self.project, unit)
        return self._names[unit]

    def classes(self, view: Names) -> Classes:
        if view not in self._classes:
            self._classes[view] = Classes(view, self._unnamed_using_threads)
        return self._classes[view]

    @cached_property
    def _unnamed_using_threads(self) -> list[Declaration]:
        return list(filter(is_called_unnamed, self.using_threads))

    def showing(self, cue: Cue) -> set[Declaration]:
        return {definition for definition in self.definitions if definition.shows(cue)}

    @cached_property
    def users(self) -> dict[str, list[Declaration]]:
        """For the name of each function and class, the functions that mention it."""
        known = self.project.functions_by_name.keys() | self.project.classes_by_name.keys()
        index = defaultdict(list)
        for definition, words in self.words.items():
            for word in words & known:
                index[word].append(definition)
        return index

    def callers(self, callee: Declaration) -> list[Declaration]:
        if callee not in self._callers:
            users = self._users_of(callee)
            found = [d for d in users if d is not callee and callee.unit in self.names(d.unit).visible]
            if callee.name == "operator()":  # a functor is called by whatever it is handed to
                found += dict.fromkeys(template for user in found for template in self._templates_called_by(user))
            self._callers[callee] = found
        return self._callers[callee]

    def _users_of(self, callee: Declaration) -> list[Declaration]:
        if word := _mentioned_as(callee):
            return self.users.get(word, [])
        # A free operator is called by code that names the type of an operand.
        types = words_in(callee.code.partition("{")[0]) & self.project.classes_by_name.keys()
        is_worth_it = callee.shows(SYNCHRONIZES)
        return list(dict.fromkeys(user for name in sorted(types) if is_worth_it for user in self.users.get(name, ())))

    def _templates_called_by(self, user: Declaration) -> list[Declaration]:
        words = sorted(self.project.functions_by_name.keys() & self.words[user])
        called = (function for word in words for function in self.names(user.unit).functions(word))
        return [d for d in called if d.has_body and d.head and d.head.template_parameters]

    def with_callers(self, seeds: set[Declaration]) -> set[Declaration]:
        found, stack = set(seeds), list(seeds)
        while stack:
            callee = stack.pop()
            if callee.head and not callee.head.is_kernel:
                new = [caller for caller in self.callers(callee) if caller not in found]
                found.update(new)
                stack += new
        return found

    @cached_property
    def synchronizing(self) -> set[Declaration]:
        return self.with_callers(self.showing(SYNCHRONIZES))

    @cached_property
    def sharing(self) -> set[Declaration]:
        """Functions that may touch shared memory, other than through a plain pointer that they are given."""
        homes = self._shared_variables()
        seeds = self.showing(SHARES)
        for definition, words in self.words.items():
            for word in homes.keys() & words:
                if not self.names(definition.unit).visible.keys().isdisjoint(homes[word]):
                    seeds.add(definition)
        return self.with_callers(seeds)

    def _shared_variables(self) -> dict[str, set[Unit]]:
        """The files that declare each shared or volatile variable outside a function."""
        homes = defaultdict(set)
        for unit, outline in self.project.outlines.items():
            for member in outline.members_showing(SHARES):
                for variable in self.project.members(member).variables:
                    homes[variable.name].add(unit)
        return homes

    @cached_property
    def using_rows(self) -> set[Declaration]:
        return self.with_callers(self.showing(USES_ROWS))

    @cached_property
    def using_layers(self) -> set[Declaration]:
        return self.with_callers({definition for definition in self.using_rows if definition.shows(USES_LAYERS)})

    @cached_property
    def waiting_for_block(self) -> set[Declaration]:
        return self.with_callers({definition for definition in self.synchronizing if definition.shows(WAITS_FOR_BLOCK)})

    @cached_property
    def using_threads(self) -> set[Declaration]:
        return self.with_callers(self.showing(USES_THREAD))

    @cached_property
    def relevant(self) -> set[Declaration]:
        """Device functions that may hold a finding."""
        testing = {definition for definition in self.using_threads if definition.shows(TESTS_BITS)}
        return {d for d in self.synchronizing | self.sharing | testing if self.may_run_on_device(d)}

    def may_run_on_device(self, definition: Declaration) -> bool:
        head = definition.head
        assert head
        if head.on_device:
            return True
        # `__device__` may hide behind a macro that is not in view.
        hidden = any(word.isupper() or word.startswith("__") for word in head.returns.split()[:-1])
        return hidden and "<<<" not in definition.code

    @cached_property
    def _synchronizing_names(self) -> set[str]:
        return {definition.name for definition in self.synchronizing}

    @cached_property
    def _synchronizing_operators(self) -> list[Declaration]:
        return [definition for definition in self.synchronizing if not definition.name.isidentifier()]

    def synchronizing_operators(self, view: Names) -> set[str]:
        """Such as "+=", and "~" for any destructor."""
        names = (operator.name for operator in self._synchronizing_operators if operator.unit in view.visible)
        return {"~" if name[0] == "~" else name.removeprefix("operator") for name in names}

    def may_synchronize(self, function: Function, node: Node) -> bool:
        return self._synchronizes_within(function, node.start, node.end)

    def _synchronizes_within(self, function: Function, start: int, end: int) -> bool:
        if function not in self._synchronizing_spans:
            text = function.expansion.text
            calls = [word.span() for word in IDENTIFIER.finditer(text) if word[0] in self._synchronizing_names]
            self._synchronizing_spans[function] = sorted(calls + SYNCHRONIZES.spans(text))
        spans = self._synchronizing_spans[function]
        first = bisect_left(spans, (start, 0))
        return first < len(spans) and spans[first][1] <= end

    def readable(self, declaration: Declaration, signature_only: bool = False) -> Function:
        """A function, unless a part of it that matters does not parse."""
        function = self.project.function(declaration, signature_only)
        for start, end in function.damage:
            expansion = function.expansion
            if self._synchronizes_within(function, start, end) or words_in(expansion.text[start:end]) & _JUMPS:
                line = self.project.source(declaration.unit.path).line(expansion.outer(start, start + 1).start)
                raise Unreadable(f"line {line} does not parse")
        return function

    def launchers(self, kernel: Declaration) -> list[Declaration]:
        """The functions that mention a kernel, and not a namesake of their own."""
        found = []
        for user in self.users.get(kernel.name, ()):
            if user.name != kernel.name:
                defined = [d for d in self.names(user.unit).functions(kernel.name) if d.has_body]
                if kernel in defined or not defined:
                    found.append(user)
        return found

    def is_listed_outside_functions(self, function: Declaration) -> bool:
        """As in a table of pointers."""
        name = function.name
        listed = rf"[^={{]*=[^;]*\b{re.escape(name)}\s*(?:<[^<>()]*>\s*)?[,;}}]"
        tops = (self.project.outlines[unit].scope for unit in self.names(function.unit).visible)
        return any(name in member.words and re.match(listed, member.code) for top in tops for member in top.members)

    def reached_from(self, root: Declaration) -> list[Declaration]:
        names, found = self.names(root.unit), {root: None}
        stack = [root]
        while stack:
            for word in sorted(self.words[stack.pop()]):
                members = [d for scope in names.classes(word) for d in scope.functions]
                new = [d for d in (*names.functions(word), *members) if d.has_body and d not in found]
                found |= dict.fromkeys(new)
                stack += new
        return list(found)


def _mentioned_as(function: Declaration) -> str:
    """An operator or destructor is called without its name, by code that names its class."""
    if function.head and function.name.startswith(("operator", "~")):
        return function.scope.name or function.head.qualifier
    return function.name
