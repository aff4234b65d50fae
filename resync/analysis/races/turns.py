"""Threads that take turns at a cell, one in each round of a loop, with only lock step to keep them in order."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from resync.analysis.events import Access, Barrier, Gap, Round, Trace, WarpCall
from resync.analysis.races.hazards import Hazard
from resync.analysis.symbolic.algebra import conjuncts
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.lanes import is_election
from resync.analysis.symbolic.places import Pointer
from resync.analysis.symbolic.polynomials import less_constant, split, values_of
from resync.analysis.symbolic.terms import Negative, RoundCount, Term, parts


def unordered_turns(trace: Trace) -> Iterator[Hazard]:
    """In a generalized trace. The cell may be in global memory, or picked by data, where no witness is sought."""
    loads: dict[tuple[Pointer, tuple[Round, ...]], Access] = {}
    for event in trace.events:
        if not isinstance(event, Access) or not event.rounds or event.is_dead or event.is_atomic:
            continue
        if event.stored is None:
            loads[event.pointer, event.rounds] = event
        elif (load := loads.get((event.pointer, event.rounds))) and _is_turn(event) and not _waits(trace, event):
            later = replace(load, rounds=(*load.rounds[:-1], Round(load.rounds[-1].loop, 1)))
            later.guards = load.guards
            yield Hazard(event, later, "lanes", None, 0)


def _is_turn(store: Access) -> bool:
    """One lane of a warp makes it in each round, and its cell is not that lane's own."""
    offsets, loop = store.pointer.offsets, store.rounds[-1].loop
    is_common = all(split(offset)[0].likely >= WARP and not _counts_rounds(offset) for offset in offsets)
    elections = [
        test
        for guard in store.guards
        for test in conjuncts(guard.term)
        if guard.kind == "branch" and loop.contains(guard.node) and is_election(test) and _counts_rounds(test)
    ]
    is_unwitnessed = store.pointer.region.space == "global" or not all(offset.known for offset in offsets)
    is_of_warp = any(map(_is_by_lane, elections)) or _ends_within_a_warp(store)
    return bool(elections) and is_common and is_unwitnessed and is_of_warp and store.pointer.region.space != "local"


def _counts_rounds(term: Term) -> bool:
    return any(isinstance(part, RoundCount) for part in parts(term))


def _is_by_lane(election: Term) -> bool:
    return len(set(values_of(split(election.operands[0])[0]))) == WARP


def _ends_within_a_warp(store: Access) -> bool:
    tests = (guard.term for guard in store.guards if guard.node is store.rounds[-1].loop)
    bounds = (less_constant(test.operands[0]) for test in tests if isinstance(test, Negative))
    return any(isinstance(counter, RoundCount) and -bound <= WARP for counter, bound in bounds)


def _waits(trace: Trace, store: Access) -> bool:
    """Something in the loop may order its rounds."""
    loop = store.rounds[-1].loop
    waits = (
        e for e in trace.events if isinstance(e, (Barrier, Gap)) or (isinstance(e, WarpCall) and e.primitive.orders)
    )
    return any(loop in (site, *site.ancestors()) for wait in waits for _, site in wait.sites())
