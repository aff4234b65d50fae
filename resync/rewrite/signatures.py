"""Gives a helper a trailing parameter, and its calls the argument."""

from __future__ import annotations

from resync.model.calls import is_prototype_of
from resync.model.functions import Function
from resync.model.nodes import Call, Name
from resync.rewrite.draft import Draft, Obstacle
from resync.rewrite.plan import Planner
from resync.syntax.limits import Unreadable


def declarations(planner: Planner, function: Function) -> list[Function]:
    """A function's prototypes, then its definition."""
    project, definition = planner.project, function.declaration
    found = []
    for other in project.functions_by_name[function.name]:
        is_near = other.unit in project.closure(definition.unit) or definition.unit in project.closure(other.unit)
        if is_near and is_prototype_of(other, definition):
            try:
                prototype = project.function(other)
            except Unreadable as problem:
                raise Obstacle(f"a declaration of `{function.name}` cannot be read") from problem
            overloads = [
                d for d in project.functions_by_name[function.name] if d.has_body and d.unit is definition.unit
            ]
            if len(overloads) == 1 or [p.type.words for p in prototype.parameters] == [
                p.type.words for p in function.parameters
            ]:
                found.append(prototype)
    return [*found, function]


def add_parameter(planner: Planner, function: Function, parameter: str, default: str) -> None:
    name, head = function.name, function.head
    owner = planner.survey.names(function.declaration.unit).owner(function.declaration)
    if (
        (name.startswith(("operator", "~")) and name != "operator()")
        or (owner and owner.name == name)
        or head.accepted > 100
    ):
        raise Obstacle(f"`{name}` cannot take another parameter")
    if "virtual" in function.declaration.words or "override" in function.declaration.words:
        raise Obstacle(f"`{name}` is virtual, and cannot take another parameter")
    for user in planner.survey.users.get(name, ()):
        if function.declaration.unit in planner.survey.names(user.unit).visible and user in planner.survey.relevant:
            mentions = (
                [n for n in planner.project.function(user).body.find(Name) if n.text == name and not n.variable]
                if user not in planner.analysis.unread
                else []
            )
            if any(not (isinstance(n.parent, Call) and n.parent.callee is n) for n in mentions):
                raise Obstacle(f"the address of `{name}` is taken, so it cannot take another parameter")
    for index, declared in enumerate(declarations(planner, function)):
        draft = planner.draft(declared)
        text = f"{parameter} = {default}" if index == 0 else parameter
        spelling = declared.expansion.spelling(declared.parameters_end, declared.parameters_end + 1)
        if not spelling or spelling.macro:
            raise Obstacle(f"a macro writes the parameters of `{name}`")
        close = spelling.span.start
        while draft.unit.code[close - 1].isspace():
            close -= 1
        start = close - 4 if not declared.parameters and draft.source.endswith("void", 0, close) else close
        draft.replace_range(start, close, f", {text}" if declared.parameters else text)


def skipped_defaults(planner: Planner, draft: Draft, call: Call, callee: Function) -> list[str]:
    """The defaults that a call relies on, spelled out so that another argument can follow."""
    texts = []
    for index in range(len(call.arguments), len(callee.parameters)):
        holder = next((f for f in declarations(planner, callee) if f.parameters[index].value), None)
        value = holder and holder.parameters[index].value
        if (
            not holder
            or not value
            or any(
                n.text in holder.template_parameters
                or (n.text in draft.taken and any(v.name == n.text for v in draft.function.parameters))
                for n in value.find(Name)
            )
        ):
            raise Obstacle(f"a default argument of `{callee.name}` cannot be spelled out at the call")
        texts.append(Draft(holder).text(value))
    return texts
