"""A cheap look at every function's words, to decide which are worth parsing."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property

from resync.model.functions import Function
from resync.model.names import Names
from resync.model.nodes import Call, Node
from resync.model.project import Project
from resync.syntax.lexing import IDENTIFIER
from resync.syntax.limits import Unreadable
from resync.syntax.macros import Macro
from resync.syntax.outline import Declaration
from resync.syntax.preprocessor import Unit
from resync.syntax.vocabulary import SHARES, SYNCHRONIZES

_ROWS = re.compile(r"threadIdx\s*(?!\.\s*x)(?=[^\s.]|\.)|%tid\.[yz]")
_JUMP = re.compile(r"\b(?:return|break|continue|goto)\b")
_THREAD = re.compile(r"threadIdx|%%?(?:laneid|warpid|tid|lanemask)|thread_rank")


class Survey:
    """Every answer errs towards yes: it goes by names, and so takes all overloads and namesakes for one."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._names: dict[Unit, Names] = {}
        self.resolved: dict[object, list[Declaration]] = {}  # a cache for calls
        self.definitions = list(project.definitions())
        self.macros: dict[Declaration, list[Macro]] = {}
        self.words: dict[Declaration, frozenset[str]] = {}
        for definition in self.definitions:
            self.macros[definition] = macros = project.macros_used(definition.unit, definition.start, definition.words)
            self.words[definition] = definition.words.union(*(macro.words for macro in macros))

    def names(self, unit: Unit) -> Names:
        if unit not in self._names:
            self._names[unit] = Names(self.project, unit)
        return self._names[unit]

    def mentioning(self, pattern: re.Pattern[str]) -> set[Declaration]:
        verdicts: dict[Macro, bool] = {}

        def in_macro(macro: Macro) -> bool:
            if macro not in verdicts:
                verdicts[macro] = bool(pattern.search(macro.body))
            return verdicts[macro]

        return {d for d in self.definitions if pattern.search(d.code) or any(map(in_macro, self.macros[d]))}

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
        assert callee.head
        name = callee.head.name
        word = callee.scope.name or callee.head.qualifier if name.startswith(("operator", "~")) else name
        near = [d for d in self.users.get(word, ()) if d is not callee and callee.unit in self.names(d.unit).visible]
        if name == "operator()":  # a functor is called by whatever it is handed to
            handed = {d for user in near for word in self.words[user] for d in self.names(user.unit).functions(word)}
            near += [d for d in handed if d.has_body and d.head and d.head.template_parameters]
        return near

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
    def synchronizing_directly(self) -> set[Declaration]:
        return self.mentioning(SYNCHRONIZES)

    @cached_property
    def synchronizing(self) -> set[Declaration]:
        return self.with_callers(self.synchronizing_directly)

    @cached_property
    def sharing(self) -> set[Declaration]:
        """Functions that may touch shared memory, other than through a plain pointer that they are given."""
        seeds = self.mentioning(SHARES)
        for unit, found in self.project.outlines.items():
            for scope in (found.scope, *found.classes):
                for member in scope.members:
                    if member.end - member.start < 400 and SHARES.search(member.code):
                        variables, _ = self.names(unit).members_of(member)
                        words = {variable.name for variable in variables}
                        seeds.update(
                            d
                            for d in self.definitions
                            if not words.isdisjoint(self.words[d]) and unit in self.names(d.unit).visible
                        )
        return self.with_callers(seeds)

    @cached_property
    def using_rows(self) -> set[Declaration]:
        return self.with_callers(self.mentioning(_ROWS))

    @cached_property
    def using_threads(self) -> set[Declaration]:
        return self.with_callers(self.mentioning(_THREAD))

    @cached_property
    def relevant(self) -> set[Declaration]:
        """Device functions that may hold a finding."""
        return {d for d in self.synchronizing | self.sharing if self.may_run_on_device(d)}

    def may_run_on_device(self, definition: Declaration) -> bool:
        head = definition.head
        assert head
        if head.on_device:
            return True
        # `__device__` may hide behind a macro that is not in view.
        hidden = any(word.isupper() or word.startswith("__") for word in head.returns.split()[:-1])
        return hidden and "<<<" not in definition.code

    @cached_property
    def synchronizing_names(self) -> set[str]:
        return {d.head.name for d in self.synchronizing if d.head}

    def may_synchronize(self, function: Function, node: Node) -> bool:
        return self.text_may_synchronize(function.expansion.text[node.start : node.end])

    def text_may_synchronize(self, text: str) -> bool:
        return bool(SYNCHRONIZES.search(text)) or not self.synchronizing_names.isdisjoint(IDENTIFIER.findall(text))

    def readable(self, declaration: Declaration, signature_only: bool = False) -> Function:
        """A function, unless a part of it that matters does not parse."""
        function = self.project.function(declaration, signature_only)
        for start, end in function.damage:
            text = function.expansion.text[start:end]
            if self.text_may_synchronize(text) or _JUMP.search(text):
                line = self.project.source(declaration.unit.path).line(function.expansion.outer(start, start + 1).start)
                raise Unreadable(f"line {line} does not parse")
        return function

    def launchers(self, kernel: Declaration) -> list[Declaration]:
        """The functions that mention a kernel, and not a namesake of their own."""
        assert kernel.head
        found = []
        for user in self.users.get(kernel.head.name, ()):
            names = self.names(user.unit)
            defined = [d for d in names.functions(kernel.head.name) if d.has_body]
            if user.head and user.head.name != kernel.head.name and (kernel in defined or not defined):
                found.append(user)
        return found

    def takes_reference(self, function: Function, call: Call) -> bool:
        candidates = self.names(function.declaration.unit).functions(call.name)
        return any(d.head and "&" in d.code.partition("{")[0] for d in candidates)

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
