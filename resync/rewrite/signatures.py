"""Gives a helper a trailing parameter, and its calls the argument."""

from __future__ import annotations

from typing import NamedTuple

from resync.analysis.hidden_calls import is_address_taken
from resync.model.calls import is_prototype_of
from resync.model.functions import Function
from resync.model.nodes import Call, Expr, Lambda, Type, Variable, is_called
from resync.rewrite.dead_arms import twins_of
from resync.rewrite.draft import Draft, Obstacle
from resync.rewrite.plan import Planner
from resync.source import Span
from resync.syntax.lexing import closing, split_commas, words_in
from resync.syntax.limits import Unreadable


def declarations(planner: Planner, function: Function) -> list[Function]:
    """A function's prototypes, then its definition."""
    project, definition = planner.project, function.declaration
    found, namesakes = [], project.functions_by_name[function.name]
    for other in namesakes:
        is_near = other.unit in project.closure(definition.unit) or definition.unit in project.closure(other.unit)
        if is_near and is_prototype_of(other, definition):
            try:
                prototype = project.function(other)
            except Unreadable as problem:
                raise Obstacle(f"a declaration of `{function.name}` cannot be read") from problem
            overloads = [d for d in namesakes if d.has_body and d.unit is definition.unit]
            if len(overloads) == 1 or _parameter_types(prototype) == _parameter_types(function):
                found.append(prototype)
    return [*found, function]


def _parameter_types(function: Function) -> list[tuple[str, ...]]:
    return [parameter.type.words for parameter in function.parameters]


def add_parameter(planner: Planner, function: Function, parameter: str, default: str) -> None:
    _check_signature_is_free(planner, function)
    all_declarations = declarations(planner, function)
    for index, declared in enumerate(all_declarations):
        spelling = declared.expansion.spelling(declared.parameters_end, declared.parameters_end + 1)
        if not spelling or spelling.macro:
            raise Obstacle(f"a macro writes the parameters of `{function.name}`")
        # An explicit specialization takes its defaults from the general template.
        inherits = function.declaration.specialized_for and not function.declaration.scope.specialized_for
        text = parameter if index or inherits else f"{parameter} = {default}"
        _append(planner.draft(declared), spelling.span.start, text, is_first=not declared.parameters)
    draft = planner.draft(function)
    for twin in twins_of(function):
        text = parameter if twin.body is not None and all_declarations[1:] else f"{parameter} = {default}"
        _append(draft, twin.close, text, is_first=not function.parameters)


def _check_signature_is_free(planner: Planner, function: Function) -> None:
    name, definition, survey = function.name, function.declaration, planner.survey
    owner = survey.names(definition.unit).owner(definition)
    is_special = (name.startswith(("operator", "~")) and name != "operator()") or (owner and owner.name == name)
    if is_special or "..." in function.expansion.text[: function.parameters_end].partition("(")[2]:
        raise Obstacle(f"`{name}` cannot take another parameter")
    if not definition.words.isdisjoint(("virtual", "override")):
        raise Obstacle(f"`{name}` is virtual, and cannot take another parameter")
    if any("friend" in each.words and not each.has_body for each in planner.project.functions_by_name[name]):
        raise Obstacle(f"`{name}` is declared a friend, and cannot take another parameter")
    for user in survey.users.get(name, ()):
        if user in planner.analysis.unread and definition.unit in survey.names(user.unit).visible:
            raise Obstacle(f"a caller of `{name}` could not be analysed")
    if is_address_taken(planner.analysis, definition):
        raise Obstacle(f"the address of `{name}` is taken, so it cannot take another parameter")


def _append(draft: Draft, close: int, text: str, is_first: bool) -> None:
    """Add to the list of parameters that ends at a parenthesis."""
    code = draft.source if draft.unit.code[close].isspace() else draft.unit.code  # a dead arm is blank in the code
    end = close
    while code[end - 1].isspace():
        end -= 1
    line_start, line_end = code.rfind("\n", 0, end) + 1, draft.line_end(close + 1)
    if not is_first and _is_alone_on_its_line(code[line_start:end]) and "\n" not in code[end:close]:
        # One parameter to a line, perhaps each with its comment.
        remark = draft.source[close + 1 : line_end]
        draft.edit_at(Span(draft.unit.path, close, line_end), f",{remark}\n{draft.indent_at(end)}{text})")
        return
    if not is_first:
        start, text = end, f", {text}"
    elif code.endswith("void", 0, end):
        start = end - len("void")
    else:
        start, text = end, " " * (end < close) + text
    draft.edit_at(Span(draft.unit.path, start, end), text)


def _is_alone_on_its_line(before: str) -> bool:
    """Whether the text on a line up to the end of a parameter is that parameter alone."""
    return before.count("(") == before.count(")") and len(split_commas(before)) == 1


def add_lambda_parameter(draft: Draft, closure: Lambda, parameter: str, default: str) -> None:
    holder, text = closure.parent, draft.function.expansion.text
    if not (isinstance(holder, Variable) and holder.type.base == "auto" and all(map(is_called, holder.uses))):
        raise Obstacle("only some threads call the lambda that holds it, through code that cannot pass on which")
    captures_end = closing(text, closure.start) + 1
    opening = text.find("(", captures_end, closure.body.start)
    if opening < 0:
        at = draft.range_of(captures_end - 1, captures_end)[1]
        draft.replace_range(at, at, f"({parameter} = {default})")
    else:
        close = closing(text, opening)
        _append(draft, draft.range_of(close, close + 1)[0], f"{parameter} = {default}", not closure.parameters)


class Default(NamedTuple):
    text: str
    value: Expr
    type: Type


def default_arguments(planner: Planner, draft: Draft, call: Call, callee: Function | Lambda) -> list[Default]:
    """The defaults that a call relies on, which it has to spell out before another argument can follow."""
    if isinstance(callee, Lambda):
        skipped = callee.parameters[len(call.arguments) :]
        return [Default(draft.text(each.value), each.value, each.type) for each in skipped if each.value]
    defaults = []
    for index in range(len(call.arguments), len(callee.parameters)):
        holder = next((f for f in declarations(planner, callee) if f.parameters[index].value), callee)
        value = holder.parameters[index].value
        words = words_in(holder.text(value)) if value else frozenset()
        if (
            not value
            or not draft.new_names.isdisjoint(words)
            or not _means_the_same(planner, words, holder, draft.function)
        ):
            raise Obstacle(f"a default argument of `{callee.name}` cannot be spelled out at the call")
        defaults.append(Default(planner.blank_draft(holder).text(value), value, holder.parameters[index].type))
    return defaults


def _means_the_same(planner: Planner, words: frozenset[str], callee: Function, caller: Function) -> bool:
    names = planner.survey.names(caller.declaration.unit)
    locals_ = (variable.name for variable in (*caller.parameters, *caller.body.find(Variable)))
    if not words.isdisjoint((*callee.template_parameters, *locals_)):
        return False
    owner = names.owner(callee.declaration)
    if not owner or owner is names.owner(caller.declaration):
        return True
    return not any(names.member(owner, word) or names.is_template_parameter(word, callee) for word in words)
