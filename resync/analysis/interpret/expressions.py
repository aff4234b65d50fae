"""Evaluates the operations that are no calls."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from resync.analysis.events import PendingMask
from resync.analysis.interpret.calls import choice, invoke
from resync.analysis.interpret.escapes import track, track_copy
from resync.analysis.interpret.memory import table_of_flags
from resync.analysis.interpret.numbers import calculate, convert
from resync.analysis.interpret.pointers import constant, decay, field_place, slots_of
from resync.analysis.interpret.run import Run
from resync.analysis.symbolic.algebra import truth
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.places import Local, Place, address_of
from resync.analysis.symbolic.records import choose, record
from resync.analysis.symbolic.terms import BLOCK, GridValue, Term
from resync.model.nodes import Binary, Conditional, Node, Variable
from resync.semantics import operations as op
from resync.semantics.scopes import Closure
from resync.semantics.types import Array, Unknown
from resync.syntax.vocabulary import PENDING_MASK

_AXES = "xyz"


def builtin_vector(run: Run, name: str, axis: str = "") -> Term:
    terms = run.terms
    if not axis:
        return record(terms.zero, {each: builtin_vector(run, name, each) for each in _AXES})
    of_block = {"threadIdx": terms.thread_idx, "blockDim": terms.block_dim}.get(name)
    return of_block[_AXES.find(axis)] if of_block else terms.make(GridValue, (), (name, axis))


def _builtin(run: Run, operation: op.Builtin) -> Term:
    return (
        run.terms.make(PendingMask)
        if operation.name == PENDING_MASK
        else builtin_vector(run, operation.name, operation.axis)
    )


def _this(run: Run, operation: op.This) -> Term:
    return run.frame.this or run.terms.symbol(1, BLOCK)


def _read(run: Run, operation: op.Read) -> Term:
    place = operation.place
    if type(place) is op.Local:  # nearly half of all operations
        return run.variables.get((place.variable, run.frame.depth))
    return run.memory.load(run.accessed(place), place.node, run.frame)


def _address(run: Run, operation: op.Address) -> Term:
    place = run.accessed(operation.place)
    if isinstance(place, Local):
        run.frame.seen[operation.place.node] = run.memory.read(place)
    return address_of(run.terms, place)


def _write(run: Run, write: op.Write) -> Term:
    memory, target = run.memory, write.place
    value = run.evaluate(write.value)
    place = run.accessed(target)
    old = memory.load(place, target.node, run.frame) if write.operator else value
    if write.operator:
        value = calculate(run, write.operator, old, value, (target.type.bare, write.value.type), write.computed_in)
        value = convert(run, value, write.computed_in, target.type) if write.computed_in else value
    if run.butterflies.last and value.likely < WARP and isinstance(place, Local):
        value = run.butterflies.step(place, memory.read(place), value, is_repeated=bool(run.flow.rounds))
    if run.is_strict and isinstance(target, op.Field) and isinstance(target.type, Unknown):  # it may be a reference
        memory.clobber_kept()
    memory.store(place, value, write.node, run.frame)
    return old if write.gives_old_value else value


def initialize(run: Run, place: Place, value: op.Operation) -> None:
    """A constructor runs on the very object, whose address it may keep."""
    if isinstance(value, op.Invoke) and value.constructs:
        invoke(run, value, address_of(run.terms, place))
    elif isinstance(value, op.Choice) and value.options[0].constructs:
        choice(run, value, address_of(run.terms, place))
    elif isinstance(value, op.Aggregate):
        _fill(run, place, value)
    else:
        run.memory.store(
            place,
            run.evaluate(value),
            value.node.parent if isinstance(value.node.parent, Variable) else value.node,
            run.frame,
        )


def _fill(run: Run, place: Place, made: op.Aggregate) -> None:
    terms, memory = run.terms, run.memory
    if isinstance(made.type, Array) or "?" in made.labels:
        items = [run.evaluate(each) for each in made.items]
        is_by_slot = slots_of(made.type) and "?" not in made.labels
        value = record(terms.zero, dict(zip(made.labels, items, strict=True))) if is_by_slot else terms.blend(items)
        if not is_by_slot and not run.is_strict:
            value = table_of_flags(items) or value
        if items or made.zeroes_rest:
            memory.store(place, value, made.node, run.frame)
        return
    if made.zeroes_rest and not made.labels:
        memory.store(place, terms.zero, made.node, run.frame)
    for label, item in zip(made.labels, made.items, strict=True):
        is_in_place = isinstance(item, (op.Aggregate, op.Invoke, op.Choice)) and not getattr(item, "zeroes_rest", False)
        if label or is_in_place:
            initialize(run, field_place(place, label) if label else place, item)
        else:  # a base that comes as one value
            memory.mix_in(place, [run.evaluate(item)])
    if isinstance(made.type, Closure) and isinstance(place, Local):
        run.uncalled.setdefault(made.type, (memory.read(place), run.frame))


def _made_apart(run: Run, operation: op.Operation) -> Term:
    """The value of an object that is built in a place of its own."""
    place = Local((operation, run.frame.depth))
    run.variables.set(place.key, run.terms.undefined)
    initialize(run, place, operation)
    return track_copy(run, operation, run.memory.read(place))


def _invoke(run: Run, operation: op.Invoke) -> Term:
    return _made_apart(run, operation) if operation.constructs else invoke(run, operation)


def _choice(run: Run, operation: op.Choice) -> Term:
    return _made_apart(run, operation) if operation.options[0].constructs else choice(run, operation)


def _initialize(run: Run, operation: op.Initialize) -> Term:
    place, frame, due = run.locate(operation.place), run.frame, len(run.frame.cleanups)
    variable = operation.place.variable if isinstance(operation.place, op.Local) else None
    if variable and isinstance(place, Local):
        run.variables.set(place.key, run.terms.undefined)
        track(run, variable)
    initialize(run, place, operation.value)
    if variable:
        scope = _scope_of(variable)
        if variable.type.is_reference:  # it keeps the temporary that it is bound to alive
            frame.cleanups[due:] = [
                *frame.cleanups[due:-1],
                *((scope, destructor) for _, destructor in frame.cleanups[due:][-1:]),
            ]
        if operation.destructor:
            frame.cleanups.append((scope, operation.destructor))
    return run.terms.zero


def _scope_of(variable: Variable) -> Node | None:
    return variable.parent.parent if variable.parent else None


def temporary(run: Run, made: op.Temporary) -> Place:
    place = Local((made, run.frame.depth))
    run.variables.set(place.key, run.terms.undefined)
    track(run, made)
    initialize(run, place, made.value)
    if made.destructor:
        run.frame.cleanups.append((None, made.destructor))
    return place


def _arithmetic(run: Run, operation: op.Arithmetic) -> Term:
    left, right = operation.left, operation.right
    return calculate(
        run, operation.operator, run.evaluate(left), run.evaluate(right), (left.type, right.type), operation.computed_in
    )


def _convert(run: Run, operation: op.Convert) -> Term:
    return convert(run, run.evaluate(operation.value), operation.value.type, operation.type)


def _select(run: Run, operation: op.Select) -> Term:
    node, results = operation.node, [run.terms.zero] * 2
    written = node.condition if isinstance(node, Conditional) else node.left if isinstance(node, Binary) else None
    guard = run.guard(node, written, truth(run.evaluate(operation.condition)))

    def arm(index: int, part: op.Operation) -> tuple[Node, Callable[[], None]]:
        return part.node, lambda: results.__setitem__(index, run.full(part))

    run.fork(guard, arm(0, operation.then), arm(1, operation.otherwise))
    return choose(guard.term, *results)


def _steps(run: Run, operation: op.Steps) -> Term:
    for step in operation.steps[:-1]:
        run.perform(step)
    return (
        run.full(operation.steps[-1])
        if operation.steps and isinstance(operation.steps[-1], op.Place)
        else run.evaluate(operation.steps[-1]) if operation.steps else run.terms.zero
    )


VALUES: dict[type[op.Operation], Callable[[Run, Any], Term]] = {
    op.Constant: lambda run, operation: constant(run.terms, operation.value),
    op.Builtin: _builtin,
    op.This: _this,
    op.Read: _read,
    op.Address: _address,
    op.Decay: decay,
    op.Write: _write,
    op.Initialize: _initialize,
    op.Arithmetic: _arithmetic,
    op.Convert: _convert,
    op.Select: _select,
    op.Steps: _steps,
    op.Pack: _steps,
    op.Aggregate: _made_apart,
    op.Invoke: _invoke,
    op.Choice: _choice,
    op.Launch: lambda run, operation: run.terms.zero,
}
