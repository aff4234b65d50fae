"""Runs a kernel, or a function with no caller, on symbols.

A value is divergent if it comes from `threadIdx`, a lane or warp register, an atomic, a load at a divergent address or
a polled `volatile`, or if it is chosen by a divergent branch or left by a loop with a divergent exit:

    int edge = 0;
    if (threadIdx.x == 0) edge = 1;   // only constants are assigned, yet `edge` is divergent
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress

from resync.analysis.events import Barrier, Event, Frame, Gap, Trace
from resync.analysis.interpret import expressions, pointers, primitives, statements, unknown
from resync.analysis.interpret.assembly import assembly
from resync.analysis.interpret.exact import exact_run
from resync.analysis.interpret.frames import enter, run_frame
from resync.analysis.interpret.run import Handlers, Mode, Run, Visits
from resync.analysis.symbolic.multiples import Divisors, note_divisor
from resync.analysis.symbolic.places import Local, address_of
from resync.analysis.symbolic.records import field_of
from resync.analysis.symbolic.terms import BLOCK, Parameter, Term, Terms
from resync.model.functions import Function
from resync.model.survey import is_template
from resync.semantics import operations as op
from resync.semantics.declarations import default_argument, parameters
from resync.semantics.program import Semantics
from resync.semantics.scopes import Candidate, Instance
from resync.semantics.signatures import instance_of, is_member
from resync.semantics.templates import unbound
from resync.semantics.types import BOOL, Pointer, Reference, is_scalar
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration

_HANDLERS = Handlers(
    expressions.VALUES
    | {
        op.PrimitiveCall: primitives.primitive_call,
        op.Assembly: assembly,
        op.FunctionValue: unknown.function_value,
        op.Presumed: unknown.presumed,
        op.Unknown: unknown.unknown,
    },
    pointers.PLACES | {op.Temporary: expressions.temporary},
    statements.STATEMENTS,
)


def start(semantics: Semantics, entry: Instance, terms: Terms, mode: Mode) -> Run:
    return Run(semantics, terms, Frame(entry, semantics.code(entry)), mode, _HANDLERS)


def interpret(
    semantics: Semantics,
    entry: Instance,
    terms: Terms,
    mode: Mode,
    visits: Visits,
    until: int | None = None,
    divisors: Sequence[Divisors] = (),
    workspaces: Collection[str] = (),
) -> tuple[Trace, dict[Declaration, str]]:
    """The trace, and the callees that could not be read."""
    run = start(semantics, entry, terms, mode)
    run.visits, run.horizon, run.memory.workspaces, frame = visits, until, workspaces, run.frame
    # A helper is an entry only if no run was sure to call it.
    is_uninstantiated = run.survey.is_uninstantiated if entry.head.is_kernel else is_template
    frame.is_hypothetical = run.is_strict and is_uninstantiated(entry.declaration)
    if is_member(entry):
        frame.this = _own_object(run, entry)
    arguments = _with_default_masks(run, entry, _unknown_arguments(run, entry))
    for argument, known in zip(arguments, () if run.is_strict else divisors, strict=False):
        _note_divisors(argument, known)
    run_frame(run, frame, arguments)
    for closure, made in list(run.uncalled.items()) if not run.is_unrolled else ():
        if made and run.survey.may_synchronize(closure.home.function, closure.node):
            run.frame = made[1]
            unknown.call_unseen_lambda(
                run, closure, None, terms.symbol(1, BLOCK) if run.is_strict else made[0], closure.node
            )
    visits.steps += run.steps
    if not run.is_strict:
        _demote_empty_recursions(run.flow.events)
    return Trace(frame, terms, run.flow.events, run.unfollowed), run.unread


def _demote_empty_recursions(events: list[Event]) -> None:
    """A recursive call stands for the barriers of its function. That a namesake has some is no evidence of any."""
    barriers = [(at, each) for at, each in enumerate(events) if isinstance(each, Barrier)]
    if recursions := [(at, each) for at, each in barriers if each.kind == "recursive"]:
        waiting = {frame.function for _, each in barriers if each.kind != "recursive" for frame in each.frame.chain()}
        for at, call in recursions:
            if call.repeats not in waiting:
                events[at] = gap = Gap(call.node, call.frame)
                gap.guards, gap.is_dead = call.guards, call.is_dead


def _note_divisors(argument: Term, known: Divisors) -> None:
    terms = argument.home
    for divisor in (terms.constant(known.number), *terms.block_dim[: known.block_width]):
        note_divisor(argument, divisor)
    for name, inner in known.fields:
        _note_divisors(field_of(argument, name), inner)


def _own_object(run: Run, method: Instance) -> Term:
    """Members such as a lane number are most likely as the last constructor sets them."""
    place, owner = Local(("this", 0)), method.owner
    assert owner
    run.memory.write(place, run.terms.symbol(1, BLOCK))
    this = address_of(run.terms, place)
    constructors = [each for each in owner.scope.functions if each.has_body and each.name == owner.scope.name]
    if constructors and method.head.name != owner.scope.name and not run.is_strict:
        with suppress(Unreadable):
            parameters_ = constructors[-1].head.template_parameters if constructors[-1].head else ()
            constructor = instance_of(
                Candidate(constructors[-1], owner), unbound(method.view, parameters_, constructors[-1])
            )
            run.survey.readable(constructors[-1])
            enter(run, constructor, this, _unknown_arguments(run, constructor), method.function.body)
        run.flow.events.clear()
    run.memory.kept.update([place.key] if run.is_strict else [])
    return this


def _unknown_arguments(run: Run, function: Instance) -> list[Term]:
    code, found = run.semantics.code(function), list[Term]()
    for parameter in parameters(code):
        value: Term = Parameter(run.terms, BLOCK if function.head.is_kernel else 1, BLOCK)
        type_ = code.variable_type(parameter.variable)
        if (
            isinstance(type_, Reference)
            and not type_.to.volatile
            and (type_.to.const or is_scalar(type_.to))
            and not run.is_strict
        ):
            run.memory.write(place := Local((parameter, 0)), value)  # most likely a local of the caller's
            value = address_of(run.terms, place)
        elif isinstance(type_, (Pointer, Reference)):
            value = address_of(
                run.terms, run.memory.pointee(value, parameter.variable.name, pointers.unit_of(type_.to))
            )
        found.append(value)
    return found


def _with_default_masks(run: Run, entry: Instance, arguments: list[Term]) -> list[Term]:
    """An entry stands for callers that a fix did not see, and those do not pass the mask that it added."""
    code, is_added = run.frame.code, run.survey.project.is_added
    return [
        (
            run.evaluate(default_argument(code, index))
            if is_added(entry.declaration, index) and code.variable_type(parameter.variable).bare is not BOOL
            else argument
        )
        for index, (parameter, argument) in enumerate(zip(parameters(code), arguments, strict=True))
    ]


def interpret_exactly(semantics: Semantics, kernel: Instance, terms: Terms, watched: Function | None) -> Trace:
    """See `exact`."""
    run = exact_run(semantics, kernel, terms, watched, _HANDLERS)
    frame = run.frame
    run_frame(run, frame, _unknown_arguments(run, kernel))
    return Trace(frame, terms, run.flow.events, run.unfollowed)
