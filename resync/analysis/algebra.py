"""The operators of C++ on terms, simplified where that shows which threads agree."""

from __future__ import annotations

from resync.analysis.multiples import Multiples
from resync.analysis.terms import BLOCK, Term

BOOLEAN = {"negative", "zero", "not", "&&", "||"}


class Algebra(Multiples):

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

    def may_wrap(self, a: Term, b: Term) -> bool:
        is_per_thread = a.known and b.known and (a.value is None or b.value is None)
        return is_per_thread and not (self.is_plain(a) and self.is_plain(b))

    def inexact(self, term: Term) -> Term:
        result = self.make("inexact", (term,), (term,))
        result.exact = False
        return result

    def truth(self, term: Term) -> Term:
        if term.op in BOOLEAN:
            return term
        if term.op == "select":
            test, a, b = term.args
            if all(arm.value is not None or arm.op in BOOLEAN for arm in (a, b)):
                return self.select(test, self.truth(a), self.truth(b))
        return self.negate(self.operation("zero", term))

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
