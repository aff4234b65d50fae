"""Recognizes reductions and scans that each warp runs on its own.

In `sums[tid] += sums[tid + 16]` the upper lanes read into the next warp's cells, and nobody uses what they get. That
spill is part of the lock-step idiom, and no exchange between warps.
"""

from __future__ import annotations

from collections import defaultdict

from resync.analysis.events import Access, Trace
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.places import Load, Pointer, Region
from resync.analysis.symbolic.polynomials import subtract
from resync.analysis.symbolic.terms import parts

_DISTANCES = {1, 2, 4, 8, WARP // 2}
_ENOUGH_STEPS = 3  # to tell a tree from a stencil, where `volatile` does not


def warp_tree_loads(trace: Trace, names: set[str]) -> set[Pointer]:
    """The loads that are steps of such a tree: each folds a near neighbour's cell into the lane's own."""
    steps: dict[Region, dict[Pointer, int]] = defaultdict(dict)
    stores = (event for event in trace.events if isinstance(event, Access) and event.pointer.region.name in names)
    for own, stored in {(store.pointer, store.stored) for store in stores if store.stored}:
        for part in parts(stored):
            source = part.cell if isinstance(part, Load) else None
            if source and source.region is own.region and source.path[:-1] == own.path[:-1]:
                distance = abs(subtract(source.offset, own.offset).value or 0)
                if distance in _DISTANCES:
                    steps[own.region][source] = distance
    return {
        load for loads in steps.values() for load in loads if load.volatile or len(set(loads.values())) >= _ENOUGH_STEPS
    }
