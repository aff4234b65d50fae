"""Fills in what a launch leaves open, from a few settings that a search can change one at a time.

At first every integer has the one value `size`. A matrix is then square and packed, and a count fits its buffer.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import prod
from random import Random
from typing import NamedTuple

from resync.validate.launch.layouts import VOID, Layout
from resync.validate.launch.memory import Interface
from resync.validate.launch.spec import Extent, Launch, Value

DIGITS, WIDE_DATA = "0..9", "0..0x7fffffff"
NARROW_RANGES = {"b": "-128..127", "B": "0..255", "h": "-32768..32767", "H": "0..65535"}
FIRST_LENGTH, FIRST_BYTES = 1 << 12, 1 << 17
GUESSED_LENGTHS = (1 << 16, 1 << 24)
MOST_BYTES = 1 << 25  # in one buffer
LEAST_BYTES = 1 << 14  # that a buffer counts for, since setting one up is work too
MOST_NESTED, FIRST_NESTED = 16, 8  # elements that have buffers of their own
DEEPEST = 3  # pointers that are followed
BFLOAT_VALUES = "0x3f00..0x4110"  # from 0.5 to 9
SLOTS = {"Value": (1, 0), "Reference": (1, 0), "Pointer": (0, 1, 16)}  # the spacings for each type of extract/entry.h


class Hints(NamedTuple):
    """What the source says of a kernel's launches."""

    blocks: Sequence[Extent] = ()
    knows_every_block: bool = False
    grid: Extent | None = None
    shared_bytes: int | None = None
    constants: Mapping[str, int] = {}  # the arguments that one launch gives
    agreed: frozenset[str] = frozenset()  # those of them that all launches give


@dataclass(frozen=True)
class Choice:
    grid: Extent
    block: Extent
    size: int
    shared_bytes: int = 0
    data: str = DIGITS
    settings: Mapping[str, Value] = field(default_factory=dict)  # by path, such as `view.rows`
    lengths: Mapping[str, int] = field(default_factory=dict)
    unordered: tuple[str, ...] = ()
    clear_shared: bool = False
    first_length: int = 0  # of each buffer; by default a short one


class Filled(NamedTuple):
    launch: Launch
    options: Mapping[str, Sequence[Value]]  # what else each setting could be
    limits: Mapping[str, int]  # the greatest length of each buffer that was chosen
    size: int  # of all those buffers, in bytes


def path_of(region: str) -> str:
    """The elements of an array share their settings."""
    return re.sub(r"\.\d+", "", region)


class Leads(NamedTuple):
    """What the code says of the values that suit it."""

    variables: Mapping[str, bool] = {}  # those that are to be filled, each with whether it is an input
    numbers: Sequence[int] = ()  # that it compares with
    bounds: Collection[str] = ()  # a helper's parameters that end a loop, and so are the same in every thread
    ranks: Collection[str] = ()  # and those that stand for the thread's index


NO_LEADS = Leads()


def filled(stated: Launch, interface: Interface, choice: Choice, leads: Leads = NO_LEADS) -> Filled:
    filler = _Filler(choice, leads)
    args = {name: filler.value(name, layout, stated.args.get(name)) for name, layout in interface.parameters.items()}
    variables = {
        name: filler.variable(name, interface.variables[name], is_input)
        for name, is_input in leads.variables.items()
        if name not in stated.globals
    }
    variables |= {name: filler.value(name, interface.variables[name], value) for name, value in stated.globals.items()}
    unordered = [name for name in choice.unordered if choice.settings.get(path_of(name)) != "null"]
    launch = replace(
        stated,
        grid=choice.grid,
        block=choice.block,
        shared_bytes=choice.shared_bytes or stated.shared_bytes,
        clear_shared=choice.clear_shared or stated.clear_shared,
        args=args,
        globals=variables,
        compare={**dict.fromkeys(unordered, "unordered"), **stated.compare},
    )
    return Filled(launch, filler.options, filler.limits, filler.size)


def with_guessed_buffers(stated: Launch, interface: Interface) -> Filled | None:
    """None if more than buffers is open. These are long, since nothing will lengthen them."""
    if not (stated.grid and stated.block):
        return None
    largest = max(
        [prod(stated.grid) * stated.threads, *(value for value in stated.args.values() if isinstance(value, int))]
    )
    length = min(max(4 * largest, GUESSED_LENGTHS[0]), GUESSED_LENGTHS[1])
    found = filled(stated, interface, Choice(stated.grid, stated.block, 0, first_length=length))
    return found if found.options.keys() <= found.limits.keys() else None


