"""Keeps the steps of an unrolled loop in rows, so that they still read as a table once they have changed."""

from __future__ import annotations

import re

from resync.model.nodes import Block, If, Statement
from resync.rewrite.text.draft import Draft
from resync.syntax.vocabulary import PENDING_MASK

_WIDEST_ROW = 120  # less its indentation


def surround_in_row(draft: Draft, statement: Statement, before: list[str], after: list[str]) -> None:
    """Like `Draft.surround`, but a step that has to change keeps to its line if there is room."""
    if not put_in_row(draft, statement, before, after):
        draft.surround(statement, before, after)


def put_in_row(draft: Draft, statement: Statement, before: list[str], after: list[str]) -> bool:
    """Says whether that could be done. The bare body of a step gets braces on the same line."""
    parent = statement.parent
    step = parent if isinstance(parent, If) and parent.then is statement and not parent.otherwise else statement
    if not (before or after) or not is_changed_step(draft, step):
        return False
    row = " ".join((*before, draft.text(statement), *after))
    row = row if step is statement else f"{{ {row} }}"
    if not has_room(draft.text_of(draft.range(step)[0], draft.range(statement)[0]) + row):
        return False
    draft.check_is_whole(statement)
    draft.replace(statement, row)
    return True


def is_changed_step(draft: Draft, statement: Statement) -> bool:
    """It starts a line, and its neighbours differ from it only in their numbers."""
    if type(statement.parent) is not Block or draft.gotos:
        return False
    siblings, (start, end) = statement.parent.statements, draft.range(statement)
    at = siblings.index(statement)
    shapes = [re.sub(r"[\d\s]", "", draft.function.text(each)) for each in siblings[max(at - 2, 0) : at + 3]]
    is_changed = draft.text(statement) != draft.source[start:end]
    return is_changed and draft.starts_line(start) and shapes.count(shapes[min(at, 2)]) > 2


def has_room(row: str) -> bool:
    return len(row.replace(PENDING_MASK, "mask")) <= _WIDEST_ROW and not re.search(r"//|\n", row)
