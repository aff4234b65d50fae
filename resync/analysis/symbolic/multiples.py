"""What divides a term, and so how many threads agree on a quotient or a comparison."""

from __future__ import annotations

from math import gcd

from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.polynomials import (
    add,
    block_size,
    complement,
    from_polynomial,
    multiply,
    rank,
    subtract,
    values_of,
)
from resync.analysis.symbolic.terms import (
    BLOCK,
    BitAnd,
    Extent,
    GridValue,
    IsZero,
    Maximum,
    Minimum,
    Not,
    Quotient,
    Remainder,
    RoundCount,
    Select,
    Setting,
    ShiftRight,
    Term,
    Test,
)

_MAX_ROUNDING_DEPTH = 10  # of a term that is searched for rounding


def ramp(term: Term) -> tuple[Term, Term, int] | None:
    """Read a term as `scale * (index + rest)` and a remainder, where the index counts threads."""
    home, polynomial = term.home, term.polynomial()
    scale = polynomial.get((home.thread_idx[0],), 0)
    if scale <= 0 or any(factor % scale for monomial, factor in polynomial.items() if monomial):
        return None
    whole = from_polynomial(home, {monomial: factor // scale for monomial, factor in polynomial.items()})
    rests = [(index, subtract(whole, index)) for index in (rank(home), home.thread_idx[0])]
    return *max(rests, key=lambda pair: (pair[1].proven, pair[1].likely)), scale


def coarsen(result: Term, term: Term, step: Term) -> None:
    """The result changes only where `term` passes a multiple of `step`, or zero if that is zero."""
    home, found = term.home, ramp(term)
    if not found:
        return
    index, rest, scale = found
    if scale > 1 and (step.value is None or step.value % scale):
        return
    step = step if step.value is None else home.constant(step.value // scale)
    proven, likely = min(rest.proven, step.proven), min(rest.likely, step.likely)
    width = home.block_dim[0] if index is home.thread_idx[0] else block_size(home)
    if not (is_multiple(rest, width) and is_multiple(step, width)):
        geometry = home.geometry
        is_linear = (index is rank(home) and not geometry.assumed) or (geometry.extents[0] or 1) % WARP == 0
        proven = min(proven, WARP if is_linear else 1, *(_power_of_two(alignment(each)) for each in (rest, step)))
        if not (step is home.zero and _seems_whole_blocks(rest, width)):
            likely = min(likely, WARP, *(_power_of_two(alignment(each, guess=True)) for each in (rest, step)))
    result.proven, result.likely = max(result.proven, proven), max(result.likely, likely)


def _power_of_two(number: int) -> int:
    return number & -number or BLOCK


def _seems_whole_blocks(term: Term, width: Term) -> bool:
    """It has the form of a bound that was padded. With the width unknown, a loop's stride is taken to be that."""
    sizes = [width]
    if width.value is None:
        stride = {
            m: factor for m, factor in term.polynomial().items() if any(isinstance(atom, RoundCount) for atom in m)
        }
        sizes += [atom for monomial in stride for atom in monomial if isinstance(atom, Setting)]
        sizes += [term.home.constant(factor) for m, factor in stride.items() if len(m) == 1 and factor % WARP == 0]
    return any(is_multiple(_modulo(term, size), size) for size in sizes)


def _modulo(term: Term, size: Term) -> Term:
    """A term that leaves the same remainder, with the usual ways of rounding undone."""
    total = term.home.zero
    for monomial, factor in term.polynomial().items():
        product = term.home.constant(factor)
        for atom in monomial:
            product = multiply(
                product, atom if atom.known or atom.depth > _MAX_ROUNDING_DEPTH else _unrounded(atom, size)
            )
        total = add(total, product)
    return total


def _unrounded(atom: Term, size: Term) -> Term:
    low_bits = subtract(size, atom.home.one)
    match atom:
        case BitAnd() if complement(low_bits) in atom.operands:
            return atom.home.zero
        case Remainder(operands=(dividend, divisor)) | BitAnd(operands=(dividend, divisor)):
            return _modulo(dividend, size) if divisor is (size if isinstance(atom, Remainder) else low_bits) else atom
        case Select(operands=(IsZero() as test, exact, rounded)) | Select(
            operands=(Not(operands=(IsZero() as test,)), rounded, exact)
        ):
            gap = add(subtract(rounded, exact), test.operands[0])  # `n % size ? n + size - n % size : n`
            return _modulo(rounded, size) if is_multiple(_modulo(gap, size), size) else atom
    return atom


def is_multiple(term: Term, width: Term) -> bool:
    if width.value:
        return alignment(term) % width.value == 0
    factors, scale = next(iter(width.polynomial().items()), ((), 1))
    return all(set(factors).issubset(monomial) and not factor % scale for monomial, factor in term.polynomial().items())


def alignment(term: Term, guess: bool = False) -> int:
    """A number that divides the term; 0 for zero. A guess takes blocks and unknown constants to be whole warps."""
    derived = term.home.derived
    if (alignment, term, guess) not in derived:
        common = 0
        for monomial, factor in term.polynomial().items():
            for atom in monomial:
                factor *= _factor_of(atom, guess)
            common = gcd(common, factor)
        derived[alignment, term, guess] = common
    found: int = derived[alignment, term, guess]
    return found


def _factor_of(atom: Term, guess: bool) -> int:
    match atom:
        case BitAnd(operands=(_, mask)) if mask.value:
            return mask.value & -mask.value
        case Minimum() | Maximum() | Select():
            return gcd(*(alignment(each, guess) for each in atom.operands[-2:]))
        case Setting() | Extent(axis=0) if guess:
            return WARP
    return 1


def is_natural(term: Term) -> bool:
    """It is proved not to be negative, short of overflow."""
    if term.known:
        return min(values_of(term)) >= 0
    if isinstance(term, (Quotient, Remainder, ShiftRight, Minimum)):
        return all(map(is_natural, term.operands))
    if isinstance(term, (Test, Extent, GridValue, RoundCount)):
        return True
    polynomial = term.polynomial()
    return (term,) not in polynomial and all(
        factor >= 0 and all(map(is_natural, m)) for m, factor in polynomial.items()
    )
