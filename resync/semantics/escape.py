"""Which locals, and which functions, can be reached where their names do not stand."""

from __future__ import annotations

from collections import Counter

from resync.model.nodes import (
    Expr,
    If,
    Loop,
    Member,
    Name,
    Node,
    Statement,
    Switch,
    Variable,
    enclosing_lambda,
    is_called,
)
from resync.model.survey import Survey
from resync.semantics import operations as op
from resync.semantics.code import Code
from resync.semantics.declarations import condition
from resync.semantics.effects import Depth, Effects, is_constant, of_function, of_operation
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration
from resync.syntax.spellings import names_in


def may_change_unseen(code: Code, variable: Variable) -> bool:
    """Something other than its name may write to it."""
    effects = of_function(code)
    return (variable in effects.keeps or variable in effects.returns) and not is_constant(code, variable)


def is_pointed_at(code: Code, variable: Variable) -> bool:
    """A pointer or a reference to it may outlive the statement that takes it."""
    effects = of_function(code)
    return variable in effects.keeps or variable in effects.shows


def full_expression(code: Code, node: Node) -> op.Operation | None:
    """The one that holds a node."""
    while node.parent and not isinstance(node, Variable) and isinstance(node.parent, (Expr, Variable)):
        node = node.parent
    holder = node.parent
    if isinstance(holder, (If, Loop)) and node is holder.condition and isinstance(node, Expr):
        return condition(code, node)
    is_whole = (
        isinstance(node, Variable)
        or not isinstance(holder, Statement)
        or isinstance(holder, (Loop, Switch))
        or type(holder) not in code.rules.nodes
    )
    return code.meaning(node if is_whole or not holder else holder) if type(node) in code.rules.nodes else None


def changes_of(code: Code, variable: Variable, depth: Depth, within: Node | None = None) -> list[op.Operation] | None:
    """The full expressions that write to a local, or None if its address is taken. No other function is read."""
    found = []
    for use in variable.uses:
        if enclosing_lambda(use) is not enclosing_lambda(variable):
            return None
        if use.parent:  # else it stands in a type, which is never evaluated
            operation = full_expression(code, use)
            effects = of_operation(code, operation, depth) if operation else Effects()
            if variable in effects.keeps:
                return None
            if operation and variable in effects.writes and (not within or within.contains(use)):
                found.append(operation)
    return list(dict.fromkeys(found))


def is_only_called(survey: Survey, function: Declaration) -> bool:
    """Each mention of its name in view is a call, or is of something else. So its address is never taken."""
    if survey.is_named_outside_functions(function):
        return False
    return all(_only_calls(survey, user, function.name) for user in survey.users(function.name, function.unit))


def _only_calls(survey: Survey, user: Declaration, name: str) -> bool:
    try:
        function = survey.project.function(user)
    except Unreadable:
        return True  # it counts as a caller that could not be read
    roots: list[Node] = [*function.parameters, *function.initializers.values(), function.body]
    nodes = [node for root in roots for node in root.walk()]
    understood = Counter(
        node.name if isinstance(node, Variable) else node.text
        for node in nodes
        if isinstance(node, (Variable, Member)) or (isinstance(node, Name) and (node.variable or is_called(node)))
    )
    start = function.parameters[0].start if function.parameters else function.parameters_end
    written = names_in(function.expansion.text[start : function.body.end]).count(name) - (name in function.initializers)
    is_other = name in survey.project.classes_by_name or any(
        each.name == name for each in function.head.template_parameters
    )
    return written <= understood[name] or is_other or name in user.scope.members_by_word
