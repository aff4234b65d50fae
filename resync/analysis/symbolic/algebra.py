"""The operators of C++ on terms, simplified where that shows which threads agree."""

from __future__ import annotations

from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.multiples import alignment, coarsen, likely_sign_spread, ramp, walks_whole_rows
from resync.analysis.symbolic.polynomials import (
    add,
    block_size,
    complement,
    from_polynomial,
    multiply,
    operation,
    rank,
    split,
    subtract,
    values_of,
)
from resync.analysis.symbolic.terms import (
    BLOCK,
    And,
    BitAnd,
    BitOr,
    BitXor,
    Constant,
    IsZero,
    Negative,
    Not,
    Operation,
    Quotient,
    Remainder,
    Select,
    ShiftLeft,
    ShiftRight,
    Sum,
    Term,
    Test,
    Wrapped,
    parts,
)

_OPERATIONS: dict[str, type[Operation]] = {"/": Quotient, "%": Remainder, "<<": ShiftLeft, ">>": ShiftRight}
_OPERATIONS |= {"&": BitAnd, "|": BitOr, "^": BitXor}
_WIDEST_STEP = 40  # bits, past which a shift leaves every thread with the same


def fitted(term: Term, bits: int, is_signed: bool) -> Term:
    """Its value as an integer of a type, where that is known."""
    if not term.known:
        return term
    home, least = term.home, -(1 << (bits - 1)) if is_signed else 0
    if (fitted, term) not in home.derived:
        values = [term.value] if term.value is not None else values_of(term)
        home.derived[fitted, term] = min(values), max(values)
    low, high = home.derived[fitted, term]
    fits = least <= low and high < least + (1 << bits)
    return term if fits else operation(Wrapped, term, home.constant(least), home.constant(1 << bits))


def binary(operator: str, a: Term, b: Term) -> Term:
    """A dividend that is not known is taken not to be negative."""
    if operator == "+":
        return add(a, b)
    if operator == "*":
        return multiply(a, b)
    derived = a.home.derived
    result: Term | None = derived.get((operator, a, b))
    if result is None:
        result = derived[operator, a, b] = _work_out(operator, a, b)
    return result


def _work_out(operator: str, a: Term, b: Term) -> Term:
    match operator:
        case "-":
            return _difference(a, b)
        case "<<" if b.value is not None and 0 <= b.value < 64:
            return multiply(a, a.home.constant(1 << b.value))
        case "==" | "!=":
            difference = subtract(*sorted((a, b), key=lambda term: (term.value is not None, term.serial)))
            equal = negate(truth(difference))
            return equal if operator == "==" else negate(equal)
        case "<" | ">" | "<=" | ">=":
            is_less = _less(a, b) if operator in ("<", ">=") else _less(b, a)
            return is_less if operator in ("<", ">") else negate(is_less)
        case "&" if b.value and b.value > 0 and isinstance(word := _unblurred(a), (Select, BitOr, BitXor, BitAnd)):
            return _masked(word, b)
        case "&" if b.value and b.value.bit_count() == 1 and (words := _flags_in(_unblurred(a))):
            result = _coarsened("&", a, b)
            result.likely = max(result.likely, min(binary("&", each, b).likely for each in words))
            return result
        case "/" if b.value == 1:
            return a
    return (not a.known and _low_bits(operator, a, b.value or 0)) or _coarsened(operator, a, b)


def _coarsened(operator: str, a: Term, b: Term) -> Term:
    result = operation(_OPERATIONS[operator], a, b)
    if not result.known and operator == "/":
        coarsen(result, a, b)
        if isinstance(a, Remainder) and alignment(a.operands[1], guess=True) % WARP == 0:  # a warp's number in its team
            result.likely = max(result.likely, min(WARP, a.operands[1].likely, binary("/", a.operands[0], b).likely))
    elif not result.known and operator in (">>", "&") and b.value and (operator == "&" or b.value > 0):
        coarsen(result, a, a.home.constant(1 << min(b.value, _WIDEST_STEP) if operator == ">>" else b.value & -b.value))
    return result


def _unblurred(term: Term) -> Term:
    """Some bits of a word may have a short history, though the whole was blurred for its length."""
    return term.about if type(term) is Term and isinstance(term.about, Term) and not term.home.is_strict else term


def _masked(flags: Select | BitOr | BitXor | BitAnd, mask: Term) -> Term:
    whole, bits = _coarsened("&", flags, mask), _some_bits(flags, mask)
    if isinstance(flags, BitOr) and bits in (binary("&", each, mask) for each in flags.operands):
        return bits  # the other side has none of them
    return max(whole, bits, key=lambda term: (term.value is not None, term.likely))


def _flags_in(term: Term) -> list[Term]:
    """The words of flags in what loops have changed. Nothing says that they changed the bit that is tested."""
    if not isinstance(term, Sum) or term.known or any(len(m) != 1 or factor != 1 for m, factor in term.monomials):
        return []
    kinds = {each: set(map(type, parts(each, _shares))) for each in term.operands}
    words = [each for each in kinds if not kinds[each] <= {Term, Constant, Select, Sum}]
    return words if all(BitOr in kinds[each] for each in words) else []


