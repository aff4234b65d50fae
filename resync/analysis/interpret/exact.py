"""A strict run that also records every access, so that it can prove where values go.

A short loop with a constant test is run round by round. Any other stands for all of its rounds, between two `Repeats`.
Whatever may touch memory with no `Access` to show for it leaves an `Unseen`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from resync.analysis.events import Access, Entered, Event, Frame
from resync.analysis.interpret.loops import generalize
from resync.analysis.interpret.memory import Memory
from resync.analysis.interpret.rounds import one_round, test
from resync.analysis.interpret.run import Handlers, Mode, Run
from resync.analysis.symbolic.places import Address, Key, Local, Place, Pointer, Region
from resync.analysis.symbolic.records import is_given
from resync.analysis.symbolic.terms import Term, Terms
from resync.model.functions import Function
from resync.model.nodes import Assign, Call, Expr, Jump, Loop, Node, Statement, runs_once
from resync.semantics import operations as op
from resync.semantics import types
from resync.semantics.effects import Elsewhere, Through, of_operation, summary
from resync.semantics.program import Semantics
from resync.semantics.scopes import Instance
from resync.syntax import primitives

_MAX_ROUNDS, _MAX_STATEMENTS = 11, 60  # enough to halve any block, and what one such round may cost
Watched = Function | None  # the one whose statements are recorded, or None for all
_CALLS = (op.Invoke, op.Choice, op.PrimitiveCall, op.Assembly, op.Presumed, op.Unknown)


@dataclass(eq=False, repr=False, slots=True)
class Boundary(Event):
    """The start or the end of a statement in a function that is watched."""

    is_end: bool


@dataclass(eq=False, repr=False, slots=True)
class Repeats(Event):
    """The start or the end of a pass that stands for any number of rounds."""

    is_end: bool


@dataclass(eq=False, repr=False, slots=True)
class Named(Event):
    """A function that is watched names a shared cell."""

    pointer: Pointer
    constants: dict[Node, int]  # the parts of the expression that all threads agree on


@dataclass(eq=False, repr=False, slots=True)
class Assigned(Event):
    """A local changes."""

    key: Key


@dataclass(eq=False, repr=False, slots=True)
class Unseen(Event):
    """Any shared cell may be read here."""

    writes: bool


def may_be_anywhere(region: Region) -> bool:
    """It lies behind a pointer that was not followed to its source."""
    return region.space == "unknown" or (region.base is not None and not is_given(region.base))


class _Memory(Memory):
    def __init__(self, run: Run) -> None:
        super().__init__(run.terms, run.variables, run.flow, True, False, True)
        self._run = run

    def write(self, place: Local, value: Term) -> None:
        self._flow.emit(Assigned(self._run.frame.body, self._run.frame, place.key))
        super().write(place, value)

    def _record(self, place: Pointer, stored: Term | None, node: Node, frame: Frame) -> None:
        if place.region.space != "local":
            self._flow.emit(Access(node, frame, place, stored))


def exact_run(semantics: Semantics, kernel: Instance, terms: Terms, watched: Watched, usual: Handlers) -> Run:
    statements: dict[type[Statement], Callable[[Run, Any], None]] = {
        **usual.statements,
        Loop: partial(_loop, usual.statements[Loop]),
    }
    handlers = Handlers(
        {**usual.values, **{kind: partial(_call, usual.values[kind]) for kind in _CALLS}},
        {**usual.places, op.Pointee: partial(_pointee, watched, usual.places[op.Pointee])},
        {kind: partial(_statement, watched, handler) for kind, handler in statements.items()},
    )
    run = Run(semantics, terms, Frame(kernel, semantics.code(kernel)), Mode.STRICT, handlers)
    run.memory = _Memory(run)
    run.to_follow = run.survey.with_callers({watched.declaration}) if watched else set()
    run.searches_all = watched is not None  # a flag that is off today may come to read the cells of a fold
    return run


def _statement(watched: Watched, execute: Callable[[Run, Any], None], run: Run, node: Statement) -> None:
    if watched not in (None, run.frame.function):
        return execute(run, node)
    run.flow.emit(Boundary(node, run.frame, is_end=False))
    execute(run, node)
    run.flow.emit(Boundary(node, run.frame, is_end=True))
    return None


def _pointee(watched: Watched, locate: Callable[[Run, Any], Place], run: Run, place: op.Pointee) -> Place:
    found, frame = locate(run, place), run.frame
    is_shared = isinstance(found, Pointer) and found.region.space == "shared"
    if frame.function is watched and is_shared and not isinstance(place.type, types.Array):
        assert isinstance(found, Pointer)
        seen = ((part, frame.seen.get(part)) for part in place.node.walk() if part is not place.node)
        constants = {part: term.value for part, term in seen if term and term.value is not None}
        run.flow.emit(Named(place.node, frame, found, constants))
    return found


def _loop(usual: Callable[[Run, Any], None], run: Run, loop: Loop) -> None:
    if runs_once(loop):
        return usual(run, loop)
    due = len(run.frame.cleanups)
    if loop.setup:
        run.execute(loop.setup)
    if not _peel(run, loop):
        run.flow.emit(Repeats(loop, run.frame, is_end=False))
        generalize(run, loop)
        run.flow.emit(Repeats(loop, run.frame, is_end=True))
    run.clean_up(due, lambda scope: True)
    return None


def _peel(run: Run, loop: Loop) -> bool:
    """Run the rounds that are sure to come, and say whether those are all."""
    condition = loop.condition
    if loop.kind == "do" or not isinstance(condition, Expr) or loop.body.find(Jump):
        return False
    if any(isinstance(each, (Assign, Call)) for each in condition.walk()):  # the last test is made again
        return False
    for _ in range(_MAX_ROUNDS):
        holds, steps = test(run, loop).term.value, run.steps
        if not holds:
            return holds is not None
        one_round(run, loop)
        if run.steps - steps > _MAX_STATEMENTS:
            break
    return False


def _call(evaluate: Callable[[Run, Any], Term], run: Run, call: op.Operation) -> Term:
    first, frame = len(run.flow.events), run.frame
    value = evaluate(run, call)
    entered = (each for each in run.flow.events[first:] if isinstance(each, Entered) and each.frame is frame)
    if isinstance(call, op.Invoke) and any(e.node is call.node and e.callee.instance is call.callee for e in entered):
        return value
    if isinstance(call, op.PrimitiveCall):
        touches = call.primitive.memory not in (primitives.Memory.NONE, primitives.Memory.FENCE)
        if touches and not all(_is_apart(run, each) for each in call.arguments):
            run.flow.emit(Unseen(call.node, frame, call.primitive.writes))
        return value
    effects = of_operation(frame.code, call)
    if effects.unknown or ((effects.reads_memory or effects.writes_memory) and not _keeps_apart(run, call)):
        run.flow.emit(Unseen(call.node, frame, effects.writes_memory))
    return value


def _keeps_apart(run: Run, call: op.Operation) -> bool:
    """It touches only what it is given, and none of that is shared."""
    if not isinstance(call, op.Invoke):
        return False
    inside = summary(run.semantics.code(call.callee))
    is_direct = all(isinstance(cell, Through) or cell is Elsewhere.TEMPORARY for cell in inside.reads | inside.writes)
    return is_direct and all(_is_apart(run, each) for each in call.operands())


def _is_apart(run: Run, given: op.Operation) -> bool:
    value = run.frame.seen.get(given.node)
    if types.as_number(given.type) or isinstance(given, op.Constant):
        return True
    if not isinstance(value, Address):
        return False
    place = value.place
    return isinstance(place, Local) or not (place.region.space == "shared" or may_be_anywhere(place.region))
