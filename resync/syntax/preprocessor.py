"""Follows includes, collects macros and chooses `#if` arms.

A header is read once, under the macros of the first file that includes it. Later includers replay its definitions,
and one under whose macros it would read differently is noted as *misread*. If it has no guard, and one program includes
it again under other macros, that is a *repeat*. A build reads such a header at just one of them.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Mapping, Set
from functools import cached_property, partial
from itertools import pairwise
from operator import attrgetter, itemgetter
from pathlib import Path

from resync.source import Flags
from resync.syntax.arms import Arm, Decided, OpenGroups, arm_taken
from resync.syntax.expander import expand, expand_text
from resync.syntax.files import OPENERS, Directive, File, Files, header_name, quoted
from resync.syntax.lexing import blank_all, integer, words_in
from resync.syntax.limits import MAX_INCLUDE_DEPTH, Unreadable
from resync.syntax.macros import Expansion, Macro, define
from resync.syntax.predefined import DRIVER_VERSION, comes_with_compiler, initial_macros
from resync.syntax.replays import Misreading, Replays, follows_compiler, with_expansions
from resync.syntax.vocabulary import ANY_NUMBER, RESERVED

PROGRAMS = (".cu", ".hip", ".cpp", ".cc", ".cxx", ".c")
_STACKING = re.compile(r'(push|pop)_macro\s*\(\s*"(\w+)"')
_OF_HIP = re.compile(r"hip_runtime|[<\"](hip|hipcub|rocprim)/")
_NUMBERS = {"true", "false", "warpSize"}
_FROM_CUDA_H = {macro.name: macro for macro in [define(DRIVER_VERSION)] if macro}


class Unit:
    """One file as the compiler sees it. It does not change once the preprocessor is through with it."""

    def __init__(self, file: File) -> None:
        self.file, self.path, self.text, self.problem = file, file.path, file.text, file.problem
        self.includes: list[Path] = []
        self.includer: Path | None = None  # the top file through which it was first reached
        self.hidden: list[tuple[int, int]] = []  # directives and dead arms
        self.defined: list[Macro] = []
        self.followed: list[tuple[Directive, Path | None]] = []  # each live definition, and each include with its file
        self.history: dict[str, list[tuple[int, Macro | None]]] = {}  # what a name means, from which offset on
        self.macros: dict[str, Macro] = {}  # at the end of the file
        self.includes_hip = False
        self.taken: dict[int, int] = {}  # the arm of each group that the preprocessor came to

    @cached_property
    def code(self) -> str:
        """The text with comments, directives and dead arms blanked."""
        return blank_all(self.file.uncommented, self.hidden) if self.includer else ""

    def reads_like(self, other: Unit) -> bool:
        names = ("file", "includer", "includes", "hidden", "taken")
        if any(getattr(self, name) != getattr(other, name) for name in names):
            return False
        changed = {name for name, _ in self.macros.items() ^ other.macros.items()}
        changed.update(name for name, changes in self.history.items() if changes != other.history.get(name))
        return not changed or (other.mentioned is not None and changed.isdisjoint(other.mentioned))

    @cached_property
    def mentioned(self) -> frozenset[str] | None:
        """The words of its code, and of any macro that those may expand. None if some are pasted together."""
        found = new = words_in(self.code)
        while new:
            macros = [macro for name in self.macro_names(new) for macro in self._meanings(name) if macro]
            if any("##" in macro.body for macro in macros):
                return None
            new = frozenset().union(*(macro.words for macro in macros)) - found
            found |= new
        return found

    def _meanings(self, name: str) -> list[Macro | None]:
        return [self.macros.get(name), *(macro for _, macro in self.history.get(name, ()))]

    def arms_of(self, group: int) -> list[Arm]:
        pairs = enumerate(pairwise(self.file.groups[group]))
        return [Arm(first.end, last.start, self.taken.get(group) == at) for at, (first, last) in pairs]

    def is_conditional(self, offset: int, since: int) -> bool:
        """An `#if` that opens after `since` is still open at the offset."""
        return sum((d.keyword in OPENERS) - (d.keyword == "endif") for d in self.file.within(since - 1, offset)) > 0

    def macro(self, name: str, offset: int) -> Macro | None:
        changes = self.history.get(name)
        if changes is None:
            return self.macros.get(name)
        return changes[bisect_right(changes, offset, key=itemgetter(0)) - 1][1]

    def macro_names(self, words: frozenset[str]) -> set[str]:
        """Those of the words that are macros somewhere in the file."""
        return (self.macros.keys() & words) | (self.history.keys() & words)

    def expand(self, start: int, end: int, words: frozenset[str]) -> Expansion:
        return expand(self.path, self.code, start, end, self.macro, self.macro_names(words))

    def macros_used(self, offset: int, words: frozenset[str]) -> list[Macro]:
        """The macros that these words, at or after the offset, may expand, directly or not."""
        found: dict[str, Macro] = {}
        stack = [words]
        while stack:
            for name in self.macro_names(stack.pop()):
                if name not in found and (macro := self.macro(name, offset) or self._next_definition(name, offset)):
                    found[name] = macro
                    stack.append(macro.words)
        return list(found.values())

    def _next_definition(self, name: str, offset: int) -> Macro | None:
        changes = self.history[name]
        later = range(bisect_right(changes, offset, key=itemgetter(0)), len(changes))
        return next(filter(None, (changes[index][1] for index in later)), None)


class Preprocessor:
    """A unit that comes out as it did `earlier` is replaced by that one, which keeps all the work done on it."""

    def __init__(
        self, files: Files, earlier: Mapping[Path, Unit], frees_defaults: bool, repeat: int, pinned: Set[str]
    ) -> None:
        self.files, self._earlier, self._frees_defaults = files, earlier, frees_defaults
        self.units: dict[Path, Unit] = {}
        self.decided: list[tuple[Decided, Path]] = []  # each with the top of its translation unit
        self.misread: dict[Path, set[Misreading]] = {}  # by the top of the translation unit
        self.repeats: dict[Path, list[Misreading]] = {}  # by the header
        self.seeks_misreadings = True  # which is most of the work, where many programs share headers
        self._pinned = pinned  # the macros that keep the meaning which the flags give them
        self._repeat, self._is_repeating = repeat, False
        self._exports: dict[Path, dict[str, Macro | None]] = {}  # what including each file defines and undefines
        self._replays = Replays(lambda path: attrgetter("file", "includes", "macros")(self.units[path]))
        self._read_under: dict[Path, Flags] = {}  # by the top
        self._elsewhere: dict[tuple[Path, tuple[Path, ...]], frozenset[Path]] = {}
        # Of the translation unit in hand:
        self._flags = Flags()
        self._macros: dict[str, Macro] = {}
        self._stack: list[Path] = []
        self._seen: set[Path] = set()
        self._pushed: dict[str, list[Macro | None]] = {}  # by `#pragma push_macro`
        self._displaced: list[tuple[str, Macro]] = []  # each meaning that a name has lost

    def load(self, file: File, flags: Flags) -> None:
        """Read a file as the top of a translation unit, unless some other file has included it."""
        self._flags, self._seen, self._pushed, self._displaced = flags, set(), {}, []
        if file.path not in self.units:
            self._macros = dict(initial_macros(flags))
            if file.path.suffix not in PROGRAMS:  # what includes it is not in view, and may include cuda.h
                self._macros = _FROM_CUDA_H | self._macros
            self._read_under[file.path] = flags
            self._process(file, flags.forced_includes)
        elif file.path.suffix == ".cu" and (alone := self._replays.misreading(file.path, initial_macros(flags))):
            # If it can do without its includer's macros, it may be compiled by itself too.
            tested = words_in(" ".join(each.rest for each in file.conditionals))
            if all(body is not None or name in tested for name, body in alone.macros):
                self.misread.setdefault(file.path, set()).add(alone)

    def _process(self, file: File, forced_includes: tuple[str, ...] = ()) -> None:
        unit = self.units[file.path] = Unit(file)
        self._seen.add(file.path)
        self._stack.append(file.path)
        unit.includer, self._exports[file.path] = self._stack[0], {}
        arms, position = OpenGroups(file, partial(self._has_include, file, self._flags)), 0
        self._replays.note_reading(file.path, self._macros, arms.decided)
        for name in forced_includes:
            self._include(unit, Directive("include", quoted(name), 0, 0, None))
        for directive in file.directives:
            unit.hidden.append((directive.start if arms.is_live else position, directive.end))
            position = directive.end
            arms.follow(directive, self._macros)
            if arms.is_live and directive.macro:
                self._define(unit, directive, directive.macro)
            elif self._frees_defaults and directive.macro and directive.macro.is_default:
                self._free_given(unit, directive, directive.macro.name)
            elif arms.is_live and directive.keyword == "include":
                self._include(unit, directive)
            elif arms.is_live and directive.keyword == "pragma" and (stacking := _STACKING.search(directive.rest)):
                self._push_or_pop(unit, directive, *stacking.groups())
        if not arms.is_live:
            unit.hidden.append((position, len(file.text)))
        self.decided += [(group, self._stack[0]) for group in arms.decided]
        self._stack.pop()
        unit.macros, unit.taken = dict(self._macros), {group.number: group.taken for group in arms.decided}
        if (earlier := self._earlier.get(file.path)) and unit.reads_like(earlier):
            self.units[file.path] = earlier

    def _define(self, unit: Unit, directive: Directive, macro: Macro) -> None:
        unit.followed.append((directive, None))
        meaning = macro if directive.keyword == "define" else None
        if meaning:
            unit.defined.append(macro)
        if macro.is_default and self._frees_defaults and self._is_number(unit.file, macro):
            meaning = macro.unfixed
        if macro.name in self._pinned:
            return
        if macro.name in RESERVED:
            return  # a stand-in for editors or host builds, which nvcc never sees
        self._set(unit, directive, macro.name, meaning)

    def _free_given(self, unit: Unit, default: Directive, name: str) -> None:
        """The flags have overridden it, and tomorrow's may do so with another value."""
        given = self._macros.get(name)
        if given and not given.span and integer(given.body.strip()) is not None:
            self._set(unit, default, name, given.unfixed)

    def _set(self, unit: Unit, directive: Directive, name: str, meaning: Macro | None) -> None:
        unit.history.setdefault(name, [(0, self._macros.get(name))]).append((directive.end, meaning))
        self._exports[unit.path][name] = meaning
        self._apply({name: meaning})

    def _push_or_pop(self, unit: Unit, directive: Directive, action: str, name: str) -> None:
        if action == "push":
            self._pushed.setdefault(name, []).append(self._macros.get(name))
        elif self._pushed.get(name):
            self._set(unit, directive, name, self._pushed[name].pop())

    def _is_number(self, file: File, macro: Macro) -> bool:
        """It may as well be a type or an attribute."""
        words = with_expansions(set(macro.words), self._macros) - self._macros.keys()
        others = {word for word in words - _NUMBERS if integer(word) is None and not word.startswith(ANY_NUMBER)}
        values = (
            each.name for each in file.constants if not file.uncommented.startswith(("typedef", "using"), each.start)
        )
        return bool(words) and not (others and others.difference(values)) and not follows_compiler(macro, self._macros)

    def _include(self, unit: Unit, directive: Directive) -> None:
        written = self._header_named(directive.rest)
        header = self.files.included(written, unit.path, self._flags)
        unit.includes_hip |= bool(_OF_HIP.search(written)) and (not header or "hip_runtime" in written)
        if not header or header.problem or header.path.name == "cuda.h":  # any unseen header may include it
            meanings = {name: self._macros.get(name, macro) for name, macro in _FROM_CUDA_H.items()}
            self._exports[unit.path].update(meanings)
            self._apply(meanings)
        if not header or header is unit.file:
            return
        since = len(self._displaced)
        if header.path not in self.units:
            if len(self._stack) > MAX_INCLUDE_DEPTH:
                return
            self._process(header)
        elif header.path not in self._seen:
            self._replay(header.path)
        elif header.shows_cuda and header.path not in self._stack and self._would_enter(header):
            self._include_again(header)
        unit.includes.append(header.path)
        unit.followed.append((directive, header.path))
        self._exports[unit.path].update(self._exports[header.path])
        self._note_changes(unit, directive, self._displaced[since:], self._exports[header.path].keys())

    def _note_changes(self, unit: Unit, include: Directive, lost: list[tuple[str, Macro]], names: Set[str]) -> None:
        """A header may give a macro another meaning half way down its includer."""
        for name, macro in lost:
            unit.history.setdefault(name, [(0, macro)])
        for name in unit.history.keys() & names:
            if unit.history[name][-1][1] is not self._macros.get(name):
                unit.history[name].append((include.end, self._macros.get(name)))

    def _replay(self, header: Path) -> None:
        self._seen.add(header)
        if self.seeks_misreadings:
            misreading, others = self._replays.misreading(header, self._macros), self._found_elsewhere(header)
            if misreading or others:
                whole = Misreading(header, misreading.macros if misreading else frozenset(), others)
                self.misread.setdefault(self._stack[0], set()).add(whole)
        self._apply(self._exports[header], keeps_overrides=True)

    def _found_elsewhere(self, header: Path) -> frozenset[Path]:
        """The files that its includes mean under the flags in hand, and did not when it was read."""
        key = header, self._flags.include_dirs
        if key not in self._elsewhere:
            unit, found = self.units[header], set[Path]()
            self._elsewhere[key] = frozenset()
            is_alike = not unit.includer or self._read_under[unit.includer].include_dirs == key[1]
            for directive, path in (each for each in unit.followed if not is_alike):
                if path and (other := self.files.included(directive.rest, header, self._flags)):
                    found |= self._found_elsewhere(path) if other.path == path else {other.path}
            self._elsewhere[key] = frozenset(found)
        return self._elsewhere[key]

    def _would_enter(self, header: File) -> bool:
        if header.has_guard and arm_taken(header.groups[0], self._macros, lambda name: False):
            return False
        return not any(each.keyword == "pragma" and "once" in each.rest for each in header.directives)

    def _include_again(self, header: File) -> None:
        misreading, known = self._replays.misreading(header.path, self._macros), self.repeats.get(header.path, [])
        if misreading and misreading not in known:
            self.repeats[header.path] = [*known, misreading]
            if len(known) + 1 == self._repeat or self._is_repeating:
                was_repeating, self._is_repeating = self._is_repeating, True
                self._process(header)
                self._is_repeating = was_repeating
                return
        self._apply(self._exports[header.path], keeps_overrides=True)

    def _header_named(self, operand: str) -> str:
        if operand.lstrip().startswith(('"', "<")):
            return operand
        try:
            return _joined(expand_text(operand, self._macros).strip())
        except Unreadable:
            return ""

    def _has_include(self, file: File, flags: Flags, written: str) -> bool:
        written = _joined(written)
        return comes_with_compiler(header_name(written)) or bool(self.files.included(written, file.path, flags))

    def _apply(self, changes: Mapping[str, Macro | None], keeps_overrides: bool = False) -> None:
        for name, macro in changes.items():
            if (old := self._macros.get(name)) and old is not macro:
                if keeps_overrides and macro and macro.is_default:
                    continue
                self._displaced.append((name, old))
            if macro:
                self._macros[name] = macro
            else:
                self._macros.pop(name, None)


def _joined(written: str) -> str:
    """Expansion puts spaces between the tokens of `<a/b.h>`."""
    return written.replace(" ", "") if written.startswith("<") else written
