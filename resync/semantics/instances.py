"""The instances of a template that the project asks for."""

from __future__ import annotations

from resync.model.nodes import Call, Lambda, Node, enclosing_lambda
from resync.semantics import operations as op
from resync.semantics.calls import lambda_called
from resync.semantics.code import Code, walk
from resync.semantics.escape import is_only_called
from resync.semantics.program import Semantics
from resync.semantics.scopes import Closure, Instance
from resync.semantics.signatures import head_of
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration

_MAX_DEPTH = 6  # of templates that call each other
_MAX_INSTANCES = 32


def instances_of(semantics: Semantics, function: Declaration, depth: int = 0) -> list[Instance]:
    """For a host function. Where some call cannot be traced, the one that stands for any."""
    generic = semantics.generic(function).instance
    assert generic
    if instances_of not in generic.known:
        generic.known[instances_of] = [generic]  # for a template that calls itself
        is_template = head_of(function).template_parameters or (generic.owner and generic.owner.bindings)
        if is_template and depth < _MAX_DEPTH and is_only_called(semantics.survey, function):
            found = _called(semantics, function, depth)
            if found and semantics.survey.is_explicitly_instantiated(function):
                found = [*found, generic]
            generic.known[instances_of] = found if found and len(found) <= _MAX_INSTANCES else [generic]
    instances: list[Instance] = generic.known[instances_of]
    return instances


def _called(semantics: Semantics, function: Declaration, depth: int) -> list[Instance] | None:
    found: dict[Instance, None] = {}
    for caller in semantics.survey.callers(function):
        try:
            lowered = semantics.project.function(caller)
        except Unreadable:
            return None
        if any(
            function.name in lowered.expansion.text[start:end] for start, end in (*lowered.damage, *lowered.unmodelled)
        ):
            return None
        calls = [call for call in lowered.body.find(Call) if call.name == function.name]
        for instance in instances_of(semantics, caller, depth + 1) if calls else ():
            for call in calls:
                parts = walk(code_at(semantics.code(instance), call).meaning(call))
                callees = [each.callee for each in parts if isinstance(each, op.Invoke) and each.node is call]
                if not callees:
                    return None
                found |= dict.fromkeys(each for each in callees if each.declaration is function)
    return list(found)


def code_at(code: Code, node: Node) -> Code:
    """That of the lambda around a node of a function, if there is one."""
    return code_of_lambda(code, closure) if (closure := enclosing_lambda(node)) else code


def code_of_lambda(code: Code, node: Lambda) -> Code:
    home = code_at(code, node)
    assert home.instance
    closure: Closure = home.instance.known.setdefault(node, Closure(node, home.instance))
    return home.of(lambda_called(home, closure, []))
