"""Decides questions about conditions within one warp, on reduced ordered binary decision diagrams.

An atom that is proved the same across a warp has one value for all its lanes. Atoms that are known for each thread
take just the values that they have together in some lane. Any other atom is free in each lane.
"""

from __future__ import annotations

from functools import reduce

from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.polynomials import values_of
from resync.analysis.symbolic.terms import And, IsZero, Not, Select, Term, Test

Diagram = int  # the index of a node
FALSE, TRUE = 0, 1
_MAX_NODES = 50_000


class TooHard(Exception):
    pass


class Logic:
    def __init__(self) -> None:
        self._atoms: dict[Term, int] = {}
        self._nodes: list[tuple[float, Diagram, Diagram]] = [(float("inf"), FALSE, FALSE), (float("inf"), TRUE, TRUE)]
        self._indices: dict[tuple[float, Diagram, Diagram], Diagram] = {}
        self._choices: dict[tuple[Diagram, Diagram, Diagram], Diagram] = {}
        self._read: dict[Term, Diagram] = {}

    def _node(self, atom: float, low: Diagram, high: Diagram) -> Diagram:
        if low == high:
            return low
        if (atom, low, high) not in self._indices:
            if len(self._nodes) > _MAX_NODES:
                raise TooHard
            self._indices[atom, low, high] = len(self._nodes)
            self._nodes.append((atom, low, high))
        return self._indices[atom, low, high]

    def choice(self, test: Diagram, then: Diagram, otherwise: Diagram) -> Diagram:
        if test <= TRUE or then == otherwise:
            return then if test else otherwise
        key = (test, then, otherwise)
        if key not in self._choices:
            atom = min(self._nodes[each][0] for each in key)
            lows, highs = zip(
                *(self._nodes[each][1:] if self._nodes[each][0] == atom else (each, each) for each in key), strict=True
            )
            self._choices[key] = self._node(atom, self.choice(*lows), self.choice(*highs))
        return self._choices[key]

    def both(self, a: Diagram, b: Diagram) -> Diagram:
        return self.choice(a, b, FALSE)

    def negation(self, a: Diagram) -> Diagram:
        return self.choice(a, FALSE, TRUE)

    def of(self, condition: Term) -> Diagram:
        """That a term is not zero."""
        if condition not in self._read:
            self._read[condition] = self._diagram(condition)
        return self._read[condition]

    def _diagram(self, condition: Term) -> Diagram:
        match condition:
            case _ if condition.value is not None:
                return TRUE if condition.value else FALSE
            case Not(operands=(inner,)) | IsZero(operands=(Test() | Select() as inner,)):
                return self.negation(self.of(inner))
            case And(operands=(left, right)):
                return self.both(self.of(left), self.of(right))
            case Select():
                return self.choice(*map(self.of, condition.operands))
            case IsZero(operands=(tested,)):
                return self.negation(self._atom(tested))
        return self._atom(condition)

    def _atom(self, term: Term) -> Diagram:
        return self._node(self._atoms.setdefault(term, len(self._atoms)), FALSE, TRUE)

    def may_share_warp(self, first: Diagram, second: Diagram) -> bool:
        """Some lane of a warp may meet the first condition while some lane of it meets the second."""
        if FALSE in (first, second):
            return False
        return any(
            self.both(*(self._for_some_lane(self.both(each, lanes), {}) for each in (first, second)))
            for lanes in self._warps()
        )

    def _warps(self) -> set[Diagram]:
        """For each kind of warp, what the known atoms are in its lanes."""
        known = [atom for atom in self._atoms if atom.known and atom.exact]
        rows = list(zip(*([bool(value) for value in values_of(atom)] for atom in known), strict=True))
        kinds = {frozenset(rows[first : first + WARP]) for first in range(0, len(rows), WARP)} or {frozenset([()])}

        def lane(row: tuple[bool, ...]) -> Diagram:
            literals = (
                self._atom(atom) if holds else self.negation(self._atom(atom))
                for atom, holds in zip(known, row, strict=True)
            )
            return reduce(self.both, literals, TRUE)

        return {reduce(lambda a, b: self.choice(a, TRUE, b), map(lane, kind), FALSE) for kind in kinds}

    def _for_some_lane(self, diagram: Diagram, done: dict[Diagram, Diagram]) -> Diagram:
        if diagram > TRUE and diagram not in done:
            index, low, high = self._nodes[diagram]
            atom, low, high = (
                list(self._atoms)[int(index)],
                self._for_some_lane(low, done),
                self._for_some_lane(high, done),
            )
            is_shared = atom.proven >= WARP and not (atom.known and atom.exact)
            done[diagram] = self._node(index, low, high) if is_shared else self.choice(low, TRUE, high)
        return done.get(diagram, diagram)
