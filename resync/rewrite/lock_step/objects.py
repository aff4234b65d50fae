"""Stores that may call an overloaded operator, and so cannot be split as arithmetic is."""

from __future__ import annotations

from resync.model.nodes import Assign
from resync.rewrite.text.draft import Obstacle
from resync.semantics import operations as op
from resync.semantics.code import Code
from resync.semantics.lifetimes import can_be_set_later
from resync.semantics.meaning import Meaning
from resync.semantics.rivals import open_rivals
from resync.semantics.types import Doubt, is_scalar


def updates_object(meaning: Meaning, store: Assign) -> bool:
    """A compound assignment may be a class's own. Such a class need not have the plain operator."""
    codes = [code for code in meaning.codes_at(store) if not _is_arithmetic(code, store)]
    held = store.target if store.operator else store.value
    for code in codes:
        type_ = code.meaning(held).type if held else None
        # A volatile object cannot even be copied.
        if (
            not type_
            or not store.value
            or (type_.volatile and not is_scalar(type_))
            or not can_be_set_later(code, type_.bare, store)
        ):
            text = meaning.function.text(store.target)
            raise Obstacle(
                f"`{text}` may have an overloaded operator that both loads and stores",
                "load into a local, call `__syncwarp`, and then store",
            )
    return bool(codes and store.operator)


def is_built_in(meaning: Meaning, store: Assign) -> bool:
    return all(_is_arithmetic(code, store) for code in meaning.codes_at(store))


def _is_arithmetic(code: Code, store: Assign) -> bool:
    cell, operation = code.meaning(store.target).type, code.meaning(store)
    if isinstance(operation, op.Presumed) and operation.doubt is Doubt.OPEN:
        rivals = open_rivals(code, operation.hidden) or ()
        return not any(not cell.volatile or "volatile" in each.declaration.head_words for each in rivals)
    return isinstance(operation, op.Write) and is_scalar(cell)
