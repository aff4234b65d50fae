"""Which threads meet a condition. A set of threads is an int with one bit for each."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from resync.analysis.events import Guard
from resync.analysis.geometry import WARP
from resync.analysis.terms import Term, operands_of
from resync.analysis.values import Values


class Lanes(NamedTuple):
    may: int
    must: int
    plausible: int  # those that can stand as a witness: each unknown on the way could as well go their way

    def __and__(self, other: Lanes) -> Lanes:
        return Lanes(self.may & other.may, self.must & other.must, self.plausible & other.plausible)

    def __or__(self, other: Lanes) -> Lanes:
        return Lanes(self.may | other.may, self.must | other.must, self.plausible | other.plausible)


def lanes_of(values: Values, term: Term, holds: bool = True) -> Lanes:
    lanes: Lanes | None = values.lanes.get((term, holds))
    if lanes is None:
        lanes = values.lanes[term, holds] = _lanes_of(values, term, holds)
    return lanes


def _lanes_of(values: Values, term: Term, holds: bool) -> Lanes:
    everyone = values.geometry.everyone
    if term.known:
        threads = int("".join("1" if bool(value) == holds else "0" for value in reversed(values.values(term))), 2)
        return Lanes(threads, threads, threads)
    if term.op == "not":
        return lanes_of(values, term.args[0], not holds)
    if term.op == "&&":
        left, right = (lanes_of(values, arg, holds) for arg in term.args)
        return left & right if holds else left | right
    if term.op == "negative" and holds and (implied := _known_bound(values, term.args[0])):
        return lanes_of(values, implied) & Lanes(everyone, 0, everyone)
    # `tid == k` or `tid % k == 0` for an unknown k picks lanes by a pattern that witnesses would have to respect.
    is_pattern = term.op == "zero" and holds and term.likely < WARP and (has_ticket(term.args[0]) or not is_data(term))
    return Lanes(everyone, 0, 0 if is_pattern else everyone)


def _known_bound(values: Values, difference: Term) -> Term | None:
    """`tid < min(n, 80)` holds only where `tid < 80` does."""
    index, rest = values.split(difference)
    bound = values.subtract(values.zero, rest)
    limit = next((side for side in bound.args if side.known), None) if bound.op == "min" else None
    return limit and values.binary("<", index, limit)


def reaching(values: Values, guards: Iterable[Guard]) -> Lanes:
    everyone = values.geometry.everyone
    lanes = Lanes(everyone, everyone, everyone)
    for guard in guards:
        lanes &= lanes_of(values, guard.term)
    return lanes


def certain(values: Values, guards: Iterable[Guard]) -> int:
    """The threads that get here whenever any of their warp does."""
    threads = values.geometry.everyone
    for term in (part for guard in guards for part in conjuncts(guard.term)):
        if term.known or term.proven < WARP:
            threads &= lanes_of(values, term).must
    return threads


def conjuncts(term: Term) -> list[Term]:
    return [part for arg in term.args for part in conjuncts(arg)] if term.op == "&&" else [term]


def contradict(values: Values, first: set[Term], second: set[Term]) -> bool:
    """One of the first conditions rules out one of the second, as two cases of a switch do."""
    if any(values.negate(term) in second for term in first):
        return True
    mine, theirs = ([term.args[0] for term in terms if term.op == "zero"] for terms in (first, second))
    return any(values.subtract(a, b).value for a in mine for b in theirs)


def parts(term: Term, operands: Callable[[Term], Iterable[Term]] = operands_of) -> Iterator[Term]:
    """A term and all that it is made of."""
    seen, stack = {term}, [term]
    while stack:
        term = stack.pop()
        yield term
        new = [operand for operand in operands(term) if operand not in seen]
        seen.update(new)
        stack += new


def is_data(term: Term) -> bool:
    """It differs between lanes by more than arithmetic on their indices."""
    return any(part.op in ("load", "symbol", "ticket", "collective") and part.likely < WARP for part in parts(term))


def has_ticket(term: Term) -> bool:
    """It counts from what an atomic counter gave, so it differs in every thread."""
    return any(len(monomial) == 1 and monomial[0].op == "ticket" for monomial in term.polynomial())


def is_prefix(values: Values, term: Term) -> bool:
    """It holds for the first so many lanes of a warp: a rising index below a uniform bound."""
    holds = term.op != "not"
    comparison = term if holds else term.args[0]
    if comparison.op != "negative":
        return False
    index, bound = values.split(comparison.args[0])
    steps = values.values(index)[:WARP]
    return bound.likely >= WARP and steps == sorted(steps, reverse=not holds)
