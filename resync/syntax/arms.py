"""The `#if` groups of a file, and which arm of each is taken.

A group is known by the number of its `#if` among the file's conditional directives, which few repairs change.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from itertools import accumulate
from typing import NamedTuple

from resync.syntax.conditions import holds
from resync.syntax.files import ALTERNATIVES, OPENERS, Directive, File
from resync.syntax.lexing import IDENTIFIER, LITERAL, words_in
from resync.syntax.macros import Macro

_DIRECTIVE_OR_LITERAL = re.compile(rf"(?m)^[ \t]*#(?:[^\n\\]|\\\r?\n)*|{LITERAL}")

HasInclude = Callable[[str], bool]


class Arm(NamedTuple):
    """The text between two directives of a group."""

    start: int
    end: int
    is_live: bool


class Decided(NamedTuple):
    """A group that the preprocessor came to."""

    file: File
    number: int
    taken: int  # the position of the arm's directive in the group; that of the `#endif` if no arm was taken
    macros: dict[str, Macro | None]  # all that its conditions depend on
    outer: Decided | None
    has_include: HasInclude

    @property
    def directives(self) -> list[Directive]:
        return self.file.groups[self.number]

    @property
    def is_guard(self) -> bool:
        return self.number == 0 and self.file.has_guard


def arm_taken(group: list[Directive], macros: Mapping[str, Macro], has_include: HasInclude) -> int:
    return next((at for at, directive in enumerate(group) if _holds(directive, macros, has_include)), len(group))


def _holds(directive: Directive, macros: Mapping[str, Macro], has_include: HasInclude) -> bool:
    if directive.keyword.endswith("def"):
        name = IDENTIFIER.search(directive.rest)
        return name is not None and (name[0] in macros) != directive.keyword.endswith("ndef")
    return directive.keyword in ("else", "endif") or holds(directive.rest, macros, has_include)


def _consulted(group: list[Directive], macros: Mapping[str, Macro]) -> dict[str, Macro | None]:
    found: dict[str, Macro | None] = {}
    pending = [word for each in group if each.keyword not in ("else", "endif") for word in words_in(each.rest)]
    while pending:
        if (word := pending.pop()) not in found and word.isidentifier():
            macro = found[word] = macros.get(word)
            pending += macro.words if macro else ()
    return found


class OpenGroups:
    """Follows the directives of one file."""

    def __init__(self, file: File, has_include: HasInclude) -> None:
        self.file, self.has_include = file, has_include
        self.decided: list[Decided] = []
        self.is_live = True
        self._open: list[tuple[Decided | None, bool]] = []  # each group, and whether the text around it is live
        self._count = 0

    def follow(self, directive: Directive, macros: Mapping[str, Macro]) -> None:
        keyword = directive.keyword
        if keyword not in (*OPENERS, *ALTERNATIVES, "endif"):
            return
        if keyword in OPENERS:
            self._open.append((self._decide(macros) if self.is_live else None, self.is_live))
        self._count += 1
        if self._open and keyword == "endif":
            self.is_live = self._open.pop()[1]
        elif self._open:
            group = self._open[-1][0]
            self.is_live = group is not None and group.directives[group.taken : group.taken + 1] == [directive]

    def _decide(self, macros: Mapping[str, Macro]) -> Decided:
        group, outer = self.file.groups[self._count], self._open[-1][0] if self._open else None
        taken = arm_taken(group, macros, self.has_include)
        self.decided.append(Decided(self.file, self._count, taken, _consulted(group, macros), outer, self.has_include))
        return self.decided[-1]


def is_statements(text: str) -> bool:
    """The text of an arm, without comments, can stand in a block by itself."""
    code = _DIRECTIVE_OR_LITERAL.sub(" ", text).strip()
    depths = list(accumulate(1 if each in "({" else -1 for each in re.findall(r"[(){}]", code)))
    is_balanced = not depths or (min(depths) >= 0 and depths[-1] == 0)
    return is_balanced and code[-1:] in ";}" and not re.match(r"(else|case|default)\b", code)
