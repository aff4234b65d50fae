"""Symbolic values.

A value's *spread* is the size of the aligned groups of threads that agree on it: 1 if it is divergent, 32 if it is
the same across each warp, BLOCK if it is the same across the block. Each term has two. `proven` takes whatever is
unknown to be divergent, and is what repairs rely on. `likely` takes it to be uniform, so that a value below BLOCK is
evidence of divergence, and is what findings rely on.

An integer's term equals its value up to a multiple of 2**32, which keeps sums as sums. `algebra.fitted` gives the value
itself where an operator needs that.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any, ClassVar, TypeVar

from resync.analysis.symbolic.geometry import WARP, Geometry, cycle
from resync.syntax.arithmetic import BINARY

BLOCK = 2048
Monomial = tuple["Term", ...]
Polynomial = dict[Monomial, int]
T = TypeVar("T", bound="Term")


class Term:
    """Terms are interned, so equal ones are identical. One of this very class is a symbol with nothing more to it."""

    __slots__ = (
        "about",
        "by_warp",
        "depth",
        "exact",
        "home",
        "known",
        "likely",
        "operands",
        "proven",
        "serial",
        "value",
        "values",
    )
    is_computable: ClassVar[bool] = False  # for each thread, if its operands are

    def __init__(
        self, home: Terms, proven: int, likely: int, operands: tuple[Term, ...] = (), about: Any = None
    ) -> None:
        self.home, self.serial, self.proven, self.likely = home, next(home.serials), proven, likely
        self.by_warp = likely < BLOCK  # it likely differs between the threads that have one lane's number
        self.operands: tuple[Term, ...] = operands
        self.about = about  # what else sets it apart; each kind gives that a name
        self.value: int | None = None  # of a constant
        self.known = False  # can be evaluated for each thread
        self.exact = True  # and the result does not hang on a guessed block
        self.values: list[int] | None = None
        self.depth = 0

    def __repr__(self) -> str:
        return f"{type(self).__name__}#{self.serial}" if self.value is None else str(self.value)

    def polynomial(self) -> Polynomial:
        if self.value is not None:
            return {(): self.value} if self.value else {}
        return {(self,): 1}


class Constant(Term):
    __slots__ = ()


class Undefined(Term):
    """What a variable holds before it is set."""

    __slots__ = ()


class Parameter(Term):
    """An argument of the function that a run starts in."""

    __slots__ = ()


class Setting(Term):
    """A constant whose value is not in view."""

    __slots__ = ()


class Ticket(Term):
    """What an atomic counter gave, which differs in every thread."""

    __slots__ = ()


class RoundCount(Term):
    """How many rounds of a loop have gone before."""

    __slots__ = ()


class GridValue(Term):
    """A field of `blockIdx` or `gridDim`."""

    __slots__ = ()


class OnAxis(Term):
    __slots__ = ()

    @property
    def axis(self) -> int:
        return int(self.about)


class Extent(OnAxis):
    """A field of `blockDim` that no launch gives."""

    __slots__ = ()


class Coordinate(OnAxis):
    """A field of `threadIdx`."""

    __slots__ = ()


class Lane(Term):
    __slots__ = ()


class Function(Term):
    """Of its operands alone, by some rule that is not followed."""

    __slots__ = ()


class Doubted(Term):
    """It may have been changed, but nothing says so. That voids what was proven of it, and is no evidence."""

    __slots__ = ()


class Lost(Term):
    """Marks a variable that may hold anything. No expression has it as its value."""

    __slots__ = ()


class Sum(Term):
    __slots__ = ()
    is_computable = True

    @property
    def monomials(self) -> tuple[tuple[Monomial, int], ...]:
        found: tuple[tuple[Monomial, int], ...] = self.about
        return found

    def polynomial(self) -> Polynomial:
        return dict(self.about)


class Operation(Term):
    __slots__ = ()
    is_computable = True
    compute: ClassVar[Callable[..., int]]


class Test(Operation):
    """It is 0 or 1."""

    __slots__ = ()


class Negative(Test):
    __slots__ = ()
    compute = staticmethod(lambda a: a < 0)


class IsZero(Test):
    __slots__ = ()
    compute = staticmethod(lambda a: a == 0)


class Not(Test):
    __slots__ = ()
    compute = staticmethod(lambda a: not a)


class And(Test):
    __slots__ = ()
    compute = staticmethod(BINARY["&&"])


class Select(Operation):
    __slots__ = ()
    compute = staticmethod(lambda test, a, b: a if test else b)


class Quotient(Operation):
    __slots__ = ()
    compute = staticmethod(BINARY["/"])


class Remainder(Operation):
    __slots__ = ()
    compute = staticmethod(BINARY["%"])


class ShiftLeft(Operation):
    __slots__ = ()
    compute = staticmethod(BINARY["<<"])


class ShiftRight(Operation):
    __slots__ = ()
    compute = staticmethod(BINARY[">>"])


class BitAnd(Operation):
    __slots__ = ()
    compute = staticmethod(BINARY["&"])


class BitOr(Operation):
    __slots__ = ()
    compute = staticmethod(BINARY["|"])


class BitXor(Operation):
    __slots__ = ()
    compute = staticmethod(BINARY["^"])


class Minimum(Operation):
    __slots__ = ()
    compute = staticmethod(min)


class Maximum(Operation):
    __slots__ = ()
    compute = staticmethod(max)


class Wrapped(Operation):
    """A value, brought into the range that starts at the second operand and has as many values as the third."""

    __slots__ = ()
    compute = staticmethod(lambda value, least, many: (value - least) % many + least)


class Terms:
    """The terms of one shape of block."""

    def __init__(self, geometry: Geometry, is_strict: bool = False) -> None:
        self.geometry, self.is_strict, self.serials = geometry, is_strict, count()
        self.interned: dict[tuple[object, ...], Any] = {}
        self.derived: dict[tuple[object, ...], Any] = {}  # what functions of terms have given
        self.divisors: dict[Term, set[Term]] = {}  # of a term, by the word of an assertion or a launch
        self.signedness: dict[Term, set[bool]] = {}  # of the comparisons that have given one test
        self._constants: dict[int, Term] = {}
        self.zero, self.one = self.constant(0), self.constant(1)
        self.undefined = Undefined(self, BLOCK, BLOCK)
        self.lost, self.scattered = Lost(self, 1, BLOCK), Lost(self, 1, 1)
        self.block_dim = [
            self.constant(n) if n else Extent(self, BLOCK, BLOCK, (), axis) for axis, n in enumerate(geometry.extents)
        ]
        self.thread_idx = [self._coordinate(axis) for axis in range(3)]
        self.lane = Lane(self, 1, 1)
        self.lane.known, self.lane.by_warp, self.lane.values = True, False, cycle(1, WARP, geometry.threads)

    def _coordinate(self, axis: int) -> Term:
        if self.geometry.extents[axis] == 1:
            return self.zero
        values = self.geometry.coordinates(axis)
        spread = min(spread_of(values), BLOCK // 2)
        term = Coordinate(self, spread if self.geometry.is_trusted else 1, spread, (), axis)
        term.known, term.exact, term.values = True, self.geometry.is_trusted, values
        term.by_warp = differs_by_warp(values)
        return term

    def constant(self, value: int) -> Term:
        term = self._constants.get(value)
        if term is None:
            term = self._constants[value] = Constant(self, BLOCK, BLOCK)
            term.value, term.known = int(value), True
        return term

    def symbol(self, proven: int, likely: int, by_warp: bool = True) -> Term:
        """What each warp agrees on, and all warps work out alike, is likely the same across the block."""
        by_warp |= self.is_strict
        term = Term(self, proven, likely if by_warp or likely < WARP else BLOCK)
        term.by_warp &= by_warp
        return term

    def blend(self, terms: Iterable[Term], proven: int = BLOCK, likely: int = BLOCK) -> Term:
        """Some unknown function of these terms."""
        by_warp = likely < BLOCK
        for term in terms:
            by_warp |= term.by_warp and term.likely < BLOCK
            if term.proven < proven:
                proven = term.proven
            if term.likely < likely:
                likely = term.likely
        return self.symbol(proven, likely, by_warp)

    def make(
        self, kind: type[T], operands: tuple[Term, ...] = (), about: object = None, inputs: Iterable[Term] | None = None
    ) -> T:
        """The one term of this kind and with these parts. It is as uniform as its inputs, or else its operands."""
        term: T | None = self.interned.get((kind, operands, about))
        if term is not None:
            return term
        term = self.interned[kind, operands, about] = kind(self, BLOCK, BLOCK, operands, about)
        term.known = kind.is_computable
        for each in operands if inputs is None else inputs:  # the hottest loop of all, so it calls nothing
            if each.proven < term.proven:
                term.proven = each.proven
            if each.likely < term.likely:
                term.likely = each.likely
            if each.by_warp and each.likely < BLOCK:
                term.by_warp = True
            if each.depth >= term.depth:
                term.depth = each.depth + 1
            if not each.known:
                term.known = False
            if not each.exact:
                term.exact = False
        return term


def differs_by_warp(values: list[int]) -> bool:
    return values[WARP:] != values[:-WARP]


def spread_of(values: list[int]) -> int:
    spread = 1
    while len(values) > 1:
        even, odd = values[::2], values[1::2]
        if even[: len(odd)] != odd:
            return spread
        values, spread = even, spread * 2
    return BLOCK


def parts(term: Term, operands: Callable[[Term], Iterable[Term]] = lambda term: term.operands) -> Iterator[Term]:
    """A term and all that it is made of."""
    seen, stack = {term}, [term]
    while stack:
        term = stack.pop()
        yield term
        new = [operand for operand in operands(term) if operand not in seen]
        seen.update(new)
        stack += new
