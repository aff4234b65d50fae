"""Whether a helper with one more parameter could be mistaken for one of its overloads."""

from __future__ import annotations

from collections.abc import Iterator

from resync.model.functions import Function
from resync.model.nodes import Call, Member, Name
from resync.rewrite.plan import Planner
from resync.semantics.overloads import sole_use
from resync.semantics.scopes import Instance
from resync.semantics.signatures import generic_instance, head_of, parameter_types
from resync.semantics.types import BOOL, Number, Reference, Type, Unknown, as_number, without_reference


def would_clash(planner: Planner, function: Function, added: Number) -> bool:
    return any(not _keeps_apart(planner, function, rival, added) for rival in _next_parameters(planner, function))


def needs_braces(planner: Planner, function: Function, call: Call, position: int) -> bool:
    """A longer overload would deduce its parameter from a box. It cannot from `{mask}`, which none of them takes."""
    view, project = planner.analysis.semantics.view(function.declaration.unit), planner.project
    home = _home(generic_instance(view, function.declaration))
    longer = [
        project.function(each)
        for each in view.functions(function.name)
        if each.has_body and each.takes(position + 1) and not project.is_added(each, position)
        if _home(generic_instance(view, each)) == home
    ]
    path = call.callee.path if isinstance(call.callee, (Name, Member)) else ()
    if (path and path[-1].arguments is not None) or any(len(each.parameters) <= position for each in longer):
        return False
    others = (each.parameters[position].type for each in longer if not _deduces_only_from(each, position))
    is_deduced = any(_deduces_only_from(each, position) for each in longer)
    return is_deduced and all(each.layers[-1:] and each.layers[-1].kind == "&" and not each.const for each in others)


def _deduces_only_from(function: Function, position: int) -> bool:
    name = function.parameters[position].type.base
    is_open = any(
        each.name == name and not (each.default or each.is_pack) for each in function.head.template_parameters
    )
    return is_open and sole_use(function, name) == position


def _next_parameters(planner: Planner, function: Function) -> Iterator[Type]:
    """Of each overload that takes the same arguments and then what may be a number."""
    view, count = planner.analysis.semantics.view(function.declaration.unit), len(function.parameters)
    own = generic_instance(view, function.declaration)
    for other in (
        generic_instance(view, each)
        for each in view.functions(function.name)
        if each.has_body and head_of(each).accepted > count
    ):
        theirs = parameter_types(other)
        if _home(other) == _home(own) and len(theirs) > count and other.head.required <= count + 1:
            is_alike = all(map(_are_alike, parameter_types(own), theirs))
            if is_alike and _may_be_number(theirs[count]):
                yield theirs[count]


def _home(function: Instance) -> object:
    return function.owner.scope if function.owner else function.namespace


def _may_be_number(type_: Type) -> bool:
    type_ = without_reference(type_)
    return isinstance(type_, Unknown) or as_number(type_) is not None


def _are_alike(first: Type, second: Type) -> bool:
    a, b = (without_reference(each).bare for each in (first, second))
    return a is b or (_may_be_number(a) and _may_be_number(b)) or (type(a) is type(b) and not hasattr(a, "family"))


def _keeps_apart(planner: Planner, function: Function, rival: Type, added: Number) -> bool:
    """The two types differ, and every call of the overload passes exactly its own."""
    if isinstance(without_reference(rival), Unknown):  # a result may well be of a mask's type, but hardly of a flag's
        return added is BOOL and isinstance(rival, Reference) and not rival.to.const
    wanted, survey = without_reference(rival).bare, planner.survey
    users = survey.users(function.name, function.declaration.unit)
    if wanted is added or not survey.relevant.issuperset(users):  # the calls that host code makes are not analysed
        return False
    return all(
        planner.analysis.meaning(user).is_always(call.arguments[-1], lambda given: given.bare is wanted)
        for user in map(planner.project.function, users)
        for call in user.body.find(Call)
        if call.name == function.name and len(call.arguments) == len(function.parameters) + 1
    )
