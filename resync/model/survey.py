"""A cheap look at every function's words, to decide which are worth parsing."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from resync.model.functions import Function
from resync.model.nodes import Node, Variable
from resync.model.partition import Partition
from resync.model.project import Project, is_exported
from resync.syntax.arms import arm_taken
from resync.syntax.files import File
from resync.syntax.lexing import IDENTIFIER, words_in
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration, Scope
from resync.syntax.preprocessor import Unit
from resync.syntax.primitives import FUNCTIONS
from resync.syntax.vocabulary import (
    NAMES_AN_AXIS,
    ON_DEVICE,
    SHARES,
    SYNCHRONIZES,
    TESTS_BITS,
    USES_LAYERS,
    USES_ROWS,
    USES_THREAD,
    WAITS_FOR_BLOCK,
    Cue,
)

_RANGE_EDGES = ("begin", "end")
# In a library of templates, names alone lead from any function to nearly all. Past so many, only rare names are traced.
_MOST_TRACED, _MOST_NAMESAKES = 4000, 4
_INSTANTIATION = re.compile(r"template(?<![\w.>:]template)(?<![:>] template)\s++(?!<)[^;{}(]*")
_LAUNCHED = re.compile(r"(\w+)\s*(?:<[^;<>]*>\s*)?<<<")
_JUMPS = {"return", "break", "continue", "goto"}


class Survey:
    """Every answer errs towards yes: it goes by names, and so takes all overloads and namesakes for one."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.definitions = list(project.definitions())
        self.words = {definition: definition.all_words for definition in self.definitions}
        self._callers: dict[tuple[Declaration, bool], list[Declaration]] = {}
        self._templates: dict[Declaration, list[Declaration]] = {}
        self._visible_users: dict[tuple[str, Unit], list[Declaration]] = {}
        self.derived: dict[object, Any] = {}  # what others have worked out from it
        self.is_tangled = project.is_vast
        self._carriers: dict[tuple[str, bool], list[str]] = {}
        self._blind_callers: dict[str, Declaration | None] = {}
        self._readable: set[Function] = set()
        self._synchronizing_spans: dict[Function, list[tuple[int, int]]] = {}

    def showing(self, cue: Cue) -> set[Declaration]:
        return {definition for definition in self.definitions if definition.shows(cue)}

    def namesakes(self, name: str, unit: Unit) -> list[Declaration]:
        """The functions of this name that a file can see."""
        visible = self.project.visible_from(unit)
        return [each for each in self.project.functions_by_name.get(name, ()) if each.unit in visible]

    @cached_property
    def _users(self) -> dict[str, list[Declaration]]:
        index = defaultdict(list)
        for definition, words in self.words.items():
            for word in words:
                index[word].append(definition)
        return dict(index)

    def users(self, word: str, home: Unit) -> list[Declaration]:
        """The functions that mention a word, and can see the file that declares it."""
        if (word, home) not in self._visible_users:
            users = self._users.get(word, ())
            self._visible_users[word, home] = [each for each in users if home in self.project.visible_from(each.unit)]
        return self._visible_users[word, home]

    @cached_property
    def _mentions(self) -> dict[str, list[Declaration | Scope]]:
        """For each word, the classes, aliases, variables and prototypes whose heads have it."""
        index = defaultdict[str, list[Declaration | Scope]](list)
        for outline in self.project.outlines.values():
            prototypes = (each for each in outline.functions if not each.has_body)
            members = (each for scope in (outline.scope, *outline.classes) for each in scope.members)
            for scope in outline.classes:
                for word in words_in(" ".join(scope.bases)):
                    index[word].append(scope)
            for declaration in (*members, *prototypes):
                for word in declaration.head_words:
                    index[word].append(declaration)
        return index

    def _passed_on_by(self, holder: Declaration | Scope, is_made: bool) -> list[str]:
        if isinstance(holder, Scope) or holder.head:
            return [holder.name]
        members = self.project.members(holder)
        declared = [each.name for each in members.declared if not (is_made and isinstance(each, Variable))]
        is_part = not holder.is_alias and holder.scope.name
        return [*(declared if members.is_whole else holder.declared_words()), *([holder.scope.name] if is_part else [])]

    def carriers(self, word: str, is_made: bool = False) -> list[str]:
        """The names through which code can come to use a class, or else to make one, without spelling it."""
        if (word, is_made) not in self._carriers:
            found = {word: None}
            pending = [word]
            while pending:
                holders = self._mentions.get(pending.pop(), ())
                new = sorted(
                    {name for each in holders for name in self._passed_on_by(each, is_made)} - found.keys() - {""}
                )
                found |= dict.fromkeys(new)
                pending += new
            self._carriers[word, is_made] = list(found)
        return self._carriers[word, is_made]

    def callers(self, callee: Declaration) -> list[Declaration]:
        return self._callers_of(callee, callee in self.synchronizing)

    def _callers_of(self, callee: Declaration, synchronizes: bool) -> list[Declaration]:
        """For code that does not synchronize, the callers that never name its class are not worth finding."""
        synchronizes = synchronizes and may_run_on_device(callee)
        if (callee, synchronizes) not in self._callers:
            words = self._mentioned_as(callee, synchronizes)
            found = dict.fromkeys(user for word in words for user in self.users(word, callee.unit))
            if is_called_unnamed(callee) and (callee.name == "operator()" or callee.shows(SYNCHRONIZES)):
                # So is whatever its object is handed to.
                found |= dict.fromkeys(template for user in list(found) for template in self._templates_called_by(user))
            self._callers[callee, synchronizes] = [each for each in found if each is not callee]
        return self._callers[callee, synchronizes]

    def is_untraced(self, callee: Declaration) -> bool:
        """Too many functions may be its callers, so none is looked for."""
        namesakes = self.project.functions_by_name.get(callee.name, ())
        return self.is_tangled and (is_called_unnamed(callee) or len(namesakes) > _MOST_NAMESAKES)

    def _mentioned_as(self, callee: Declaration, synchronizes: bool) -> list[str]:
        """An operator, constructor or destructor is called by code that names its class, or an operand's."""
        if self.is_untraced(callee):
            return []
        is_unnamed = is_called_unnamed(callee)
        if not is_unnamed and callee.name not in _RANGE_EDGES:
            return [callee.name]
        operands = sorted(callee.head_words & self.project.classes_by_name.keys()) if synchronizes else []
        classes = [owner] if (owner := owner_name(callee)) else operands
        words = (
            [word for name in classes for word in self.carriers(name, callee.name.removeprefix("~") == name)]
            if synchronizes
            else classes
        )
        return words if is_unnamed else [callee.name, *words]

    def _templates_called_by(self, user: Declaration) -> list[Declaration]:
        if user not in self._templates:
            self._templates[user] = self._find_templates(user)
        return self._templates[user]

    def _find_templates(self, user: Declaration) -> list[Declaration]:
        words = sorted(self.project.functions_by_name.keys() & self.words[user])
        called = (function for word in words for function in self.namesakes(word, user.unit))
        return [each for each in called if each.has_body and not is_called_unnamed(each) and _takes_any_type(each)]

    def _is_in_hand(self, callers: int) -> bool:
        return callers <= _MOST_TRACED and all(2 * len(names) <= _MOST_TRACED for names in self._carriers.values())

    def with_callers(self, seeds: set[Declaration], synchronize: bool = False) -> set[Declaration]:
        found, stack = set(seeds), list(seeds)
        while stack and (self.is_tangled or not synchronize or self._is_in_hand(len(found) - len(seeds))):
            callee = stack.pop()
            if (
                callee.head
                and not callee.head.is_kernel
                and not (synchronize and is_called_unnamed(callee) and not may_run_on_device(callee))
            ):
                new = [
                    caller
                    for caller in self._callers_of(callee, synchronize or callee in self.synchronizing)
                    if caller not in found
                ]
                found.update(new)
                stack += new
        return found

    @cached_property
    def synchronizing(self) -> set[Declaration]:
        seeds = self.showing(SYNCHRONIZES)
        seeds.update(self._including_code({each.name for each in seeds}))
        found = self.with_callers(seeds, synchronize=True)
        if self.is_tangled or self._is_in_hand(len(found) - len(seeds)):
            return found
        self.is_tangled, self._callers = True, {}
        return self.with_callers(seeds, synchronize=True)

    def _including_code(self, helpers: set[str]) -> Iterator[Declaration]:
        """The functions whose bodies include a file that may synchronize."""
        for unit, outline in self.project.outlines.items():
            first = min((each.start for each in outline.functions if each.has_body), default=len(unit.text))
            for directive, path in (each for each in unit.followed if each[0].start > first):
                homes = [each for each in outline.functions if each.start < directive.start < each.end] if path else []
                file = self.project.units[path].file if path and homes else None
                yield from homes if file and (file.shows(SYNCHRONIZES) or not helpers.isdisjoint(file.words)) else ()

    @cached_property
    def sharing(self) -> set[Declaration]:
        """Functions that may touch shared memory, other than through a plain pointer that they are given."""
        seeds = self.showing(SHARES)
        for unit, outline in self.project.outlines.items():
            for member in outline.members_showing(SHARES):
                variables = (each for each in self.project.members(member).declared if isinstance(each, Variable))
                seeds.update(user for variable in variables for user in self.users(variable.name, unit))
        return self.with_callers(seeds)

    def _using(self, cue: Cue) -> set[Declaration]:
        """Those that show it, themselves or through a default argument or a member's initializer."""
        seeds = self.showing(cue)
        for unit, outline in self.project.outlines.items():
            names = {member.scope.name for member in outline.members_showing(cue)} if unit.file.shows(cue) else set()
            names.update(each.name for each in outline.functions if not each.has_body and each.shows(cue))
            seeds.update(
                user for name in names - {""} for word in self.carriers(name) for user in self.users(word, unit)
            )
        return self.with_callers(seeds)

    @cached_property
    def using_rows(self) -> set[Declaration]:
        return self._using(USES_ROWS)

    @cached_property
    def naming_rows(self) -> set[Declaration]:
        return self._using(NAMES_AN_AXIS)

    @cached_property
    def using_layers(self) -> set[Declaration]:
        return self._using(USES_LAYERS)

    @cached_property
    def using_threads(self) -> set[Declaration]:
        return self._using(USES_THREAD)

    @cached_property
    def waiting_for_block(self) -> set[Declaration]:
        return self.with_callers({definition for definition in self.synchronizing if definition.shows(WAITS_FOR_BLOCK)})

    @cached_property
    def relevant(self) -> set[Declaration]:
        """Device functions that may hold a finding."""
        testing = {definition for definition in self.using_threads if definition.shows(TESTS_BITS)}
        return {d for d in self.synchronizing | self.sharing | testing if may_run_on_device(d)}

    def groups(self) -> list[list[Declaration]]:
        """The functions that may hold findings, split so that no call joins two groups."""
        relevant, joined = [each for each in self.definitions if each in self.relevant], Partition[Declaration]()
        done: set[object] = set()
        for callee in (each for each in relevant if each.head and not each.head.is_kernel):
            is_by_name = not is_called_unnamed(callee) and callee.name not in _RANGE_EDGES
            key = (callee.name, callee.unit) if is_by_name else callee
            callers = filter(self.relevant.__contains__, self.callers(callee))
            joined.join(callee, islice(callers, 2) if key in done else callers)  # overloads share their callers
            done.add(key)
        found = defaultdict(list)
        for definition in relevant:
            found[joined.find(definition)].append(definition)
        return [group for group in found.values() if any(map(self._may_be_edited, group))]

    def _may_be_edited(self, function: Declaration) -> bool:
        """Itself, or a macro in which it makes a warp call."""
        files = self.project.files
        return function.unit.path in files or any(
            each.span and each.span.path in files for each in function.warp_macros
        )

    @cached_property
    def _synchronizing_names(self) -> set[str]:
        named = (self._mentioned_as(each, True) for each in self.synchronizing)
        return {each.name for each in self.synchronizing}.union(*named)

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

    def readable(self, declaration: Declaration) -> Function:
        """A function, unless a part of it that matters does not parse or is not modelled."""
        function = self.project.function(declaration)
        if function not in self._readable:
            self._check_readable(function)
            self._readable.add(function)
        return function

    def _check_readable(self, function: Function) -> None:
        declaration, expansion = function.declaration, function.expansion
        jumping = [(start, end) for start, end in function.damage if words_in(expansion.text[start:end]) & _JUMPS]
        hiding = [
            span for span in (*function.damage, *function.unmodelled) if self._synchronizes_within(function, *span)
        ]
        sharing = [
            span for span in function.damage if self._names_shared(function, words_in(expansion.text[slice(*span)]))
        ]
        for start, _ in sorted(jumping + hiding + sharing)[:1]:
            line = self.project.source(declaration.unit.path).line(expansion.outer(start, start + 1).start)
            raise Unreadable(f"line {line} does not parse")
        for start in self._included_code(declaration)[:1]:
            line = self.project.source(declaration.unit.path).line(start)
            raise Unreadable(f"the code that line {line} includes is not read as part of it")

    def _included_code(self, function: Declaration) -> list[int]:
        """Where its body includes a file that may hold more than directives."""
        unit, units = function.unit, self.project.units
        includes = [each for each in unit.file.within(function.start, function.end) if each.keyword == "include"]
        headers = {each.start: path for each, path in unit.followed if path} if includes else {}
        return [each.start for each in includes if each.start not in headers or units[headers[each.start]].code.strip()]

    def _names_shared(self, function: Function, words: frozenset[str]) -> bool:
        if any(each.storage == "shared" and each.name in words for each in function.body.find(Variable)):
            return True
        visible = self.project.visible_from(function.declaration.unit)
        members = (each for word in words for each in self.project.members_by_word.get(word, ()))
        return any(
            isinstance(each, Variable) and each.storage == "shared" and each.name in words
            for member in members
            if member.unit in visible and member.shows(SHARES)
            for each in self.project.members(member).declared
        )

    def launchers(self, kernel: Declaration) -> list[Declaration]:
        """The functions that mention a kernel, and not a namesake of their own."""
        found = []
        for user in self._users.get(kernel.name, ()):
            if user.name != kernel.name:
                defined = [d for d in self.namesakes(kernel.name, user.unit) if d.has_body]
                if kernel in defined or not defined:
                    found.append(user)
        return found

    def facts_about(self, functions: Sequence[Declaration], words: frozenset[str]) -> list[object]:
        """All that files out of their sight can change in what is said of some functions and names."""
        project, relevant = self.project, self.relevant
        sets = [self.synchronizing, self.sharing, self.waiting_for_block, relevant]
        sets += [self.using_rows, self.naming_rows, self.using_layers, self.using_threads]
        return [
            project.is_vast,
            project.has_own_use_for_box,
            [[each in own for own in sets] for each in functions],
            [self.is_untraced(each) or self.has_namesake(each) or bool(self.blind_caller(each)) for each in functions],
            sorted(words & self._synchronizing_names),
            sorted(words & self._instantiated),
            sorted(words & self.of_host_pass),
            sorted(words & project.aliases.synchronizing.keys()),
            sorted(word for word in words if project.is_base(word)),
            sorted(word for word in words if word in project.classes_by_name),
            sorted(word for word in words if len(project.members_by_word.get(word, ())) > 1),
        ]

    def has_namesake(self, kernel: Declaration) -> bool:
        """Another file defines a function of this kernel's name."""
        namesakes = self.project.functions_by_name[kernel.name] if kernel.head and kernel.head.is_kernel else ()
        return any(each.has_body and each.unit is not kernel.unit for each in namesakes)

    def blind_caller(self, callee: Declaration) -> Declaration | None:
        """It calls a function of this name that neither its file nor CUDA declares, and may be linked to this one."""
        if not is_exported(callee) or is_template(callee) or ("", callee.name) in FUNCTIONS:
            return None
        if callee.name not in self._blind_callers:
            self._blind_callers[callee.name] = self._find_blind_caller(callee.name)
        return self._blind_callers[callee.name]

    def _find_blind_caller(self, name: str) -> Declaration | None:
        homes = {each.unit for each in self.project.functions_by_name[name]}
        users = (each for each in self._users.get(name, ()) if may_run_on_device(each))
        blind = (each for each in users if self.project.visible_from(each.unit).keys().isdisjoint(homes))
        call = rf"(?<![\w.>]){re.escape(name)}\s*\("
        return next((each for each in blind if re.search(call, each.expansion()[0].text)), None)

    def is_uninstantiated(self, function: Declaration) -> bool:
        """Only templates lead to it, so the project itself compiles no instance of it."""
        pending, seen = [function], {function}
        while pending:
            if not is_template(each := pending.pop()):
                return False
            new = set(self.launchers(each) if each.head and each.head.is_kernel else self.callers(each)) - seen
            seen |= new
            pending += new
        return True

    @cached_property
    def of_host_pass(self) -> set[str]:
        """The kernels that only nvcc's pass over the host code launches, and the numbers that it gives other values."""
        found = set[str]()
        for group in (each for each, _ in self.project.decided if "__CUDA_ARCH__" in each.macros):
            file, edges = group.file, [each.start for each in group.directives]
            macros = {name: macro for name, macro in group.macros.items() if macro and name != "__CUDA_ARCH__"}
            if (arm := arm_taken(group.directives, macros, group.has_include)) != group.taken and edges[arm + 1 :]:
                found.update(_LAUNCHED.findall(file.uncommented, edges[arm], edges[arm + 1]))
                defined = (each.macro for each in file.within(edges[0], edges[-1]) if each.macro)
                found.update(each.name for each in defined if each.words and all(w[0].isdigit() for w in each.words))
                found.update(
                    each.name
                    for each in file.constants
                    if edges[0] < each.start < edges[-1] and not self._is_in_function(file, each.start)
                )
        return found

    def _is_in_function(self, file: File, offset: int) -> bool:
        outline = self.project.outlines.get(self.project.units[file.path])
        return outline is not None and any(each.start < offset < each.end for each in outline.functions)

    def is_explicitly_instantiated(self, function: Declaration) -> bool:
        return not self._instantiated.isdisjoint((function.name, owner_name(function)))

    @cached_property
    def _instantiated(self) -> frozenset[str]:
        """Macros often write these, so they are told from the text."""
        texts = (unit.file.uncommented for unit in self.project.outlines if "template" in unit.text)
        return words_in(" ".join(match[0] for text in texts for match in _INSTANTIATION.finditer(text)))

    def is_named_outside_functions(self, function: Declaration) -> bool:
        """As in a table of pointers, a default argument or a member's initializer."""
        is_worth_a_look = function.name in self._mentions or not function.scope.parent
        members = self._members_naming.get(function.name, ()) if is_worth_a_look else ()
        visible = self.project.visible_from(function.unit)
        return any(member.unit in visible and member.initializer_names(function.name) for member in members)

    @cached_property
    def _members_naming(self) -> dict[str, list[Declaration]]:
        index, functions = defaultdict(list), self.project.functions_by_name.keys()
        for outline in self.project.outlines.values():
            for member in (member for scope in (outline.scope, *outline.classes) for member in scope.members):
                for word in functions & member.words if "=" in member.code or "{" in member.code else ():
                    index[word].append(member)
        return index

    def reached_from(self, root: Declaration) -> list[Declaration]:
        visible, found, stack = self.project.visible_from(root.unit), {root: None}, [root]
        while stack:
            for word in sorted(self.words[stack.pop()]):
                classes = (scope for unit, scope in self.project.classes_by_name.get(word, ()) if unit in visible)
                members = [d for scope in classes for d in scope.functions]
                new = [d for d in (*self.namesakes(word, root.unit), *members) if d.has_body and d not in found]
                found |= dict.fromkeys(new)
                stack += new
        return list(found)


