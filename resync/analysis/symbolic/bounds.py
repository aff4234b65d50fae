"""How small a value can be."""

from __future__ import annotations

from math import inf, prod

from resync.analysis.symbolic.places import Load
from resync.analysis.symbolic.polynomials import values_of
from resync.analysis.symbolic.terms import (
    Extent,
    GridValue,
    Maximum,
    Minimum,
    Quotient,
    Remainder,
    RoundCount,
    Select,
    ShiftRight,
    Sum,
    Term,
    Test,
)


def least(term: Term, data: float = -inf) -> float:
    """Short of overflow, if arguments, loads and constants that are not in view are at least `data`."""
    if (least, term, data) not in term.home.derived:
        term.home.derived[least, term, data] = _least(term, data)
    found: float = term.home.derived[least, term, data]
    return found


def _least(term: Term, data: float) -> float:
    if term.known:
        return min(values_of(term))
    match term:
        case Extent() | GridValue(about=("gridDim", _)):
            return 1
        case GridValue() | RoundCount() | Test():
            return 0
        case Sum():
            return sum(_least_product([least(atom, data) for atom in atoms], f) for atoms, f in term.monomials)
        case Select(operands=(_, *choices)) | Minimum(operands=(*choices,)):
            return min(least(each, data) for each in choices)
        case Quotient() | Remainder() | ShiftRight() if all(least(each, data) >= 0 for each in term.operands):
            return 0
        case Maximum():
            return max(least(each, data) for each in term.operands)
    is_made_of_naturals = isinstance(term, Load) or all(least(each, data) >= 0 for each in term.operands)
    return data if is_made_of_naturals else -inf


def _least_product(atoms: list[float], factor: int) -> float:
    return factor * prod(atoms) if not atoms or (factor > 0 and min(atoms) >= 0) else -inf
