"""A file's declarations, unparsed."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property

from resync.source import Span
from resync.syntax.heads import ClassHead, Head, class_head, without_contents
from resync.syntax.lexing import words_in
from resync.syntax.macros import Expansion, Macro
from resync.syntax.preprocessor import Unit
from resync.syntax.vocabulary import CALLS_WITH_WARP, Cue

_SHORT_MEMBER = 400  # bytes; a longer one is a table or a class
_FILE = ClassHead("")


class Scope:
    """A file, or a class in it. Namespaces are only remembered as part of a name."""

    def __init__(self, head: ClassHead = _FILE, parent: Scope | None = None, namespaces: tuple[str, ...] = ()) -> None:
        self.name, self.bases, self.template_parameters, self.specializes, self.is_union = head
        self.parent, self.namespaces = parent, namespaces
        self.classes: list[Scope] = []
        self.members: list[Declaration] = []  # whatever is no function
        self.functions: list[Declaration] = []

    @cached_property
    def members_by_word(self) -> dict[str, list[Declaration]]:
        """For each word, the members that might declare it."""
        index = defaultdict(list)
        for member in self.members:
            for word in member.declared_words():
                index[word].append(member)
        return index


class Declaration:
    """A function, a prototype, or anything else that ends in a semicolon."""

    def __init__(self, unit: Unit, scope: Scope, start: int, end: int, namespaces: tuple[str, ...]) -> None:
        self.unit, self.scope, self.start, self.end, self.namespaces = unit, scope, start, end, namespaces
        self.head: Head | None = None  # for a function
        self.has_body = False
        self.is_in_union = False  # one with no name, whose members belong to the scope around it
        self.host: Declaration | None = None  # the function that its class is local to
        self.generated: tuple[Expansion, int, int] | None = None  # where a macro wrote it: the range of its expansion
        self._cues: dict[Cue, bool] = {}

    @property
    def name(self) -> str:
        return self.head.name if self.head else ""

    @property
    def span(self) -> Span:
        return Span(self.unit.path, self.start, self.end)

    @property
    def code(self) -> str:
        if self.generated:
            expansion, start, end = self.generated
            return expansion.text[start:end]
        return self.unit.code[self.start : self.end]

    def takes(self, count: int) -> bool:
        """It is a function that can be called with so many arguments."""
        return self.head is not None and self.head.required <= count <= self.head.accepted

    @cached_property
    def words(self) -> frozenset[str]:
        return words_in(self.code)

    @cached_property
    def macros(self) -> list[Macro]:
        """Those that it may expand, directly or not."""
        return self.unit.macros_used(self.start, self.words)

    @cached_property
    def warp_macros(self) -> list[Macro]:
        """Those that make a warp call, directly or not. Each is changed for all of its uses at once."""
        found = [macro for macro in self.macros if macro.shows(CALLS_WITH_WARP)]
        for inner in found:
            found += [macro for macro in self.macros if inner.name in macro.words and macro not in found]
        return found

    @cached_property
    def all_words(self) -> frozenset[str]:
        """Its own, and those of its macros."""
        return self.words.union(*(macro.words for macro in self.macros)) if self.macros else self.words

    def shows(self, cue: Cue) -> bool:
        """In its own text, or in that of a macro."""
        if cue not in self._cues:
            self._cues[cue] = cue.search(self.code) or any(macro.shows(cue) for macro in self.macros)
        return self._cues[cue]

    @cached_property
    def head_words(self) -> frozenset[str]:
        """Those outside a function's or a class's body."""
        return words_in(self.code.partition("{")[0] if self.head else without_contents(self.code))

    @property
    def is_alias(self) -> bool:
        return not self.head_words.isdisjoint(("typedef", "using"))

    def initializer_names(self, name: str) -> bool:
        """It mentions the name after an `=` or in braces, and does not call it."""
        is_class = class_head(self.code.partition("{")[0]) is not None
        return not is_class and bool(
            re.match(rf"[^={{]*[={{][^;]*\b{re.escape(name)}\s*(?:<[^<>()]*>\s*)?[,;}}]", self.code)
        )

    def declared_words(self) -> set[str]:
        code = without_contents(self.code)
        return set(re.findall(r"\b([A-Za-z_]\w*+)\s*+(?=[=\[;,{}(:])", code))

    def expansion(self) -> tuple[Expansion, int, int]:
        if self.generated:
            return self.generated
        expansion = self.unit.expand(self.start, self.end, self.words)
        return expansion, 0, len(expansion.text)


class Outline:
    def __init__(self) -> None:
        self.scope = Scope()
        self.functions: list[Declaration] = []  # definitions and prototypes, members too
        self.classes: list[Scope] = []
        self.namespaces: set[tuple[str, ...]] = set()

    def members_showing(self, cue: Cue) -> list[Declaration]:
        members = (member for scope in (self.scope, *self.classes) for member in scope.members)
        return [member for member in members if member.end - member.start < _SHORT_MEMBER and member.shows(cue)]
