"""Recognizes reductions and scans that each warp runs on its own.

In `sums[tid] += sums[tid + 16]` the upper lanes read into the next warp's cells, and nobody uses what they get. That
spill is part of the lock-step idiom, and no exchange between warps.
"""

from __future__ import annotations

from collections import defaultdict
from functools import cache

from resync.analysis.events import Access, Barrier, Trace
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.places import Load, Pointer, Region
from resync.analysis.symbolic.polynomials import subtract
from resync.analysis.symbolic.terms import Term, parts

_DISTANCES = {1, 2, 4, 8, WARP // 2}
_ENOUGH_STEPS = 3  # to tell a tree from a stencil, where `volatile` does not


def warp_tree_loads(trace: Trace, names: set[str]) -> set[Pointer]:
    """The loads that are steps of such a tree: each folds a near neighbour's cell into the lane's own."""
    steps: dict[Region, dict[Pointer, int]] = defaultdict(dict)
    for store, loads in _steps_without_barriers(trace, names):
        steps[store.pointer.region] |= loads
    return {
        load for loads in steps.values() for load in loads if load.volatile or len(set(loads.values())) >= _ENOUGH_STEPS
    }


def _steps_without_barriers(trace: Trace, names: set[str]) -> list[tuple[Access, dict[Pointer, int]]]:
    """A loop that waits for the block on its way from one near distance to the next is no warp's own."""
    found, barriers, of_block = [], 0, set[object]()
    near, last = cache(_near_loads), dict[object, tuple[int, set[int]]]()
    for event in trace.events:
        barriers += isinstance(event, Barrier)
        if not (isinstance(event, Access) and event.stored and event.pointer.region.name in names):
            continue
        if loads := near(event.pointer, event.stored):
            place, distances = (event.node, event.frame, event.rounds[:-1]), set(loads.values())
            before, earlier = last.get(place, (barriers, distances))
            if before < barriers and earlier.isdisjoint(distances):
                of_block.add(event.node)
            last[place] = barriers, distances
            found.append((event, loads))
    return [(store, loads) for store, loads in found if store.node not in of_block]


def _near_loads(own: Pointer, stored: Term) -> dict[Pointer, int]:
    cells = (part.cell for part in parts(stored) if isinstance(part, Load))
    row = (cell for cell in cells if cell.region is own.region and cell.path[:-1] == own.path[:-1])
    distances = {cell: abs(subtract(cell.offset, own.offset).value or 0) for cell in row}
    return {cell: distance for cell, distance in distances.items() if distance in _DISTANCES}
