"""Which locals, and which functions, can be reached where their names do not stand."""

from __future__ import annotations

from collections.abc import Iterator

from resync.model.functions import Function
from resync.model.nodes import (
    Alias,
    Expr,
    If,
    Loop,
    Name,
    Node,
    Statement,
    Switch,
    Variable,
    WrittenType,
    enclosing_lambda,
    is_called,
)
from resync.model.survey import Survey, owner_name
from resync.semantics import operations as op
from resync.semantics.code import Code
from resync.semantics.declarations import condition
from resync.semantics.effects import Depth, Effects, is_constant, of_function, of_operation
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration
from resync.syntax.spellings import stands_alone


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
    key = is_only_called, function.name, function.unit, not function.scope.parent, not owner_name(function)
    if key not in survey.derived:
        survey.derived[key] = not survey.is_named_outside_functions(function) and all(
            _only_calls(survey, user, function) for user in survey.users(function.name, function.unit)
        )
    return bool(survey.derived[key])


def _only_calls(survey: Survey, user: Declaration, callee: Declaration) -> bool:
    try:
        function = survey.project.function(user)
    except Unreadable:
        return True  # it counts as a caller that could not be read
    name = callee.name
    roots: list[Node] = [*function.parameters, *function.initializers.values(), function.body]
    nodes = [node for root in roots for node in root.walk()]
    is_foreign_member = bool(owner_name(callee)) and not owner_name(user)
    for node in nodes:
        if not isinstance(node, Name) or node.text != name or node.variable or is_called(node):
            continue
        if node.path[1:] or not is_foreign_member:
            return False
    is_other = name in function.names or name in user.scope.members_by_word or name in survey.project.classes_by_name
    return is_other or not any(stands_alone(name, text) for text in _left_as_text(function, nodes))


def _left_as_text(function: Function, nodes: list[Node]) -> Iterator[str]:
    """Template arguments, and what was not understood."""
    yield from (function.expansion.text[start:end] for start, end in (*function.damage, *function.unmodelled))
    for node in nodes:
        yield from (text for segment in getattr(node, "path", ()) for text in segment.arguments or ())
        if isinstance(type_ := getattr(node, "type", None), WrittenType):
            yield type_.base.partition("<")[2]
    aliases = (each.declared for named in function.names.values() for each in named)
    yield from (each.type.base.partition("<")[2] for each in aliases if isinstance(each, Alias))
