"""Guesses a block in which to look for races. The guess never chooses a mask or proves a guard dead."""

from __future__ import annotations

from math import prod

from resync.analysis.events import Access, Decision, Event, Subscript, Trace
from resync.analysis.symbolic.algebra import conjuncts
from resync.analysis.symbolic.geometry import MAX_THREADS, WARP, Extent, Geometry
from resync.analysis.symbolic.polynomials import value_with
from resync.analysis.symbolic.terms import BLOCK, Coordinate, Lane, RoundCount, Term, parts
from resync.analysis.symbolic.terms import Extent as BlockExtent
from resync.syntax.vocabulary import NAMES_ROWS

_UNCONSTRAINED = {1: (256, 1, 1), 2: (WARP, 8, 1)}
Shape = tuple[int, int, int]


def guess_block(trace: Trace, most: int) -> Geometry:
    """The largest block that keeps each shared subscript within its dimension."""
    x, y, z = trace.terms.geometry.extents
    if x and y and z:
        return Geometry((x, y, z))
    y = y or (None if _tells_rows_apart(trace) else 1)
    subscripts, shapes = _subscripts(trace), _shapes(x, y, z or 1)
    most = min(most, _row_length(trace))
    fitting = next(
        (shape for shape in shapes if prod(shape) <= most and all(_fits(each, shape) for each in subscripts)), None
    )
    if fitting and (fitting != shapes[0] or _fills_an_array(subscripts, fitting)):
        return Geometry(fitting)
    default = _UNCONSTRAINED[1 if y == 1 else 2]
    return Geometry((x or default[0], y or max(1, min(default[1], MAX_THREADS // (x or WARP))), z or 1))


def _row_length(trace: Trace) -> int:
    """All threads filling `cells[row * 64 + tid]` shows that there are at most 64."""
    if trace.terms.geometry.extents[0] or _tells_rows_apart(trace):
        return MAX_THREADS
    lengths, column = [MAX_THREADS], (trace.terms.thread_idx[0],)
    for event in trace.events:
        if isinstance(event, Access) and event.stored and event.pointer.region.space == "shared":
            steps = event.pointer.offset.polynomial()
            rows = [step for part, step in steps.items() if part and part != column]
            if steps.get(column) == 1 and _is_for_all(event):
                lengths += [min(rows)] if rows and min(rows) >= WARP else []
    return min(lengths)


def _tells_rows_apart(trace: Trace) -> bool:
    """To pass on all of `threadIdx` is no evidence that the block has rows."""
    offsets = (offset for event in trace.events if isinstance(event, Access) for offset in event.pointer.offsets)
    tests = (event.term for event in trace.events if isinstance(event, Decision))
    text = trace.entry.function.expansion.text
    return NAMES_ROWS.search(text) or any(
        isinstance(part, Coordinate) and part.axis == 1 for term in {*offsets, *tests} for part in parts(term)
    )


def _subscripts(trace: Trace) -> list[Subscript]:
    live = (e for e in trace.events if isinstance(e, Subscript) and not e.is_dead and e.index.likely <= MAX_THREADS)
    return list({(e.index, e.extent, tuple(g.term for g in e.guards)): e for e in live}.values())


def _shapes(x: Extent, y: Extent, z: int) -> list[Shape]:
    """The largest first."""
    if y == 1:
        return [(width, 1, z) for width in ([x] if x else [*range(MAX_THREADS, 0, -WARP), 16, 8, 4, 2])]
    widths, heights = [x] if x else [32, 16, 64, 128, 256, 8, 4], [y] if y else [32, 16, 8, 4, 2]
    return sorted(
        ((w, h, z) for w in widths for h in heights if w * h * z <= MAX_THREADS), key=lambda shape: -prod(shape)
    )


def _fills_an_array(subscripts: list[Subscript], shape: Shape) -> bool:
    return any(_at(each.index, shape, prod(shape) - 1) == each.extent - 1 for each in subscripts if each.extent)


def _rows_overlap(subscript: Subscript, shape: Shape) -> bool:
    """As in `cells[y * 16 + x]` with more than 16 columns, or `tile[y + 8 * round]` with more than 8 rows."""
    steps = [(m[0], factor) for m, factor in subscript.index.polynomial().items() if len(m) == 1]
    strides = {atom.axis: step for atom, step in steps if isinstance(atom, Coordinate)}
    for along, across in ((0, 1), (1, 0)):
        if strides.get(along) == 1 and shape[along] > strides.get(across, MAX_THREADS) > 1 and shape[across] > 1:
            return True
    rounds, row = [step for atom, step in steps if isinstance(atom, RoundCount)], strides.get(1, 0)
    return _is_for_all(subscript) and any(0 < row < step < row * shape[1] for step in rounds)


def _is_for_all(event: Event) -> bool:
    return all(guard.term.likely == BLOCK for guard in event.guards)


def _fits(subscript: Subscript, shape: Shape) -> bool:
    if _rows_overlap(subscript, shape):
        return False
    if subscript.extent is None:
        return True
    last = prod(shape) - 1
    for thread in {last, last - last % WARP, last - last % shape[0]}:
        tests = (_at(part, shape, thread) for guard in subscript.guards for part in conjuncts(guard.term))
        index = _at(subscript.index, shape, thread)
        if index is not None and index >= subscript.extent and 0 not in tests:
            return False
    return True


def _at(term: Term, shape: Shape, thread: int) -> int | None:
    """A term's value in one thread, in the first round of any loop."""

    def given(part: Term) -> int | None:
        match part:
            case RoundCount():
                return 0
            case Lane():
                return thread % WARP
            case Coordinate():
                return thread // prod(shape[: part.axis]) % shape[part.axis]
        return shape[part.axis] if isinstance(part, BlockExtent) else None

    return value_with(term, given)
