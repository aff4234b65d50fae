"""Arithmetic and conversions, as the types of their operands have them."""

from __future__ import annotations

from resync.analysis.interpret.pointers import cast, compared, moved, unit_of
from resync.analysis.interpret.run import Run
from resync.analysis.symbolic.algebra import binary, fitted, truth
from resync.analysis.symbolic.multiples import alignment, is_natural
from resync.analysis.symbolic.places import Address, Load, address_of
from resync.analysis.symbolic.polynomials import function, split, subtract
from resync.analysis.symbolic.terms import BLOCK, Extent, GridValue, Negative, Not, RoundCount, Sum, Term
from resync.semantics.types import BOOL, INT, Array, Number, Pointer, Type, Unknown, as_number
from resync.semantics.values import COMPARISONS

_KEEP_LOW_BITS = (
    "+",
    "-",
    "*",
    "<<",
    "&",
    "|",
    "^",
)  # the low bits of their result follow from those of their operands


def exactly(run: Run, value: Term, number: Number) -> Term:
    """Its value as an integer of a type, where a term gives that only up to a multiple of its range."""
    if value.known:
        return fitted(value, 8 * number.size, number.is_signed)
    may_wrap = run.is_strict and not number.is_signed and value.proven < BLOCK and isinstance(value, Sum)
    return function(run.terms, number, value) if may_wrap and any(f < 0 for f in value.polynomial().values()) else value


def convert(run: Run, value: Term, given: Type, wanted: Type) -> Term:
    source, target = as_number(given), as_number(wanted)
    if source is target and source and source.size >= INT.size:
        return value
    if isinstance(wanted, Pointer) and not source:
        return cast(run, value, given.to if isinstance(given, Pointer) else given, wanted.to)
    if target is BOOL:
        return truth(exactly(run, value, source) if source and value.known else value)
    if not source or not target:
        is_vague = isinstance(given, Unknown) or isinstance(wanted, Unknown)
        return (
            function(run.terms, wanted, value)
            if (is_vague and run.is_strict) or (target and target.is_floating)
            else value
        )
    if source.is_floating or target.is_floating:
        return value if source is target else function(run.terms, target, value)
    return _between_integers(run, value, source, target)


def _between_integers(run: Run, value: Term, source: Number, target: Number) -> Term:
    if target.size < INT.size and source is not BOOL and not value.known:
        return function(run.terms, target, value) if run.is_strict else value
    if run.is_strict and source.size != target.size and _may_lose_bits(value, source, target):
        return function(run.terms, min(source, target, key=lambda each: each.size), value)
    return (
        exactly(run, value, target)
        if target.size < INT.size
        else exactly(run, value, source) if source.size < target.size else value
    )


def _may_lose_bits(value: Term, source: Number, target: Number) -> bool:
    """A thread's own data need not fit the narrower type, nor an unsigned sum of it its own."""
    atoms = value.operands if isinstance(value, Sum) else (value,) if source.size > target.size else ()
    is_cut = source.size > target.size or (not source.is_signed and source.size >= INT.size)
    return is_cut and any(not atom.known and atom.proven < BLOCK for atom in atoms)


def calculate(
    run: Run, operator: str, left: Term, right: Term, types: tuple[Type, Type], common: Number | None
) -> Term:
    if isinstance(types[0], Pointer) or (not common and isinstance(left, Address)):
        return _on_pointer(run, operator, left, right, types)
    if not common or common.is_floating:
        return _on_others(run, operator, left, right, types)
    left, right = convert(run, left, types[0], common), convert(run, right, types[1], common)
    if operator == "&":  # in one form, whichever sign its constant was written with
        left, right = (fitted(each, 8 * common.size, True) if each.value else each for each in (left, right))
    if operator in _KEEP_LOW_BITS:
        return binary(operator, left, right)
    left, right = exactly(run, left, common), exactly(run, right, common)
    if not common.is_signed:
        left, right = (
            function(run.terms, common, each) if _wrapping_matters(run, operator, each, other) else each
            for each, other in ((left, right), (right, left))
        )
    rounds_to_zero = (
        operator in ("/", "%") and run.is_strict and common.is_signed and not left.known and not is_natural(left)
    )
    if rounds_to_zero and left.proven < BLOCK:
        return function(run.terms, operator, left, right)
    return _with_signedness(binary(operator, left, right), common)


def _with_signedness(result: Term, common: Number) -> Term:
    test = result.operands[0] if isinstance(result, Not) else result
    if result.home.is_strict and isinstance(test, Negative):
        result.home.signedness.setdefault(test, set()).add(common.is_signed)
    return result


def _wrapping_matters(run: Run, operator: str, value: Term, other: Term) -> bool:
    """An unsigned sum of data wraps round, so `6 * x % 3` need not be 0, and `x + 1 < x` may hold."""
    if not isinstance(value, Sum) or value.known or operator in ("==", "!="):
        return False
    if operator not in COMPARISONS and (operator == ">>" or (other.value or 0).bit_count() == 1):
        return False  # a power of two divides the range
    data = [atom for atom in value.operands if not (atom.known or isinstance(atom, (Extent, GridValue, RoundCount)))]
    if operator == "%" and data and other.value and alignment(split(value)[1]) % other.value == 0:
        return True
    is_cancelled = operator in COMPARISONS and not set(data).isdisjoint((other, *other.operands))
    return (run.is_strict or is_cancelled) and any(_is_hashlike(run, atom) for atom in data)


def _is_hashlike(run: Run, atom: Term) -> bool:
    """Each thread has its own, which may be anywhere in the range."""
    return atom.proven < BLOCK if run.is_strict else atom.likely == 1 and isinstance(atom, Load)


def _on_others(run: Run, operator: str, left: Term, right: Term, types: tuple[Type, Type]) -> Term:
    """Floating-point numbers, and types that are not known. A trusting run takes the latter for integers."""
    numbers = [as_number(each) for each in types]
    seem_integers = all(
        not n.is_floating if n else isinstance(each, Unknown) for n, each in zip(numbers, types, strict=True)
    )
    is_test = all(numbers) and operator in ("==", "!=") and right is run.terms.zero
    if is_test or (seem_integers and not run.is_strict):
        return binary(operator, left, right)
    result = function(run.terms, operator, left, right)
    return truth(result) if operator in COMPARISONS else result


def _on_pointer(run: Run, operator: str, left: Term, right: Term, types: tuple[Type, Type]) -> Term:
    element = types[0].to if isinstance(types[0], Pointer) else types[0]
    if operator in ("+", "-") and not isinstance(types[1], Pointer) and not isinstance(right, Address):
        start = run.memory.pointee(left, unit=unit_of(element))
        return address_of(
            run.terms, moved(start, right if operator == "+" else subtract(run.terms.zero, right), element)
        )
    if operator == "-" and isinstance(element, Array):
        return function(run.terms, "rows between", binary("-", *compared(left, right)))
    return binary(operator, *compared(left, right))
