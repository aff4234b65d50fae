"""Whether a helper with one more parameter could be mistaken for one of its overloads."""

from __future__ import annotations

from resync.model.functions import Function
from resync.model.names import is_scalar
from resync.model.nodes import Call, Type
from resync.rewrite.plan import Planner
from resync.syntax.outline import Declaration


def would_clash(planner: Planner, function: Function, added: str) -> bool:
    """`added` is the type of the new parameter, which is a number."""
    namesakes = planner.survey.names(function.declaration.unit).functions(function.name)
    rivals = filter(None, (_next_parameter(planner, function, other) for other in namesakes))
    return any(not _keeps_apart(planner, function, rival, added) for rival in rivals)


def _next_parameter(planner: Planner, function: Function, other: Declaration) -> Type | None:
    """Its type, for an overload that takes the same arguments and then what may be a number."""
    names, count = planner.survey.names(function.declaration.unit), len(function.parameters)
    is_beside = names.owner(other) is names.owner(function.declaration)
    if not (is_beside and other.has_body and other.namespaces == function.declaration.namespaces):
        return None
    overload = planner.project.function(other, signature_only=True)
    if len(overload.parameters) <= count or overload.head.required > count + 1:
        return None
    mine, theirs = ([names.canonical(p.type, each) for p in each.parameters] for each in (function, overload))
    pairs, last = zip(mine, theirs, strict=False), theirs[count]
    if not all(a.is_value == b.is_value and (a.base == b.base or (is_scalar(a) and is_scalar(b))) for a, b in pairs):
        return None
    return last if last.is_value and (is_scalar(last) or names.is_template_parameter(last.base, overload)) else None


def _keeps_apart(planner: Planner, function: Function, rival: Type, added: str) -> bool:
    """The two types differ, and every call of the overload passes exactly its own."""
    if not is_scalar(rival):  # a result, of a type that may well be that of a mask but hardly that of a flag
        return added == "bool" and rival.reference and not rival.const
    if rival.words[0] == added:
        return False
    users = (user for user in planner.survey.users.get(function.name, ()) if user in planner.survey.relevant)
    for user in map(planner.project.function, users):
        for call in user.body.find(Call):
            if call.name == function.name and len(call.arguments) == len(function.parameters) + 1:
                given = planner.survey.names(user.declaration.unit).type_of(call.arguments[-1], user)
                if not given or given.words != rival.words:
                    return False
    return True
