"""Which threads meet a condition. A set of threads is an int with one bit for each."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from resync.analysis.symbolic.algebra import binary, conjuncts, negate
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.places import Load
from resync.analysis.symbolic.polynomials import multiply, split, subtract, values_of
from resync.analysis.symbolic.terms import (
    BLOCK,
    And,
    BitAnd,
    IsZero,
    Minimum,
    Negative,
    Not,
    Quotient,
    Select,
    Term,
    Terms,
    Ticket,
    parts,
)


class Collective(Term):
    """What a warp call gave."""

    __slots__ = ()


class Lanes(NamedTuple):
    may: int
    must: int
    plausible: int  # those that can stand as a witness: each unknown on the way could as well go their way

    def __and__(self, other: Lanes) -> Lanes:
        return Lanes(self.may & other.may, self.must & other.must, self.plausible & other.plausible)

    def __or__(self, other: Lanes) -> Lanes:
        return Lanes(self.may | other.may, self.must | other.must, self.plausible | other.plausible)


def lanes_of(term: Term, holds: bool = True) -> Lanes:
    derived = term.home.derived
    lanes: Lanes | None = derived.get((lanes_of, term, holds))
    if lanes is None:
        lanes = derived[lanes_of, term, holds] = _lanes_of(term, holds)
    return lanes


def _lanes_of(term: Term, holds: bool) -> Lanes:
    everyone = term.home.geometry.everyone
    if term.known:
        threads = int("".join("1" if bool(value) == holds else "0" for value in reversed(values_of(term))), 2)
        return Lanes(threads, threads, threads)
    match term:
        case Not(operands=(inner,)):
            return lanes_of(inner, not holds)
        case And(operands=(left, right)):
            return lanes_of(left) & lanes_of(right) if holds else lanes_of(left, False) | lanes_of(right, False)
        case Negative(operands=(difference,)) if holds and (implied := _known_bound(difference)):
            return lanes_of(implied) & Lanes(everyone, 0, everyone)
        case Negative(operands=(difference,)) if split(difference)[0].likely < WARP and is_data(split(difference)[1]):
            return Lanes(everyone, 0, 0)  # `tid - start >= k`: such data most likely follows the index
        case IsZero(operands=(tested,)) if holds and term.likely < WARP and (has_ticket(tested) or not is_data(term)):
            return Lanes(everyone, 0, 0)  # `tid % k == 0` picks lanes by a pattern that witnesses would have to respect
    return Lanes(everyone, 0, everyone)


def _known_bound(difference: Term) -> Term | None:
    """`tid < min(n, 80)` holds only where `tid < 80` does."""
    index, rest = split(difference)
    bound = subtract(difference.home.zero, rest)
    limit = next((side for side in least_of(bound) if side.known), None)
    return limit and binary("<", index, limit)


def least_of(bound: Term) -> tuple[Term, ...]:
    if isinstance(bound, Select):
        test, then, otherwise = bound.operands
        is_least = test in (binary("<", then, otherwise), binary("<=", then, otherwise))
        return (then, otherwise) if is_least else ()
    return bound.operands if isinstance(bound, Minimum) else ()


def meeting_all(home: Terms, conditions: Iterable[Term]) -> Lanes:
    everyone = home.geometry.everyone
    lanes = Lanes(everyone, everyone, everyone)
    for condition in conditions:
        lanes &= lanes_of(condition)
    return lanes


def certain(home: Terms, conditions: Iterable[Term]) -> int:
    """The threads that meet them all whenever any of their warp does."""
    tests = (part for condition in conditions for part in conjuncts(condition))
    return meeting_all(home, (test for test in tests if test.known or test.proven < WARP)).must


def contradict(first: frozenset[Term], second: frozenset[Term]) -> bool:
    """One of the first conditions rules out one of the second, as two cases of a switch do."""
    for some, others in ((first, second), (second, first)):
        if any(others.issuperset(conjuncts(negate(term))) for term in some):
            return True
    mine, theirs = ([term.operands[0] for term in terms if isinstance(term, IsZero)] for terms in (first, second))
    return any(subtract(a, b).value for a in mine for b in theirs)


def is_data(term: Term) -> bool:
    """It differs between lanes by more than arithmetic on their indices."""
    derived = term.home.derived
    if (is_data, term) not in derived:
        sources = (part for part in parts(term) if type(part) is Term or isinstance(part, (Load, Ticket, Collective)))
        derived[is_data, term] = any(part.likely < WARP for part in sources)
    return bool(derived[is_data, term])


def has_ticket(term: Term) -> bool:
    """It counts from what an atomic counter gave, so it differs in every thread."""
    return any(len(monomial) == 1 and isinstance(monomial[0], Ticket) for monomial in term.polynomial())


def is_election(test: Term) -> bool:
    """It compares the thread's or the lane's number with one that they agree on."""
    if not isinstance(test, IsZero) or test.known:
        return False
    index, chosen = split(test.operands[0])
    return chosen.likely >= WARP and len(set(values_of(index)[:WARP])) == WARP


def is_prefix(term: Term) -> bool:
    """It holds for the first so many lanes of a warp: a rising index below a uniform bound."""
    holds = not isinstance(term, Not)
    comparison = term if holds else term.operands[0]
    if not isinstance(comparison, Negative):
        return False
    index, bound = split(comparison.operands[0])
    steps = values_of(index)[:WARP]
    return bound.likely >= WARP and steps == sorted(steps, reverse=not holds)


def is_same_in_all_warps(term: Term) -> bool:
    """It depends on the lane alone, as `totals[tid % 32]` does."""
    return term.likely == BLOCK or not term.by_warp


def is_implied(test: Term, by: Term) -> bool:
    """`i < n` is, by `i < n / 32 * 32`, which whole warps pass."""
    if not isinstance(test, Negative) or not isinstance(by, Negative) or by.likely <= test.likely:
        return False
    slack = subtract(by.operands[0], test.operands[0])
    for atom in slack.operands:
        if isinstance(atom, (Quotient, BitAnd)):
            rounded = multiply(atom, atom.operands[1]) if isinstance(atom, Quotient) else atom
            if slack is subtract(atom.operands[0], rounded):
                return True
    return False
