"""Comparing what two runs left in memory."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator
from typing import Any

from resync.validate.memory import Region, Setup


def contents(setup: Setup, output: bytes) -> Iterator[tuple[Region, bytes]]:
    """The regions that hold results."""
    offset = 0
    for region in setup.regions:
        if region.kind != "parameter" and region.compare != "ignore":
            yield region, output[offset : offset + region.size]
        offset += region.size


def elements(region: Region, data: bytes) -> list[tuple[Any, ...]]:
    found = struct.iter_unpack(region.format, data)
    return sorted(found, key=_nan_last) if region.compare == "unordered" else list(found)


def first_difference(setup: Setup, one: bytes, other: bytes, names: tuple[str, str]) -> str | None:
    for (region, first), (_, second) in zip(contents(setup, one), contents(setup, other), strict=True):
        if first == second:
            continue
        left, right = elements(region, first), elements(region, second)
        scales = [_mean_magnitude(column) for column in zip(*left, strict=True)]
        unequal = [
            index
            for index, (a, b) in enumerate(zip(left, right, strict=True))
            if a != b and not all(_close(*cells, setup.tolerance) for cells in zip(a, b, scales, strict=True))
        ]
        if unequal:
            index, sort = unequal[0], "sorted " * (region.compare == "unordered")
            return (
                f"{sort}{region.name}[{index}] is {_shown(left[index])} {names[0]} and {_shown(right[index])} "
                f"{names[1]} ({len(unequal)} of {len(left)} elements differ)"
            )
    return None


def agreement(setup: Setup, before: bytes, one: bytes, other: bytes) -> str | None:
    """How well two outputs with no difference agree, or None if neither holds anything but the input."""
    outputs = zip(contents(setup, before), contents(setup, one), contents(setup, other), strict=True)
    written = {region.name: a == b or not set(region.format) & set("efd") for (region, old), (_, a), (_, b) in outputs
               if not old == a == b}  # fmt: skip
    if not written:
        return None
    closeness = "equal" if all(written.values()) else f"equal within {setup.tolerance:g}"
    return f"{', '.join(written)} {'is' if len(written) == 1 else 'are'} {closeness}"


def _close(a: float, b: float, scale: float, tolerance: float) -> bool:
    if isinstance(a, int):
        return a == b
    return (a != a and b != b) or math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance * scale)


def _mean_magnitude(column: tuple[float, ...]) -> float:
    finite = list(filter(math.isfinite, column))
    return sum(abs(value) / len(finite) for value in finite)


def _nan_last(element: tuple[float, ...]) -> list[float]:
    return [math.inf if value != value else value for value in element]


def _shown(element: tuple[float, ...]) -> str:
    cells = [f"{value:.9g}" if isinstance(value, float) else str(value) for value in element]
    return cells[0] if len(cells) == 1 else "{" + ", ".join(cells) + "}"
