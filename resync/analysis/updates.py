"""Stores in which several threads hit one cell, with an outcome that depends on who wins."""

from __future__ import annotations

from itertools import combinations
from typing import NamedTuple

from resync.analysis.cells import Cells, Footprint, Witness, is_own_cell, lowest, own_row, reach, warp_of
from resync.analysis.events import Guard
from resync.analysis.geometry import FULL_MASK, WARP, members
from resync.analysis.lanes import certain, conjuncts, is_data, parts
from resync.analysis.terms import BLOCK, Term, operands_of
from resync.analysis.values import Pointer, Values
from resync.model.nodes import Constant


class Clash(NamedTuple):
    witness: Witness | None


def clash(cells: Cells, store: Footprint, spans_warps: bool) -> Clash | None:
    values, pointer, stored, guards = cells.values, store.pointer, store.access.stored, store.access.guards
    assert stored
    address = values.address(pointer)
    is_update = any(part.op == "load" and part.args[0] is address for part in parts(stored))
    sources = _per_thread_sources(values, stored)
    tests = (guard.term for guard in guards if guard.term.likely < WARP or guard.kind == "branch")
    # `if (mine > best) best = mine`
    modifies = is_update or (bool(sources) and any(_compares(test, address) for test in tests))
    if any(rest.proven < WARP for rest in store.rests):
        # With no witness to be had, `volatile` shows that lanes were meant to meet here.
        is_contended = pointer.volatile and any(map(is_data, store.rests)) and not is_own_cell(values, pointer.offsets)
        warps = values.geometry.warps(store.lanes.plausible)
        is_contended &= not any(map(own_row, pointer.offsets)) and any(lanes & (lanes - 1) for lanes in warps)
        return Clash(None) if is_update and (is_contended or _outnumber_cells(store)) else None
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


def _compares(test: Term, address: Term) -> bool:
    """It has a cell's value as an operand. One that merely chose between values, as in an election, does not count."""
    operands = parts(
        test, lambda term: term.args[1:] if term.op == "select" else () if term.op == "load" else operands_of(term)
    )
    return any(part.op == "load" and part.args[0] is address for part in operands)


def _outnumber_cells(store: Footprint) -> bool:
    """More threads than cells pick one by their data, so two must pick the same."""
    variable, threads = store.pointer.region.variable, store.lanes.plausible
    extents = variable.type.extents if variable and store.pointer.region.space == "shared" else ()
    cells = reach(store.rests[0]) or (
        extents[0].value if len(extents) == 1 and isinstance(extents[0], Constant) else None
    )
    is_by_data = len(store.rests) == 1 and store.known[0].value is not None and is_data(store.rests[0])
    is_open = all(
        guard.term.known or guard.term.likely == BLOCK or _admits_many(guard) for guard in store.access.guards
    )
    return is_by_data and is_open and cells is not None and threads.bit_count() > cells


def _per_thread_sources(values: Values, stored: Term) -> list[Term]:
    """Known terms such that threads which differ on one store different things."""
    if stored.known:
        return [stored] if stored.value is None else []
    place = stored.args[0].args[0] if stored.op == "load" else None
    known = [values.split(offset)[0] for offset in place.offsets] if isinstance(place, Pointer) else []
    return [term for term in known if term.value is None]


def _admits_many(guard: Guard) -> bool:
    """A bound or a threshold on data, as opposed to a test that may single out one thread."""
    tests = [part.args[0] if part.op == "not" else part for part in conjuncts(guard.term)]
    if guard.term.known or any(test.op != "negative" for test in tests):
        return False
    # `sums[t] <= k && k < sums[t + 1]` searches a table for one place.
    loads = ((test, atom) for test in tests for atom in operands_of(test.args[0]) if atom.op == "load")
    cells = [(test, load.args[0].place) for test, load in loads if load.likely < WARP]
    return not any(a is not b and p.region is q.region and p != q for (a, p), (b, q) in combinations(cells, 2))
