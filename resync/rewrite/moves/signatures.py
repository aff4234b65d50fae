"""Gives a helper a trailing parameter, and its calls the argument."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from resync.model.functions import Function
from resync.model.host_pass import HostPass
from resync.model.nodes import Call, Expr, Lambda, Variable
from resync.model.project import Project, is_exported
from resync.model.survey import is_called_unnamed, is_template, may_run_on_device
from resync.rewrite.moves.rivals import check_call_is_settled
from resync.rewrite.plan import Planner
from resync.rewrite.text.dead_arms import Twin, may_define, twins_of
from resync.rewrite.text.draft import Draft, Obstacle
from resync.semantics.code import walk
from resync.semantics.declarations import default_argument
from resync.semantics.effects import of_operation
from resync.semantics.escape import is_only_called
from resync.semantics.instances import code_at
from resync.semantics.operations import Choice
from resync.semantics.scopes import Closure, Instance
from resync.semantics.signatures import generic_candidate, head_of, parameter_types, prototypes_of, specializations
from resync.semantics.types import Type
from resync.source import Span
from resync.syntax.lexing import closing, closing_angle, split_commas, words_in
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration
from resync.syntax.preprocessor import Unit

_CLASS_BODY = re.compile(r"\s*(?:\{|:(?!:))")
_MEMBER_CALL = re.compile(r"\s*::\s*\w+\s*\(")


def declarations(planner: Planner, function: Function) -> list[Function]:
    """A function's prototypes, then its definition."""
    project, definition = planner.project, function.declaration
    others = (each.unit for each in project.functions_by_name[function.name] if not each.has_body)
    near = dict.fromkeys(
        unit
        for unit in (definition.unit, *others)
        if definition.unit in project.closure(unit) or _is_linked(project, unit, definition)
    )
    found = dict.fromkeys(
        each for unit in near for each in prototypes_of(planner.analysis.semantics.view(unit), definition)
    )
    try:
        return [*map(project.function, found), function]
    except Unreadable as problem:
        raise Obstacle(
            f"a declaration of `{function.name}` cannot be read", "define its macros with `-D` or `-I`"
        ) from problem


def _is_linked(project: Project, unit: Unit, definition: Declaration) -> bool:
    return definition.unit.includer == definition.unit.path and definition.unit in project.visible_from(unit)


def kin_of(planner: Planner, function: Function) -> list[Function]:
    """A template and its explicit specializations have to keep one signature, as do the members that fit one call."""
    view, own = planner.analysis.semantics.view(function.declaration.unit), function.declaration
    alike = [
        each
        for each in view.functions(function.name)
        if each.has_body and head_of(each).accepted == function.head.accepted
    ]
    found = {own: None}
    for general in alike if alike[1:] else ():
        special = [
            each.declaration for each in specializations(generic_candidate(view, general)) if each.declaration in alike
        ]
        if own is general or own in special:
            found |= dict.fromkeys((general, *special))
    found |= dict.fromkeys(each for each in _siblings(planner, own) if each in alike)
    return [*map(planner.project.function, found), *_alternatives(planner, function)]


def _alternatives(planner: Planner, function: Function) -> list[Function]:
    """The definitions in other files that answer to one of its prototypes, and may be linked in its place."""
    project, own = planner.project, function.declaration
    namesakes = project.functions_by_name[function.name] if is_exported(own) else ()
    others = [each for each in namesakes if each.has_body and each.unit is not own.unit and is_exported(each)]
    prototypes = set(declarations(planner, function)[:-1]) if others else set()
    rivals = map(project.function, others if prototypes else ())
    return [each for each in rivals if not prototypes.isdisjoint(declarations(planner, each))]


def _siblings(planner: Planner, member: Declaration) -> Iterator[Declaration]:
    """Those of other classes that a template would call in its place, if it were given one of those."""
    semantics = planner.analysis.semantics
    callers = filter(is_template, planner.survey.callers(member)) if member.scope.parent else ()
    for caller in (each for each in callers if each in planner.proof.entered or head_of(each).is_kernel):
        generic = semantics.generic(caller)
        for call in (each for each in planner.project.function(caller).body.find(Call) if each.name == member.name):
            choices = (each for each in walk(code_at(generic, call).meaning(call))[:2] if isinstance(each, Choice))
            meant = [option.callee.declaration for choice in choices for option in choice.options]
            others = (each for each in meant if member in meant and each.scope is not member.scope)
            yield from (each for each in others if not _is_only_called_into(planner.project, each))


