from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from resync.analysis.divergence.causes import Cause
from resync.analysis.events import Access, Barrier, Trace, reaching
from resync.analysis.program import Analysis
from resync.analysis.races.cells import lowest
from resync.analysis.symbolic.geometry import members
from resync.analysis.symbolic.lanes import is_data
from resync.analysis.symbolic.places import Region
from resync.analysis.symbolic.polynomials import split, values_of
from resync.analysis.symbolic.terms import BLOCK, RoundCount
from resync.model.nodes import Call, Declare, Index
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.plan import Change, History
from resync.rewrite.text.draft import Draft

EXPLANATION = """
Each thread has its own copy of a local array, and a barrier does not change that. A thread that reads a cell which only
other threads wrote reads garbage.

The unsafe fix declares the array `__shared__`. Check that no two threads then write one cell.
"""


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    for trace in analysis.traces:
        stores: dict[Region, list[Access]] = {}
        loads: dict[object, Access] = {}  # unrolled code repeats them many times
        settled: set[Region] = set()  # written before some barrier
        for event in trace.events:
            if isinstance(event, Barrier):
                settled.update(stores)
            elif isinstance(event, Access) and event.pointer.region.space == "local" and not event.is_dead:
                if event.stored is not None:
                    stores.setdefault(event.pointer.region, []).append(event)
                elif event.pointer.region in settled:
                    loads.setdefault((event.pointer, *(guard.term for guard in event.guards)), event)
        reported: set[Region] = set()
        for load in loads.values():
            region = load.pointer.region
            if region not in reported and (fault := _foreign_read(trace, load, stores[region])):
                reported.add(region)
                yield fault


def _foreign_read(trace: Trace, load: Access, stores: list[Access]) -> Fault | None:
    region = load.pointer.region
    variable = region.variable
    if (
        not variable
        or variable.value
        or region.is_lent
        or not all(isinstance(u.parent, (Index, Call)) for u in variable.uses)
    ):
        return None
    if not all(store.pointer.offset.known and len(store.pointer.path) == 1 for store in stores):
        return None
    is_per_thread = any(s.pointer.offset.value is None or any(g.term.likely < BLOCK for g in s.guards) for s in stores)
    message = _witness(trace, load, stores) if is_per_thread else None
    if not message:
        return None
    home = stores[0].frame.function
    fault = Fault(load.frame, load.node, message, [Cause(home.span(variable), "each thread has its own")])
    fault.obstacle = "sharing the array may let threads overwrite each other's cells"
    if isinstance(declaration := variable.parent, Declare) and len(declaration.variables) == 1:
        fault.intent, fault.title = Change(home, partial(_share, declaration)), "declare the array `__shared__`"
    return fault


def _witness(trace: Trace, load: Access, stores: list[Access]) -> str | None:
    terms, name = trace.terms, load.pointer.region.name
    known, rest = split(load.pointer.offset)
    sweeps = isinstance(rest, RoundCount)  # `for (i = 0; ...; ++i) sum += totals[i]`
    if rest is not terms.zero and not sweeps:
        own = {store.pointer.offset for store in stores}
        is_mirrored = len(own) == 1 and own.pop().likely == 1 and not is_data(rest)  # `cells[blockDim.x - 1 - tid]`
        return f"each thread writes one cell of its own copy of `{name}`, and reads another" if is_mirrored else None
    writers: dict[int, int] = defaultdict(int)
    for offset, threads in {(store.pointer.offset, reaching(terms, store.guards).may) for store in stores}:
        cells = values_of(offset)
        if offset.value is not None:
            writers[offset.value] |= threads
        for thread in members(threads) if offset.value is None else ():
            writers[cells[thread]] |= 1 << thread
    for thread in members(reaching(terms, load.guards).plausible):
        first = values_of(known)[thread]
        for cell in range(first, first + 1 + sweeps):
            if writers[cell] and not writers[cell] >> thread & 1:
                low, high = lowest(writers[cell]), writers[cell].bit_length() - 1
                who = f"thread {low} writes, in" if low == high else f"threads {low} to {high} write, each in"
                return f"thread {thread} reads `{name}[{cell}]`, which only {who} its own copy"
    return None


def _share(declaration: Declare, draft: Draft) -> None:
    draft.replace(declaration, f"__shared__ {draft.text(declaration).removeprefix('__shared__ ')}")


RULE = Rule(
    "thread-local-exchange", "A per-thread array used across a barrier as if it were shared.", EXPLANATION, find
)
