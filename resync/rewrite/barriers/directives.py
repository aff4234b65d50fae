"""Keeps `#if` whole where code is cut."""

from __future__ import annotations

import re

from resync.rewrite.text.draft import Obstacle
from resync.rewrite.text.guards import Guard
from resync.rewrite.text.layout import CONDITIONAL, Item
from resync.rewrite.text.style import FIXED
from resync.syntax.lexing import blank_comments

_DEAD_ARM = re.compile(r"(?m)^\s*#\s*(?:el|if(?!\s+0\b))")
_CONTROL = re.compile(r"\b(?:__syncthreads|return|goto)\b")


def _code(item: Item) -> str:
    """What stands above an item, other than comments."""
    return blank_comments("\n".join(item.lead).replace(FIXED, ""))


def has_dead_code(item: Item) -> bool:
    return bool(re.search(r"(?m)^\s*[^#\s]", _code(item)))


def check_dead_code(item: Item, guard: Guard) -> None:
    """Arms for other targets stay as they are, so they must not need the same repair."""
    if guard and _DEAD_ARM.search(code := _code(item)) and _CONTROL.search(code):
        raise Obstacle("an `#if` arm for another target has a barrier or a jump of its own")


def free_directives(items: list[Item]) -> list[Item]:
    """Take an `#if` with no other arm out from under the guards, if it spans a cut."""
    spanning, result = _spanning(items), []
    for item in items:
        if item in spanning and item.guard and not has_dead_code(item):
            last = max(index for index, line in enumerate(item.lead) if CONDITIONAL.match(line))
            result.append(Item([], lead=item.lead[: last + 1]))
            item.lead = item.lead[last + 1 :]
        result.append(item)
    return result


def _spanning(items: list[Item]) -> set[Item]:
    """The items below each `#if` and `#endif` that have a collective between them."""
    opened: list[tuple[Item, int]] = []
    spanning: set[Item] = set()
    cuts = 0
    for item in items:
        for directive in filter(None, map(CONDITIONAL.match, item.lead)):
            if directive[1] == "if":
                opened.append((item, cuts))
            elif directive[1] == "endif" and opened:
                opener, earlier_cuts = opened.pop()
                if earlier_cuts != cuts:
                    spanning |= {opener, item}
        cuts += item.role == "collective"
    return spanning
