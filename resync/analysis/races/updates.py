"""Stores in which several threads hit one cell, with an outcome that depends on who wins."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from resync.analysis.events import Access, Guard
from resync.analysis.races.cells import Cells, Footprint, Witness, is_own_cell, lowest, own_row, reach, warp_of
from resync.analysis.symbolic.algebra import conjuncts
from resync.analysis.symbolic.geometry import FULL_MASK, WARP, members
from resync.analysis.symbolic.lanes import certain, is_data
from resync.analysis.symbolic.places import Load, address_of
from resync.analysis.symbolic.polynomials import split, values_of
from resync.analysis.symbolic.terms import (
    BLOCK,
    BitAnd,
    BitOr,
    Function,
    IsZero,
    Maximum,
    Minimum,
    Negative,
    Not,
    Select,
    Term,
    parts,
)
from resync.model.nodes import Constant


class Clash(NamedTuple):
    witness: Witness | None


def clash(cells: Cells, store: Footprint, spans_warps: bool) -> Clash | None:
    stored, guards, address = store.access.stored, store.access.guards, address_of(cells.terms, store.pointer)
    assert stored
    if leaves_settled(store.access):
        return None
    is_update = _loads_from(parts(stored), address)
    if any(rest.proven < WARP for rest in store.rests):
        return Clash(None) if is_update and (_is_contended(cells, store) or _outnumber_cells(store)) else None
    sources = _per_thread_sources(stored)
    tests = (guard.term for guard in guards if guard.term.likely < WARP or guard.kind == "branch")
    modifies = is_update or (
        bool(sources) and any(_compares(test, address) for test in tests)
    )  # `if (x > best) best = x`
    if store.pointer.region.space != "shared" or not (modifies or sources):
        return None
    return _two_at_one_cell(cells, store, None if modifies else sources, spans_warps)


def _loads_from(terms: Iterable[Term], address: Term) -> bool:
    return any(isinstance(term, Load) and term.operands[0] is address for term in terms)


def leaves_settled(store: Access) -> bool:
    """As in `top = min(top, n)`: all threads store one value, which a second pass would not change."""
    stored = store.stored
    if not isinstance(stored, (Minimum, Maximum, BitAnd, BitOr)) or stored.likely < BLOCK:
        return False
    return any(isinstance(each, Load) and each.cell == store.pointer for each in stored.operands)


def _is_contended(cells: Cells, store: Footprint) -> bool:
    """With no witness to be had, `volatile` shows that lanes were meant to meet here."""
    pointer, warps = store.pointer, cells.terms.geometry.warps(store.lanes.plausible)
    is_by_data = (
        any(map(is_data, store.rests)) and not is_own_cell(pointer.offsets) and not any(map(own_row, pointer.offsets))
    )
    return pointer.volatile and is_by_data and any(lanes & (lanes - 1) for lanes in warps)


def _two_at_one_cell(cells: Cells, store: Footprint, sources: list[Term] | None, spans_warps: bool) -> Clash | None:
    """With no `sources`, each thread's store counts, whatever it stores."""
    stored, guards = store.access.stored, store.access.guards
    spans_warps &= all(rest.likely == BLOCK for rest in store.rests)
    spans_warps &= all(guard.term.known or guard.term.likely == BLOCK or is_data(guard.term) for guard in guards)
    threads = certain(cells.terms, (guard.term for guard in guards if sources or not _admits_many(guard)))
    for owners in cells.shared_owners(store.known, threads):
        owners &= -1 if spans_warps else warp_of(lowest(owners))
        is_whole_warp = owners >> lowest(owners) == FULL_MASK and lowest(owners) % WARP == 0
        if not (is_whole_warp and stored and stored.likely >= WARP) and (witness := _differing(owners, sources)):
            return Clash(witness)
    return None


def _differing(threads: int, sources: list[Term] | None) -> Witness | None:
    if not threads & (threads - 1):
        return None
    first, *others = members(threads)
    differs = (
        other for other in others if not sources or any(values_of(s)[first] != values_of(s)[other] for s in sources)
    )
    return next((Witness(first, other) for other in differs), None)


def _compares(test: Term, address: Term) -> bool:
    """It has a cell's value as an operand. One that merely chose between values, as in an election, does not count."""
    operands = parts(
        test, lambda t: t.operands[1:] if isinstance(t, Select) else () if isinstance(t, Load) else t.operands
    )
    return _loads_from(operands, address)


def _outnumber_cells(store: Footprint) -> bool:
    """More threads than cells pick one by their data, so two must pick the same."""
    variable, threads = store.pointer.region.variable, store.lanes.plausible
    extents = variable.type.extents if variable and store.pointer.region.space == "shared" else []
    cells = reach(store.rests[0]) or (
        extents[0].value if len(extents) == 1 and isinstance(extents[0], Constant) else None
    )
    is_by_data = len(store.rests) == 1 and store.known[0].value is not None and is_data(store.rests[0])
    is_open = all(
        guard.term.known or guard.term.likely == BLOCK or _admits_many(guard) for guard in store.access.guards
    )
    return is_by_data and is_open and cells is not None and threads.bit_count() > cells


def _per_thread_sources(stored: Term) -> list[Term]:
    """Known terms such that threads which differ on one store different things."""
    known = (
        [stored]
        if stored.known
        else [split(offset)[0] for offset in stored.cell.offsets] if isinstance(stored, Load) else []
    )
    return [term for term in known if term.value is None]


def _bounded(test: Term) -> tuple[Term, ...] | None:
    """What an ordering of integers or of floating-point numbers compares."""
    match test:
        case Not(operands=(inner,)):
            return _bounded(inner)
        case Negative(operands=(difference,)):
            return difference.operands
        case IsZero(operands=(Function(about="<" | ">" | "<=" | ">=") as comparison,)):
            return comparison.operands
    return None


def _admits_many(guard: Guard) -> bool:
    """A bound or a threshold on data, as opposed to a test that may single out one thread."""
    tests = {test: _bounded(test) for test in conjuncts(guard.term)}
    if guard.term.known or None in tests.values():
        return False
    # `sums[t] <= k && k < sums[t + 1]` searches a table for one place.
    cells = [
        (test, atom.cell)
        for test, atoms in tests.items()
        for atom in atoms or ()
        if isinstance(atom, Load) and atom.likely < WARP
    ]
    return not any(a is not b and p.region is q.region and p != q for (a, p), (b, q) in combinations(cells, 2))