def is_template(function: Declaration) -> bool:
    scope: Scope | None = function.scope
    while scope and not scope.template_parameters:
        scope = scope.parent
    return bool(scope or (function.head and (function.head.template_parameters or function.head.owner_parameters)))


def _takes_any_type(function: Declaration) -> bool:
    assert function.head
    parameters = (*function.head.template_parameters, *function.scope.template_parameters)
    return any(each.kind == "type" for each in parameters)


def may_run_on_device(definition: Declaration) -> bool:
    head = definition.head
    assert head
    # `__device__` may hide behind a macro that is not in view.
    return head.on_device or (
        any(word.isupper() or word.startswith("__") for word in head.returns.split()[:-1])
        and "<<<" not in definition.code
    )


def calls_in_device_lambda(host: Declaration, name: str) -> bool:
    """A host function names it after the start of a device lambda, which is no entry of any analysis."""
    if may_run_on_device(host) or not host.shows(ON_DEVICE):
        return False
    text, start, end = host.expansion()
    return name in words_in(text.text[start:end].partition("__device__")[2])


def owner_name(function: Declaration) -> str:
    """Of its class, or of what may be one."""
    is_friend = function.head is not None and "friend" in function.head.specifiers
    return "" if is_friend else function.scope.name or (function.head.owner_name if function.head else "")


def is_called_unnamed(function: Declaration) -> bool:
    """It may run where its name is not written."""
    name = function.name
    is_operator = name.startswith("operator") and (
        not name.isidentifier() or bool(function.head and function.head.is_conversion)
    )
    return is_operator or name.removeprefix("~") == owner_name(function)
