"""Executes statements."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

from resync.analysis.events import Guard
from resync.analysis.interpret.loops import generalize
from resync.analysis.interpret.numbers import exactly
from resync.analysis.interpret.polling import mark_if_polling
from resync.analysis.interpret.rounds import blurred
from resync.analysis.interpret.run import Run
from resync.analysis.interpret.unrolling import unroll
from resync.analysis.symbolic.algebra import binary, both, conjuncts, either, negate, truth
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.multiples import is_tunable, take_for_granted
from resync.analysis.symbolic.places import Address, Local
from resync.analysis.symbolic.records import is_given
from resync.analysis.symbolic.terms import BLOCK, BitAnd, IsZero, Remainder, Setting, Term
from resync.model.nodes import (
    Assign,
    Block,
    Case,
    Declare,
    Evaluate,
    Expr,
    If,
    Jump,
    Label,
    Loop,
    Node,
    Statement,
    StaticAssert,
    Switch,
    Variable,
    runs_once,
    statements_in,
    variables_named,
)
from resync.semantics.declarations import claim, condition, subject
from resync.semantics.types import as_number, promoted


def _evaluate(run: Run, statement: Evaluate) -> None:
    run.full(run.frame.code.meaning(statement))


def _declare(run: Run, statement: Declare) -> None:
    for variable in statement.variables:
        run.full(run.frame.code.meaning(variable))


def _static_assert(run: Run, statement: StaticAssert) -> None:
    if "%" in statement.claim and not run.is_strict and not run.is_unrolled:
        take_for_granted(truth(run.full(claim(run.frame.code, statement))))


def _block(run: Run, block: Block) -> None:
    due = len(run.frame.cleanups)
    _sequence(run, block.statements)
    if len(run.frame.cleanups) > due:
        run.clean_up(due, lambda scope: True)


def _sequence(run: Run, statements: list[Statement]) -> None:
    flow = run.flow
    for index, statement in enumerate(statements):
        if run.horizon and statement.start > run.horizon and not (run.frame.depth or flow.rounds):
            return
        if isinstance(statement, Label):
            _label(run, statement)
        elif flow.alive:
            run.execute(statement)
        elif not run.is_unrolled and not any(isinstance(later, Label) for later in statements[index:]):
            rest = statements[index:]
            if any(map(run.matters_when_dead, rest)):
                flow.search_dead(rest[0], run.frame, lambda: _sequence(run, rest))  # noqa: B023
            return


def _if(run: Run, branch: If) -> None:
    due, then, otherwise = len(run.frame.cleanups), branch.then, branch.otherwise
    if branch.setup:
        run.execute(branch.setup)
    term = truth(run.full(condition(run.frame.code, branch.condition)))
    if branch.is_constexpr and term.value is None:  # whatever it is made of
        term = truth(run.terms.make(Setting, (), (branch, run.frame.instance))) if term.proven < BLOCK else term
    if not run.is_strict:
        _learn_from_check(run, branch, term)
    guard, steps = run.guard(branch, branch.condition, term), len(run.butterflies.totals)
    run.fork(
        guard, (then, lambda: run.execute(then)), (otherwise, lambda: run.execute(otherwise) if otherwise else None)
    )
    if run.butterflies.totals[steps:] and not run.is_strict and is_tunable(term):
        _presume_total(run, run.butterflies.totals[-1])
    if len(run.frame.cleanups) > due:
        run.clean_up(due, lambda scope: True)


def _learn_from_check(run: Run, branch: If, term: Term) -> None:
    """What synchronizes runs only where an argument has been found to be a multiple of something."""
    is_way_out = not branch.otherwise and any(isinstance(each, Jump) for each in statements_in(branch.then)[-1:])
    if term.likely < BLOCK or term.known:
        return
    for test in conjuncts(negate(term) if is_way_out else term):
        remainder = test.operands[0] if isinstance(test, IsZero) else test
        is_check = isinstance(remainder, (Remainder, BitAnd)) and is_given(remainder.operands[0])
        if is_check and (is_way_out or run.survey.may_synchronize(run.frame.function, branch.then)):
            take_for_granted(test)


def _presume_total(run: Run, place: Local) -> None:
    """Constants that are not in view say which steps of a butterfly run, so nothing shows that one is missing."""
    if place.key[1] == run.frame.depth and (value := run.memory.read(place)).likely < WARP:
        run.memory.write(place, run.terms.symbol(value.proven, WARP, value.by_warp))


def _loop(run: Run, loop: Loop) -> None:
    due = len(run.frame.cleanups)
    if loop.setup:
        run.execute(loop.setup)
    first_event, first_watch = len(run.flow.events), len(run.memory.watched)
    (unroll if run.is_unrolled or runs_once(loop) else generalize)(run, loop)
    mark_if_polling(run, loop, first_event, first_watch)
    run.clean_up(due, lambda scope: True)


def _label(run: Run, label: Label) -> None:
    run.flow.arrive(label, run.frame)
    run.frame.labels[label] = len(run.flow.events)
    gotos = (jump for jump in run.frame.body.find(Jump) if jump.target is label)
    if run.is_strict and any(
        jump.start > label.start or not label.parent or not label.parent.contains(jump) for jump in gotos
    ):
        # Threads come here from code that has not run yet, or around the guards of this block.
        for key in list(run.variables.values):
            is_fixed = (
                isinstance(key[0], Variable)
                and key[0].type.const
                and not key[0].type.layers
                and key[0].start < label.start
            )
            if (
                key[1] <= run.frame.depth
                and not is_fixed
                and not (isinstance(key[0], Variable) and key[0].type.is_reference)
            ):
                run.variables.lose(key)


def _jump(run: Run, jump: Jump) -> None:
    frame, flow = run.frame, run.flow
    value = run.full(frame.code.meaning(jump)) if jump.value else None
    run.note(jump, run.terms.blend(guard.term for guard in flow.guards() if guard.frame is frame))
    if jump.kind == "goto" and jump.target in frame.labels:
        _repeat(run, jump)
        return
    run.clean_up(0, lambda scope: _is_left(scope, jump), forgets=False)
    flow.leave(jump, frame, value)


def _is_left(scope: Node | None, jump: Jump) -> bool:
    target = jump.target
    if not scope or not target:
        return False
    return (
        not scope.contains(target)
        if jump.kind == "goto"
        else jump.kind == "return" or (target.contains(scope) and scope is not target)
    )


def _repeat(run: Run, jump: Jump) -> None:
    """A backward goto: what lies between it and its label runs again in the threads that take it."""
    frame, flow, label = run.frame, run.flow, jump.target
    assert label
    guard = flow.staying(jump, frame, [g for g in flow.branches if g.frame is frame and not g.node.contains(label)])
    for event in flow.events[frame.labels[label] :]:
        event.guards = (*event.guards, guard)
    assignments = (node for node in frame.body.find(Assign) if label.start < node.start < jump.start)
    for variable in {variable for assignment in assignments for variable in variables_named(assignment.target)}:
        if (
            not isinstance(value := run.variables.get(key := (variable, frame.depth)), Address)
            and not variable.type.const
        ):
            run.variables.values[key] = blurred(value, guard.term)


def _switch(run: Run, switch: Switch) -> None:
    terms, code = run.terms, run.frame.code
    number = as_number(subject(code, switch.condition).type)

    def value_of(node: Expr) -> Term:
        value = run.full(subject(code, node))
        return exactly(run, value, promoted(number)) if number else value

    chosen = value_of(switch.condition)
    run.note(switch.condition, chosen)
    matches = {case: [binary("==", chosen, value_of(label)) for label in case.labels] for case in switch.cases}
    unmatched = reduce(both, (negate(each) for listed in matches.values() for each in listed), terms.one)
    run.flow.open(switch, run.frame)
    falling = terms.zero
    for case in switch.cases:
        entered = reduce(either, matches[case], either(falling, unmatched) if case.is_default else falling)
        falling = entered if _case(run, switch, case, entered) else terms.zero
    run.flow.close(switch, run.frame)


def _case(run: Run, switch: Switch, case: Case, entered: Term) -> bool:
    """Run one case, and say whether it falls through."""
    falls = [False]
    ends_in_break = bool(case.statements) and isinstance(last := case.statements[-1], Jump) and last.target is switch

    def body() -> None:
        _sequence(run, case.statements[: len(case.statements) - ends_in_break])
        falls[0] = run.flow.alive and not ends_in_break and not run.flow.dead

    if run.flow.alive:
        run.fork(Guard(entered, "branch", switch, run.frame, switch.condition), (case, body), (None, lambda: None))
    return falls[0]


STATEMENTS: dict[type[Statement], Callable[[Run, Any], None]] = {
    Evaluate: _evaluate,
    Declare: _declare,
    StaticAssert: _static_assert,
    Block: _block,
    If: _if,
    Loop: _loop,
    Switch: _switch,
    Jump: _jump,
}
