"""Symbolic values.

A value's *spread* is the size of the aligned groups of threads that agree on it: 1 if it is divergent, 32 if it is
the same across each warp, BLOCK if it is the same across the block. Each term has two. `proven` takes whatever is
unknown to be divergent, and is what repairs rely on. `likely` takes it to be uniform, so that a value below BLOCK is
evidence of divergence, and is what findings rely on.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from resync.analysis.values import Place

BLOCK = 2048

Monomial = tuple["Term", ...]
Polynomial = dict[Monomial, int]


class Term:
    """Terms are interned, so equal ones are identical."""

    __slots__ = ("args", "depth", "exact", "known", "likely", "op", "proven", "serial", "value", "values")

    def __init__(self, serial: int, op: str, args: tuple[Any, ...], proven: int, likely: int) -> None:
        self.serial, self.op, self.args, self.proven, self.likely = serial, op, args, proven, likely
        self.value: int | None = None  # of a constant
        self.known = False  # can be evaluated for each thread
        self.exact = True  # and the result does not hang on signedness or on a guessed block
        self.values: list[int] | None = None
        self.depth = 0

    def __repr__(self) -> str:
        return f"{self.op}#{self.serial}" if self.value is None else str(self.value)

    @property
    def place(self) -> Place:
        """Of a pointer, an address or a reference."""
        place: Place = self.args[0]
        return place

    @property
    def origin(self) -> Term:
        """What it was before unseen code had the chance to change it."""
        origin: Term = self.args[0] if self.op == "doubted" else self
        return origin

    def polynomial(self) -> Polynomial:
        if self.op == "sum":
            return dict(self.args)
        if self.value is not None:
            return {(): self.value} if self.value else {}
        return {(self,): 1}


def spread_of(values: list[int]) -> int:
    spread = 1
    while len(values) > 1:
        even, odd = values[::2], values[1::2]
        if even[: len(odd)] != odd:
            return spread
        values, spread = even, spread * 2
    return BLOCK


def operands_of(term: Term) -> list[Term]:
    if term.op == "sum":
        return [atom for monomial, _ in term.args for atom in monomial]
    return [arg for arg in term.args if isinstance(arg, Term)]
