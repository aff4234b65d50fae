"""Proves that a loop ends whatever its inputs are.

A block in which no thread passes the guard used to skip the loop. There nothing that the guard saw to holds:
a stride may be 0, and an unsigned `n - 1` may have wrapped round. A loop that all threads used to leave by a jump
now runs to its bound, which may be the largest number that there is.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from resync.analysis.events import Frame
from resync.analysis.symbolic.bounds import least
from resync.analysis.symbolic.terms import Extent, Term, parts
from resync.model.nodes import Assign, Binary, Expr, Name, Variable, variables_named
from resync.semantics.meaning import Meaning
from resync.semantics.types import INT, Pointer, as_number, is_integer

_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "!=": "!="}
_MODEST = 2**16


class _Counter(NamedTuple):
    variable: Variable
    start: Expr
    operator: str
    amount: Expr | None  # None stands for 1


class Ending:
    def __init__(
        self,
        meaning: Meaning,
        frames: list[Frame],
        starts: dict[Variable, Expr],
        steps: dict[Variable, Assign],
        has_exits: bool,
    ) -> None:
        self.meaning, self.frames, self.has_exits = meaning, frames, has_exits
        self.counters = {each: _Counter(each, starts[each], *_move(each, step)) for each, step in steps.items()}

    def comes_to_fail(self, condition: Expr) -> bool:
        if isinstance(condition, Binary) and condition.operator == "&&":
            return self.comes_to_fail(condition.left) or self.comes_to_fail(condition.right)
        return any(self.passes(*each) for each in self.comparisons(condition))

    def comparisons(self, test: Expr) -> Iterator[tuple[_Counter, str, Expr | None]]:
        """Each way to read it as a counter against a fixed bound, with None for 0."""
        if isinstance(test, Name) and test.variable in self.counters:
            yield self.counters[test.variable], "!=", None
        elif isinstance(test, Binary) and (mirrored := _MIRRORED.get(test.operator)):
            for side, relation, bound in ((test.left, test.operator, test.right), (test.right, mirrored, test.left)):
                counter = self.counter_in(side, may_grow=relation in ("<", "<="))
                if counter and self.is_fixed(bound):
                    yield counter, relation, bound

    def counter_in(self, side: Expr, may_grow: bool) -> _Counter | None:
        """One that the side rises with."""
        if isinstance(side, Name) and side.variable:
            return self.counters.get(side.variable)
        if may_grow and isinstance(side, Binary) and side.operator in ("+", "*"):
            for moving, other in ((side.left, side.right), (side.right, side.left)):
                if self.is_fixed(other) and (side.operator == "+" or self.least(other) >= 1):
                    return self.counter_in(moving, may_grow)
        return None

    def is_fixed(self, node: Expr) -> bool:
        return variables_named(node).isdisjoint(self.counters)

    def passes(self, counter: _Counter, relation: str, bound: Expr | None) -> bool:
        variable, start, operator, amount = counter
        pace = self.least(amount) if amount else 1
        is_whole = self.meaning.is_always(variable, lambda type_: is_integer(type_) or isinstance(type_, Pointer))
        if not is_whole or pace < (2 if operator in ("*", "/") else 1):
            return False
        if operator in (">>", "/"):
            return self.excludes_zero(relation, bound) or (relation == "!=" and self.settles_at(counter, bound))
        if operator == "-" and relation in (">", ">=") and bound:
            return self.falls_below(counter, relation, bound) and self.is_in_reach(variable, start)
        is_rising = operator == "+" or (operator in ("*", "<<") and self.least(start) >= 1)
        return is_rising and relation in ("<", "<=") and bound is not None and self.is_in_reach(variable, bound)

    def falls_below(self, counter: _Counter, relation: str, bound: Expr) -> bool:
        """An unsigned one must not step over 0."""
        stops = (not counter.amount or self.values(counter.amount) == {1}) and self.excludes_zero(relation, bound)
        return stops or not self.is_unsigned(counter.variable, bound)

    def settles_at(self, counter: _Counter, bound: Expr | None) -> bool:
        """Shifts take a negative number to -1, and no further."""
        is_natural = self.is_unsigned(counter.variable) or self.least(counter.start) >= 0
        return (not bound or self.values(bound) == {0}) and (counter.operator == "/" or is_natural)

    def excludes_zero(self, relation: str, bound: Expr | None) -> bool:
        if not bound or relation not in (">", ">="):
            return False
        return max(self.least(bound), 0 if self.is_unsigned(bound) else -inf) >= (relation == ">=")

    def is_in_reach(self, counter: Variable, far: Expr) -> bool:
        """The larger end of its range fits it, and is no negative number that has wrapped round."""
        if any(number and number.size < INT.size for number in map(as_number, self.meaning.types(counter))):
            return False
        if self.has_exits and not all(far in each.seen and _is_modest(each.seen[far]) for each in self.frames):
            return False
        return not self.is_unsigned(counter, far) or self.least(far, 0 if self.is_unsigned(far) else -inf) >= 0

    def is_unsigned(self, *nodes: Expr | Variable) -> bool:
        numbers = (as_number(type_) for node in nodes for type_ in self.meaning.types(node))
        return any(number and not number.is_signed and not number.is_floating for number in numbers)

    def values(self, node: Expr) -> set[int | None]:
        return {frame.seen[node].value for frame in self.frames if node in frame.seen} or {None}

    def least(self, node: Expr, data: float = -inf) -> float:
        """Over the calls that evaluate it."""
        return min((least(frame.seen[node], data) for frame in self.frames if node in frame.seen), default=-inf)


def _is_modest(bound: Term) -> bool:
    """It is made of the block's shape and of small constants, so it does not stand for "no limit"."""
    factors = (factor for part in parts(bound) for factor in part.polynomial().values())
    leaves = (part for part in parts(bound) if not part.operands)
    return all(each.known or isinstance(each, Extent) for each in leaves) and all(abs(f) <= _MODEST for f in factors)


def _move(counter: Variable, step: Assign) -> tuple[str, Expr | None]:
    """`i = i + 2` is `i += 2`."""
    value = step.value
    if not step.operator and isinstance(value, Binary):
        sides = [(value.left, value.right), (value.right, value.left)][: 1 + (value.operator in ("+", "*"))]
        for own, amount in sides:
            if isinstance(own, Name) and own.variable is counter:
                return value.operator, amount
    return step.operator, value
