"""What the threads that used to skip some code may evaluate, now that they pass through it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from resync.analysis.events import Frame
from resync.analysis.symbolic.places import Address, Local
from resync.analysis.symbolic.terms import Term
from resync.model.nodes import Expr, Node, Variable
from resync.semantics.effects import Cell, Effects, Elsewhere, Through
from resync.semantics.faulting import may_be_absent
from resync.semantics.meaning import Meaning
from resync.semantics.operations import This


class IdleThreads:
    def __init__(self, meaning: Meaning, frames: Collection[Frame]) -> None:
        self.meaning, self._frames = meaning, frames
        self.missing: set[Cell] = set()  # what has no meaningful value in idle threads
        self._owns_object = all(
            isinstance(each.this, Address) and isinstance(each.this.place, Local) for each in frames
        )

    def skip(self, node: Node) -> None:
        """They do not run this, so they lack whatever it may assign."""
        effects = self.meaning.effects(node)
        self.missing |= effects.writes
        if effects.writes_memory:
            self.missing.add(Elsewhere.MEMORY)
        if effects.unknown:
            self.missing.add(Through(None))

    @contextmanager
    def having(self, variables: Iterable[Variable]) -> Iterator[None]:
        lent = self.missing.intersection(variables)
        self.missing -= lent
        yield
        self.missing |= lent

    def has(self, cell: Cell) -> bool:
        if isinstance(cell, Variable):
            return cell not in self.missing and not (Elsewhere.MEMORY in self.missing and self.meaning.has_alias(cell))
        return cell is Elsewhere.TEMPORARY or (cell == Through(None) and self._owns_object and cell not in self.missing)

    def can_run(self, effects: Effects, own: Iterable[Cell] = ()) -> bool:
        """It cannot fault, changes nothing but some cells of its `own`, and reads only what they have."""
        own = set(own)
        return is_harmless(effects, own) and all(map(self.has, effects.reads - own))

    def is_safe(self, node: Node) -> bool:
        return self.can_run(self.meaning.effects(node)) and not self.meaning.may_differ(node)

    def has_safe_address(self, place: Expr) -> bool:
        is_found = self.can_run(self.meaning.effects_of_finding(place)) and not self.meaning.may_differ(place)
        return is_found and not any(map(may_be_absent, self.meaning.operations(place)))

    def points_to_object(self, pointer: Expr) -> bool:
        """The guard may be what kept a null pointer out."""
        is_this = all(isinstance(each, This) for each in self.meaning.operations(pointer))
        seen = [each.seen[pointer] for each in self._frames if pointer in each.seen]
        return self.is_safe(pointer) and (is_this or (bool(seen) and all(map(_is_in_variable, seen))))


def _is_in_variable(address: Term) -> bool:
    return isinstance(address, Address) and (isinstance(address.place, Local) or not address.place.region.base)


def is_harmless(effects: Effects, own: Iterable[Cell] = ()) -> bool:
    """Whatever garbage it reads."""
    return not (
        effects.unknown or effects.primitives or effects.may_fault or effects.writes - {Elsewhere.TEMPORARY, *own}
    )
