"""Sums are kept as polynomials, so that `i - threadIdx.x` cancels. Known terms are evaluated for every thread."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from math import prod
from operator import attrgetter

from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.terms import (
    BLOCK,
    Function,
    Monomial,
    Operation,
    Polynomial,
    Select,
    Sum,
    Term,
    Terms,
    differs_by_warp,
    spread_of,
)

_MAX_DEPTH = 40
_MAX_MONOMIALS = 16
_SERIAL = attrgetter("serial")


def values_of(term: Term) -> list[int]:
    """A known term's value in each thread."""
    if term.values is None:
        if term.value is not None:
            term.values = [term.value] * term.home.geometry.threads
        elif isinstance(term, Sum):
            term.values = _sum_values(term)
        else:
            assert isinstance(term, Operation)
            term.values = list(map(type(term).compute, *map(values_of, term.operands)))
    return term.values


def _sum_values(term: Sum) -> list[int]:
    total = [0] * term.home.geometry.threads
    for monomial, factor in term.monomials:
        product = values_of(monomial[0] if monomial else term.home.one)
        for atom in monomial[1:]:
            product = [a * b for a, b in zip(product, values_of(atom), strict=True)]
        total = [a + factor * b for a, b in zip(total, product, strict=True)]
    return total


def value_with(term: Term, given: Callable[[Term], int | None]) -> int | None:
    """Its value where some of its parts are given one, if that settles it."""

    @cache
    def value(part: Term) -> int | None:
        found = given(part) if part.value is None else part.value
        if found is not None or not isinstance(part, (Sum, Operation)):
            return found
        if isinstance(part, Select) and (test := value(part.operands[0])) is not None:
            return value(part.operands[1 if test else 2])
        values = {each: own for each in part.operands if (own := value(each)) is not None}
        if not values.keys() >= set(part.operands):
            return None
        if isinstance(part, Operation):
            return type(part).compute(*map(values.__getitem__, part.operands))
        return sum(factor * prod(map(values.__getitem__, monomial)) for monomial, factor in part.monomials)

    return value(term)


def operation(kind: type[Operation], *operands: Term, may_blur: bool = True) -> Term:
    home = operands[0].home
    if operands[0].value is not None and all(each.value is not None for each in operands):
        return home.constant(kind.compute(*[each.value for each in operands]))
    earlier: Term | None = home.interned.get((kind, operands, None))
    term = earlier or home.make(kind, operands)
    if term.depth > _MAX_DEPTH and may_blur:
        blurred: Term = home.interned.setdefault((Term, term), home.blend([term]))
        blurred.about = term
        return blurred
    if not earlier and term.known:
        spread, term.by_warp = spread_of(values_of(term)), differs_by_warp(values_of(term))
        if term.exact and spread == BLOCK:
            term = home.interned[kind, operands, None] = home.constant(values_of(term)[0])
        elif term.exact:
            term.proven = term.likely = spread
        else:
            term.likely = max(term.likely, min(spread, WARP))
            term.by_warp |= spread == BLOCK  # it may vary in a wider block than the sample
    return term


def function(home: Terms, name: object, *operands: Term) -> Term:
    term = home.make(Function, operands, name)
    return home.blend([term]) if term.depth > _MAX_DEPTH else term


def _order(item: tuple[Monomial, int]) -> tuple[int, ...]:
    monomial = item[0]
    return (monomial[0].serial,) if len(monomial) == 1 else tuple(map(_SERIAL, monomial))


def from_polynomial(home: Terms, polynomial: Polynomial) -> Term:
    items, atoms, largest = [], list[Term](), 0
    for monomial, factor in polynomial.items():
        if factor:
            items.append((monomial, factor))
            atoms += monomial
            largest |= abs(factor)
    if not atoms:
        return home.constant(items[0][1]) if items else home.zero
    if len(items) == len(atoms) == items[0][1] == 1:
        return atoms[0]
    if len(items) > _MAX_MONOMIALS or len(atoms) > 3 * _MAX_MONOMIALS or largest >> 64:
        return function(home, frozenset(items), home.make(Function, (), frozenset(atoms), atoms))
    items.sort(key=_order)
    term = home.make(Sum, (), tuple(items), atoms)
    if not term.operands:
        term.operands = tuple(atoms)
        if term.likely < WARP and len(atoms) > 1:
            _cancel_lanes(term)
    return term


def _cancel_lanes(total: Sum) -> None:
    """`tid - tid % 32` is the same across a warp, and so is that plus anything that is."""
    if total.known:
        total.likely = max(total.likely, min(spread_of(values_of(total)), WARP))
        total.proven = total.likely if total.exact else total.proven
    elif sum(all(atom.known for atom in monomial) for monomial, _ in total.monomials if monomial) > 1:
        known, rest = split(total)
        total.proven, total.likely = min(known.proven, rest.proven), min(known.likely, rest.likely)


def add(a: Term, b: Term, sign: int = 1) -> Term:
    home = a.home
    if b is home.zero:
        return a
    if a is home.zero and sign == 1:
        return b
    if a.value is not None and b.value is not None:
        return home.constant(a.value + sign * b.value)
    result: Term | None = home.derived.get(key := (sign, a, b))
    if result is None:
        total = a.polynomial()
        for monomial, factor in b.polynomial().items():
            total[monomial] = total.get(monomial, 0) + sign * factor
        result = home.derived[key] = from_polynomial(home, total)
    return result


def subtract(a: Term, b: Term) -> Term:
    return add(a, b, -1)


def multiply(a: Term, b: Term) -> Term:
    home = a.home
    if b is home.one or a is home.zero:
        return a
    if a is home.one or b is home.zero:
        return b
    if a.value is not None and b.value is not None:
        return home.constant(a.value * b.value % 2**64 if abs(a.value * b.value) >> 64 else a.value * b.value)
    result: Term | None = home.derived.get(key := (multiply, a, b))
    if result is None:
        total: Polynomial = {}
        for left, factor in a.polynomial().items():
            for right, other in b.polynomial().items():
                monomial = tuple(sorted(left + right, key=_SERIAL)) if left and right else left + right
                total[monomial] = total.get(monomial, 0) + factor * other
        result = home.derived[key] = from_polynomial(home, total)
    return result


def split(term: Term) -> tuple[Term, Term]:
    """A term as the part that is known for each thread, plus the rest."""
    home = term.home
    if term.known or not isinstance(term, Sum):
        return (term, home.zero) if term.known else (home.zero, term)
    if (split, term) not in home.derived:
        known = from_polynomial(home, {m: factor for m, factor in term.monomials if all(atom.known for atom in m)})
        home.derived[split, term] = known, subtract(term, known)
    found: tuple[Term, Term] = home.derived[split, term]
    return found


def less_constant(term: Term) -> tuple[Term, int]:
    """A term as what it has besides a constant, plus that."""
    constant = term.polynomial().get((), 0)
    return subtract(term, term.home.constant(constant)), constant


def complement(term: Term) -> Term:
    return subtract(term.home.constant(-1), term)


def rank(home: Terms) -> Term:
    """A thread's number in its block."""
    x, y, z = home.thread_idx
    return add(x, multiply(home.block_dim[0], add(y, multiply(home.block_dim[1], z))))


def block_size(home: Terms) -> Term:
    return multiply(multiply(*home.block_dim[:2]), home.block_dim[2])
