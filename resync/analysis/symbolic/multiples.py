"""What divides a term, and so how many threads agree on a quotient or a comparison."""

from __future__ import annotations

from math import gcd, lcm
from typing import NamedTuple

from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.polynomials import (
    add,
    block_size,
    complement,
    from_polynomial,
    multiply,
    rank,
    split,
    subtract,
    values_of,
)
from resync.analysis.symbolic.terms import (
    BLOCK,
    And,
    BitAnd,
    Extent,
    GridValue,
    IsZero,
    Maximum,
    Minimum,
    Not,
    Parameter,
    Quotient,
    Remainder,
    RoundCount,
    Select,
    Setting,
    ShiftLeft,
    ShiftRight,
    Term,
    Test,
    parts,
    spread_of,
)

_MAX_ROUNDING_DEPTH = 10  # of a term that is searched for rounding


class Divisors(NamedTuple):
    """What a kernel's argument is a multiple of."""

    number: int = 1
    block_width: bool = False
    fields: tuple[tuple[str, Divisors], ...] = ()  # of an object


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


def likely_sign_spread(difference: Term) -> int:
    """How many lanes most likely agree on whether it is negative, whatever form their index has."""
    index, rest = split(difference)
    is_strided = any(map(_is_progress, rest.operands))
    if (
        is_strided
        and any(isinstance(part, Setting) for part in parts(rest))
        and all(map(_is_fixed_by_build, rest.operands))
    ):
        return WARP  # whoever picks the constants of a loop can make it end with the warp
    if index.value is not None or (step := alignment(rest)) < 2:
        return 1
    return min(WARP, rest.likely, spread_of([value // step for value in values_of(index)]))


def walks_whole_rows(difference: Term) -> bool:
    """A loop starts each block at a row whose length is an argument, and steps by whole rows.

    Only a block that is as wide as a row covers one that way, so its threads most likely leave the loop together.
    """
    index, rest = split(difference)
    if index not in (rank(index.home), index.home.thread_idx[0]):
        return False
    added = {m: factor for m, factor in rest.polynomial().items() if factor > 0 and factor % WARP}
    made_of = [{part for atom in monomial for part in parts(atom)} for monomial in added]
    rows = [each for each in made_of if any(isinstance(part, Parameter) for part in each)]
    rows = [each for each in rows if not any(isinstance(part, Extent) for part in each)]
    is_stride = [any(isinstance(part, RoundCount) for part in each) for each in rows]
    has_both = any(is_stride) and not all(is_stride)
    return has_both and any(isinstance(part, Parameter) for part in set.intersection(*rows))


def is_tunable(term: Term) -> bool:
    """It is a constant that is not in view, or is worked out from such."""
    leaves = [part for part in parts(term) if not part.operands and part.value is None]
    return bool(leaves) and all(isinstance(leaf, (Setting, Extent)) for leaf in leaves)


def _is_fixed_by_build(atom: Term) -> bool:
    return atom.known or _is_progress(atom) or is_tunable(atom)


def _is_progress(atom: Term) -> bool:
    """How far a loop has come, whether or not its stride was worked out."""
    return type(atom) in (RoundCount, Term) and atom.likely == BLOCK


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
    return any(seems_multiple(term, size) for size in sizes)


def seems_multiple(term: Term, size: Term) -> bool:
    return is_multiple(_modulo(term, size), size)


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
    if any(is_multiple(divisor, size) for divisor in atom.home.divisors.get(atom, ())):
        return atom.home.zero
    match atom:
        case BitAnd() if complement(low_bits) in atom.operands:
            return atom.home.zero
        case Remainder(operands=(dividend, divisor)) | BitAnd(operands=(dividend, divisor)):
            return _modulo(dividend, size) if divisor is (size if isinstance(atom, Remainder) else low_bits) else atom
        case Select(operands=(IsZero() as test, exact, rounded)) | Select(
            operands=(Not(operands=(IsZero() as test,)), rounded, exact)
        ):
            gap = add(subtract(rounded, exact), test.operands[0])  # `n % size ? n + size - n % size : n`
            return _modulo(rounded, size) if seems_multiple(gap, size) else atom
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
    if guess and atom in atom.home.divisors:
        stated = (divisor.value or (WARP if is_tunable(divisor) else 1) for divisor in atom.home.divisors[atom])
        return lcm(*stated, WARP if isinstance(atom, Setting) else 1)
    match atom:
        case BitAnd(operands=(_, mask)) if mask.value:
            return mask.value & -mask.value
        case Minimum() | Maximum() | Select():
            return gcd(*(alignment(each, guess) for each in atom.operands[-2:]))
        case Setting() | Extent(axis=0) if guess:
            return WARP
        case Quotient() | ShiftRight() | ShiftLeft() if guess and is_tunable(atom):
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


def take_for_granted(condition: Term) -> None:
    """Learn what divides what from an assertion. Only guesses rest on that."""
    for part in parts(condition, lambda term: term.operands if isinstance(term, And) else ()):
        match part:
            case IsZero(operands=(Remainder(operands=(whole, divisor)),)):
                note_divisor(whole, divisor)
            case IsZero(operands=(BitAnd(operands=(whole, low_bits)),)) if (
                not (low_bits.value or 0) & (low_bits.value or 0) + 1
            ):
                note_divisor(whole, add(low_bits, whole.home.one))


def note_divisor(whole: Term, divisor: Term) -> None:
    if not whole.known and divisor.value not in (0, 1) and whole not in parts(divisor):
        whole.home.divisors.setdefault(whole, set()).add(divisor)
        whole.home.derived.pop((alignment, whole, True), None)
