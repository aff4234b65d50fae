"""The parts of a loop, for the two ways of running one."""

from __future__ import annotations

from resync.analysis.events import Guard
from resync.analysis.interpret.numbers import calculate
from resync.analysis.interpret.run import Run
from resync.analysis.interpret.variables import Changes
from resync.analysis.symbolic.algebra import truth
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.multiples import alignment
from resync.analysis.symbolic.places import Address, Key
from resync.analysis.symbolic.polynomials import add, multiply, subtract
from resync.analysis.symbolic.records import Record, combine
from resync.analysis.symbolic.terms import Term, Undefined
from resync.model.nodes import Loop, Variable
from resync.semantics import operations as op
from resync.semantics.code import walk
from resync.semantics.counters import counters
from resync.semantics.declarations import condition
from resync.semantics.types import INT, LONG, Unknown, as_number


def test(run: Run, loop: Loop) -> Guard:
    if not loop.condition:
        return Guard(run.terms.one, "loop", loop, run.frame)
    run.memory.is_polling = True
    term = truth(run.full(condition(run.frame.code, loop.condition)))
    run.memory.is_polling = False
    return run.guard(loop, loop.condition, term, "loop")


def one_round(run: Run, loop: Loop) -> None:
    frame, due = run.frame, len(run.frame.cleanups)
    run.flow.open(loop, frame, continues=True)
    if loop.element:
        run.execute(loop.element)
    run.execute(loop.body)
    run.flow.close(loop, frame, continues=True)
    run.clean_up(due, lambda scope: True)
    if run.flow.alive and loop.step:
        run.full(frame.code.meaning(loop.step))


def strides(run: Run, loop: Loop) -> Changes:
    """What each round adds to each of the loop's counters."""
    found: Changes = {}
    for variable, update in counters(run.frame.code, loop).items():
        key, type_ = (variable, run.frame.depth), update.place.type
        number = as_number(type_)
        is_exact = (
            not isinstance(type_, Unknown)
            and not isinstance(update.value.type, Unknown)
            and (not number or number.size >= INT.size)
        )
        if (
            (is_exact or not run.is_strict)
            and run.memory.kept.isdisjoint(_inputs(run, update))
            and not isinstance(run.variables.get(key), (Record, Undefined))
        ):
            step = run.evaluate(update.value)
            found[key] = step if update.operator == "+" else subtract(run.terms.zero, step)
    return found


def _inputs(run: Run, update: op.Write) -> list[Key]:
    return [(each.variable, run.frame.depth) for each in walk(update) if isinstance(each, op.Local)]


def skip_rounds(run: Run, steps: Changes, count: Term) -> None:
    for key, stride in steps.items():
        assert isinstance(key[0], Variable)
        types = run.frame.code.variable_type(key[0]).bare, LONG
        value, distance = run.variables.get(key), multiply(count, stride)
        is_pointer = hasattr(types[0], "to") or isinstance(value, Address)
        run.variables.set(
            key, calculate(run, "+", value, distance, types, None) if is_pointer else add(value, distance)
        )


def blurred(value: Term, by: Term, unless: Term | None = None, keeps_stride: bool = False) -> Term:
    """The value plus something as uniform as `by`, in each part that differs from `unless`.

    With `keeps_stride`, a difference of whole warps stays one.
    """
    terms = value.home

    def blur(part: Term, other: Term, _: object) -> Term:
        if unless and part is other:
            return part
        stride = alignment(subtract(part, other)) if keeps_stride else 1
        return add(part, multiply(terms.blend([by]), terms.constant(1 if stride % WARP else WARP)))

    return combine(value, unless or value, blur)
