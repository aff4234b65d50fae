"""Lifts the votes and helper calls that hold barriers out of a guarded statement."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise

from resync.analysis.events import Barrier
from resync.model.nodes import Assign, Block, Call, Declare, Evaluate, Member, Name, Node, Variable
from resync.rewrite.barriers.arguments import Kind
from resync.rewrite.barriers.collectives import BarrierItem, CallItem, Takers
from resync.rewrite.barriers.gating import HelperCall
from resync.rewrite.barriers.state import State
from resync.rewrite.moves.conditions import (
    arms_of,
    binds_loosely,
    can_go_first,
    deciding_operand,
    fits_int,
    is_comma,
    tests_above,
)
from resync.rewrite.moves.setups import one_by_one
from resync.rewrite.text.blocks import stray_comments
from resync.rewrite.text.draft import Draft, Obstacle
from resync.rewrite.text.guards import Guard
from resync.rewrite.text.layout import Item
from resync.semantics import operations as op
from resync.semantics.classes import Special, is_trivial
from resync.semantics.code import Code, walk
from resync.semantics.effects import Through, summary
from resync.semantics.escape import full_expression
from resync.semantics.lifetimes import ends_quietly
from resync.semantics.signatures import parameter_types
from resync.semantics.types import VOID, Number, Reference, Type, is_scalar, spelling
from resync.syntax.mentions import is_bare_barrier
from resync.syntax.primitives import Arrival

_VOTE_RESULTS = {"__syncthreads_count": "count", "__syncthreads_and": "all_agree", "__syncthreads_or": "any_set"}
_OBSTACLES = {
    "recursive": "threads recurse to different depths",
    "library": "the barrier is inside library code, which idle threads cannot enter",
}


def must_hoist(state: State, root: Node | None, guard: Guard) -> bool:
    sites = [node for node in root.walk() if node in state.barriers] if root else []
    return any(guard or any(map(state.is_divergent, tests_above(site))) for site in sites)


def hoist(state: State, node: Node, guard: Guard, items: list[Item]) -> bool:
    """Move each call that holds a barrier into `items`, in order. Says whether nothing is left of the statement."""
    if node not in state.holders:
        return False
    if condition := deciding_operand(node):
        hoist(state, condition, guard, items)
        arms = [(arm, outcome) for arm, outcome in arms_of(node) if arm in state.holders]
        if len(arms) > 1:
            raise Obstacle("both arms of a `?:` hold barriers", "write it as an `if`")
        for arm, outcome in arms:
            test = state.capture(condition, guard, items)
            state.draft.replace(condition, test)
            hoist(state, arm, (test,) if outcome else (*guard, test.opposite), items)
        return False
    if is_comma(node) or (isinstance(node, Declare) and not state.holders.isdisjoint(node.variables[1:])):
        if isinstance(node, Declare) and isinstance(node.parent, Block):
            raise one_by_one(node)
        raise Obstacle(
            "the barrier is in the middle of a list of expressions", "give the barrier a statement of its own"
        )
    emptied = [hoist(state, child, guard, items) for child in node.children()]
    return _hoist_site(state, node, guard, items) if node in state.barriers else any(emptied)


def _hoist_site(state: State, node: Node, guard: Guard, items: list[Item]) -> bool:
    barriers, parent = state.barriers[node], node.parent
    for barrier in barriers:
        if barrier.kind in _OBSTACLES:
            raise Obstacle(_OBSTACLES[barrier.kind], "have the whole block make the call")
    is_direct = barriers[0].node is node
    if any((barrier.node is node) != is_direct for barrier in barriers):
        raise Obstacle(
            "it is a barrier in some instances of the template, and a call in others", "call `__syncthreads` directly"
        )
    if barriers[0].kind != "vote" if is_direct else _only_waits(state, node, barriers):
        if not isinstance(parent, Evaluate):
            raise Obstacle("the barrier is part of a larger expression", "give the barrier a statement of its own")
        if is_direct and not state.idle.can_run(replace(state.meaning.effects(parent), primitives=set())):
            raise Obstacle("idle threads cannot evaluate what the barrier is given", "work that out ahead of the guard")
        _check_only_waits_elsewhere(state, parent)
        items.append(BarrierItem(state.draft.lines(parent), role="collective", statement=parent))
        return True
    if not isinstance(node, Call):
        raise Obstacle(
            "the barrier is inside a constructor, a destructor or an operator", "move it into a named function"
        )
    if not can_go_first(state.draft, node, state.holders):
        raise Obstacle(
            "the call cannot be made ahead of the rest of its statement", "give the call a statement of its own"
        )
    item, wish = _as_item(state, node, guard, is_direct)
    items.append(item)
    return isinstance(parent, Evaluate) or _keep_result(state.draft, node, item, wish)


def _check_only_waits_elsewhere(state: State, barrier: Evaluate) -> None:
    """A macro that stands for it has to be one call of a barrier, or nothing, in each other build."""
    for macro in state.meaning.unsettled.macros_in(barrier):
        is_own = any(use.macro is macro for use in state.function.expansion.invocations)
        if not is_own and not is_bare_barrier(macro):
            raise Obstacle(f"in another build `{macro.name}` may do more than wait", "make it a function")


def _as_item(state: State, call: Call, guard: Guard, is_vote: bool) -> tuple[CallItem, str]:
    """With a name for its result."""
    draft = state.draft
    if not is_vote:
        helper = HelperCall(state, call)
        return _call_item(draft, call, Takers(guard, helper.texts, helper.kinds), helper.arguments), "outcome"
    # `&&` would keep a fraction or high bits that the vote drops.
    given = [("{}" if fits_int(draft, each) else "int({})").format(draft.text(each)) for each in call.arguments]
    for each in call.arguments if guard else ():
        state.idle.skip(each)
    takers = Takers(guard, given, [Kind(common="")] * len(call.arguments))
    return _call_item(draft, call, takers, partial(_vote, call)), _VOTE_RESULTS.get(call.name, "vote")


def _only_waits(state: State, call: Node, barriers: list[Barrier]) -> bool:
    """A statement that does nothing but wait once moves like a barrier."""
    if not isinstance(call.parent, Evaluate):
        return False
    effects = state.meaning.effects(call.parent)
    callers = [next(frame for frame, site in barrier.sites() if site is call) for barrier in barriers]
    is_once = len(set(callers)) == len(callers) == len(state.proof.frames[state.body]) and all(
        barrier.kind == "plain"
        and not barrier.is_dead
        and all(guard.frame.depth <= caller.depth for guard in barrier.guards)
        for barrier, caller in zip(barriers, callers, strict=True)
    )
    only_waits = all(row.orders and row.arrives in (Arrival.BLOCK, Arrival.GROUP) for row in effects.primitives)
    is_settled = not state.meaning.may_differ(call) or bool(state.meaning.unsettled.macros_in(call))
    return is_once and only_waits and is_settled and state.idle.can_run(replace(effects, primitives=set()))


def _keep_result(draft: Draft, call: Call, item: CallItem, wish: str) -> bool:
    """Say which variable gets the call's result, and whether that is all that its statement did."""
    variable, meaning, types = call.parent, draft.meaning, draft.meaning.types(call)
    _check_result(draft, call, _is_quiet_value)
    if isinstance(variable, Variable) and not variable.type.layers and _takes_as_it_is(meaning.types(variable), types):
        declaration, end = variable.parent, variable.declarator_end
        if isinstance(declaration, Declare) and len(declaration.variables) == 1:
            item.results = [draft.text_of(draft.range(declaration)[0], draft.range_of(end - 1, end)[1])]
            is_same = [each.bare for each in meaning.types(variable)] == [each.bare for each in types]
            if not is_same or not meaning.is_settled(call):
                item.unconverted = lambda: f"const auto {draft.fresh(wish)}"
            return True
    _check_result(draft, call, _may_be_named)
    name = draft.fresh(wish, *(f"{each}_{wish}" for each in _subjects(call)))
    written = {each.signature.returns for each in meaning.callees(call) or ()}
    type_ = spelling(types[0].bare) if isinstance(types[0], Number) and written <= {spelling(types[0].bare)} else "auto"
    item.results = [f"const {type_} {name}"]
    draft.replace(call, name)
    return False


