"""Code that is not followed: a call that is not worth it, and whatever `semantics` does not understand."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from resync.analysis.events import Access, CallResult, Gap, Guard
from resync.analysis.interpret.frames import enter
from resync.analysis.interpret.run import Run
from resync.analysis.symbolic.algebra import truth
from resync.analysis.symbolic.places import Address, Load, Local, address_of, pointer_in
from resync.analysis.symbolic.polynomials import function, split
from resync.analysis.symbolic.records import Record, doubted
from resync.analysis.symbolic.terms import BLOCK, Function, Term, Undefined
from resync.model.nodes import Assign, Call, Evaluate, Member, Node, Variable
from resync.semantics import operations as op
from resync.semantics.calls import lambda_called, through_pointer
from resync.semantics.code import Code
from resync.semantics.effects import (
    Effects,
    Elsewhere,
    Through,
    of_operation,
    parameter_variables,
    rival_effects,
    summary,
)
from resync.semantics.scopes import Closure, Functions
from resync.semantics.signatures import stand_in
from resync.semantics.types import Array, Doubt, Unknown

_UNFOLLOWED = "unfollowed"


class Callable(Term):
    """A pointer to a function."""

    __slots__ = ()

    @property
    def functions(self) -> Functions:
        return cast("Functions", self.about)


def function_value(run: Run, operation: op.FunctionValue) -> Term:
    return run.terms.make(Callable, (), operation.functions)


def _inputs(run: Run, node: Node, given: Sequence[op.Operation], values: Sequence[Term]) -> list[Term]:
    """The values, and what they refer to. A cell that is passed by reference counts as loaded."""
    found = []
    for operation, value in zip(given, values, strict=True):
        is_referred_to = isinstance(operation, op.Place) or (isinstance(operation, op.Address) and operation.is_binding)
        cell = (
            pointer_in(value)
            if is_referred_to and not isinstance(getattr(operation, "place", operation).type, Array)
            else None
        )
        if run.is_thorough and not cell and (array := pointer_in(value)) and array.region.space == "shared":
            # Any cell may be loaded or stored. The order among those accesses is the callee's affair.
            anywhere = array._replace(path=(*array.path[:-1], run.terms.symbol(1, 1)))
            run.flow.emit(Access(node, run.frame, anywhere, run.terms.symbol(1, 1), run.flow.rounds, is_atomic=True))
        found += [
            value,
            run.memory.load(cell, operation.node, run.frame) if cell else run.memory.behind(value) or value,
        ]
    return found if run.is_strict else list(map(_most_uniform_part, found))


def _most_uniform_part(value: Term) -> Term:
    """Nothing says which of an object's fields the code reads."""
    if not isinstance(value, Record) or value.likely == BLOCK:
        return value
    fields = [_most_uniform_part(each) for each in value.fields.values() if each.value is None]
    likely = max((each.likely for each in fields), default=value.likely)
    return value if likely <= value.likely else value.home.symbol(value.proven, likely, value.by_warp)


def _result(run: Run, inputs: list[Term], proven: int) -> Term:
    """So that an update through a functor shows as one, it keeps the loads that went into it."""
    result = run.terms.blend(inputs, proven)
    sources = (
        each
        for value in inputs
        for each in (value.operands if isinstance(value, Function) and value.depth < 4 else [value])
    )
    kept = [each for each in sources if isinstance(each, (Load, CallResult))]
    return function(run.terms, _UNFOLLOWED, result, *kept) if kept else result


def _show(run: Run, value: Term, inputs: list[Term], is_written: bool) -> None:
    """In a trusting run, only what is seen to be written, or had no value before, is evidence of anything."""
    if not isinstance(value, Address):
        return
    place = value.place
    if not isinstance(place, Local):
        place.region.is_lent = True
    held = run.memory.behind(value)
    if is_written or not held or isinstance(held, Undefined):
        run.memory.mix_in(place, inputs)


