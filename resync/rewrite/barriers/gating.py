"""Lets idle threads enter a helper that holds barriers, through a trailing `bool active`.

The helper only gets the parameter and an early return. The next round repairs that return like any other.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from resync.model.calls import callees
from resync.model.functions import Function
from resync.model.names import is_scalar
from resync.model.nodes import Call, Lambda, Member, Type
from resync.rewrite.barriers.arguments import Argument, Kind, default_stand_in
from resync.rewrite.barriers.state import State
from resync.rewrite.blocks import extend_block
from resync.rewrite.conditions import Guard, joined
from resync.rewrite.dead_arms import twins_of
from resync.rewrite.draft import Draft, Obstacle
from resync.rewrite.jumps import escaping, returns_nothing
from resync.rewrite.overloads import would_clash
from resync.rewrite.plan import Planner
from resync.rewrite.signatures import add_lambda_parameter, add_parameter, default_arguments

_NAMES = ("active", "is_active")


def gate(planner: Planner, helper: Function) -> None:
    draft = planner.draft(helper)
    name = draft.fresh(*_NAMES)
    returns = planner.survey.names(helper.declaration.unit).canonical(Type.read(helper.head.returns), helper)
    if any("__syncthreads" in (twin.body or "") for twin in twins_of(helper)):
        raise Obstacle(f"an `#if` arm for another target has a `{helper.name}` of its own")
    if would_clash(planner, helper, "bool"):
        raise Obstacle(f"with another parameter, `{helper.name}` could be mistaken for one of its overloads")
    add_parameter(planner, helper, f"bool {name}", "true")
    if helper.body.statements:
        extend_block(draft, helper.body, [_early_return(draft, name, returns, f"`{helper.name}`")], [])
    planner.news.gated.add(planner.project.identity(helper.declaration))


def gate_lambda(draft: Draft, closure: Lambda) -> None:
    name = draft.fresh(*_NAMES)
    add_lambda_parameter(draft, closure, f"bool {name}", "true")
    returns = Type.read(_lambda_returns(closure))
    extend_block(draft, closure.body, [_early_return(draft, name, returns, "the lambda")], [])


def _early_return(draft: Draft, flag: str, returns: Type, helper: str) -> str:
    constructors = draft.names.functions(returns.name) if returns.is_value else []
    has_blank = not constructors or is_scalar(returns) or any(each.takes(0) for each in constructors)
    if returns.reference or "auto" in returns.words or not has_blank:
        raise Obstacle(f"{helper} has nothing to return to idle threads")
    value = "" if returns_nothing(returns) else " 0" if is_scalar(returns) else " {}"
    return f"{draft.style.if_('!' + flag)} return{value};"


def _lambda_returns(closure: Lambda) -> str:
    if closure.returns != "auto" and "(" not in closure.returns:
        return closure.returns
    return "auto" if any(jump.value for jump in escaping(closure.body)) else "void"


class HelperCall:
    """A call that idle threads now make too. Where it may mean several overloads, all of them let those threads in."""

    def __init__(self, state: State, call: Call) -> None:
        self.state, self.call, planner = state, call, state.planner
        self.callees = self.resolve()
        callee = self.callees[0]
        if isinstance(callee, Lambda):
            self.returns, self.is_gated, home = _lambda_returns(callee), False, state.function
        else:
            self.is_gated, home = planner.project.identity(callee.declaration) in planner.history.gated, callee
            returns = {each.head.returns for each in self.callees if isinstance(each, Function)}
            self.returns = callee.head.returns if len(returns) == 1 else "auto"
        if isinstance(call.callee, Member):
            is_reachable = state.idle.is_safe if call.callee.arrow else state.idle.has_safe_address
            if not is_reachable(call.callee.base):
                raise Obstacle(f"idle threads cannot reach the object that `{call.name}` is called on")
        given = [
            Argument(state, node, parameter, home, is_overloaded=self.varies(index))
            for index, (node, parameter) in enumerate(zip(call.arguments, callee.parameters, strict=False))
        ]
        defaults = default_arguments(planner, state.draft, call, callee)
        self.texts = [argument.text for argument in given] + [default.text for default in defaults]
        self.kinds = [argument.kind for argument in given] + [Kind(common="")] * len(defaults)
        self.stand_ins = [argument.stand_in() for argument in given]
        self.stand_ins += [default_stand_in(each.value, state.names.canonical(each.type, home)) for each in defaults]

    def resolve(self) -> Sequence[Function | Lambda]:
        state, call = self.state, self.call
        closure = state.planner.lambda_calls.get(call)
        if closure and state.function.body in closure.ancestors():
            return [closure]
        entered = list(state.analysis.calls.get(call, ()))
        if not entered or len({len(callee.parameters) for callee in entered}) > 1:
            raise Obstacle(f"it is not clear which `{call.name}` is called")
        if entered[1:] and len(entered) < len(callees(state.names, call, state.function, {})):
            raise Obstacle(f"`{call.name}` has too many overloads that may be meant")
        return entered

    def varies(self, index: int) -> bool:
        """The type of this argument chooses among namesakes."""
        callee, project = self.callees[0], self.state.planner.project
        if isinstance(callee, Lambda):
            return False
        alike = (d for d in self.state.names.functions(callee.name) if d.has_body and d.takes(len(self.call.arguments)))
        lists = (project.function(each, signature_only=True).parameters for each in alike)
        return len({parameters[index].type.base for parameters in lists if index < len(parameters)}) > 1

    def arguments(self, takers: Guard, given: list[str], is_merged: bool) -> list[str]:
        if not takers:
            return given if is_merged and given != self.texts else given[: len(self.call.arguments)]
        test = " && ".join(takers)
        passed = []
        for argument, stand_in, own in zip(given, self.stand_ins, self.texts, strict=True):
            is_chosen = is_merged and argument != own  # idle threads would evaluate its last arm
            if is_chosen and not stand_in:
                stand_in = own
            chosen = f"({argument})" if "?" in argument else argument
            passed.append(f"{test} ? {chosen} : {stand_in}" if stand_in else argument)
        if self.is_gated:
            return [*passed[:-1], joined(takers) if given[-1] == "true" else f"{test} && ({given[-1]})"]
        for callee in self.callees:
            if isinstance(callee, Lambda):
                self.state.captured.add(callee)
            else:
                self.state.gates[callee] = None
        return [*passed, self.flag(takers)]

    def flag(self, takers: Guard) -> str:
        """A number or a pointer, as a test may be, could select a longer overload."""
        namesakes = self.state.names.functions(self.call.name)
        has_rival = any(d.head and d.head.accepted > len(self.texts) for d in namesakes)
        is_plainly_bool = len(takers) > 1 or re.fullmatch(r"[\w.]+ [<>=!]=? [\w.]+|!\w+", joined(takers))
        return f"bool({joined(takers)})" if has_rival and not is_plainly_bool else joined(takers)
