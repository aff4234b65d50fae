"""Lets idle threads enter a helper that holds barriers, through a trailing `bool active`.

The helper only gets the parameter and an early return. The next round repairs that return like any other.
"""

from __future__ import annotations

import re

from resync.model.functions import Function
from resync.model.nodes import Call, Lambda, Member, Name, PackExpansion
from resync.rewrite.barriers.arguments import Argument, blank_of, default_kind, default_stand_in
from resync.rewrite.barriers.state import State
from resync.rewrite.moves.overloads import would_clash
from resync.rewrite.moves.rivals import check_has_no_rival
from resync.rewrite.moves.signatures import add_lambda_parameter, add_parameter, default_arguments
from resync.rewrite.plan import Planner
from resync.rewrite.text.blocks import extend_block
from resync.rewrite.text.dead_arms import twins_of
from resync.rewrite.text.draft import Draft, Obstacle
from resync.rewrite.text.guards import Guard, joined
from resync.semantics.declarations import is_deduced
from resync.semantics.lifetimes import has_blank
from resync.semantics.meaning import Meaning
from resync.semantics.names import parsed_type
from resync.semantics.scopes import Instance
from resync.semantics.signatures import parameter_types
from resync.semantics.types import BOOL, VOID, Number, Pointer
from resync.syntax.lexing import words_in
from resync.syntax.vocabulary import WAITS_FOR_BLOCK

_NAMES = ("active", "is_active")


def gate(planner: Planner, helper: Function) -> None:
    draft = planner.draft(helper)
    name = draft.fresh(*_NAMES)
    if any(WAITS_FOR_BLOCK.search(twin.body or "") for twin in twins_of(helper)):
        raise Obstacle(
            f"an `#if` arm for another target has a `{helper.name}` of its own",
            "give both a `bool active` parameter, or remove the arm",
        )
    if would_clash(planner, helper, BOOL):
        raise Obstacle(
            f"with another parameter, `{helper.name}` could be mistaken for one of its overloads", "rename one of them"
        )
    check_has_no_rival(planner, helper)
    add_parameter(planner, helper, f"bool {name}", "true")
    if helper.body.statements:
        extend_block(draft, helper.body, [_early_return(draft, name, None)], [])
    planner.news.gated.add(planner.identity(helper))
    planner.news.flattened.add(planner.identity(helper))


def gate_lambda(planner: Planner, home: Function, closure: Lambda) -> None:
    draft = planner.draft(home)
    name = draft.fresh(*_NAMES)
    add_lambda_parameter(draft, closure, f"bool {name}", "true")
    extend_block(draft, closure.body, [_early_return(draft, name, closure)], [])
    planner.news.gated.add((planner.identity(home), name))
    planner.news.flattened.add(planner.identity(home))


def _early_return(draft: Draft, flag: str, closure: Lambda | None) -> str:
    value = _blank_result(draft.meaning, closure)
    if value is None:
        raise Obstacle(
            f"{'the lambda' if closure else f'`{draft.function.name}`'} has nothing to return to idle threads",
            "return a type that can be value-initialized",
        )
    return f"{draft.style.if_('!' + flag)} return{' ' * bool(value)}{value};"


def _blank_result(meaning: Meaning, closure: Lambda | None) -> str | None:
    codes, owner = meaning.codes_of(closure), closure or meaning.function
    if all(code.returns is VOID for code in codes):
        return ""
    if not all(code.returns is not VOID and has_blank(code, code.returns, owner.body) for code in codes):
        return None
    if (written := parsed_type(owner.returns)) and not is_deduced(written):
        return "0" if all(isinstance(code.returns, (Number, Pointer)) for code in codes) else "{}"
    text = meaning.spelled(owner.body, lambda code: code.returns.bare)
    return "0" if text == "int" else text and blank_of(text, codes[0].returns)


