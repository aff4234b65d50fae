"""Builds terms. Sums are kept as polynomials, so that `i - threadIdx.x` cancels."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import count
from operator import attrgetter
from typing import Any

from resync.analysis.geometry import FULL_MASK, WARP, Geometry
from resync.analysis.terms import BLOCK, Monomial, Polynomial, Term, spread_of
from resync.syntax.arithmetic import BINARY

_MAX_DEPTH = 40
_MAX_MONOMIALS = 16
_INT_MAX = 2**31 - 1
_NEED_PLAIN_OPERANDS = {"/", "%", ">>", "min", "max", "zero"}
EVALUATE: dict[str, Callable[..., int]] = {
    **BINARY,
    ">>": lambda a, b: (a & FULL_MASK if a < 0 else a) >> max(b, 0),
    "min": min,
    "max": max,
    "negative": lambda a: a < 0,
    "zero": lambda a: a == 0,
    "not": lambda a: not a,
    "inexact": lambda a: a,
    "select": lambda test, a, b: a if test else b,
}
_SERIAL = attrgetter("serial")


def _order(item: tuple[Monomial, int]) -> tuple[int, ...]:
    monomial = item[0]
    return (monomial[0].serial,) if len(monomial) == 1 else tuple(map(_SERIAL, monomial))


class Polynomials:
    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry
        self.serials = count()
        self.interned: dict[tuple[Any, ...], Term] = {}
        self.constants: dict[int, Term] = {}
        self.alignments: dict[tuple[Term, bool], int] = {}
        self.splits: dict[Term, tuple[Term, Term]] = {}
        self.results: dict[tuple[str, Term, Term], Term] = {}
        self.lanes: dict[tuple[Term, bool], Any] = {}  # a cache for `lanes_of`
        self.zero, self.one = self.constant(0), self.constant(1)
        self.block_dim = [
            self.constant(n) if n else self.symbol(BLOCK, BLOCK, f"extent{axis}")
            for axis, n in enumerate(geometry.extents)
        ]
        self.thread_idx = [self.coordinate(axis) for axis in range(3)]
        x, y, z = self.thread_idx
        self.rank = self.add(x, self.multiply(self.block_dim[0], self.add(y, self.multiply(self.block_dim[1], z))))
        self.block_size = self.multiply(self.multiply(*self.block_dim[:2]), self.block_dim[2])
        self.lane = self.table("lane", [thread % WARP for thread in range(geometry.threads)])

    def constant(self, value: int) -> Term:
        term = self.constants.get(value)
        if term is None:
            term = self.constants[value] = self.symbol(BLOCK, BLOCK, "constant")
            term.value, term.known = int(value), True
        return term

    def symbol(self, proven: int, likely: int, op: str = "symbol") -> Term:
        return Term(next(self.serials), op, (), proven, likely)

    def blend(self, terms: Iterable[Term], proven: int = BLOCK, likely: int = BLOCK) -> Term:
        """Some unknown function of these terms."""
        for term in terms:
            if term.proven < proven:
                proven = term.proven
            if term.likely < likely:
                likely = term.likely
        return self.symbol(proven, likely)

    def table(self, op: str, values: list[int]) -> Term:
        term = self.symbol(1, 1, op)
        term.known, term.values = True, values
        return term

    def coordinate(self, axis: int) -> Term:
        if self.geometry.extents[axis] == 1:
            return self.zero
        term = self.table(f"thread{axis}", self.geometry.coordinates(axis))
        term.exact = self.geometry.is_trusted
        term.likely = min(spread_of(term.values or []), BLOCK // 2)
        term.proven = term.likely if term.exact else 1
        return term

    def make(self, op: str, args: tuple[Any, ...], inputs: Iterable[Term]) -> Term:
        """The one term with this operator and arguments, as uniform as its inputs."""
        return self.interned.get((op, args)) or self.add_term(op, args, inputs)

    def add_term(self, op: str, args: tuple[Any, ...], inputs: Iterable[Term]) -> Term:
        term = self.interned[op, args] = Term(next(self.serials), op, args, BLOCK, BLOCK)
        term.known = op in EVALUATE or op == "sum"
        for each in inputs:  # the hottest loop of all, so it calls nothing
            if each.proven < term.proven:
                term.proven = each.proven
            if each.likely < term.likely:
                term.likely = each.likely
            if each.depth >= term.depth:
                term.depth = each.depth + 1
            if not each.known:
                term.known = False
            if not each.exact:
                term.exact = False
        return term

    def values(self, term: Term) -> list[int]:
        """A known term's value in each thread."""
        if term.values is None:
            if term.value is not None:
                term.values = [term.value] * self.geometry.threads
            elif term.op == "sum":
                total = [0] * self.geometry.threads
                for monomial, factor in term.args:
                    product = self.values(monomial[0] if monomial else self.one)
                    for atom in monomial[1:]:
                        product = [a * b for a, b in zip(product, self.values(atom), strict=True)]
                    total = [a + factor * b for a, b in zip(total, product, strict=True)]
                term.values = total
            else:
                term.values = list(map(EVALUATE[term.op], *map(self.values, term.args)))
        return term.values

    def operation(self, op: str, *args: Term) -> Term:
        if args[0].value is not None and op in EVALUATE and all(arg.value is not None for arg in args):
            return self.constant(EVALUATE[op](*[arg.value for arg in args]))
        earlier = self.interned.get((op, args))
        term = earlier or self.add_term(op, args, args)
        if term.depth > _MAX_DEPTH:
            return self.blend([term])
        if not earlier and term.known:
            if op in _NEED_PLAIN_OPERANDS and not all(self.is_plain(arg, signed=op == "zero") for arg in args):
                term.exact = False
            spread = spread_of(self.values(term))
            if term.exact and spread == BLOCK:
                term = self.interned[op, args] = self.constant(self.values(term)[0])
            elif term.exact:
                term.proven = term.likely = spread
            else:
                term.likely = max(term.likely, min(spread, WARP))
        return term

    def is_plain(self, term: Term, signed: bool = False) -> bool:
        """Its values read the same as `int` and as `unsigned`. Types are not tracked, so others may have wrapped."""
        values = self.values(term)
        return max(values) <= _INT_MAX and min(values) >= (-_INT_MAX if signed else 0)

    def from_polynomial(self, polynomial: Polynomial) -> Term:
        items, atoms, largest = [], list[Term](), 0
        for monomial, factor in polynomial.items():
            if factor:
                items.append((monomial, factor))
                atoms += monomial
                largest |= abs(factor)
        if not atoms:
            return self.constant(items[0][1]) if items else self.zero
        if len(items) == len(atoms) == items[0][1] == 1:
            return atoms[0]
        if len(items) > _MAX_MONOMIALS or len(atoms) > 3 * _MAX_MONOMIALS or largest >> 64:
            return self.blend(atoms)
        if len(items) > 1:
            items.sort(key=_order)
        term = self.make("sum", tuple(items), atoms)
        if term.known and term.likely < WARP and len(atoms) > 1 and term.values is None:  # `tid - tid % 32`
            term.likely = max(term.likely, min(spread_of(self.values(term)), WARP))
            term.proven = term.likely if term.exact else term.proven
        return term

    def add(self, a: Term, b: Term, sign: int = 1) -> Term:
        if b is self.zero:
            return a
        if a is self.zero and sign == 1:
            return b
        if a.value is not None and b.value is not None:
            return self.constant(a.value + sign * b.value)
        if a is b and sign == -1:
            return self.zero
        total = a.polynomial()
        for monomial, factor in b.polynomial().items():
            total[monomial] = total.get(monomial, 0) + sign * factor
        return self.from_polynomial(total)

    def subtract(self, a: Term, b: Term) -> Term:
        return self.add(a, b, -1)

    def multiply(self, a: Term, b: Term) -> Term:
        if b is self.one or a is self.zero:
            return a
        if a is self.one or b is self.zero:
            return b
        if a.value is not None and b.value is not None and not abs(a.value * b.value) >> 64:
            return self.constant(a.value * b.value)
        total: Polynomial = {}
        for left, factor in a.polynomial().items():
            for right, other in b.polynomial().items():
                monomial = tuple(sorted(left + right, key=_SERIAL)) if left and right else left + right
                total[monomial] = total.get(monomial, 0) + factor * other
        return self.from_polynomial(total)

    def split(self, term: Term) -> tuple[Term, Term]:
        """A term as the part that is known for each thread, plus the rest."""
        if term.known or term.op != "sum":
            return (term, self.zero) if term.known else (self.zero, term)
        if term not in self.splits:
            known = self.from_polynomial({m: factor for m, factor in term.args if all(atom.known for atom in m)})
            self.splits[term] = known, self.subtract(term, known)
        return self.splits[term]

    def complement(self, term: Term) -> Term:
        return self.operation("^", term, self.constant(FULL_MASK))
