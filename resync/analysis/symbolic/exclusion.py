"""Whether one thread can meet two conditions."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import product
from math import prod
from random import Random

from resync.analysis.symbolic.algebra import conjuncts, negate
from resync.analysis.symbolic.lanes import lanes_of
from resync.analysis.symbolic.places import Address, Load, Pointer
from resync.analysis.symbolic.polynomials import add, subtract, values_of
from resync.analysis.symbolic.terms import And, Function, IsZero, Not, Operation, Sum, Term, parts
from resync.semantics.types import Type
from resync.syntax.arithmetic import BINARY

_TRIALS = 2000
_ORDERS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, ">=": {0, 1}, ">": {1}}


def excludes(a: Term, b: Term) -> bool:
    """It is proved that no thread meets both."""
    if a.exact and b.exact and not lanes_of(a).may & lanes_of(b).may:
        return True
    if negate(a) is b:  # though -1 is both below `n` and, as unsigned, above it
        return all(part.known or len(a.home.signedness.get(part, ())) < 2 for part in parts(a))
    for one, other in ((a, b), (b, a)):
        if isinstance(one, And):
            return any(excludes(each, other) for each in conjuncts(one))
        if isinstance(one, Not) and isinstance(neither := one.operands[0], And):
            return all(excludes(negate(each), other) for each in conjuncts(neither))
    return _contradict(a, b)


def _contradict(a: Term, b: Term) -> bool:
    if isinstance(a, IsZero) and isinstance(b, IsZero):  # as in `role == 0` and `role == 1`
        gaps = (join(a.operands[0], b.operands[0]).value for join in (add, subtract))
        return any(gap and gap % 2**32 for gap in gaps)
    mine, theirs = _comparison(a), _comparison(b)
    return bool(
        mine and theirs and mine.operands == theirs.operands and not _ORDERS[mine.about] & _ORDERS[theirs.about]
    )


def _comparison(test: Term) -> Function | None:
    """The comparison of floating-point numbers that it says is true."""
    inner = negate(test).operands[0] if isinstance(test, Not) and isinstance(negate(test), IsZero) else None
    return inner if isinstance(inner, Function) and inner.about in _ORDERS else None


def seem_exclusive(a: Term, b: Term) -> bool:
    """Trials find threads that meet each, and none that meets both. Two loads of one cell are taken to agree."""
    constants = {f for test in (a, b) for part in parts(test) for f in part.polynomial().values()}
    pool = sorted({sign * each + step for each, sign, step in product({0, *constants}, (1, -1), (-1, 0, 1))})
    random, outcomes, threads = Random(0), set[tuple[bool, bool]](), a.home.geometry.threads
    for _ in range(_TRIALS):
        thread = random.choice((random.randrange(threads), abs(random.choice(pool)) % threads))
        value = _trial(thread, cache(lambda _: random.choice(pool) * random.choice((1, 1, threads))))
        outcomes.add((bool(value(a)), bool(value(b))))
        if (True, True) in outcomes:
            return False
    return outcomes >= {(True, False), (False, True)}


def _trial(thread: int, pick: Callable[[object], int]) -> Callable[[Term], int]:
    @cache
    def value(term: Term) -> int:
        match term:
            case Term(known=True):
                return values_of(term)[thread]
            case Sum():
                return sum(factor * prod(map(value, atoms)) for atoms, factor in term.monomials)
            case Operation():
                return type(term).compute(*map(value, term.operands))
            case Function(about=str(operator), operands=(left, right)) if operator in BINARY:
                return BINARY[operator](value(left), value(right))
            case Function(about=Type(), operands=(converted,)):
                return value(converted)
            case Load(operands=(Address(about=Pointer() as cell), *_)):
                return pick((cell.region, *(value(each) if isinstance(each, Term) else each for each in cell.path)))
        return pick((term.about, *map(value, term.operands)) if isinstance(term, Function) else term)

    return value
