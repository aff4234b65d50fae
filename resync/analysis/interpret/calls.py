"""Decides which calls are followed, so that a helper is analysed in each of its contexts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from resync.analysis.events import Ballot, Barrier, Event, Frame, Gap, Guard
from resync.analysis.interpret.frames import enter
from resync.analysis.interpret.lane_sets import is_current
from resync.analysis.interpret.run import Run
from resync.analysis.interpret.unknown import skip, skip_any
from resync.analysis.symbolic.algebra import truth
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.places import Address, Load, Local, pointer_in
from resync.analysis.symbolic.records import Record, doubted
from resync.analysis.symbolic.terms import BLOCK, Term, Undefined, parts
from resync.model.nodes import Node
from resync.semantics import operations as op
from resync.semantics.effects import summary
from resync.semantics.scopes import Closure, Instance
from resync.semantics.signatures import doubt_about, stand_in
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration
from resync.syntax.vocabulary import IS_LEGACY, SYNCHRONIZES

MAX_CALL_DEPTH = 48
_FEW_OPTIONS = 3  # each of which is worth its own branch
_MAX_OPTIONS = 12  # of an ambiguous call, that a trusting run follows
_BRIEF_RUN, _SHORT_RUN, _LONG_RUN, _LONG_UNROLLED_RUN, _LONG_ANALYSIS = 100, 500, 2500, 6000, 20_000  # statements
_OFTEN, MAX_ENTRIES = 64, 2000  # times that one run enters a function which synchronizes
_RECURSIONS = 3  # activations of one function, the later of which stand for all deeper ones
# A function that is followed for its value alone has at most so many bytes, or more if it reads the thread's index.
_SMALL, _SMALL_WITH_INDEX, _SHALLOW = 700, 5600, 8


def invoke(
    run: Run, call: op.Invoke, this: Term | None = None, may_follow: bool = True, is_generalized: bool = False
) -> Term:
    this = run.evaluate(call.receiver) if call.receiver else this
    arguments, callee = [run.evaluate(each) for each in call.arguments], call.callee
    if not may_follow and not run.is_strict:
        return _pass_over(run, call, arguments)
    if not may_follow or not _is_worth_following(run, call, [this or run.terms.zero, *arguments]):
        return skip(run, call, this, arguments)
    if _is_repeat(run, call, arguments):
        return _pass_over(run, call, arguments)
    closure = callee.closure.node if callee.closure else None
    earlier = [
        each
        for each in run.frame.chain()
        if each.instance.declaration is callee.declaration and each.closure is closure
    ]
    if not _can_enter(run, call, earlier):
        return skip(run, call, this, arguments)
    if run.is_strict and (is_generalized or (earlier and not _is_new_instance(callee, earlier))):
        this, arguments = this and _generalized(run, this), [_generalized(run, each) for each in arguments]
    _count_entry(run, callee.declaration)
    return enter(run, callee, this, arguments, call.node, call.how)


def _count_entry(run: Run, function: Declaration) -> None:
    """Helpers that each call the next twice would take exponential time."""
    if function in run.survey.waiting_for_block:
        run.entries[function] += 1
        if run.entries[function] > MAX_ENTRIES:
            raise Unreadable(f"its calls of `{function.name}` pass the limit of {MAX_ENTRIES:,}")


def _can_enter(run: Run, call: op.Invoke, earlier: list[Frame]) -> bool:
    """If not, this records what may be missed."""
    callee = call.callee
    if not _is_readable(run, callee):
        run.flow.emit(Gap(call.node, run.frame))
        return False
    if earlier and not _goes_deeper(run, callee, earlier):
        if any(frame.instance is callee for frame in earlier) and callee.declaration in run.survey.waiting_for_block:
            run.flow.emit(Barrier(call.node, run.frame, "recursive", repeats=callee.function))
        return False
    if run.frame.depth >= MAX_CALL_DEPTH and callee.declaration in run.survey.synchronizing:
        raise Unreadable(f"its calls nest deeper than the limit of {MAX_CALL_DEPTH}")
    return run.frame.depth < MAX_CALL_DEPTH


def _is_readable(run: Run, callee: Instance) -> bool:
    if not callee.declaration.has_body:
        return False
    try:
        run.survey.readable(callee.declaration)
    except Unreadable as problem:
        run.unread[callee.declaration] = str(problem)
        return False
    return True


def _is_new_instance(callee: Instance, earlier: list[Frame]) -> bool:
    is_definite = not doubt_about(callee)
    return is_definite and all(frame.instance is not callee for frame in earlier)


def _goes_deeper(run: Run, callee: Instance, earlier: list[Frame]) -> bool:
    if _is_new_instance(callee, earlier) and not run.flow.dead:
        return run.is_strict or len(earlier) < _RECURSIONS
    if run.is_strict:
        return len(earlier) < _RECURSIONS and callee.declaration in run.survey.synchronizing
    # One step of a recursion that only some lanes make shows that its warp calls need a mask from their caller.
    is_partial = any(guard.frame.depth >= earlier[0].depth and guard.term.proven < WARP for guard in run.flow.guards())
    return len(earlier) == 1 and is_partial and callee.declaration in run.survey.synchronizing


def _is_worth_following(run: Run, call: op.Invoke, given: list[Term]) -> bool:
    callee, survey = call.callee, run.survey
    declaration = callee.declaration
    if not (run.is_strict or run.is_unrolled or callee.closure) and _can_be_spared(run, callee):
        return False
    has_lambda = any(isinstance(getattr(each.type, "to", each.type), Closure) for each in call.arguments)
    if callee.closure or declaration in survey.relevant or has_lambda or (call.constructs and declaration.has_body):
        return True
    if declaration in run.to_follow or (run.is_strict and summary(run.semantics.code(stand_in(callee))).synchronizes):
        return True
    return _may_tell_something(run, callee, given)


def _can_be_spared(run: Run, callee: Instance) -> bool:
    """Dead code matters only if it no longer compiles, and a long run keeps to the calls that synchronize."""
    if run.flow.dead:
        return callee.declaration not in _leading_to_legacy(run)
    if not _is_long(run) or callee.declaration.shows(SYNCHRONIZES):
        return False
    return (
        callee.declaration not in run.survey.synchronizing
        or not summary(run.semantics.code(stand_in(callee))).synchronizes
    )


def _is_long(run: Run) -> bool:
    """In a large library, most helpers with no sure caller only lead to code that has been run already."""
    if (run.visits.steps > _LONG_ANALYSIS or run.survey.project.is_vast) and not run.is_kernel:
        return run.steps > (_LONG_RUN if run.is_unrolled else _BRIEF_RUN)
    return run.steps > (_LONG_UNROLLED_RUN if run.is_unrolled else _LONG_RUN)


def _is_repeat(run: Run, call: op.Invoke, arguments: list[Term]) -> bool:
    """A long trusting run follows a dear function once for each way in which threads part and arguments differ."""
    declaration = call.callee.declaration
    is_dear = declaration.end - declaration.start >= _SMALL or run.entries[declaration] > _OFTEN
    if run.is_strict or call.callee.closure or not is_dear or not _is_long(run):
        return False
    guards = run.flow.guards()
    parting = frozenset(guard.node for guard in guards if guard.term.likely < WARP)
    is_split = any(guard.term.likely < BLOCK for guard in guards)
    spreads = tuple(each.likely for each in arguments)
    return _revisits(run, call.node, (declaration, run.is_unrolled, parting, is_split, spreads, run.flow.dead))


def _pass_over(run: Run, call: op.Invoke, arguments: list[Term]) -> Term:
    """What it gives or sets is no evidence of anything: it may be a total that all threads share."""
    run.flow.emit(Gap(call.node, run.frame))
    for given, value in zip(call.arguments, arguments, strict=True):
        place = value.place if isinstance(value, Address) and not getattr(given.type, "to", given.type).const else None
        if isinstance(place, Local) and not isinstance(run.memory.read(place), (Record, Address)):
            run.memory.write(place, run.terms.symbol(1, BLOCK))
    return run.terms.symbol(1, BLOCK)


def _leading_to_legacy(run: Run) -> set[Declaration]:
    derived, survey = run.semantics.derived, run.survey
    if _leading_to_legacy not in derived:
        derived[_leading_to_legacy] = survey.with_callers(
            {each for each in survey.synchronizing if each.shows(IS_LEGACY)}
        )
    found: set[Declaration] = derived[_leading_to_legacy]
    return found


def _may_tell_something(run: Run, callee: Instance, given: list[Term]) -> bool:
    """Of a function that cannot synchronize."""
    declaration = callee.declaration
    reads_index, is_member = declaration in run.survey.using_threads, callee.owner is not None
    passes_shared = any(_leads_to_shared(run, each) for each in given)
    passes_local = any(map(run.memory.locals_behind, given))
    if not (reads_index or is_member or passes_shared or passes_local) and any(map(_is_plain_data, given)):
        return False  # its result can only be more per-thread data
    most = _SMALL_WITH_INDEX if reads_index else _SMALL if run.frame.depth < _SHALLOW else 0
    return declaration.has_body and (
        declaration.end - declaration.start < most or (passes_shared and not run.is_strict)
    )


def _leads_to_shared(run: Run, value: Term, depth: int = 0) -> bool:
    if isinstance(value, Record):
        return any(_leads_to_shared(run, field, depth) for field in value.fields.values())
    if isinstance(value, Address) and isinstance(value.place, Local):
        return not depth and _leads_to_shared(run, run.memory.read(value.place), depth + 1)
    pointer = pointer_in(value)
    return pointer is not None and pointer.region.space in ("shared", "unknown")


def _is_plain_data(value: Term) -> bool:
    return value.likely == 1 and not value.known and (isinstance(value, Load) or not value.operands or value.depth > 3)


def _generalized(run: Run, value: Term) -> Term:
    """An argument that stands for whatever other calls pass. A mask stays one."""
    if value.value is not None or _is_mask(run, value):
        return value if _is_mask(run, value) else doubted(value)
    if isinstance(value, Address) and isinstance(value.place, Local):
        run.memory.write(value.place, doubted(run.memory.read(value.place)))
        return value
    return doubted(value)


def _is_mask(run: Run, value: Term) -> bool:
    lanes = next(iter(value.fields.values()), value) if isinstance(value, Record) and len(value.fields) == 1 else value
    is_set = bool(lanes.value and lanes.value.bit_length() > 1) or any(
        isinstance(each, Ballot) for each in parts(lanes)
    )
    return is_set and is_current(lanes, run.flow.guards())


def choice(run: Run, call: op.Choice, this: Term | None = None) -> Term:
    """Run each function that may be meant, as if an unknown constant chose between them."""
    survey = run.survey
    options = sorted(call.options, key=lambda option: option.callee.declaration not in survey.relevant)
    synchronizes = any(_may_synchronize(run, option.callee) for option in options)
    if not synchronizes and not run.is_strict:
        return _one_for_all(run, options, this)
    may_follow = synchronizes and not _has_visited(run, call)
    if synchronizes and not may_follow and run.is_strict:
        run.flow.emit(Gap(call.node, run.frame))
    if run.is_strict and not may_follow and len(options) > _FEW_OPTIONS and not run.frame.closure:
        return skip_any(run, call, this)
    followed = options if run.is_strict else options[: _MAX_OPTIONS if may_follow else 1]
    results = _each(run, call, followed, this, may_follow)
    if not run.is_strict:
        _presume_set(run, options[0])
    elif not call.is_whole:
        run.memory.clobber_kept()
    return _any_result(run, call, results)


def _one_for_all(run: Run, options: list[op.Invoke], this: Term | None) -> Term:
    """The most specialized is the most likely to win, and the longest is the least likely to be a stub."""

    def promise(option: op.Invoke) -> tuple[int, int]:
        declaration = option.callee.declaration
        return -len(option.callee.head.template_parameters), declaration.end - declaration.start

    chosen = max(options, key=promise)
    if chosen.as_written and run.steps < _SHORT_RUN:  # the template arguments that it does have may be subscripts
        chosen = replace(chosen, callee=chosen.as_written)
    result = invoke(run, chosen, this)
    _presume_set(run, options[0])
    return result if isinstance(result, Address) else run.terms.blend([result], proven=1)


def _any_result(run: Run, call: op.Choice, results: list[Term]) -> Term:
    if len(set(results)) == 1 and call.is_whole:
        return results[0]
    proven = min(each.proven for each in results) if call.is_whole and not call.is_virtual else 1
    return run.terms.symbol(proven, max(each.likely for each in results))


def _may_synchronize(run: Run, callee: Instance) -> bool:
    """The survey goes by names, which is quick but errs often in a library."""
    if callee.declaration not in run.survey.synchronizing:
        return False
    if callee.declaration.shows(SYNCHRONIZES) or (run.survey.project.is_vast and not run.is_strict):
        return True
    effects = summary(run.semantics.code(stand_in(callee)))
    return effects.synchronizes or (run.is_strict and bool(effects.unknown_call))


def _each(run: Run, call: op.Choice, options: Sequence[op.Invoke], this: Term | None, may_follow: bool) -> list[Term]:
    results: list[Term] = []
    waits: dict[Frame, bool] = {}
    events, uniformity = run.flow.events, dict[Local, int]()  # the most uniform that any leaves each argument

    def follow(option: op.Invoke) -> None:
        first = len(events)
        results.append(invoke(run, option, this, may_follow, is_generalized=True))
        for place in _locals_lent(run, option):
            uniformity[place] = max(uniformity.get(place, 1), run.memory.read(place).likely)
        if frame := run.frame.callees.get((call.node, option.callee)):
            waits[frame] = any(isinstance(event, Barrier) for event in events[first:])

    def choose(first: op.Invoke, *others: op.Invoke) -> None:
        guard = Guard(truth(run.terms.symbol(1 if call.is_virtual else BLOCK, BLOCK)), "branch", call.node, run.frame)
        return run.flow.branch(guard, partial(follow, first), partial(choose, *others)) if others else follow(first)

    choose(*options)
    for place, likely in uniformity.items():
        if (value := run.memory.read(place)).likely < likely and not isinstance(value, Record):
            run.memory.write(place, run.terms.symbol(value.proven, likely))
    all_wait = len(waits) == len(call.options) and all(waits.values())
    for frame in waits:
        frame.rivals, frame.uncertain = [each.callee.declaration for each in call.options], not all_wait
    return results


def _presume_set(run: Run, call: op.Invoke) -> None:
    """The function that is really meant most likely sets all of a local that had no value."""
    for place in _locals_lent(run, call):
        value = run.memory.read(place)
        if isinstance(value.operands[0] if isinstance(value, Record) else value, Undefined):
            run.memory.write(place, run.terms.blend([value], proven=1))


def _locals_lent(run: Run, call: op.Invoke) -> list[Local]:
    places = (each.place for each in call.arguments if isinstance(each, op.Address))
    return [Local((place.variable, run.frame.depth)) for place in places if isinstance(place, op.Local)]


def _has_visited(run: Run, call: op.Choice) -> bool:
    """An ambiguous call is followed once for each kind of context. Always to follow it takes exponential time."""
    flow, is_exact = run.flow, run.is_strict and not run.frame.is_hypothetical
    kinds = {
        (g.frame is run.frame, g.term.proven < WARP, g.term.likely < BLOCK, g.term.proven < BLOCK and is_exact)
        for g in flow.guards()
    }
    callees = tuple(option.callee if is_exact else option.callee.declaration for option in call.options)
    key = (
        call.node,
        callees,
        run.is_unrolled,
        is_exact and run.terms,
        flow.dead,
        frozenset(kind for kind in kinds if any(kind[1:])),
    )
    return _revisits(run, call.node, key)


def _revisits(run: Run, node: Node, key: object) -> bool:
    """Notes this visit, unless there was one before."""
    flow = run.flow
    if visit := run.visits.calls.get(key):
        events, index, marker = visit
        if events[index : index + 1] == [marker]:  # a loop's later pass discards the events of the earlier
            return True
    run.visits.calls[key] = flow.events, len(flow.events), flow.emit(Event(node, run.frame))
    return False
