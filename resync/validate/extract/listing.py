"""Preprocessed text as a tree of declarations, each with its tokens and the places that they came from."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from sys import intern

from resync.syntax.files import File
from resync.syntax.heads import ClassHead, blank_attributes, class_head, split_templates
from resync.syntax.lexing import TOKEN, angle_lists, blank_all, closing, split_commas, words_in
from resync.syntax.outline import Declaration
from resync.syntax.preprocessor import Unit
from resync.syntax.scanner import outline_of
from resync.syntax.spellings import TemplateParameter
from resync.validate.outcomes import Place

# The analysis has no use for these operators, but a compiler needs each in one piece.
_TOKEN = re.compile(rf"^#.*|->\*|\.\*|<=>|{TOKEN.pattern}", re.ASCII)
_MARKER = re.compile(r'(?m)^# (\d+) "(.*)"[ \d]*$')
_DIRECTIVE = re.compile(r"(?m)^#.*")
_FOREIGN_DIRECTIVE = re.compile(r"(?m)^#(?!pragma (?:unroll|nounroll|pack|nv_)).*")
_DECLARED = re.compile(r"\(\s*[*&]\s*(\w+)|(\w+)\s*(?:[\[{(]|:(?!:)|$)")

Key = tuple[str, tuple[str, ...], int]


@dataclass
class Tokens:
    words: list[str] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)

    def extend(self, other: Tokens) -> None:
        self.words += other.words
        self.places += other.places


@dataclass(eq=False, repr=False)
class Item:
    """A declaration, and for a class those within it."""

    declaration: Declaration
    parent: Item | None
    place: Place
    members: list[Item] = field(default_factory=list)
    key: Key = ("", (), 0)  # names it in both versions of a file

    @property
    def name(self) -> str:
        return self.names[0] if self.names else ""

    @property
    def is_function(self) -> bool:
        return self.declaration.head is not None

    @property
    def has_body(self) -> bool:
        return self.declaration.has_body

    @property
    def is_kernel(self) -> bool:
        return self.declaration.head is not None and self.declaration.head.is_kernel

    @property
    def runs_on_device(self) -> bool:
        head = self.declaration.head
        return head is not None and (head.on_device or "constexpr" in head.specifiers)

    @cached_property
    def class_head(self) -> ClassHead | None:
        before, brace, _ = self.declaration.code.partition("{")
        return class_head(before) if brace and not self.is_function else None

    @property
    def template_parameters(self) -> tuple[TemplateParameter, ...]:
        head = self.declaration.head or self.class_head
        return head.template_parameters if head else ()

    @property
    def classes(self) -> list[Item]:
        """Those around it, the outermost first."""
        return [*self.parent.classes, self.parent] if self.parent else []

    @property
    def qualified_name(self) -> str:
        owners = [each.name for each in self.declaration.head.qualifier] if self.declaration.head else []
        return "::".join([*self.declaration.namespaces, *(each.name for each in self.classes), *owners, self.name])

    @cached_property
    def own_code(self) -> str:
        """Without its members."""
        start = self.declaration.start
        return blank_all(
            self.declaration.code, ((m.declaration.start - start, m.declaration.end - start) for m in self.members)
        )

    @cached_property
    def words(self) -> frozenset[str]:
        return words_in(self.own_code)

    @cached_property
    def outline(self) -> str:
        """Without template lists, attributes, or what stands in braces."""
        text = blank_attributes(split_templates(self.own_code)[1])
        if (brace := text.find("{")) >= 0:
            text = f"{text[:brace]}{{}}{text[closing(text, brace) + 1 :]}"
        return text.strip().removesuffix(";").strip()

    @cached_property
    def enumerators(self) -> list[str]:
        if self.is_function or "enum" not in words_in(self.outline):
            return []
        return re.findall(r"[{,]\s*([A-Za-z_]\w*)\s*(?=[=,}])", self.own_code)

    @cached_property
    def names(self) -> list[str]:
        """When unsure it finds too many, which only keeps more code."""
        if self.declaration.head:
            return [self.declaration.name]
        text, found = self.outline, []
        if self.class_head:
            text, found = text.partition("}")[2], [self.class_head.name]
        for declarator in split_commas(text):
            plain = blank_all(declarator, angle_lists(declarator)).partition("=")[0]
            matches = _DECLARED.finditer(re.sub(r"(?s)\[.*", "[", plain).rstrip())
            found += [match[1] or match[2] for match in matches]
        return [name for name in (*found, *self.enumerators) if name.isidentifier() and name not in TYPE_WORDS]

    def with_members(self) -> Iterator[Item]:
        yield self
        for member in self.members:
            yield from member.with_members()


TYPE_WORDS = words_in(
    "void bool char short int long float double signed unsigned auto const volatile typename struct class union enum "
    "decltype sizeof static_assert __restrict__ __restrict"
)


class Listing:
    def __init__(self, path: Path, marked: str) -> None:
        markers = list(_MARKER.finditer(marked))
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", marked))]
        self._marker_lines = [bisect_right(self._line_starts, marker.start()) for marker in markers]
        self._marked = [Place(_unescaped(marker[2]), int(marker[1])) for marker in markers]
        self._text = blank_all(marked, (match.span() for match in _FOREIGN_DIRECTIVE.finditer(marked)))
        unit = Unit(File(path, self._text.encode("latin-1")))
        unit.includer, unit.hidden = path, [match.span() for match in _DIRECTIVE.finditer(self._text)]
        outline = outline_of(unit)
        self.code, self.namespaces = unit.code, outline.namespaces
        members = (member for scope in (outline.scope, *outline.classes) for member in scope.members)
        self.items = self._as_items(sorted({*outline.functions, *members}, key=lambda d: (d.start, -d.end)))
        self.outermost = [item for item in self.items if not item.parent]
        self.tokens = cache(self._read_tokens)  # each set of template arguments cuts out much the same code

    def place(self, offset: int) -> Place:
        return self._place_of_line(bisect_right(self._line_starts, offset) - 1)

    def lines_of(self, item: Item) -> range:
        return range(item.place.line, max(self.place(item.declaration.end - 1).line, item.place.line) + 1)

    def _read_tokens(self, start: int, end: int) -> Tokens:
        found, text = Tokens(), self._text[start:end]
        if not text.isspace():
            for number, line in enumerate(text.split("\n"), bisect_right(self._line_starts, start) - 1):
                if words := [intern(match[0]) for match in _TOKEN.finditer(line)]:
                    found.words += words
                    found.places += [self._place_of_line(number)] * len(words)
        return found

    def item_at(self, offset: int) -> Item | None:
        """The innermost."""
        index = bisect_right(self.items, offset, key=lambda item: item.declaration.start) - 1
        item = self.items[index] if index >= 0 else None
        while item and item.declaration.end <= offset:
            item = item.parent
        return item

    def has_code_in(self, file: str, lines: range) -> bool:
        """Whether the preprocessor let anything through from these lines."""
        ends = [*self._marker_lines[1:], len(self._line_starts)]
        for first, end, marked in zip(self._marker_lines, ends, self._marked, strict=True):
            if marked.file != file:
                continue
            start, stop = (min(max(first + line - marked.line, first), end - 1) for line in (lines.start, lines.stop))
            if self.code[self._line_starts[start] : self._line_starts[stop]].strip():
                return True
        return False

    def _place_of_line(self, number: int) -> Place:
        index = max(bisect_right(self._marker_lines, number) - 1, 0)
        file, first = self._marked[index]
        return Place(file, first + number - self._marker_lines[index])

    def _as_items(self, declarations: Sequence[Declaration]) -> list[Item]:
        items: list[Item] = []
        seen = Counter[tuple[str, tuple[str, ...]]]()
        parent: Item | None = None
        for declaration in declarations:
            while parent and parent.declaration.end <= declaration.start:
                parent = parent.parent
            items.append(item := Item(declaration, parent, self.place(declaration.start)))
            if parent:
                parent.members.append(item)
            parent = item
        for item in items:
            identity = (item.place.file, (*(each.name for each in item.classes), item.name, "{}" * item.has_body))
            item.key = (*identity, seen[identity])
            seen[identity] += 1
        return items


def tokens_of(text: str, place: Place) -> Tokens:
    words = [match[0] for match in _TOKEN.finditer(text)]
    return Tokens(words, [place] * len(words))


def closers(words: Sequence[str]) -> dict[int, int]:
    """For each opening bracket, the index of the one that closes it."""
    found, opened = {}, []
    for index, word in enumerate(words):
        if word in ("(", "[", "{"):
            opened.append(index)
        elif word in (")", "]", "}") and opened:
            found[opened.pop()] = index
    return found | dict.fromkeys(opened, len(words) - 1)


def _unescaped(name: str) -> str:
    plain = re.sub(r"\\([0-7]{3}|.)", lambda match: chr(int(match[1], 8)) if match[1][1:] else match[1], name)
    return os.fsdecode(plain.encode("latin-1"))
