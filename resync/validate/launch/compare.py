"""Comparing what two runs left in memory. Each cell is compared by itself."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator
from typing import Any

from resync.validate.launch.memory import Region, Setup

Element = tuple[Any, ...]


def contents(setup: Setup, output: bytes) -> Iterator[tuple[Region, bytes]]:
    """The regions that hold results."""
    offset = 0
    for region in setup.regions:
        if region.kind != "parameter" and region.compare != "ignore":
            yield region, output[offset : offset + region.size]
        offset += region.size


def first_difference(setup: Setup, one: bytes, other: bytes, names: tuple[str, str]) -> str | None:
    for region, first, second in _unequal_regions(setup, one, other):
        is_sorted = region.compare == "unordered"
        if unequal := _unequal(region, first, second, is_sorted, setup.tolerance):
            index, left, right = unequal[0]
            return (
                f"{'sorted ' * is_sorted}{region.name}[{index}] is {_shown(left)} {names[0]} and {_shown(right)} "
                f"{names[1]} ({len(unequal)} of {region.size // struct.calcsize(region.format)} elements differ)"
            )
    return None


def reordered(setup: Setup, one: bytes, other: bytes) -> list[str]:
    """The buffers that hold the same elements in another order."""
    return [
        region.name
        for region, first, second in _unequal_regions(setup, one, other)
        if _unequal(region, first, second, False, setup.tolerance)
        and not _unequal(region, first, second, True, setup.tolerance)
    ]


def written(setup: Setup, before: bytes, after: bytes) -> list[str]:
    """The buffers that a run left a new number in. NaN is equal whatever led to it, so it does not count."""
    return [
        region.name
        for region, old, new in _unequal_regions(setup, before, after)
        if any(a != b and b == b for _, *pair in _changed(region, old, new) for a, b in zip(*pair, strict=True))
    ]


def agreement(setup: Setup, before: bytes, one: bytes, other: bytes) -> str | None:
    """How well two outputs with no difference agree, or None if neither holds anything but the input."""
    names = list(dict.fromkeys([*written(setup, before, one), *written(setup, before, other)]))
    if not names:
        return None
    inexact = [
        each for each in _unequal_regions(setup, one, other) if _unequal(*each, each[0].compare == "unordered", 0)
    ]
    unordered = [region.name for region in setup.regions if region.compare == "unordered" and region.name in names]
    text = f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} equal" + f" within {setup.tolerance:g}" * bool(
        inexact
    )
    return text + f", without regard to the order of {', '.join(unordered)}" * bool(unordered)


def _unequal_regions(setup: Setup, one: bytes, other: bytes) -> Iterator[tuple[Region, bytes, bytes]]:
    pairs = zip(contents(setup, one), contents(setup, other), strict=True)
    return ((region, first, second) for (region, first), (_, second) in pairs if first != second)


def _changed(region: Region, first: bytes, second: bytes) -> Iterator[tuple[int, Element, Element]]:
    """Most of a long buffer is untouched, so only the stretches that differ are unpacked."""
    size = struct.calcsize(region.format)
    stride = size * max(4096 // size, 1)
    for start in range(0, len(first), stride):
        if (one := first[start : start + stride]) != (other := second[start : start + stride]):
            pairs = zip(struct.iter_unpack(region.format, one), struct.iter_unpack(region.format, other), strict=True)
            yield from ((index, a, b) for index, (a, b) in enumerate(pairs, start // size) if a != b)


def _unequal(
    region: Region, first: bytes, second: bytes, is_sorted: bool, tolerance: float
) -> list[tuple[int, Element, Element]]:
    if is_sorted:
        left, right = (sorted(struct.iter_unpack(region.format, data), key=_nan_last) for data in (first, second))
        changed = ((index, a, b) for index, (a, b) in enumerate(zip(left, right, strict=True)) if a != b)
    return [
        (index, a, b)
        for index, a, b in (changed if is_sorted else _changed(region, first, second))
        if not all(_close(*cells, tolerance=tolerance) for cells in zip(a, b, strict=True))
    ]


def _close(a: float, b: float, *, tolerance: float) -> bool:
    if isinstance(a, int):
        return a == b
    return (a != a and b != b) or math.isclose(a, b, rel_tol=tolerance)


def _nan_last(element: Element) -> list[float]:
    return [math.inf if value != value else value for value in element]


def _shown(element: Element) -> str:
    cells = [f"{value:.9g}" if isinstance(value, float) else str(value) for value in element]
    return cells[0] if len(cells) == 1 else "{" + ", ".join(cells) + "}"