def _is_only_called_into(project: Project, member: Declaration) -> bool:
    """All uses of its class read `Class::function(...)`, so no template is given the class."""
    name, uses = member.scope.name, list[bool]()
    for code in (each.file.uncommented for each in project.all_units.values() if name and name in each.text):
        for mention in re.finditer(rf"(?P<head>\b(?:struct|class)\s+)?\b{re.escape(name)}\b\s*", code):
            end = closing_angle(code, mention.end()) + 1 if code.startswith("<", mention.end()) else mention.end()
            if not (mention["head"] and _CLASS_BODY.match(code, end)):
                uses.append(bool(_MEMBER_CALL.match(code, end)))
    return bool(uses) and all(uses)


def _inherits_defaults(function: Function) -> bool:
    """An explicit specialization takes them from the general template."""
    head = function.head
    is_of_one_class = bool(head.qualifier) and head.qualifier[-1].arguments is not None and not head.owner_parameters
    return head.specializes is not None or is_of_one_class


def _leading(project: Project, declared: list[Declaration]) -> set[Declaration]:
    """Those that come first in a translation unit, which has to see each default argument exactly once."""
    if not declared[1:]:
        return set(declared)
    homes = {each.unit for each in declared}
    tops = (unit for unit in project.units.values() if unit.includer == unit.path)
    users = (top for top in tops if not homes.isdisjoint(project.closure(top)))
    orders = [
        list(_in_order(project, top, declared, set())) for top in users if not _only_defines(project, top, declared[-1])
    ]
    leading = {each for order in orders for each in order[:1]}
    if any(not leading.isdisjoint(order[1:]) for order in orders):
        raise Obstacle(
            f"files see the declarations of `{declared[0].name}` in different orders, so none can take a default",
            "declare it in one header, and include that first",
        )
    return leading or {declared[0]}


def _only_defines(project: Project, top: Unit, definition: Declaration) -> bool:
    """Nothing there could use a default."""
    return top is definition.unit and sum(each.text.count(definition.name) for each in project.closure(top)) == 1


def _in_order(project: Project, unit: Unit, declared: list[Declaration], seen: set[Unit]) -> Iterator[Declaration]:
    """As the compiler comes to them, through the includes."""
    seen.add(unit)
    own = sorted((each for each in declared if each.unit is unit), key=lambda each: each.span.start)
    for directive, path in unit.followed:
        if path and (included := project.units.get(path)) and included not in seen:
            while own and own[0].span.start < directive.start:
                yield own.pop(0)
            yield from _in_order(project, included, declared, seen)
    yield from own


def add_parameter(planner: Planner, function: Function, parameter: str, default: str) -> None:
    check_signature_is_free(planner, function)
    all_declarations = declarations(planner, function)
    leading = _leading(planner.project, [each.declaration for each in all_declarations])
    for declared in all_declarations:
        spelling = declared.expansion.spelling(declared.parameters_end, declared.parameters_end + 1)
        if not spelling or spelling.macro:
            raise Obstacle(f"a macro writes the parameters of `{function.name}`", "write them out")
        has_default = declared.declaration in leading and not _inherits_defaults(declared)
        text = f"{parameter} = {default}" if has_default else parameter
        _append(planner.draft(declared), spelling.span.start, text, is_first=not declared.parameters)
    homes = {each.declaration.unit: each for each in all_declarations}
    twins = [(declared, twin) for declared in homes.values() for twin in twins_of(declared)]
    for declared, twin in twins:
        is_first = _comes_first(planner.project, twin, declared.declaration.unit, leading)
        text = f"{parameter} = {default}" if is_first and not _inherits_defaults(declared) else parameter
        _append(planner.draft(declared), twin.close, text, is_first=not function.parameters)
    if not twins:
        _check_host_sees_it(planner, all_declarations)
    _check_no_other_definition(planner.project, all_declarations)