def _check_result(draft: Draft, call: Call, suits: Callable[[Code, Call], bool]) -> None:
    if not all(suits(code, call) for code in draft.meaning.codes_at(call)):
        raise Obstacle(f"what `{call.name}` returns cannot be kept in a variable", "return a plain value")


def _is_quiet_value(code: Code, call: Call) -> bool:
    made = code.meaning(call)
    return not isinstance(made, op.Pointee) and made.type is not VOID and ends_quietly(code, made.type, call)


def _may_be_named(code: Code, call: Call) -> bool:
    """A constant that is set in a statement of its own does for the call's result."""
    made, whole = code.meaning(call), [*walk(full_expression(code, call) or code.meaning(call))]
    for taker in (each for each in whole if isinstance(each, op.Invoke)):
        given = zip(taker.arguments, parameter_types(taker.callee), strict=False)
        if any(each.node is call and isinstance(wanted, Reference) and wanted.is_rvalue for each, wanted in given):
            return False
    if isinstance(made, op.Invoke) and any(isinstance(each, op.Temporary) for each in walk(made)):
        inside = summary(code.of(made.callee))
        if any(isinstance(each, Through) for each in inside.returns | inside.keeps):
            return False  # the temporary would end before the rest of the statement runs
    is_bound = any(isinstance(each, op.Address) and each.place.node is call for each in whole)
    return is_bound or isinstance(call.parent, (Member, Assign)) or is_trivial(made.type, Special.COPY) is not False


