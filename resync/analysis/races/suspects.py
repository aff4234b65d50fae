"""A quick look for the accesses at which threads may meet, which spares most kernels the search for witnesses."""

from __future__ import annotations

from collections import defaultdict

from resync.analysis.events import Access, Barrier, Fence, Trace
from resync.analysis.interpret.exact import may_be_anywhere
from resync.analysis.races.cells import is_own_cell
from resync.analysis.races.workspace import workspaces
from resync.analysis.symbolic.places import Region
from resync.analysis.symbolic.polynomials import split


def unproved_accesses(trace: Trace) -> list[Access]:
    """All that a repair of lock step has to be checked against: in whatever memory, and between whichever barriers."""
    live = [e for e in trace.events if isinstance(e, Access) and not e.is_dead and e.pointer.region.space != "local"]
    stored = {each.pointer.region for each in live if each.stored is not None}
    return [
        e
        for e in live
        if e.pointer.region in stored or may_be_anywhere(e.pointer.region) or may_be_shared(e, True, set())
    ]


def suspect_accesses(trace: Trace) -> list[Access]:
    """In a generalized trace, those at which threads may meet between two barriers."""
    stretches: dict[object, dict[Region, list[Access]]] = defaultdict(lambda: defaultdict(list))
    accesses = _by_interval(trace)
    first_interval = {each: interval for interval, access in reversed(accesses) for each in access.rounds}
    last_interval = {each: interval for interval, access in accesses for each in access.rounds}
    for interval, access in accesses:
        # The end of one round runs into the start of the next.
        wrapped = [each for each in access.rounds if interval in (first_interval[each], last_interval[each])]
        for stretch in (interval, *wrapped):
            stretches[stretch][access.pointer.region].append(access)
    meeting = (own for stretch in stretches.values() for own in stretch.values() if _may_meet(trace, own))
    untracked = (e for e in trace.events if isinstance(e, Access) and e.pointer.region.may_be and not e.is_dead)
    return [*(access for own in meeting for access in own), *untracked]


def _by_interval(trace: Trace) -> list[tuple[int, Access]]:
    """Each access, with how many barriers are sure to come before it."""
    has_fence, interval, found = any(isinstance(event, Fence) for event in trace.events), 0, []
    handed_on = handed_across_barriers(trace) | workspaces(trace)
    for event in trace.events:
        interval += isinstance(event, Barrier) and not any(guard.kind == "branch" for guard in event.guards)
        if isinstance(event, Access) and not event.is_dead and may_be_shared(event, has_fence, handed_on):
            found.append((interval, event))
    return found


def handed_across_barriers(trace: Trace) -> set[str]:
    """What a helper with no caller is given, fills by thread, and reads in another order after a barrier."""
    if handed_across_barriers not in trace.derived:
        filled: dict[Region, set[object]] = {}
        settled, found = set[Region](), set[str]()
        for event in () if trace.entry.head.is_kernel else trace.events:
            if isinstance(event, Barrier):
                settled.update(filled)
            elif isinstance(event, Access) and (region := event.pointer.region).space == "unknown" and region.name:
                if event.stored is not None and split(event.pointer.offset)[0].value is None:
                    filled.setdefault(region, set()).add(event.pointer.path)
                elif event.stored is None and region in settled and event.pointer.path not in filled[region]:
                    found.add(region.name)
        trace.derived[handed_across_barriers] = found
    names: set[str] = trace.derived[handed_across_barriers]
    return names


def may_be_shared(access: Access, has_fence: bool, handed_on: set[str]) -> bool:
    region = access.pointer.region
    is_meant = access.pointer.volatile or access.is_scratch
    if region.space == "unknown":
        return is_meant or has_fence or region.name in handed_on
    return region.space == "shared" or (region.space == "global" and (is_meant or region.name in handed_on))


def _may_meet(trace: Trace, accesses: list[Access]) -> bool:
    stores = [access for access in accesses if access.stored is not None]
    if not stores or all(access.is_atomic for access in accesses):
        return False
    if len(stores) == len(accesses) and not stores[0].pointer.volatile:
        return not all(
            is_own_cell(store.pointer.offsets) or store.stored.value is not None for store in stores if store.stored
        )
    pointer = stores[0].pointer
    is_fixed = all(split(offset)[1] is trace.terms.zero for offset in pointer.offsets) or not stores[0].rounds
    is_private = is_fixed and is_own_cell(pointer.offsets, trace.terms.geometry.threads)
    return not is_private or any(
        (each.pointer.path, each.pointer.unit) != (pointer.path, pointer.unit) for each in accesses
    )
