"""Lets idle threads enter a helper that holds barriers, through a trailing `bool active`.

The helper only gets the parameter and an early return. The next round repairs that return like any other.
"""

from __future__ import annotations

import re
from itertools import zip_longest

from resync.model.functions import Function
from resync.model.names import is_scalar
from resync.model.nodes import Call, Expr, Lambda, Member, Name, Type, Variable
from resync.rewrite.barriers.state import State
from resync.rewrite.blocks import extend_block
from resync.rewrite.conditions import Guard, joined
from resync.rewrite.dead_arms import twins_of
from resync.rewrite.draft import Draft, Obstacle
from resync.rewrite.jumps import escaping, returns_nothing
from resync.rewrite.plan import Planner
from resync.rewrite.signatures import add_lambda_parameter, add_parameter, skipped_defaults
from resync.syntax.vocabulary import VECTOR_BYTES

_NAMES = ("active", "is_active")


def gate(planner: Planner, helper: Function) -> None:
    draft = planner.draft(helper)
    name = draft.fresh(*_NAMES)
    returns = planner.survey.names(helper.declaration.unit).canonical(Type.read(helper.head.returns), helper)
    if any("__syncthreads" in (twin.body or "") for twin in twins_of(helper)):
        raise Obstacle(f"an `#if` arm for another target has a `{helper.name}` of its own")
    add_parameter(planner, helper, f"bool {name}", "true")
    extend_block(draft, helper.body, [_early_return(draft, name, returns, f"`{helper.name}`")], [])
    planner.news.gated.add(planner.project.identity(helper.declaration))


def gate_lambda(draft: Draft, closure: Lambda) -> None:
    name = draft.fresh(*_NAMES)
    add_lambda_parameter(draft, closure, f"bool {name}", "true")
    returns = Type.read(_lambda_returns(draft.function, closure))
    extend_block(draft, closure.body, [_early_return(draft, name, returns, "the lambda")], [])


def _early_return(draft: Draft, flag: str, returns: Type, helper: str) -> str:
    if returns.reference or "auto" in returns.words:
        raise Obstacle(f"{helper} has nothing to return to idle threads")
    value = "" if returns_nothing(returns) else " 0" if is_scalar(returns) else " {}"
    return f"{draft.style.if_('!' + flag)} return{value};"


def _lambda_returns(function: Function, closure: Lambda) -> str:
    if written := re.search(r"->([^(){}]*)$", function.expansion.text[closure.start : closure.body.start]):
        return written[1].strip()
    return "auto" if any(jump.value for jump in escaping(closure.body)) else "void"


class HelperCall:
    """A call that idle threads now make too."""

    def __init__(self, state: State, call: Call) -> None:
        self.state, self.call = state, call
        self.callee = callee = self.resolve()
        if isinstance(callee, Lambda):
            self.returns, self.is_gated = _lambda_returns(state.function, callee), False
        else:
            identity = state.planner.project.identity(callee.declaration)
            self.returns, self.is_gated = callee.head.returns, identity in state.planner.history.gated
        if isinstance(call.callee, Member):
            is_reachable = state.idle.is_safe if call.callee.arrow else state.idle.has_safe_address
            if not is_reachable(call.callee.base):
                raise Obstacle(f"idle threads cannot reach the object that `{call.name}` is called on")
        self.defaults = skipped_defaults(state.planner, state.draft, call, callee)
        self.stand_ins = list(map(self.stand_in, call.arguments, callee.parameters))

    def resolve(self) -> Function | Lambda:
        closure = self.state.planner.lambda_calls.get(self.call)
        if closure and self.state.function.body in closure.ancestors():
            return closure
        callees = list(self.state.analysis.calls.get(self.call, ()))
        if len(callees) != 1:
            raise Obstacle(f"it is not clear which `{self.call.name}` is called")
        return callees[0]

    def stand_in(self, argument: Expr, parameter: Variable) -> str | None:
        """What idle threads pass for an argument, unless they can evaluate it."""
        state, names = self.state, self.state.names
        type_ = names.canonical(parameter.type, state.function if isinstance(self.callee, Lambda) else self.callee)
        if state.idle.is_safe(argument) or (type_.reference and state.idle.has_safe_address(argument)):
            return None
        if isinstance(argument, Name) and type_.is_value and not is_scalar(type_):
            return None
        if type_.reference and not type_.const:
            raise Obstacle(f"idle threads cannot evaluate the argument `{state.function.text(argument)}`")
        given = names.type_of(argument, state.function)
        if not given and (names.classes(type_.name) or type_.name in VECTOR_BYTES) and not type_.arguments:
            given = type_
        return f"{given.base}()" if given and given.is_value and not is_scalar(given) and given.base != "auto" else "0"

    def arguments(self, takers: Guard, given: list[str], is_merged: bool) -> list[str]:
        if not takers:
            return given[: len(self.call.arguments)]
        test = " && ".join(takers)
        passed = []
        for argument, stand_in in zip_longest(given, self.stand_ins):
            is_chosen = is_merged and " ? " in argument  # idle threads would evaluate its last arm
            chosen = f"({argument})" if " ?" in argument or ")?" in argument else argument
            passed.append(f"{test} ? {chosen} : {stand_in or 0}" if stand_in or is_chosen else argument)
        if self.is_gated:
            return [*passed[:-1], joined(takers) if given[-1] == "true" else f"{test} && ({given[-1]})"]
        if isinstance(self.callee, Lambda):
            self.state.captured.add(self.callee)
        else:
            self.state.gates[self.callee] = None
        return [*passed, joined(takers)]