def _shares(term: Term) -> tuple[Term, ...]:
    """What its value is picked, masked or added up from."""
    if (whole := _unblurred(term)) is not term:
        return (whole,)
    return term.operands[1:] if isinstance(term, Select) else term.operands if isinstance(term, (Sum, BitAnd)) else ()


def _some_bits(flags: Select | BitOr | BitXor | BitAnd, mask: Term) -> Term:
    """Threads may agree on some bits of a word and not on others."""
    if isinstance(flags, Select):
        return select(flags.operands[0], *(binary("&", arm, mask) for arm in flags.operands[1:]))
    (left, right), zero = (binary("&", each, mask) for each in flags.operands), mask.home.zero
    if isinstance(flags, BitAnd):
        return zero if zero in (left, right) else left if right is mask else operation(BitAnd, left, right)
    return left if right is zero else right if left is zero else operation(type(flags), left, right)


def _difference(a: Term, b: Term) -> Term:
    """`n - n % m` is a multiple of `m`, and `i - i % blockDim.x` is where the block starts."""
    match b:
        case Remainder(operands=(dividend, divisor)) if dividend is a and not a.known:
            return multiply(divisor, binary("/", a, divisor))
        case Remainder(operands=(dividend, _)) if b.known and b.exact and values_of(b) == values_of(dividend):
            return subtract(a, dividend)
        case BitAnd(operands=(whole, mask)) if whole is a and not a.known:  # `n - (n & 31)`
            return binary("&", a, complement(mask))
    return subtract(a, b)


def _low_bits(operator: str, a: Term, divisor: int) -> Term | None:
    """`(base + tid) % 32` is `tid % 32` when the base is a multiple of 32."""
    if divisor <= 0 or not (operator == "%" or (operator == "&" and divisor & (divisor + 1) == 0)):
        return None
    known, rest = split(a)
    if alignment(rest) % (divisor + (operator == "&")) or min(values_of(known)) < 0:
        return None
    return operation(_OPERATIONS[operator], known, a.home.constant(divisor))


def _less(a: Term, b: Term) -> Term:
    home = a.home
    if (a is rank(home) and b is block_size(home)) or (a, b) in zip(home.thread_idx, home.block_dim, strict=True):
        return home.one
    difference = subtract(a, b)
    result = operation(Negative, difference)
    if not result.known and result.likely < BLOCK:
        coarsen(result, difference if ramp(difference) else complement(difference), home.zero)
        result.likely = max(result.likely, likely_sign_spread(difference))
        if walks_whole_rows(difference):
            result.likely = max(result.likely, split(difference)[1].likely)
    return result


def _is_boolean(term: Term) -> bool:
    return isinstance(term, Test) or term.value in (0, 1)


def truth(term: Term) -> Term:
    if isinstance(term, Test):
        return term
    if isinstance(term, Select):
        test, a, b = term.operands
        if a.home.zero in (a, b) or all(
            arm.value is not None or isinstance(arm, Test) or _is_choice_of_tests(arm) for arm in (a, b)
        ):
            return select(test, truth(a), truth(b))
    return negate(operation(IsZero, term))


def _is_choice_of_tests(term: Term) -> bool:
    return isinstance(term, Select) and all(_is_boolean(arm) or _is_choice_of_tests(arm) for arm in term.operands[1:])


def negate(term: Term) -> Term:
    return term.operands[0] if isinstance(term, Not) else operation(Not, term)


def both(a: Term, b: Term, may_blur: bool = True) -> Term:
    if a.value is not None or b.value is not None:
        return a.home.zero if a.home.zero in (a, b) else b if a.value else a
    return a if a is b else operation(And, a, b, may_blur=may_blur)


def in_both(a: Term, b: Term) -> Term:
    """For sets of lanes, which are compared with each other, and so keep their form however deep it is."""
    return both(a, b, may_blur=False)


def either(a: Term, b: Term) -> Term:
    return negate(both(negate(a), negate(b)))


def conjuncts(term: Term) -> list[Term]:
    return [part for operand in term.operands for part in conjuncts(operand)] if isinstance(term, And) else [term]


def select(test: Term, a: Term, b: Term) -> Term:
    if a is b or test.value is not None:
        return a if test.value else b
    if _is_boolean(a) and _is_boolean(b):
        if a.value is not None:
            return either(test, b) if a.value else both(negate(test), b)
        if b.value is not None:
            return either(negate(test), a) if b.value else both(test, a)
    if isinstance(a, Sum) or isinstance(b, Sum):  # keep what the two have in common outside, where it can cancel
        other = b.polynomial()
        common = from_polynomial(a.home, {m: f for m, f in a.polynomial().items() if m and other.get(m) == f})
        if common is not a.home.zero:
            return add(common, operation(Select, test, subtract(a, common), subtract(b, common)))
    return operation(Select, test, a, b)
