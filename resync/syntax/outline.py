"""A file's declarations, unparsed."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property

from resync.source import Span
from resync.syntax.heads import ClassHead, Head, arguments_after
from resync.syntax.lexing import words_in
from resync.syntax.macros import Expansion, Macro
from resync.syntax.preprocessor import Unit
from resync.syntax.vocabulary import Cue

_SHORT_MEMBER = 400  # bytes; a longer one is a table or a class
_FILE = ClassHead("", (), (), ())


class Scope:
    """A file, or a class in it. Namespaces are only remembered as part of a name."""

    def __init__(self, head: ClassHead = _FILE, parent: Scope | None = None, namespaces: tuple[str, ...] = ()) -> None:
        self.name, self.bases, self.template_parameters, self.specialized_for, self.is_union = head
        self.parent, self.namespaces = parent, namespaces
        self.is_nested = parent is not None and parent.parent is not None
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
    def specialized_for(self) -> tuple[str, ...]:
        """The arguments that follow its name, or its class's, if it is a specialization."""
        head = self.code.partition("(")[0]
        deduced = ("auto",) if re.match(r"template\s*<\s*>", head) else ()
        return self.scope.specialized_for or arguments_after(self.name, head) or deduced

    @cached_property
    def words(self) -> frozenset[str]:
        return words_in(self.code)

    @cached_property
    def macros(self) -> list[Macro]:
        """Those that it may expand, directly or not."""
        return self.unit.macros_used(self.start, self.words)

    @cached_property
    def all_words(self) -> frozenset[str]:
        """Its own, and those of its macros."""
        return self.words.union(*(macro.words for macro in self.macros)) if self.macros else self.words

    def shows(self, cue: Cue) -> bool:
        """In its own text, or in that of a macro."""
        if cue not in self._cues:
            self._cues[cue] = cue.search(self.code) or any(macro.shows(cue) for macro in self.macros)
        return self._cues[cue]

    def declared_words(self) -> set[str]:
        code = self.code
        table = re.search(r"=\s*\{", code)
        if table and not code.startswith(("enum", "typedef", "struct", "class", "union", "template")):
            code = code[: table.end()] + code[code.rfind("}") :]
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

    def members_showing(self, cue: Cue) -> list[Declaration]:
        members = (member for scope in (self.scope, *self.classes) for member in scope.members)
        return [member for member in members if member.end - member.start < _SHORT_MEMBER and member.shows(cue)]
