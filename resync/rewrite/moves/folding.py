"""Puts a guard into the condition of an `if` or a loop, which leaves its body where it is."""

from __future__ import annotations

from resync.model.nodes import If, Loop, Statement
from resync.rewrite.moves.conditions import test_of
from resync.rewrite.text.draft import Draft
from resync.rewrite.text.guards import Guard, both, joined, one_line
from resync.rewrite.text.style import relative


def with_guard(draft: Draft, statement: Statement, guard: Guard) -> list[str] | None:
    """Its lines, if it can take the guard. Every thread then runs the first clause of a `for`."""
    is_branch = isinstance(statement, If) and not (statement.otherwise or statement.setup or statement.is_constexpr)
    is_loop = isinstance(statement, Loop) and statement.kind in ("for", "while")
    condition = statement.condition if isinstance(statement, (If, Loop)) and (is_branch or is_loop) else None
    trail = draft.function.expansion.trail
    if not condition or any(map(trail, range(statement.start, condition.start))) or trail(condition.end):
        return None
    (start, end), (first, last) = draft.range(statement), draft.range(condition)
    text, test = draft.text(condition), test_of(draft, condition)
    if test.bare != one_line(text) or "#" in draft.source[start:last]:
        return None
    tests = joined(both(guard, test)).replace(test.bare, text) if "\n" in text else joined(both(guard, test))
    return relative(draft.text_of(start, first) + tests + draft.text_of(last, end), draft.indent(statement))
