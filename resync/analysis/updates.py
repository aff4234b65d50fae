"""Stores in which several threads hit one cell, with an outcome that depends on who wins."""

from __future__ import annotations

from typing import NamedTuple

from resync.analysis.cells import Cells, Footprint, Witness, is_own_cell, lowest, warp_of
from resync.analysis.events import Guard
from resync.analysis.geometry import FULL_MASK, WARP, members
from resync.analysis.lanes import certain, conjuncts, is_data, parts
from resync.analysis.terms import BLOCK, Term
from resync.analysis.values import Pointer, Values


class Clash(NamedTuple):
    witness: Witness | None


def clash(cells: Cells, store: Footprint, spans_warps: bool) -> Clash | None:
    values, pointer, stored, guards = cells.values, store.pointer, store.access.stored, store.access.guards
    assert stored
    address = values.address(pointer)
    modifies = any(part.op == "load" and part.args[0] is address for part in parts(stored))
    if any(rest.proven < WARP for rest in store.rests):
        # With no witness to be had, `volatile` shows that lanes were meant to meet here.
        is_contended = pointer.volatile and any(map(is_data, store.rests)) and not is_own_cell(values, pointer.offsets)
        return Clash(None) if modifies and is_contended else None
    sources = _per_thread_sources(values, stored)
    if pointer.region.space != "shared" or not (modifies or sources):
        return None
    spans_warps &= all(rest.likely == BLOCK for rest in store.rests)
    spans_warps &= all(guard.term.known or guard.term.likely == BLOCK or is_data(guard.term) for guard in guards)
    threads = certain(values, [guard for guard in guards if not (modifies and _admits_many(guard))])
    for owners in cells.owners(store.known, threads).values():
        if not spans_warps:
            owners &= warp_of(lowest(owners))
        is_whole_warp = owners >> lowest(owners) == FULL_MASK and lowest(owners) % WARP == 0
        if not owners & (owners - 1) or (is_whole_warp and stored.likely >= WARP):
            continue
        first, *others = members(owners)
        for other in others:
            if modifies or any(values.values(source)[first] != values.values(source)[other] for source in sources):
                return Clash(Witness(first, other))
    return None


def _per_thread_sources(values: Values, stored: Term) -> list[Term]:
    """Known terms such that threads which differ on one store different things."""
    if stored.known:
        return [stored] if stored.value is None else []
    place = stored.args[0].args[0] if stored.op == "load" else None
    known = [values.split(offset)[0] for offset in place.offsets] if isinstance(place, Pointer) else []
    return [term for term in known if term.value is None]


def _admits_many(guard: Guard) -> bool:
    """A bound or a threshold on data, as opposed to a test that may single out one thread."""
    tests = (part.args[0] if part.op == "not" else part for part in conjuncts(guard.term))
    return not guard.term.known and all(test.op == "negative" for test in tests)
