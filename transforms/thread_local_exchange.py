from __future__ import annotations

from collections.abc import Iterator

from resync.analysis.causes import Cause
from resync.analysis.events import Access, Barrier, Trace
from resync.analysis.geometry import members
from resync.analysis.lanes import reaching
from resync.analysis.program import Analysis
from resync.analysis.values import Region
from resync.model.nodes import Declare, Index
from resync.rewrite.draft import Draft
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.plan import Change, History

EXPLANATION = """
Each thread has its own copy of a local array, and a barrier does not change that. A thread that reads a cell which only
other threads wrote reads garbage.

The unsafe fix declares the array `__shared__`. Check that no two threads then write one cell.
"""


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    for trace in analysis.traces:
        stores: dict[Region, list[Access]] = {}
        loads: list[Access] = []
        settled: set[Region] = set()  # written before some barrier
        for event in trace.events:
            if isinstance(event, Barrier):
                settled.update(stores)
            elif isinstance(event, Access) and event.pointer.region.space == "local" and not event.is_dead:
                if event.stored is not None:
                    stores.setdefault(event.pointer.region, []).append(event)
                elif event.pointer.region in settled:
                    loads.append(event)
        reported: set[Region] = set()
        for load in loads:
            region = load.pointer.region
            if region not in reported and (fault := _foreign_read(trace, load, stores[region])):
                reported.add(region)
                yield fault


def _foreign_read(trace: Trace, load: Access, stores: list[Access]) -> Fault | None:
    values, variable = trace.values, load.pointer.region.variable
    if (
        not variable
        or variable.value
        or not all(isinstance(use.parent, Index) for use in variable.uses)
        or load.pointer.region.escaped
    ):
        return None
    if not all(store.pointer.offset.known and len(store.pointer.path) == 1 for store in stores) or all(
        s.pointer.offset.value is not None and all(g.term.likely > 1024 for g in s.guards) for s in stores
    ):
        return None
    writers: dict[int, int] = {}
    for store in stores:
        cells = values.values(store.pointer.offset)
        for thread in members(reaching(values, store.guards).may):
            writers[cells[thread]] = writers.get(cells[thread], 0) | 1 << thread
    known, rest = values.split(load.pointer.offset)
    sweeps = rest.op == "round"  # `for (i = 0; ...; ++i) sum += totals[i]`
    if rest is not values.zero and not sweeps:
        return None
    for thread in members(reaching(values, load.guards).plausible):
        for cell in range(values.values(known)[thread], values.values(known)[thread] + 1 + sweeps):
            if (others := members(writers.get(cell, 0))) and thread not in others:
                who = (
                    f"thread {others[0]} writes, in"
                    if len(others) == 1
                    else f"threads {others[0]} to {others[-1]} write, each in"
                )
                message = f"thread {thread} reads `{variable.name}[{cell}]`, which only {who} its own copy"
                home = stores[0].frame.function
                fault = Fault(load.frame, load.node, message, [Cause(home.span(variable), "each thread has its own")])
                fault.obstacle = "sharing the array may let threads overwrite each other's cells"
                if isinstance(declaration := variable.parent, Declare) and len(declaration.variables) == 1:
                    fault.intent, fault.title = (
                        Change(home, lambda draft: _share(draft, declaration)),
                        "declare the array `__shared__`",
                    )
                return fault
    return None


def _share(draft: Draft, declaration: Declare) -> None:
    draft.replace(declaration, f"__shared__ {draft.text(declaration).removeprefix('__shared__ ')}")


RULE = Rule(
    "thread-local-exchange", "A per-thread array used across a barrier as if it were shared.", EXPLANATION, find
)