class _Filler:
    def __init__(self, choice: Choice, leads: Leads) -> None:
        self.choice, self.leads, self.numbers = choice, leads, leads.numbers
        self.options: dict[str, Sequence[Value]] = {}
        self.limits: dict[str, int] = {}
        self.size = 0

    def variable(self, name: str, layout: Layout, is_input: bool) -> Value:
        if layout.is_array and layout.element and not layout.has_pointers:
            length = min(layout.count, max(MOST_BYTES // 32 // layout.element.size, 1))
            return f"{length}:{self._setting(name, self._contents(layout.element))}"
        if not is_input and layout.letter not in ("", "P"):  # a counter, which the host clears
            return self._setting(name, [0, 1, self._fitted(self.choice.size, layout)])
        return self.value(name, layout, None)

    def value(self, path: str, layout: Layout, stated: Value | None, depth: int = 0) -> Value:
        if stated is not None and not isinstance(stated, dict):
            return stated
        if stated is not None and layout.letter == "P" and layout.element:
            return self.value(path, layout.element, stated, depth + 1)
        if stated is not None or not (layout.letter or layout.is_array):
            return self._struct(path, layout, stated or {}, depth)
        if layout.letter == "P":
            return self._pointer(path, layout.element, depth)
        if layout.is_array and layout.element and layout.has_pointers:
            count = min(layout.count, FIRST_NESTED // (1 + depth))
            own = self._repeated(path, layout.element, count, depth)
            self.limits |= {path: self.limits[path] // count} if path in self.limits else {}
            return [own] * count
        return self._setting(path, self._contents(layout.element) if layout.element else self._scalars(path, layout))

    def _repeated(self, path: str, element: Layout, count: int, depth: int) -> Value:
        """The value for each of so many elements, all of which get buffers of their own."""
        before = self.size
        own = self.value(path, element, None, depth)
        self.size += (self.size - before) * (count - 1)
        return own

    def _struct(self, path: str, layout: Layout, stated: Mapping[str, Value], depth: int) -> Value:
        spacings = (
            SLOTS.get(layout.name.partition("<")[0])
            if [each.name for each in layout.fields] == ["cells", "spacing"]
            else None
        )
        if spacings and "spacing" not in stated and (cell := layout.fields[0].layout.element):
            is_common = layout.name.startswith("Reference") and cell.size > 64
            spacing = (
                0 if cell.has_pointers else self._setting(f"{path}.spacing", spacings[::-1] if is_common else spacings)
            )
            stated = {"spacing": spacing, **stated}
        chosen = {
            each.name: self.value(f"{path}.{each.name}", each.layout, stated.get(each.name), depth)
            for each in layout.fields
            if each.layout.leaves
        }
        return {**stated, **chosen}

    def _pointer(self, path: str, element: Layout | None, depth: int) -> Value:
        if not element or depth >= DEEPEST:
            return "null"
        if element.has_pointers:
            self.limits[path] = MOST_NESTED
            length = self.choice.lengths.get(path, FIRST_NESTED if element.letter else 1)
            own = self._repeated(path, element, length, depth + 1)
            return own if length == 1 and isinstance(own, dict) else [own] * length
        size = 4 if element is VOID else element.size
        self.limits[path] = max(MOST_BYTES // size, 1)
        length = self.choice.lengths.get(
            path, self.choice.first_length or max(min(FIRST_LENGTH, FIRST_BYTES // size), 1)
        )
        values = self._setting(path, self._pointees(path, element))
        self.size += max(length * size, LEAST_BYTES)
        return values if values == "null" else f"{'int ' * (element is VOID)}{length}:{values}"

    def _pointees(self, path: str, element: Layout) -> list[Value]:
        name, contents = path.removesuffix(".cells"), self._contents(element)
        if name == path:
            return [*contents, "null"]
        if element.letter not in set("iIqQ"):
            return contents
        size = str(self.choice.size)
        first: list[Value] = [size] if name in self.leads.bounds else ["0+1"] if name in self.leads.ranks else []
        return list(dict.fromkeys([*first, *contents, size]))

    def _contents(self, element: Layout) -> list[Value]:
        letters = set(element.letters)
        if any(leaf.name == "__nv_bfloat16" for _, leaf in element.leaves[:1]):
            return [BFLOAT_VALUES]
        if letters and letters <= set("efd"):
            return [DIGITS, "0..1", "-1..1", *(f"0..{2 * number}" for number in self.numbers[:2] if number < 30000)]
        if element.enumerators or letters == {"?"}:
            return [",".join(map(str, element.enumerators)) or "0..1", "0"]
        if not letters <= set("iIqQfd"):
            return self._narrow_contents(letters)
        around = [f"{max(number - 2, 0)}..{number + 1}" for number in self.numbers]
        highest = ["0xffffffff"] * (letters <= set("IQ"))
        is_wider = self.choice.data == WIDE_DATA and letters <= set("qQ")
        first = [self.choice.data + "ffffffff" * is_wider, *around[:2], *highest]
        rest = [DIGITS, "0+1", "0..1", "0", "1", "0+5", "4", "32", "0..99", *around]
        return list(dict.fromkeys([*first, *rest, *["-1..2"] * (letters <= set("iqfd"))]))

    def _narrow_contents(self, letters: set[str]) -> list[Value]:
        """Bytes and shorts often hold packed signs and flags, which small values never set."""
        whole = [NARROW_RANGES[letter] for letter in letters if len(letters) == 1 and letter in NARROW_RANGES]
        first = whole if self.choice.data == WIDE_DATA else []
        return list(dict.fromkeys([*first, DIGITS, "0..1", "0", "0..127", *whole]))

    def _scalars(self, path: str, layout: Layout) -> list[Value]:
        if layout.enumerators:
            return list(layout.enumerators[:8])
        if layout.letter == "?":
            return [False, True]
        if layout.letter in "efd":
            return [round(Random(path).uniform(0.5, 2), 2), 0, 100, 0.01]
        size, threads = self.choice.size, prod(self.choice.block)
        sizes = [size, 1, 0, 2, 4, 32, threads, 16 * size, 4096 * 16, threads - 3, 64, *self.numbers]
        return list(dict.fromkeys(self._fitted(each, layout) for each in sizes))

    def _fitted(self, number: int, layout: Layout) -> int:
        return max(0, min(number, (1 << 8 * struct.calcsize(layout.letter) - 1) - 1))

    def _setting(self, path: str, options: Sequence[Value]) -> Value:
        value = self.choice.settings.get(path, options[0])
        self.options[path] = [each for each in options if each != value]
        return value
