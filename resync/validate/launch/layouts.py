"""The types that a kernel takes, as the compiler laid them out. They are read from its debug information."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from pathlib import Path
from typing import NamedTuple

from resync.validate.outcomes import Cause, NotRun
from resync.validate.toolchain import readelf

_ENTRY = re.compile(r" <(\d+)><([\da-f]+)>: Abbrev Number: \d+(?: \(DW_TAG_(\w+)\))?\n((?: {4}.*\n)*)")
_ATTRIBUTE = re.compile(r"DW_AT_(\w+)\s*: (?:\(indirect [^)]*\): )?(.*)")
_TRANSPARENT = ("typedef", "const_type", "volatile_type", "restrict_type")
_POINTERS = ("pointer_type", "reference_type", "rvalue_reference_type")
_BOOLEAN, _FLOAT, _SIGNED = 2, 4, (5, 6)  # DWARF's encodings
_MOST_LEAVES = 1 << 18  # each is listed, so a vast array inside a struct would fill the memory
HALF_TYPES = {"__half": "e", "__nv_bfloat16": "H"}  # Python cannot write a bfloat16, so it is given as its bits


class Field(NamedTuple):
    name: str
    offset: int
    layout: Layout


@dataclass(eq=False)
class Layout:
    size: int
    letter: str = ""  # of the struct module, for a number; "P" for a pointer
    name: str = ""
    fields: list[Field] = field(default_factory=list)  # its bases' too; of a union, the largest
    element: Layout | None = None  # of an array, or what a pointer points to, if that is known
    enumerators: tuple[int, ...] = ()

    @property
    def is_array(self) -> bool:
        return self.element is not None and not self.letter

    @property
    def count(self) -> int:
        return self.size // self.element.size if self.element and self.element.size else 0

    @cached_property
    def leaves(self) -> list[tuple[int, Layout]]:
        """Its numbers and pointers, each with its offset."""
        if self.letter:
            return [(0, self)]
        if self.element:
            if self.count * len(self.element.leaves) > _MOST_LEAVES:
                raise NotRun(f"one of its objects has over {_MOST_LEAVES:,} numbers in it", cause=Cause.NO_LAUNCH)
            return [
                (index * self.element.size + at, leaf)
                for index in range(self.count)
                for at, leaf in self.element.leaves
            ]
        found: list[tuple[int, Layout]] = []
        for offset, leaf in ((each.offset + at, leaf) for each in self.fields for at, leaf in each.layout.leaves):
            if not found or offset >= found[-1][0] + found[-1][1].size:  # bit fields share their bytes
                found.append((offset, leaf))
        return found

    @cached_property
    def has_pointers(self) -> bool:
        if self.is_array and self.element:
            return self.element.has_pointers
        return self.letter == "P" or any(each.layout.has_pointers for each in self.fields)

    @cached_property
    def letters(self) -> str:
        """Of its numbers."""
        return "".join(leaf.letter for _, leaf in self.leaves if leaf.letter != "P")

    @cached_property
    def format(self) -> str:
        """For the struct module. An address differs from run to run, so a pointer is as good as padding."""
        parts, position = ["<"], 0
        for offset, leaf in self.leaves:
            if leaf.letter != "P":
                parts.append(f"{offset - position}x" * (offset > position) + leaf.letter)
                position = offset + leaf.size
        return "".join(parts) + f"{self.size - position}x" * (self.size > position)


BYTE = Layout(1, "B")
VOID = Layout(1, "B", "void")


class Signature(NamedTuple):
    parameters: list[Layout]
    variables: list[Layout]


def spelled(letters: str, size: int = 0) -> Layout:
    """A struct of numbers and pointers that a user has listed, repeated if they fill the size evenly."""
    own = struct.calcsize(letters)
    if own > size > 0:
        raise ValueError(f"those fields take {own} bytes, and the type has {size}")
    letters *= size // own if size and not size % own else 1
    leaves = [Layout(struct.calcsize(letter), letter, element=VOID if letter == "P" else None) for letter in letters]
    ends = [struct.calcsize(letters[: index + 1]) for index in range(len(letters))]
    return Layout(
        size or own, fields=[Field("", end - leaf.size, leaf) for end, leaf in zip(ends, leaves, strict=True)]
    )


def read_signature(binary: Path) -> Signature:
    """What extract/entry.h left there."""
    reader = _Reader(readelf(binary, "--debug-dump=info"))
    signature = reader.layout(reader.variable("resync_signature")).element
    assert signature

    def listed(rest: Layout) -> Iterator[Layout]:
        while rest.fields:
            first, rest = (each.layout for each in rest.fields)
            yield first

    parameters, variables = (list(listed(each.layout)) for each in signature.fields)
    return Signature(parameters, variables)


class _Entry(NamedTuple):
    depth: int
    tag: str
    attributes: dict[str, str]
    end: int  # in the text

    def number(self, name: str) -> int:
        found = re.search(r"(?:uconst: |^)(-?(?:0x[\da-f]+|\d+))\b(?! byte)", self.attributes.get(name, ""))
        return int(found[1], 0) if found else 0

    @property
    def type(self) -> str:
        return self.attributes.get("type", "").strip("<>").removeprefix("0x")


class _Reader:
    """Most of the text describes code, so each entry is looked up only when it is needed."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.known: dict[str, Layout] = {"": VOID}

    def variable(self, name: str) -> str:
        found = re.search(rf"DW_AT_name\s*:.*{name}E?\n", self.text)
        if not found:
            raise NotRun("the compiler did not describe the kernel's parameters", cause=Cause.BUILD)
        return self._entry_before(found.start()).type

    def layout(self, reference: str) -> Layout:
        if reference not in self.known:
            entry = self._entry_before(self.text.index(f"><{reference}>: Abbrev") + len(reference) + 12)
            if entry.tag in _TRANSPARENT:
                self.known[reference] = self.layout(entry.type)
            else:
                # A struct may point to itself, so it is known before it is filled in.
                layout = self.known[reference] = Layout(
                    entry.number("byte_size"), name=entry.attributes.get("name", "")
                )
                self._fill(layout, entry)
        return self.known[reference]

    def _fill(self, layout: Layout, entry: _Entry) -> None:
        width = (layout.size or 1).bit_length() - 1
        if entry.tag in _POINTERS:
            layout.size, layout.letter = 8, "P"
            layout.element = target if (target := self.layout(entry.type)).size else None
        elif entry.tag == "array_type":
            element = layout.element = self.layout(entry.type)
            layout.size = element.size * prod(
                each.number("count") or each.number("upper_bound") + 1 for each in self._children(entry)
            )
        elif layout.name in HALF_TYPES:
            layout.letter = HALF_TYPES[layout.name]
        elif entry.tag == "enumeration_type":
            layout.enumerators = tuple(each.number("const_value") for each in self._children(entry))
            layout.letter = ("bhiq" if min(layout.enumerators, default=0) < 0 else "BHIQ")[width]
        elif entry.tag == "base_type" and layout.size <= 8:
            encoding = entry.number("encoding")
            layout.letter = {_BOOLEAN: "????", _FLOAT: "Befd"}.get(encoding, "bhiq" if encoding in _SIGNED else "BHIQ")[
                width
            ]
        elif entry.tag == "base_type":
            layout.element = BYTE
        elif layout.size:
            fields = [each for child in self._children(entry) for each in self._fields(child)]
            layout.fields = (
                sorted(fields, key=lambda each: -each.layout.size)[:1]
                if entry.tag == "union_type"
                else sorted(fields, key=lambda each: each.offset)
            )

    def _fields(self, member: _Entry) -> list[Field]:
        if member.tag not in ("member", "inheritance") or "declaration" in member.attributes:
            return []
        name, offset = member.attributes.get("name", ""), member.number("data_member_location")
        layout = self.layout(member.type)
        if "bit_size" in member.attributes:
            return [Field(name, offset, Layout(layout.size, element=BYTE))]
        # nvcc gives a base as a member, under a name of its own making.
        if not name or name.startswith("__b_"):
            return [each._replace(offset=offset + each.offset) for each in layout.fields]
        return [Field(name, offset, layout)]

    def _children(self, parent: _Entry) -> Iterator[_Entry]:
        entry = parent
        while (match := _ENTRY.match(self.text, entry.end)) and (entry := _read(match)).depth > parent.depth:
            if entry.depth == parent.depth + 1 and entry.tag:
                yield entry

    def _entry_before(self, position: int) -> _Entry:
        match = _ENTRY.match(self.text, self.text.rindex("\n <", 0, position) + 1)
        assert match
        return _read(match)


def _read(match: re.Match[str]) -> _Entry:
    attributes = {name: value.strip() for name, value in _ATTRIBUTE.findall(match[4])}
    return _Entry(int(match[1]), match[3] or "", attributes, match.end())
