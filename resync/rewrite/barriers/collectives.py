"""What the whole block runs together, and how two arms' worth of it becomes one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from resync.rewrite.barriers.arguments import Kind, can_choose, cast_for
from resync.rewrite.text.guards import Guard, either, joined
from resync.rewrite.text.layout import Item, render
from resync.rewrite.text.style import Style, relative


class Takers(NamedTuple):
    guard: Guard
    arguments: list[str]
    kinds: list[Kind]


@dataclass(eq=False, repr=False)
class BarrierItem(Item):
    """A plain barrier."""


@dataclass(eq=False, repr=False)
class Nest(Item):
    """A uniform loop or branch with guarded contents, which may yet merge with its like in another arm."""

    parts: list[tuple[str, list[Item]]] = field(default_factory=list)  # each head, with its body

    def body(self, style: Style) -> list[str]:
        lines: list[str] = []
        for head, items in self.parts:
            body = render(items, style)
            block = style.block(head, body) if head else ["{", *style.indented(body), "}"]
            lines = style.chained(lines, block) if lines else block
        return lines


@dataclass(eq=False, kw_only=True)
class CallItem(Item):
    """A vote, or a call of a helper that holds barriers. It is printed late, when it is known who takes part."""

    callee: str
    takers: list[Takers]
    # Gives the call, from who takes part and what they pass. It is told if that was chosen from several arms.
    finish: Callable[[Guard, list[str], bool], str]
    indent: str  # of its statement, to which the later lines of its arguments are relative
    comments: list[str]  # among its arguments
    results: list[str] = field(default_factory=list)  # declarations, such as `const int next`
    # If the first of those converts the result, this declares one that does not, for the others to copy.
    unconverted: Callable[[], str] | None = None

    def body(self, style: Style) -> list[str]:
        if not self.lines:
            call = self.finish(*self.joint_takers(), len(self.takers) > 1)
            if self.unconverted and self.results[1:]:
                self.results.insert(0, self.unconverted())
            statement = f"{self.results[0]} = {call};" if self.results else f"{call};"
            copies = [f"{result} = {self.results[0].split()[-1].lstrip('*')};" for result in self.results[1:]]
            self.lines = [*relative(statement, self.indent), *copies]
        return self.lines

    def joint_takers(self) -> tuple[Guard, list[str]]:
        columns = zip(*(taker.arguments for taker in self.takers), strict=True)
        casts = [
            cast_for([taker.kinds[index] for taker in self.takers]) if len(set(texts)) > 1 else ""
            for index, texts in enumerate(columns)
        ]
        *earlier, (guard, arguments) = (
            (
                taker.guard,
                [f"{cast}({text})" if cast else text for cast, text in zip(casts, taker.arguments, strict=True)],
            )
            for taker in self.takers
        )
        for other, more in reversed(earlier):
            test = f"({joined(other)})" if " ? " in joined(other) else joined(other)
            arguments = [a if a == b else f"{test} ? {a} : {b}" for a, b in zip(more, arguments, strict=True)]
            is_complement = guard[:-1] == other[:-1] and guard[-1:] == (other[-1].opposite,)
            guard = other[:-1] if is_complement else (either([other, guard]),)
        return guard, arguments


def collectives_of(items: list[Item]) -> list[Item]:
    return [item for item in items if item.role == "collective"]


def can_merge(first: list[Item], second: list[Item]) -> bool:
    a, b = collectives_of(first), collectives_of(second)
    return len(a) == len(b) and all(map(_match, a, b))


def _match(a: Item, b: Item) -> bool:
    if isinstance(a, Nest) and isinstance(b, Nest):
        heads = ["".join(head.split()) for head, _ in a.parts] == ["".join(head.split()) for head, _ in b.parts]
        return heads and all(can_merge(x, y) for (_, x), (_, y) in zip(a.parts, b.parts, strict=True))
    if isinstance(a, CallItem) and isinstance(b, CallItem):
        (_, mine, my_kinds), (_, theirs, their_kinds) = a.takers[0], b.takers[0]
        if a.callee != b.callee or len(mine) != len(theirs):
            return False
        return all(x == y or can_choose(p, q) for x, y, p, q in zip(mine, theirs, my_kinds, their_kinds, strict=True))
    return isinstance(a, BarrierItem) and isinstance(b, BarrierItem)


def merge(first: list[Item], second: list[Item]) -> list[Item]:
    """Both arms up to their first collective, then that collective once, and so on."""
    merged: list[Item] = []
    rest = iter(second)
    for item in first:
        if item.role == "collective":
            for other in rest:
                if other.role == "collective":
                    _absorb(item, other)
                    break
                merged.append(other)
        merged.append(item)
    return [*merged, *rest]


def _absorb(item: Item, other: Item) -> None:
    item.lead += [line for line in other.lead if line not in item.lead]
    if not item.trail.strip():
        item.trail = other.trail
    elif other.trail.strip() not in item.trail:
        item.lead += other.trail.strip().split("\n")
    if isinstance(item, Nest) and isinstance(other, Nest):
        item.parts = [
            (head, merge(mine, theirs)) for (head, mine), (_, theirs) in zip(item.parts, other.parts, strict=True)
        ]
    if isinstance(item, CallItem) and isinstance(other, CallItem):
        item.lead += other.comments
        item.takers += other.takers
        item.unconverted = item.unconverted if item.results else other.unconverted
        item.results += other.results
