"""Gives a declaration a statement of its own, so that what stood beside it can be evaluated earlier."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from resync.model.nodes import Evaluate, If, Name, Node, Statement, Variable, comma_operands
from resync.rewrite.text.draft import Draft, Unprepared
from resync.rewrite.text.guards import one_line


def one_by_one(statement: Statement) -> Unprepared:
    """For `int a = 1, b = f(a);` and `a = 1, b = f(a);`."""

    def split(draft: Draft) -> None:
        parts = statement.children()
        specifiers = draft.text_of(draft.range(statement)[0], draft.range(parts[0])[0]).rstrip()
        if isinstance(statement, Evaluate):
            specifiers, parts = "", [*comma_operands(statement.expression)]
        statements = "\n".join(f"{specifiers} {draft.text(part)};".lstrip() for part in parts)
        draft.replace_lines(statement, statements.split("\n"))

    return Unprepared(split)


def without_setups(nodes: Iterable[Node]) -> Unprepared:
    """For `if (T x = e)` and `if (init; c)`."""
    branches = [node for node in nodes if isinstance(node, If) and node.setup and not node.is_constexpr]
    return Unprepared(partial(_move_setups, sorted(branches, key=lambda branch: -branch.start)))


def _move_setups(branches: list[If], draft: Draft) -> None:
    for branch in branches:
        setup, condition = branch.setup, branch.condition
        assert setup
        statement = one_line(draft.text(setup)).rstrip("; ") + ";"
        if setup.contains(condition):
            draft.replace(setup, draft.text(condition))
        else:
            start, end = draft.range(setup)
            end = draft.unit.code.index(";", end - 1) + 1
            draft.replace_range(start, end + (draft.source[end] == " "), "")
        if all(_may_outlive(draft, variable) for variable in setup.find(Variable)):
            draft.surround(branch, statement.split("\n"))
        else:
            draft.replace_lines(branch, ["{", *draft.style.indented([statement, *draft.lines(branch)]), "}"])


def _may_outlive(draft: Draft, variable: Variable) -> bool:
    """It has no destructor, and its name means nothing else in the function."""
    function = draft.function
    namesakes = [v for v in (*function.parameters, *function.body.find(Variable)) if v.name == variable.name]
    is_hiding = any(name.text == variable.name and not name.variable for name in function.body.find(Name))
    return len(namesakes) == 1 and not is_hiding and not draft.meaning.ends_with_effects(variable)