class HelperCall:
    """A call that idle threads now make too. Where it may mean several overloads, all of them let those threads in."""

    def __init__(self, state: State, call: Call) -> None:
        self.state, self.call, planner = state, call, state.planner
        self.instances = self.resolve()
        self.callees = list(
            dict.fromkeys(each.closure.node if each.closure else each.function for each in self.instances)
        )
        own = self.own_parameters(self.instances[0])
        self.passes_flag = len(call.arguments) > own
        self.check_object()
        given = [
            Argument(state, node, [parameter_types(each)[index] for each in self.instances], self.picks_callee(index))
            for index, node in enumerate(call.arguments)
        ]
        defaults = default_arguments(planner, state.draft, call, self.instances[0])[: max(0, own - len(call.arguments))]
        self.texts = [argument.text for argument in given] + [default.text for default in defaults]
        self.kinds = [argument.kind for argument in given] + [*map(default_kind, defaults)]
        self.stand_ins = [*(argument.stand_in() for argument in given), *map(default_stand_in, defaults)]

    def resolve(self) -> list[Instance]:
        call, found = self.call, self.state.meaning.callees(self.call)
        counts, most = set(map(self.own_parameters, found or ())), min(
            (len(parameter_types(each)) for each in found or ()), default=0
        )
        if not found or len(counts) > 1 or most < len(call.arguments) or call.find(PackExpansion):
            raise Obstacle(
                f"it is not clear which `{call.name}` is called",
                "qualify the call, or spell out its template arguments",
            )
        return found

    def is_gated(self, callee: Instance) -> bool:
        identity, gated = self.state.planner.identity(callee.function), self.state.planner.history.gated
        return (
            any((identity, each.name) in gated for each in callee.closure.node.parameters)
            if callee.closure
            else identity in gated
        )

    def own_parameters(self, callee: Instance) -> int:
        return len(parameter_types(callee)) - self.is_gated(callee)

    def check_object(self) -> None:
        callee, idle = self.call.callee, self.state.idle
        holder = callee.base if isinstance(callee, Member) else callee
        if isinstance(holder, Name) and not holder.variable and holder is callee:
            return
        is_pointer = isinstance(callee, Member) and callee.arrow
        if not (idle.points_to_object(holder) if is_pointer else idle.has_safe_address(holder)):
            raise Obstacle(
                f"idle threads cannot reach the object that `{self.call.name}` is called on",
                "call it on an object that all threads have",
            )

    def picks_callee(self, index: int) -> bool:
        """The type of this argument chooses among namesakes or instances."""
        callee, survey = self.callees[0], self.state.planner.survey
        written = callee.parameters[min(index, len(callee.parameters) - 1)].type.base
        if isinstance(callee, Lambda):
            return written == "auto"
        namesakes = survey.namesakes(callee.name, self.state.function.declaration.unit)
        lists = (
            survey.project.signature(each).parameters for each in namesakes if each.takes(len(self.call.arguments))
        )
        is_deduced_from = not words_in(written).isdisjoint(each.name for each in callee.head.template_parameters)
        return is_deduced_from or any(listed[index].type.base != written for listed in lists if index < len(listed))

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
        if self.passes_flag:
            return [*passed[:-1], joined(takers) if given[-1] == "true" else f"{test} && ({given[-1]})"]
        for callee in (each for each in self.instances if not self.is_gated(each)):
            if callee.closure and callee.function is self.state.function:
                self.state.captured.add(callee.closure.node)
            else:
                self.state.gates[callee.function, callee.closure.node if callee.closure else None] = None
        return [*passed, self.flag(takers)]

    def flag(self, takers: Guard) -> str:
        """A number or a pointer, as a test may be, could select a longer overload."""
        namesakes = self.state.planner.survey.namesakes(self.call.name, self.state.function.declaration.unit)
        has_rival = any(d.head and d.head.accepted > len(self.texts) for d in namesakes)
        is_plainly_bool = len(takers) > 1 or re.fullmatch(r"[\w.]+ [<>=!]=? [\w.]+|!\w+", joined(takers))
        return f"bool({joined(takers)})" if has_rival and not is_plainly_bool else joined(takers)
