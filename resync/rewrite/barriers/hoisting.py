"""Lifts the votes and helper calls that hold barriers out of a guarded statement."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import pairwise, takewhile

from resync.analysis.effects import is_pure
from resync.analysis.events import Barrier
from resync.model.names import is_scalar
from resync.model.nodes import Block, Call, Declare, Evaluate, Name, Node, Type, Variable
from resync.rewrite.barriers.arguments import Kind
from resync.rewrite.barriers.collectives import BarrierItem, CallItem, Takers
from resync.rewrite.barriers.gating import HelperCall
from resync.rewrite.barriers.state import State
from resync.rewrite.blocks import stray_comments
from resync.rewrite.conditions import Guard, arms_of, binds_loosely, deciding_operand, fits_int, is_comma, tests_above
from resync.rewrite.draft import Draft, Obstacle
from resync.rewrite.layout import Item
from resync.rewrite.setups import one_by_one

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
            raise Obstacle("both arms of a `?:` hold barriers")
        for arm, outcome in arms:
            test = state.capture(condition, guard, items)
            state.draft.replace(condition, test)
            hoist(state, arm, (test,) if outcome else (*guard, test.opposite), items)
        return False
    if is_comma(node) or (isinstance(node, Declare) and not state.holders.isdisjoint(node.variables[1:])):
        if isinstance(node, Declare) and isinstance(node.parent, Block):
            raise one_by_one(node)
        raise Obstacle("the barrier is in the middle of a list of expressions")
    emptied = [hoist(state, child, guard, items) for child in node.children()]
    return _hoist_site(state, node, guard, items) if node in state.barriers else any(emptied)


def _hoist_site(state: State, node: Node, guard: Guard, items: list[Item]) -> bool:
    barriers, parent = state.barriers[node], node.parent
    for barrier in barriers:
        if barrier.kind in _OBSTACLES:
            raise Obstacle(_OBSTACLES[barrier.kind])
    is_direct = barriers[0].node is node
    is_wrapper = not is_direct and isinstance(parent, Evaluate) and _only_waits(state, node, barriers)
    if is_wrapper or (is_direct and barriers[0].kind != "vote"):
        if not isinstance(parent, Evaluate):
            raise Obstacle("the barrier is part of a larger expression")
        items.append(BarrierItem(state.draft.lines(parent), role="collective", statement=parent))
        return True
    if not isinstance(node, Call):
        raise Obstacle("the barrier is inside a constructor or an operator")
    if is_direct:
        # `&&` would keep a fraction or high bits that the vote drops.
        given = [("{}" if fits_int(state.draft, a) else "int({})").format(state.draft.text(a)) for a in node.arguments]
        takers = Takers(guard, given, [Kind(common="")] * len(node.arguments))
        item = _call_item(state.draft, node, takers, partial(_vote, node))
        returns, wish = "int", _VOTE_RESULTS.get(node.name, "vote")
    else:
        helper = HelperCall(state, node)
        item = _call_item(state.draft, node, Takers(guard, helper.texts, helper.kinds), helper.arguments)
        returns, wish = helper.returns, "outcome"
    items.append(item)
    return isinstance(parent, Evaluate) or _keep_result(state.draft, node, item, returns, wish)


def _only_waits(state: State, call: Node, barriers: list[Barrier]) -> bool:
    """A call of a helper that is nothing but a barrier moves like one."""
    if not isinstance(call, Call) or len(state.analysis.calls.get(call, ())) != 1 or not isinstance(call.callee, Name):
        return False
    for barrier in barriers:
        for frame, site in takewhile(lambda pair: pair[1] is not call, barrier.sites()):
            is_alone = isinstance(site.parent, Evaluate) and frame.function.body.statements == [site.parent]
            if barrier.kind != "plain" or not is_alone or not all(map(is_pure, site.children())):
                return False
    return all(state.idle.is_safe(given) and not state.draft.aliases.is_object(given) for given in call.arguments)


def _keep_result(draft: Draft, call: Call, item: CallItem, returns: str, wish: str) -> bool:
    """Say which variable gets the call's result, and whether that is all that its statement did."""
    variable, type_ = call.parent, Type.read(returns)
    if isinstance(variable, Variable) and variable.type.is_value and not variable.type.reference:
        declaration, end = variable.parent, variable.declarator_end
        if isinstance(declaration, Declare) and len(declaration.variables) == 1:
            item.results = [draft.text_of(draft.range(declaration)[0], draft.range_of(end - 1, end)[1])]
            return True
    if type_.reference or returns == "void":
        raise Obstacle(f"what `{call.name}` returns cannot be kept in a variable")
    name = draft.fresh(wish)
    is_builtin = is_scalar(type_) and not type_.pointers and type_.base.islower()
    item.results = [f"const {type_.base if is_builtin else 'auto'} {name}"]
    draft.replace(call, name)
    return False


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
