"""What the form of two indices says, where they give no witness."""

from __future__ import annotations

from math import gcd

from resync.analysis.events import Access
from resync.analysis.races.cells import Footprint, has_own_slice, own_row
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.lanes import is_data, is_same_in_all_warps
from resync.analysis.symbolic.multiples import alignment
from resync.analysis.symbolic.polynomials import subtract
from resync.analysis.symbolic.terms import BLOCK, IsZero, Parameter, Setting, Term, parts


def is_lookup(first: Footprint, second: Footprint) -> bool:
    """Several warps touch the array, and one side picks its cell by data alone, so it may be any warp's."""
    sides = (f for f in (first, second) if all(k.value is not None for k in f.known))
    is_by_data = any(is_data(f.rests[-1]) and not has_own_slice(f.rests[-1]) for f in sides)
    is_by_data &= all(offset.likely == BLOCK for offset in first.pointer.offsets[:-1])  # not in a warp's own object
    return (
        is_by_data and sum(map(bool, first.pointer.offset.home.geometry.warps(first.lanes.may | second.lanes.may))) > 1
    )


def is_for_one_warp(first: Footprint, second: Footprint, is_guessed: bool) -> bool:
    """Their cells go by the lane alone, so warps could not share them whatever barriers there were.

    That is evidence of one warp where an unknown picks the warps that come, where a caller hands in the memory, or
    where the block is a guess and an unknown constant may keep the code to narrower ones.
    """
    offsets = [offset for each in (first, second) for offset in each.pointer.offsets]
    by_lane = [offset for offset in offsets if is_same_in_all_warps(offset)]
    if all(offset.likely >= WARP for offset in by_lane) or not all(o in by_lane or is_data(o) for o in offsets):
        return False
    if not all(map(is_same_in_all_warps, first.tests ^ second.tests)):
        return False
    is_picked = any(not test.known and WARP <= test.likely < BLOCK for test in first.tests)
    is_special = is_guessed and len(by_lane) == len(offsets) and any(map(_is_switch, first.conditions))
    return is_picked or is_special or first.pointer.region.space == "unknown"


def _is_switch(test: Term) -> bool:
    """It asks which value a constant has that is not in view."""
    leaves = (part for part in parts(test) if not part.operands and part.value is None)
    return any(isinstance(each, IsZero) for each in (test, *test.operands)) and all(
        type(leaf) in (Setting, Term) for leaf in leaves
    )


def looks_exchanged(first: Footprint, second: Footprint) -> bool:
    """Whether unknown indices have the form of an exchange, rather than of each thread's own cells."""
    x, y = first.pointer.offset, second.pointer.offset
    if first.pointer.path[:-1] != second.pointer.path[:-1] or (
        x.known and y.known and first.pointer.region.space == "shared"
    ):
        return False
    difference = subtract(x, y)
    if (row := own_row(x)) and row == own_row(y) and not (difference.known and x.known):
        return False
    if difference.value is None:
        return _is_far_exchange(first, second, difference)
    return _is_mailbox(first, second) if difference.value == 0 else _is_near_exchange(x, y, difference.value)


def _is_far_exchange(first: Footprint, second: Footprint, difference: Term) -> bool:
    if alignment(difference) % WARP == 0:  # each lane keeps to its own column
        return False
    is_broadcast = first.pointer.offset.proven < WARP and second.pointer.offset.proven == BLOCK
    is_neighbour = all(isinstance(part, Setting) for part in difference.operands or [difference])
    return difference.likely < WARP or (
        first.pointer.region.space != "shared" and first.writes and (is_broadcast or is_neighbour)
    )


def _is_mailbox(first: Footprint, second: Footprint) -> bool:
    """Some lanes fill it, and all read it."""
    cell, (writer, reader) = first.pointer.offset, (first, second) if first.writes else (second, first)
    return (
        cell.likely >= WARP
        and not isinstance(cell, Parameter)
        and any(t.likely < WARP for t in writer.tests - reader.tests)
    )


def _is_near_exchange(x: Term, y: Term, distance: int) -> bool:
    stride = gcd(*(factor for monomial, factor in x.polynomial().items() if monomial))
    if not stride:  # `cell[-1]` through a pointer that each thread has to its own cell
        return min(x.value or 0, y.value or 0) < 0
    return abs(distance) <= WARP and distance % stride == 0


def may_read_early(first: Access, second: Access) -> bool:
    """A look at a cell that atomics update is often meant to be loose: ahead of one, to spare it, or to poll."""
    atomic, other = (first, second) if first.is_atomic else (second, first)
    is_ahead = other.frame.function is atomic.frame.function and other.node.start < atomic.node.end
    return other.stored is None and (other is first or is_ahead or other.pointer.volatile)
