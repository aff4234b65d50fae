"""Guesses a block in which to look for races. The guess never chooses a mask or proves a guard dead."""

from __future__ import annotations

from math import prod

from resync.analysis.events import Subscript, Trace
from resync.analysis.geometry import MAX_THREADS, WARP, Geometry
from resync.analysis.lanes import conjuncts
from resync.analysis.polynomials import EVALUATE
from resync.analysis.terms import Term

_UNCONSTRAINED = {1: (256, 1, 1), 2: (WARP, 8, 1)}
Shape = tuple[int, int, int]


def guess_block(trace: Trace, most: int) -> tuple[Geometry, bool]:
    """The largest block that keeps each shared subscript within its dimension, and whether anything bounded it."""
    x, y, z = trace.values.geometry.extents
    if x and y and z:
        return Geometry((x, y, z)), True
    subscripts = list(
        {
            (e.index, e.extent, tuple(g.term for g in e.guards)): e
            for e in trace.events
            if isinstance(e, Subscript) and not e.is_dead
        }.values()
    )
    subscripts = [subscript for subscript in subscripts if subscript.index.likely <= MAX_THREADS]
    if y == 1:
        shapes = [(width, 1, z or 1) for width in ([x] if x else [*range(MAX_THREADS, 0, -WARP), 16, 8])]
    else:
        widths, heights = [x] if x else [32, 16, 64, 128, 256, 8, 4], [y] if y else [32, 16, 8, 4, 2, 1]
        shapes = sorted(
            ((w, h, z or 1) for w in widths for h in heights if w * h * (z or 1) <= MAX_THREADS),
            key=lambda shape: -prod(shape),
        )
    fitting = next(
        (shape for shape in shapes if prod(shape) <= most and all(_fits(subscript, shape) for subscript in subscripts)),
        None,
    )
    if fitting and (
        fitting != shapes[0] or any(_at(s.index, fitting, prod(fitting) - 1) == s.extent - 1 for s in subscripts)
    ):
        return Geometry(fitting), True
    default = _UNCONSTRAINED[1 if y == 1 else 2]
    return Geometry((x or default[0], y or max(1, min(default[1], MAX_THREADS // (x or WARP))), z or 1)), y == 1


def _fits(subscript: Subscript, shape: Shape) -> bool:
    row = subscript.index.polynomial()
    strides = {monomial[0].op: factor for monomial, factor in row.items() if len(monomial) == 1}
    for along, across in ((0, 1), (1, 0)):
        pitch = strides.get(f"thread{across}", MAX_THREADS)
        if strides.get(f"thread{along}") == 1 and shape[along] > pitch > 1 and shape[across] > 1:
            return False  # rows would overlap
    last = prod(shape) - 1
    for thread in {last, last - last % WARP, last - last % shape[0]}:
        tests = [_at(part, shape, thread) for guard in subscript.guards for part in conjuncts(guard.term)]
        index = _at(subscript.index, shape, thread)
        if index is not None and index >= subscript.extent and 0 not in tests:
            return False
    return True


def _at(term: Term, shape: Shape, thread: int) -> int | None:
    """A term's value in one thread, in the first round of any loop."""
    if term.value is not None or term.op == "round":
        return term.value or 0
    if term.op == "lane":
        return thread % WARP
    if term.op[:-1] in ("thread", "extent"):
        axis = int(term.op[-1])
        return shape[axis] if term.op[0] == "e" else thread // prod(shape[:axis]) % shape[axis]
    if term.op == "sum":
        total = 0
        for monomial, factor in term.args:
            for atom in monomial:
                if (value := _at(atom, shape, thread)) is None:
                    return None
                factor *= value
            total += factor
        return total
    operands = [_at(arg, shape, thread) for arg in term.args] if term.op in EVALUATE and term.depth < 10 else [None]
    return None if None in operands else EVALUATE[term.op](*operands)
