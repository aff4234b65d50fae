"""What holds of an unrolled run as a whole, wherever a search stands in it."""

from __future__ import annotations

from functools import cached_property

from resync.analysis.events import Access, Barrier, Trace, WarpCall, reaching
from resync.analysis.partners import is_matched_in_other_arm, splitting_guards
from resync.analysis.races.cells import (
    Cell,
    Cells,
    Footprint,
    Meeting,
    are_out_of_step,
    is_own_cell,
    keeps_to_own_column,
    meet,
)
from resync.analysis.races.forms import is_for_one_warp, may_read_early
from resync.analysis.races.ordering import Between
from resync.analysis.races.suspects import handed_across_barriers
from resync.analysis.races.trees import warp_tree_loads
from resync.analysis.races.workspace import workspaces
from resync.analysis.symbolic.algebra import negate
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.places import Load, Pointer, Region
from resync.analysis.symbolic.terms import BLOCK, parts
from resync.model.nodes import Loop, Node


class RunFacts:
    def __init__(self, general: Trace, trace: Trace, names: set[str]) -> None:
        """`trace` is the unrolled form of `general`, and `names` are the arrays to search."""
        self.general, self.trace, self.terms, self.names = general, trace, trace.terms, names
        self.cells: Cells = trace.terms.derived.setdefault((Cells,), Cells(trace.terms))
        self.is_guessed = None in general.terms.geometry.extents
        has_barrier = any(isinstance(event, Barrier) for event in general.events)  # which nobody writes for one warp
        self.spans_warps = has_barrier or general.entry.head.is_kernel
        self.unsettled, self.handed_on = _unsettled(trace), handed_across_barriers(general) | workspaces(general)

    def is_shared(self, region: Region) -> bool:
        return region.space == "shared" or (region.space == "global" and region.name in self.handed_on)

    def crosses_warps(self, first: Footprint, second: Footprint) -> bool:
        is_unsettled = any(guard.node in self.unsettled for guard in (*first.access.guards, *second.access.guards))
        region = first.pointer.region
        if not self.spans_warps or not (region.space == "shared" or region.name in self.handed_on) or is_unsettled:
            return False
        if is_for_one_warp(first, second, self.is_guessed):
            return False
        return (second if first.writes else first).pointer not in self.tree_loads

    @cached_property
    def tree_loads(self) -> set[Pointer]:
        return warp_tree_loads(self.trace, self.names)

    @cached_property
    def steady(self) -> set[object]:
        """The accesses that the same threads make at the same cells in every round, so that a sample shows them all."""
        return {
            (event.node, event.frame.calls)
            for event in self.general.events
            if isinstance(event, Access)
            and all(offset.known for offset in event.pointer.offsets)
            and all(guard.term.known or guard.term.proven >= WARP for guard in event.guards)
        }

    @cached_property
    def fixed(self) -> dict[object, set[Node]]:
        """The accesses whose cells are the same in every round, each with those of its guards that are too."""
        return {
            (event.node, event.frame.calls): {g.node for g in event.guards}
            - {g.node for g in event.guards if not g.term.known}
            for event in self.general.events
            if isinstance(event, Access) and all(offset.known for offset in event.pointer.offsets)
        }

    def in_any_round(self, touch: Footprint) -> dict[Cell, int] | None:
        """The threads that may touch each cell, if the rounds that were run show all the cells."""
        access = touch.access
        steady = self.fixed.get((access.node, access.frame.calls))
        if not any(each.is_sample for each in access.rounds):
            return self.cells.owners(touch.known, touch.lanes.may)
        if steady is None:
            return None
        return self.cells.owners(touch.known, reaching(self.terms, (g for g in access.guards if g.node in steady)).may)

    def never_meet(self, first: Footprint, second: Footprint) -> bool:
        mine, theirs = self.in_any_round(first), self.in_any_round(second)
        if mine is None or theirs is None or len(first.known) != len(second.known):
            return False
        return not meet(mine, theirs, ()).within_warp

    def is_split_by_barrier(self, first: Access, second: Access) -> bool:
        """They lie in different arms of a branch whose barriers may pair up."""
        for guard in second.guards:
            if guard.node in self.unsettled and guard not in first.guards:
                opposite = negate(guard.term)
                if any(other.term is opposite or other in guard.tests for other in first.guards):
                    return True
        return False

    def is_loose_look(self, first: Access, second: Access) -> bool:
        """One that decides who comes to a barrier has to be the same in all threads."""
        is_early = (first.is_atomic or second.is_atomic) and may_read_early(first, second)
        return is_early and self.deciding.isdisjoint((first.pointer, second.pointer))

    @cached_property
    def deciding(self) -> set[Pointer]:
        tests = {guard.term for event in self.trace.events if isinstance(event, Barrier) for guard in event.guards}
        return {part.cell for test in tests for part in parts(test) if isinstance(part, Load)}

    def possible_meeting(self, first: Footprint, second: Footprint, found: Between) -> Meeting | None:
        """With no witness, whether two lanes of a warp could nevertheless touch one cell."""
        threads = first.lanes.may | second.lanes.may
        is_one_lane = not threads & threads >> 1 and all(
            not mask & (mask - 1) for mask in self.terms.geometry.warps(threads)
        )
        if is_one_lane or any(not threads & ~covered for covered in found.waited) or _keep_apart(first, second):
            return None
        pair = first.access, second.access
        is_sampled = any(each.is_sample for access in pair for each in access.rounds)
        is_sampled &= not all((access.node, access.frame.calls) in self.steady for access in pair)
        if first.agreement(second) >= WARP and self.is_shared(first.pointer.region):
            meeting = self.cells.meeting(first, second, found.ordered, on_doubt=True)
            if meeting.within_warp or not is_sampled or self.never_meet(first, second):
                return meeting if meeting.within_warp else None
        return None if keeps_to_own_column(first, second) else Meeting()


def _keep_apart(first: Footprint, second: Footprint) -> bool:
    is_own = first.pointer.path == second.pointer.path and is_own_cell(first.pointer.offsets)
    is_own &= first.counts_like(second)
    # Lock step never settled which lane of one store wins, so a scatter cannot have counted on its order.
    is_scatter = first.writes and second.writes and first.access.node is second.access.node
    return is_own or is_scatter or are_out_of_step(first, second)


def _unsettled(trace: Trace) -> set[Node]:
    """Until such a guard is repaired, the order of what it guards is not that of the source."""
    barriers = (event for event in trace.events if isinstance(event, Barrier))
    found = {guard.node for event in barriers for guard in event.guards if guard.term.likely < BLOCK}
    found = {node for node in found if not isinstance(node, Loop)}  # its rounds line up, and so keep their order
    waits = {event.node: event for event in trace.events if isinstance(event, WarpCall) and event.primitive.orders}
    split = ((wait, splitting_guards(wait)) for wait in waits.values())
    return found | {guards[0].node for wait, guards in split if guards and is_matched_in_other_arm(trace, wait, guards)}