def _comes_first(project: Project, twin: Twin, unit: Unit, leading: set[Declaration]) -> bool:
    """In the builds that take its arm, which leave out the other arms of the same `#if`."""
    first = next((each for each in leading if each.unit is unit), None)
    if not first or twin.has_prototype:
        return False
    groups = HostPass(project).groups_around(first.span)
    return twin.close < first.start or any(
        each.directives[each.taken + 1].start < twin.close < each.directives[-1].start for each in groups
    )


def _check_no_other_definition(project: Project, all_declarations: list[Function]) -> None:
    """A file that does not synchronize is not read, yet it may be linked in place of the one that does."""
    *prototypes, own = (each.declaration for each in all_declarations)
    homes = {each.unit for each in prototypes} - {own.unit}
    for unit in project.units.values() if homes and is_exported(own) else ():
        is_unread = unit.includer == unit.path and unit not in project.outlines
        if is_unread and may_define(unit, own.name) and not homes.isdisjoint(project.closure(unit)):
            raise Obstacle(
                f"{unit.path.name} defines a `{own.name}` too, which would no longer fit the prototype",
                "give both the parameter by hand",
            )


def _check_host_sees_it(planner: Planner, all_declarations: list[Function]) -> None:
    """Where the host's pass reads a call and not the function, the name means something that would stay as it is."""
    project, function, host = planner.project, all_declarations[-1], HostPass(planner.project)
    if not all(host.skips(each.declaration.span) for each in all_declarations):
        return
    for caller in map(project.function, planner.survey.callers(function.declaration)):
        if any(call.name == function.name and host.reads(caller, call) for call in caller.body.find(Call)):
            raise Obstacle(
                f"in the pass over the host code, `{function.name}` means something that cannot take another parameter",
                "move the `#if` into the function's body",
            )


def check_signature_is_free(planner: Planner, function: Function) -> None:
    name, definition, survey = function.name, function.declaration, planner.survey
    namesakes = survey.namesakes(name, definition.unit)
    if (is_called_unnamed(definition) and name != "operator()") or function.head.accepted > len(function.parameters):
        raise Obstacle(
            f"`{name}` cannot take another parameter", "have all threads call it, or move what synchronizes out of it"
        )
    if definition.scope.parent and any(head_of(each).specifiers & {"virtual", "override"} for each in namesakes):
        raise Obstacle(
            f"`{name}` is virtual, and cannot take another parameter",
            "have all threads call it, or move what synchronizes out of it",
        )
    if any("friend" in head_of(each).specifiers and not each.has_body for each in namesakes):
        raise Obstacle(
            f"`{name}` is declared a friend, and cannot take another parameter",
            "have all threads call it, or move what synchronizes out of it",
        )
    if any("template" in head_of(each).returns.split()[:1] for each in namesakes):
        raise Obstacle(
            f"`{name}` is explicitly instantiated, and cannot take another parameter",
            "have all threads call it, or move what synchronizes out of it",
        )
    if any(user in planner.proof.unread for user in survey.users(name, definition.unit)):
        raise Obstacle(f"a caller of `{name}` could not be analysed", "define what it lacks with `-D` or `-I`")
    if _has_host_sibling(planner, function):
        raise Obstacle(
            f"a `__host__` template calls `{name}`, and may be given a class whose own is for the host alone",
            "mark that one `__device__` too",
        )
    if not is_only_called(survey, definition):
        raise Obstacle(
            f"the address of `{name}` is taken, so it cannot take another parameter",
            "have all threads call it, or move what synchronizes out of it",
        )


def _has_host_sibling(planner: Planner, function: Function) -> bool:
    """The instances that host code makes are not analysed, and would pass the new argument too."""
    survey, own = planner.survey, function.declaration
    others = (each for each in survey.namesakes(function.name, own.unit) if not may_run_on_device(each))
    return any(each.takes(len(function.parameters)) and each.scope is not own.scope for each in others) and any(
        is_template(each) and may_run_on_device(each) and not _is_for_device_alone(each) for each in survey.callers(own)
    )


def _is_for_device_alone(function: Declaration) -> bool:
    """A macro that is not in view may stand for `__host__`, and a flag lets the host call what is `constexpr`."""
    head = head_of(function)
    has_macro = any(word.isupper() or word.startswith("__") for word in head.returns.split()[:-1])
    return head.on_device and head.specifiers.isdisjoint(("__host__", "constexpr")) and not has_macro


