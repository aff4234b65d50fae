"""What divides a term, and so how many threads agree on a quotient or a comparison."""

from __future__ import annotations

from math import gcd

from resync.analysis.geometry import WARP
from resync.analysis.polynomials import Polynomials
from resync.analysis.terms import BLOCK, Term

_MAX_ROUNDING_DEPTH = 10  # of a term that is searched for rounding


class Multiples(Polynomials):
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
            if not (step is self.zero and self.seems_whole_blocks(rest, width)):
                likely = min(likely, WARP, *(self.alignment(t, guess=True, binary=True) for t in (rest, step)))
        result.proven, result.likely = max(result.proven, proven), max(result.likely, likely)

    def seems_whole_blocks(self, term: Term, width: Term) -> bool:
        """It has the form of a bound that was padded. With the width unknown, a loop's stride is taken to be that."""
        sizes = [width]
        if width.value is None:
            stride = {m: factor for m, factor in term.polynomial().items() if any(atom.op == "round" for atom in m)}
            sizes += [atom for monomial in stride for atom in monomial if atom.op == "setting"]
            sizes += [self.constant(factor) for m, factor in stride.items() if len(m) == 1 and factor % WARP == 0]
        return any(self.is_multiple(self.modulo(term, size), size) for size in sizes)

    def modulo(self, term: Term, size: Term) -> Term:
        """A term that leaves the same remainder, with the usual ways of rounding undone."""
        total = self.zero
        for monomial, factor in term.polynomial().items():
            product = self.constant(factor)
            for atom in monomial:
                product = self.multiply(product, self.unrounded(atom, size))
            total = self.add(total, product)
        return total

    def unrounded(self, atom: Term, size: Term) -> Term:
        if atom.known or atom.depth > _MAX_ROUNDING_DEPTH:
            return atom
        low_bits = self.subtract(size, self.one)
        if atom.op == "&" and self.complement(low_bits) in atom.args:
            return self.zero
        if (atom.op == "%" and atom.args[1] is size) or (atom.op == "&" and atom.args[1] is low_bits):
            return self.modulo(atom.args[0], size)
        if atom.op == "select":  # `n % size ? n + size - n % size : n`
            test, rounded, exact = atom.args
            if test.op == "zero":
                test, rounded, exact = self.operation("not", test), exact, rounded
            if test.op == "not" and test.args[0].op == "zero":
                gap = self.add(self.subtract(rounded, exact), test.args[0].args[0])
                if self.is_multiple(self.modulo(gap, size), size):
                    return self.modulo(rounded, size)
        return atom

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
