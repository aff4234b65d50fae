"""Global memory that the threads of one block use as they would shared memory.

Most kernels touch global memory at cells whose relation only the host knows, so it is searched only where one access
reads the very cells that another has just filled, in another order.
"""

from __future__ import annotations

from collections import defaultdict

from resync.analysis.events import Access, Trace, reaching
from resync.analysis.symbolic.geometry import MAX_THREADS, WARP, members
from resync.analysis.symbolic.polynomials import split, values_of
from resync.analysis.symbolic.terms import BLOCK, Term

_RECENT = 4  # stores of an array that a load is compared with


def workspaces(trace: Trace) -> set[str]:
    """The names of a kernel's arguments that point to one."""
    if workspaces not in trace.derived:
        stores, found = defaultdict[object, list[Access]](list), set[str]()
        for event in trace.events if trace.terms.geometry.is_trusted else ():
            if isinstance(event, Access) and (rest := _base(event)) and event.pointer.region.name not in found:
                earlier = stores[event.pointer.region, event.pointer.unit, rest]
                if event.stored is not None:
                    earlier.append(event)
                elif any(_reads_back(store, event) for store in earlier[-_RECENT:]):
                    found.add(event.pointer.region.name)
        trace.derived[workspaces] = found
    names: set[str] = trace.derived[workspaces]
    return names


def _base(access: Access) -> Term | None:
    """Where the block's cells start."""
    pointer = access.pointer
    if pointer.region.space != "global" or not pointer.region.name or pointer.path[1:] or access.is_dead:
        return None
    rest = split(pointer.offset)[1]
    return rest if rest.proven == BLOCK else None


def _reads_back(store: Access, load: Access) -> bool:
    if store.pointer.offset is load.pointer.offset and store.guards == load.guards[: len(store.guards)]:
        return False
    geometry = store.pointer.offset.home.geometry
    powers = (1 << bits for bits in range(WARP.bit_length() - 1, MAX_THREADS.bit_length()))
    for threads in [geometry.threads] if None not in geometry.extents else powers:
        filled, read = (_cells(each, threads) for each in (store, load))
        writers = {cell: thread for thread, cell in filled.items()}
        is_filled = len(writers) == len(filled) and writers.keys() >= set(read.values())
        if is_filled and any(writers[cell] != thread for thread, cell in read.items()):
            return True
    return False


def _cells(access: Access, threads: int) -> dict[int, int]:
    """For each of the first threads that may make it."""
    known = split(access.pointer.offset)[0]
    cells = values_of(known)
    return {each: cells[each] for each in members(reaching(known.home, access.guards).plausible & (1 << threads) - 1)}