def _append(draft: Draft, close: int, text: str, is_first: bool) -> None:
    """Add to the list of parameters that ends at a parenthesis."""
    code = draft.source if draft.unit.code[close].isspace() else draft.unit.code  # a dead arm is blank in the code
    end = close
    while code[end - 1].isspace():
        end -= 1
    if "#" in draft.unit.file.uncommented[end:close]:  # it goes behind the parameters that only some builds have
        end = close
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


def _mentions(closure: Lambda) -> Sequence[Expr]:
    holder = closure.parent
    return holder.uses if isinstance(holder, Variable) and holder.type.base == "auto" else [closure]


def _is_called_or_passed(draft: Draft, mention: Expr) -> bool:
    """A template in view takes it whatever its parameters are, which a pointer to a function would not."""
    call = mention.parent
    is_kept = all(
        isinstance(getattr(used.type, "to", used.type), Closure) for _, used in draft.meaning.as_used(mention)
    )
    return isinstance(call, Call) and (call.callee is mention or (is_kept and bool(draft.meaning.callees(call))))


def add_lambda_parameter(draft: Draft, closure: Lambda, parameter: str, default: str) -> None:
    text = draft.function.expansion.text
    if any(each.is_pack for each in closure.parameters) or not all(
        _is_called_or_passed(draft, each) for each in _mentions(closure)
    ):
        raise Obstacle(
            "only some threads call the lambda that holds it, through code that cannot pass on which",
            "call the lambda directly",
        )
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
    type: Type
    is_harmless: bool  # any thread can evaluate it


def check_instances_are_known(planner: Planner, function: Function) -> None:
    """A template may synchronize only through what one caller gives it. The others are then never run."""
    own = function.declaration
    templates = [own] if is_template(own) and own not in planner.survey.synchronizing else []
    for template in (each for each in templates if not head_of(each).is_kernel):  # each launch has been run
        for caller in planner.survey.callers(template):
            if not _was_followed(planner, caller, template):
                raise Obstacle(
                    f"`{caller.name}` may give `{function.name}` other code to run, which the change would not suit",
                    "write the template out where it synchronizes",
                )
            templates += [caller] if is_template(caller) and caller not in templates else []


def _was_followed(planner: Planner, caller: Declaration, callee: Declaration) -> bool:
    if is_called_unnamed(callee):
        return caller in planner.proof.entered
    function = planner.project.function(caller)
    sites = (each for each in function.body.find(Call) if each.name == callee.name and each not in planner.proof.calls)
    meant = map(planner.analysis.meaning(function).callees, sites)
    return all(own is not None and all(each.declaration is not callee for each in own) for own in meant)


def _nearest_first(planner: Planner, draft: Draft, function: Function) -> list[Function]:
    """Each translation unit may give a function defaults of its own."""
    project, unit = planner.project, draft.unit
    own, around = project.closure(unit), project.closure(project.units[unit.includer or unit.path])
    return sorted(
        declarations(planner, function),
        key=lambda each: (each.declaration.unit not in own, each.declaration.unit not in around),
    )


def default_arguments(planner: Planner, draft: Draft, call: Call, callee: Instance) -> list[Default]:
    """The defaults that a call relies on, which it has to spell out before another argument can follow."""
    check_instances_are_known(planner, draft.function)
    check_call_is_settled(draft, call)
    code, function, defaults = planner.analysis.semantics.code(callee), callee.function, []
    lists = (
        [(function, callee.closure.node.parameters)]
        if callee.closure
        else [(each, each.parameters) for each in _nearest_first(planner, draft, function)]
    )
    for index in range(len(call.arguments), len(lists[-1][1])):
        holder, value = next(
            ((each, listed[index].value) for each, listed in lists if listed[index].value), (function, None)
        )
        words = words_in(holder.text(value)) if value else frozenset()
        if (
            not value
            or words & draft.new_names
            or not all(draft.meaning.means_the_same(word, call, callee) for word in words)
        ):
            raise Obstacle(
                f"a default argument of `{call.name}` cannot be spelled out at the call", "pass it explicitly"
            )
        effects = of_operation(code, default_argument(code, index))
        is_harmless = effects.is_pure and not effects.may_fault and not effects.reads_memory
        defaults.append(Default(planner.blank_draft(holder).text(value), parameter_types(callee)[index], is_harmless))
    return defaults