def skip(run: Run, call: op.Invoke, this: Term | None, arguments: Sequence[Term]) -> Term:
    """A call of a function in view, by what `semantics` says that it does."""
    values = [this or run.terms.zero, *arguments]
    given = [call.receiver if isinstance(call.receiver, op.This) else call, *call.arguments]
    inputs, code = _inputs(run, call.node, given, values), run.semantics.code(stand_in(call.callee))
    if not run.is_strict:
        return _skip_trusting(run, code, list(zip(values, given, strict=True)), inputs)
    effects = summary(code)
    result = _result(run, inputs, 1 if _is_own(run, effects) else BLOCK)
    _write_through(run, code, effects, values, result)
    if effects.unknown or any(not isinstance(cell, Through) for cell in effects.writes):
        run.memory.clobber_kept(by=None if effects.unknown else result)
    return result


def _skip_trusting(run: Run, code: Code, passed: list[tuple[Term, op.Operation]], inputs: list[Term]) -> Term:
    """The callee is looked at only if it could make a local less uniform than that is."""
    values, result = [value for value, _ in passed], _result(run, inputs, 1)
    is_news = any(each and each.likely > result.likely for each in map(run.memory.behind, values))
    if is_news and not (effects := summary(code)).unknown:
        _write_through(run, code, effects, values, result)
    for value, operation in passed:
        if not getattr(operation.type, "to", operation.type).const and not (is_news and run.memory.behind(value)):
            _show(run, value, [result], is_written=False)
    _lend_indirectly(run, values)
    return result


def _lend_indirectly(run: Run, values: list[Term]) -> None:
    """The locals whose addresses are inside what is passed."""
    for value in values:
        run.memory.let_escape(run.memory.behind(value) or value)
    run.memory.clobber_kept()


def _write_through(run: Run, code: Code, effects: Effects, values: list[Term], result: Term) -> None:
    for variable, value in zip((None, *parameter_variables(code)), values, strict=False) if effects.writes else ():
        if Through(variable) in effects.writes:
            run.memory.mix_in(run.memory.pointee(value), [result])


def _is_own(run: Run, effects: Effects) -> bool:
    """Threads that pass the same may get different results."""
    reads_beyond = any(not isinstance(cell, Through) and cell is not Elsewhere.TEMPORARY for cell in effects.reads)
    return bool(
        effects.unknown or effects.names_thread or effects.primitives or (reads_beyond and run.memory.is_exposed)
    )


def skip_any(run: Run, call: op.Choice, this: Term | None) -> Term:
    """In a strict run, a call that may mean any of many: all that one of them may write is lost."""
    effects, frame, memory = of_operation(run.frame.code, call), run.frame, run.memory
    for each in call.options[0].operands():
        run.evaluate(each)
    pointers = [
        run.variables.get((cell.pointer, frame.depth)) if cell.pointer else frame.this
        for cell in effects.writes
        if isinstance(cell, Through)
    ]
    for pointer in filter(None, (this, *pointers)):
        memory.mix_in(memory.pointee(pointer), [run.terms.symbol(1, BLOCK)])
    for variable in (cell for cell in effects.writes if isinstance(cell, Variable)):
        run.variables.lose((variable, frame.depth))
    if effects.writes_memory:
        memory.clobber_kept()
    return run.terms.symbol(1, BLOCK)


def unknown(run: Run, operation: op.Unknown) -> Term:
    node, callee = operation.node, run.evaluate(operation.callee) if operation.callee else None
    if isinstance(callee, Callable) and (call := through_pointer(run.frame.code, operation, callee.functions)):
        return run.full(call) if not isinstance(call, op.Place) else run.memory.load(run.locate(call), node, run.frame)
    values = [
        address_of(run.terms, run.accessed(each)) if isinstance(each, op.Place) else run.evaluate(each)
        for each in operation.given
    ]
    is_method = isinstance(node, Call) and isinstance(node.callee, Member) and bool(values)
    given = (
        [operation, *operation.given[1:]] if is_method and _is_shared(values[0]) else operation.given
    )  # not a load of it all
    inputs = _inputs(run, node, given, values)
    if operation.is_call:
        _note_call(
            run,
            operation,
            [
                value
                for value, each in zip(values, given, strict=True)
                if not isinstance(each, op.Place) or isinstance(each.type, Array)
            ],
            inputs[1::2],
        )
    _hand_over(run, operation, values, inputs)
    result = _result(run, [*inputs, *filter(None, [callee])], proven=1)
    result.likely = run.terms.blend([*_evidence(run, operation, inputs), *filter(None, [callee])]).likely
    return result


