"""Enters a function: binds its arguments, runs it, and gathers what it returns."""

from __future__ import annotations

from collections.abc import Sequence

from resync.analysis.events import Entered, Frame
from resync.analysis.interpret.escapes import track
from resync.analysis.interpret.run import Run
from resync.analysis.symbolic.records import choose
from resync.analysis.symbolic.terms import Term
from resync.model.nodes import Node
from resync.semantics.declarations import default_argument, epilogue, parameters, prologue
from resync.semantics.scopes import Instance


def enter(
    run: Run, callee: Instance, this: Term | None, arguments: Sequence[Term], node: Node, how: str = "named"
) -> Term:
    caller = run.frame
    frame = Frame(callee, run.semantics.code(callee), caller, node)
    frame.this, frame.how = this, how
    # A call in a loop is run once in each pass, and what its own loops taught the last pass still holds.
    if earlier := caller.callees.get((node, callee)):
        frame.loops, frame.callees = earlier.loops, earlier.callees
    caller.callees[node, callee] = frame
    if callee.closure:
        run.uncalled[callee.closure] = None
    run.flow.emit(Entered(node, caller, frame))
    return run_frame(run, frame, arguments)


def run_frame(run: Run, frame: Frame, arguments: Sequence[Term]) -> Term:
    caller, run.frame, flow, code = run.frame, frame, run.flow, frame.code
    run.variables.journals.append({})
    for index, parameter in enumerate(parameters(code)):
        value = arguments[index] if index < len(arguments) else run.evaluate(default_argument(code, index))
        run.variables.set((parameter.variable, frame.depth), value)
        track(run, parameter.variable)
    for operation in prologue(code):
        run.full(operation)
    flow.open(frame.body, frame)
    run.execute(frame.body)
    result: Term | None = None
    for exit_ in reversed(flow.close(frame.body, frame)):
        if exit_.value:
            result = choose(exit_.taken, exit_.value, result) if result else exit_.value
    flow.exits, flow.alive = [exit_ for exit_ in flow.exits if exit_.frame is not frame], True
    for operation in epilogue(code):
        run.full(operation)
    run.frame = caller
    run.variables.fold_journal(dropping=frame.depth if frame.caller else None)
    run.memory.forget(frame.depth)
    return result or run.terms.zero