def _subjects(call: Call) -> list[str]:
    """The variables that it helps to set, and those that it is given."""
    names = [each.name for each in call.ancestors() if isinstance(each, Variable)]
    return [name for name in (*names, *(each.text for each in call.find(Name) if each.variable)) if name.isidentifier()]


def _takes_as_it_is(declared: list[Type], given: list[Type]) -> bool:
    return all(a.bare is b.bare or (is_scalar(a) and is_scalar(b)) for a, b in zip(declared, given, strict=True))


def _call_item(
    draft: Draft, call: Call, first: Takers, adapt: Callable[[Guard, list[str], bool], list[str]]
) -> CallItem:
    """The call keeps its layout and comments: only its arguments are swapped, and more may follow them."""
    (start, end), opening = draft.range(call), draft.range_of(call.open, call.open + 1)
    ranges = [opening, *map(draft.range, call.arguments), (end - 1, end)]
    between = [(before[1], after[0]) for before, after in pairwise(ranges)]
    *gaps, last_gap = (draft.source[slice(*gap)].replace("\r\n", "\n") for gap in between)
    callee = draft.text_of(start, opening[0])
    # Further arguments go after the parentheses and comments of the last, unless a comment runs to the end of the line.
    tail = draft.unit.code[slice(*between[-1])].replace("\r\n", "\n") if "//" in last_gap else last_gap
    closers = last_gap[: len(tail.rstrip())]

    def finish(takers: Guard, given: list[str], is_merged: bool) -> str:
        arguments = adapt(takers, given, is_merged)
        written = "".join(gap + argument for gap, argument in zip(gaps, arguments, strict=False))
        listed = ", ".join(filter(None, [written + closers, *arguments[len(gaps) :]]))
        padding = " " * (not gaps and last_gap == " ")
        return f"{callee}({padding}{listed}{last_gap[len(closers) :]})"

    return CallItem(
        [],
        role="collective",
        callee=callee,
        takers=[first],
        finish=finish,
        indent=draft.indent(call),
        comments=[line for gap in between for line in stray_comments(draft, *gap)],
    )


def _vote(call: Call, takers: Guard, given: list[str], is_merged: bool) -> list[str]:
    """Idle threads do not count."""
    if not takers:
        return given
    predicate = f"({given[0]})" if is_merged or binds_loosely(call.arguments[0]) else given[0]
    if call.name != "__syncthreads_and":
        return [" && ".join((*takers, predicate))]
    idle = takers[0].opposite if len(takers) == 1 else f"!({' && '.join(takers)})"
    return [f"{idle} || {predicate}"]
