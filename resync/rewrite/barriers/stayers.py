"""What else changes for the threads that stay where they used to jump."""

from __future__ import annotations

from resync.analysis.events import Gap, WarpCall
from resync.analysis.symbolic.geometry import WARP
from resync.model.nodes import Asm, Braces, Call, Jump, Loop, Node, Variable, enclosing_lambda
from resync.rewrite.barriers.state import State
from resync.rewrite.moves.shadowing import scope_of
from resync.rewrite.text.draft import Obstacle, blaming
from resync.semantics.types import Doubt, Unknown
from resync.syntax.primitives import Arrival


def check_destructors(state: State) -> None:
    """A jump ended the locals that it left, ahead of the barriers that it skipped."""
    jumps = [each for each in state.captured if isinstance(each, Jump)]
    owner = enclosing_lambda(state.body) or state.function
    for variable in (*owner.parameters, *state.body.find(Variable)) if jumps else ():
        scope = state.body if variable in owner.parameters else scope_of(variable)
        is_left = scope in state.holders and any(
            _leaves(jump, scope) and variable.start < jump.start for jump in jumps if scope
        )
        if (
            is_left
            and not (variable.storage == "parameter" and state.function.head.is_kernel)
            and state.meaning.ends_with_effects(variable)
        ):
            with blaming(state.function, variable):
                raise Obstacle(
                    f"`{variable.name}` may have a destructor, which would run at a different time",
                    "end its scope before the barrier, or add the header of its type with `-I`",
                )


def _leaves(jump: Jump, scope: Node) -> bool:
    target = jump.target
    assert target
    return scope.contains(jump) and (not scope.contains(target) if jump.kind == "goto" else target.contains(scope))


def _may_run_unseen_code(state: State, node: Node) -> bool:
    if isinstance(node, Variable) and isinstance(node.value, Braces):  # a constructor's arguments
        return any(isinstance(each, Unknown) and each.doubt is Doubt.UNSEEN for each in state.meaning.types(node))
    return isinstance(node, (Call, Asm)) and bool(state.meaning.effects(node).unknown_call)


def check_collectives(state: State, first_return: int) -> None:
    """Threads that have left a kernel are excused from every collective. Those that stay are waited for."""
    last_barrier = max(site.start for site in state.barriers)

    def is_between(site: Node) -> bool:
        around = [site, *(node for node in site.ancestors() if isinstance(node, Loop))]
        return any(first_return < node.end and node.start < last_barrier for node in around)

    for site in (each for each in state.body.walk() if _may_run_unseen_code(state, each) and is_between(each)):
        name = site.name if isinstance(site, Call) else site.type.base if isinstance(site, Variable) else "asm"
        with blaming(state.function, site):
            raise Obstacle(
                f"`{name}` runs code that is not in view, which may wait for the threads that would stay",
                "add its header with `-I`",
            )
    events = (event for trace in state.proof.traces if trace.root.function is state.function for event in trace.events)
    for event in events:
        is_out_of_reach = isinstance(event, WarpCall) and event.primitive.arrives in (Arrival.WARP, Arrival.GROUP)
        if (is_out_of_reach or isinstance(event, Gap)) and is_between(event.site(0)):
            with blaming(state.function, event.site(0)):
                if isinstance(event, Gap):
                    raise Obstacle(
                        "threads that stayed would hang a counted barrier, or a call that may wait",
                        "have them take part in it, or wait ahead of the `return`",
                    )
                if any(guard.exits_kernel and guard.term.proven < WARP for guard in event.guards):
                    raise Obstacle(
                        "lanes that stayed would hang a warp collective whose mask is out of reach",
                        "have whole warps return, or have all lanes make the call",
                    )