def _evidence(run: Run, operation: op.Unknown, inputs: list[Term]) -> list[Term]:
    """The inputs that its result most likely depends on."""
    if run.is_strict or not isinstance(operation.node, Call):
        return inputs
    if operation.node.name in run.survey.project.aliases.synchronizing:
        return []  # elsewhere in the project, a macro of this name may be a vote
    pairs = zip(operation.given, inputs[::2], inputs[1::2], strict=True)
    return [part for each, value, held in pairs if not _is_opaque(each, held) for part in (value, held)]


def _is_opaque(given: op.Operation, held: Term) -> bool:
    """Unseen code made it, so what more such code makes of it may follow from its type alone, as a static size does."""
    type_ = given.place.type if isinstance(given, op.Address) else given.type
    return isinstance(type_, Unknown) and not isinstance(held, Load) and split(held)[0].value is not None


def _hand_over(run: Run, operation: op.Unknown, values: list[Term], inputs: list[Term]) -> None:
    for each, value in zip(operation.given, values, strict=True):
        if isinstance(each.type, Closure):
            call_unseen_lambda(
                run, each.type.bare, value if isinstance(each, op.Place) else None, value, operation.node
            )
        elif not run.is_strict and not each.type.const:
            _show(run, value, inputs, is_written=not isinstance(each, op.Place))
    _lend_indirectly(run, values)


def _is_shared(value: Term) -> bool:
    pointer = pointer_in(value)
    return pointer is not None and pointer.region.space == "shared"


def _note_call(run: Run, call: op.Unknown, passed: list[Term], held: list[Term]) -> None:
    """One that is made for its effects, or is given shared memory, may wait for other threads."""
    node = call.node
    is_for_effects = isinstance(node.parent, Evaluate) and (run.is_strict or not isinstance(node, Assign))
    if is_for_effects or any(map(_is_shared, (*passed, *held))):
        run.flow.emit(Gap(node, run.frame))
    is_foreign = (
        isinstance(node, Call) and isinstance(node.callee, Member) and getattr(call.type, "doubt", None) is Doubt.UNSEEN
    )
    if isinstance(node, Call) and not is_foreign:
        is_named = isinstance(node.callee, Member) or not getattr(node.callee, "variable", True)
        run.unfollowed.add(("*" if call.callee else node.name if is_named else "operator()", len(node.arguments)))


def call_unseen_lambda(run: Run, closure: Closure, this: Term | None, value: Term, node: Node) -> None:
    """Nothing says which threads the unseen code calls it in, or with what."""
    if not this:
        this = address_of(run.terms, place := Local((closure, run.frame.depth)))
        run.memory.write(place, value)
    callee = lambda_called(run.frame.code, closure, [])
    arguments = [run.terms.symbol(1, BLOCK) for _ in closure.node.parameters]
    guard = Guard(truth(run.terms.symbol(1, BLOCK)), "branch", node, run.frame)
    if not any(frame.closure is closure.node for frame in run.frame.chain()):
        run.flow.branch(guard, lambda: enter(run, callee, this, arguments, node, "indirect"), lambda: None)


def presumed(run: Run, operation: op.Presumed) -> Term:
    value = run.evaluate(operation.guess)
    if not run.is_strict:
        return value
    if operation.doubt is not Doubt.UNSEEN and operation.hidden:
        run.unfollowed.add((operation.hidden, None))
    rivals = rival_effects(run.frame.code, operation)
    effects = rivals.effects if rivals else Effects(unknown=operation.node)
    if effects.unknown or effects.writes or (rivals and rivals.written):
        run.memory.clobber_kept()
    return doubted(value) if _is_own(run, effects) else value
