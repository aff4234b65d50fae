"""Builds terms. Sums are kept as polynomials, so that `i - threadIdx.x` cancels."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import count
from math import gcd
from operator import attrgetter
from typing import Any

from resync.analysis.geometry import FULL_MASK, WARP, Geometry
from resync.analysis.terms import BLOCK, Monomial, Polynomial, Term, spread_of
from resync.syntax.arithmetic import BINARY

_MAX_DEPTH = 40
_MAX_MONOMIALS = 16
_INT_MAX = 2**31 - 1
_NEED_PLAIN_OPERANDS = {"/", "%", ">>", "min", "max", "zero"}
BOOLEAN = {"negative", "zero", "not", "&&", "||"}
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


class Algebra:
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

    def less_constant(self, term: Term) -> tuple[Term, int]:
        """A term as what it has besides a constant, plus that."""
        constant = term.polynomial().get((), 0)
        return self.binary("-", term, self.constant(constant)), constant

    def binary(self, op: str, a: Term, b: Term) -> Term:
        result = self.results.get((op, a, b))
        if result is None:
            result = self.results[op, a, b] = self.work_out(op, a, b)
        return result

    def work_out(self, op: str, a: Term, b: Term) -> Term:
        if op == "-" and b.op == "%":
            return self.less_remainder(a, b)
        if op == "-" and b.op == "&" and b.args[0] is a and not a.known:  # `n - (n & 31)`
            return self.binary("&", a, self.complement(b.args[1]))
        if op in ("+", "-"):
            return self.add(a, b, 1 if op == "+" else -1)
        if op == "*":
            return self.multiply(a, b)
        if op == "<<" and b.value is not None and 0 <= b.value < 64:
            return self.multiply(a, self.constant(1 << b.value))
        if op in ("==", "!="):
            difference = self.subtract(*sorted((a, b), key=lambda term: (term.value is not None, term.serial)))
            equal = self.negate(difference) if difference.op in BOOLEAN else self.operation("zero", difference)
            return equal if op == "==" else self.negate(equal)
        if op in ("<", ">", "<=", ">="):
            less = self.less(a, b) if op in ("<", ">=") else self.less(b, a)
            return less if op in ("<", ">") else self.negate(less)
        if op == "/" and b is self.one:
            return a
        if not a.known and b.value and (low := self.low_bits(op, a, b.value)):
            return low
        result = self.operation(op, a, b)
        if op == "/" and not result.known:
            self.coarsen(result, a, b)
        elif op in (">>", "&") and not result.known and b.value and b.value < 2**64:
            self.coarsen(result, a, self.constant(1 << min(b.value, 40) if op == ">>" else b.value & -b.value))
        return result

    def less_remainder(self, a: Term, remainder: Term) -> Term:
        """`n - n % m` is a multiple of `m`, and `i - i % blockDim.x` is where the block starts."""
        dividend, divisor = remainder.args
        if dividend is a and not a.known:
            return self.multiply(divisor, self.binary("/", a, divisor))
        is_whole = remainder.known and remainder.exact and self.values(remainder) == self.values(dividend)
        return self.subtract(a, dividend if is_whole else remainder)

    def low_bits(self, op: str, a: Term, divisor: int) -> Term | None:
        """`(base + tid) % 32` is `tid % 32` when the base is a multiple of 32."""
        if op != "%" and not (op == "&" and divisor > 0 and divisor & (divisor + 1) == 0):
            return None
        known, rest = self.split(a)
        if self.alignment(rest, guess=False) % (divisor + (op == "&")) or min(self.values(known)) < 0:
            return None
        return self.operation(op, known, self.constant(divisor))

    def less(self, a: Term, b: Term) -> Term:
        if (a is self.rank and b is self.block_size) or (a, b) in zip(self.thread_idx, self.block_dim, strict=True):
            return self.one
        difference = self.subtract(a, b)
        result = self.operation("negative", self.inexact(difference) if self.may_wrap(a, b) else difference)
        if not result.known and result.likely < BLOCK:
            mirrored = self.subtract(self.constant(-1), difference)
            self.coarsen(result, difference if self.ramp(difference) else mirrored, self.zero)
        return result

    def is_plain(self, term: Term, signed: bool = False) -> bool:
        """Its values read the same as `int` and as `unsigned`. Types are not tracked, so others may have wrapped."""
        values = self.values(term)
        return max(values) <= _INT_MAX and min(values) >= (-_INT_MAX if signed else 0)

    def may_wrap(self, a: Term, b: Term) -> bool:
        is_per_thread = a.known and b.known and (a.value is None or b.value is None)
        return is_per_thread and not (self.is_plain(a) and self.is_plain(b))

    def inexact(self, term: Term) -> Term:
        result = self.make("inexact", (term,), (term,))
        result.exact = False
        return result

    def ramp(self, term: Term) -> tuple[Term, Term, int] | None:
        """Read a term as `scale * (index + rest)` and a remainder, where the index counts threads."""
        polynomial = term.polynomial()
        scale = polynomial.get((self.thread_idx[0],), 0)
        if scale <= 0 or any(factor % scale for monomial, factor in polynomial.items() if monomial):
            return None
        whole = self.from_polynomial({monomial: factor // scale for monomial, factor in polynomial.items()})
        rests = [(index, self.subtract(whole, index)) for index in (self.rank, self.thread_idx[0])]
        return *max(rests, key=lambda pair: (pair[1].proven, pair[1].likely)), scale

    def coarsen(self, result: Term, term: Term, step: Term) -> None:
        """The result changes only where `term` passes a multiple of `step`, or zero if that is zero."""
        if not (ramp := self.ramp(term)):
            return
        index, rest, scale = ramp
        if step.value is not None and step.value % scale:
            return
        step = self.constant(step.value // scale) if step.value is not None else step
        if scale > 1 and step.value is None:
            return
        proven, likely = min(rest.proven, step.proven), min(rest.likely, step.likely)
        width = self.block_dim[0] if index is self.thread_idx[0] else self.block_size
        if not (self.is_multiple(rest, width) and self.is_multiple(step, width)):
            is_linear = (index is self.rank and not self.geometry.assumed) or (
                self.geometry.extents[0] or 1
            ) % WARP == 0
            proven = min(
                proven, WARP if is_linear else 1, *(self.alignment(t, guess=False, binary=True) for t in (rest, step))
            )
            if not (step is self.zero and width.value is None and self.seems_whole_blocks(rest, width)):
                likely = min(likely, WARP, *(self.alignment(t, guess=True, binary=True) for t in (rest, step)))
        result.proven, result.likely = max(result.proven, proven), max(result.likely, likely)

    def seems_whole_blocks(self, term: Term, width: Term) -> bool:
        """For a block of unknown width: a loop's constant stride is taken to be that, and it to be a power of two."""
        stride = {m: factor for m, factor in term.polynomial().items() if any(atom.op == "round" for atom in m)}
        sizes = [width, *(atom for monomial in stride for atom in monomial if atom.op == "setting")]
        sizes += [self.constant(factor) for m, factor in stride.items() if len(m) == 1 and factor % WARP == 0]
        return any(self.is_multiple(self.from_polynomial(self.less_rounded(term, size)), size) for size in sizes)

    def less_rounded(self, term: Term, size: Term) -> Polynomial:
        """A sum without its parts of the form `n & ~(size - 1)`."""
        mask = self.complement(self.subtract(size, self.one))
        parts = term.polynomial().items()
        return {m: factor for m, factor in parts if not any(atom.op == "&" and mask in atom.args for atom in m)}

    def is_multiple(self, term: Term, width: Term) -> bool:
        if width.value:
            return self.alignment(term, guess=False) % width.value == 0
        factors = set(next(iter(width.polynomial()), ()))
        scale = next(iter(width.polynomial().values()), 1)
        return all(factors.issubset(monomial) and not factor % scale for monomial, factor in term.polynomial().items())

    def alignment(self, term: Term, guess: bool, binary: bool = False) -> int:
        """A number that divides the term; 0 for zero. A guess takes blocks and unknown constants to be whole warps."""
        if (common := self.alignments.get((term, guess))) is None:
            common = self.alignments[term, guess] = self.common_factor(term, guess)
        return (common & -common or BLOCK) if binary else common

    def common_factor(self, term: Term, guess: bool) -> int:
        common = 0
        for monomial, factor in term.polynomial().items():
            for atom in monomial:
                if atom.op == "&" and atom.args[1].value:
                    factor *= atom.args[1].value & -atom.args[1].value
                elif atom.op in ("min", "max", "select"):
                    factor *= gcd(*(self.alignment(arg, guess) for arg in atom.args[-2:]))
                elif guess and atom.op in ("extent0", "setting"):
                    factor *= WARP
            common = gcd(common, factor)
        return common

    def truth(self, term: Term) -> Term:
        if term.op in BOOLEAN:
            return term
        if term.op == "select":
            test, a, b = term.args
            if all(arm.value is not None or arm.op in BOOLEAN for arm in (a, b)):
                return self.select(test, self.truth(a), self.truth(b))
        return self.negate(self.operation("zero", term))

    def complement(self, term: Term) -> Term:
        return self.binary("^", term, self.constant(FULL_MASK))

    def negate(self, term: Term) -> Term:
        return term.args[0] if term.op == "not" else self.operation("not", term)

    def both(self, a: Term, b: Term) -> Term:
        if a.value is not None or b.value is not None:
            return self.zero if self.zero in (a, b) else b if a.value else a
        return a if a is b else self.operation("&&", a, b)

    def either(self, a: Term, b: Term) -> Term:
        return self.negate(self.both(self.negate(a), self.negate(b)))

    def select(self, test: Term, a: Term, b: Term) -> Term:
        if a is b or test.value is not None:
            return a if test.value else b
        if all(arm.value in (0, 1) or arm.op in BOOLEAN for arm in (a, b)):
            if a.value is not None:
                return self.either(test, b) if a.value else self.both(self.negate(test), b)
            if b.value is not None:
                return self.either(self.negate(test), a) if b.value else self.both(test, a)
        if a.op == "sum" or b.op == "sum":  # keep what the two have in common outside, where it can cancel
            other = b.polynomial()
            common = self.from_polynomial({m: f for m, f in a.polynomial().items() if m and other.get(m) == f})
            if common is not self.zero:
                return self.add(
                    common, self.operation("select", test, self.subtract(a, common), self.subtract(b, common))
                )
        return self.operation("select", test, a, b)
