"""A template's call that means a legacy intrinsic for some types, and the project's overload of it for others.

The overload follows the intrinsic: `float3 __shfl(float3, int)` becomes `float3 __shfl_sync(unsigned, float3, int)`.
"""

from __future__ import annotations

import re

from resync.model.functions import Function
from resync.model.nodes import Node
from resync.rewrite.moves.signatures import check_signature_is_free, declarations
from resync.rewrite.plan import Planner
from resync.rewrite.text.dead_arms import twins_of
from resync.rewrite.text.draft import Obstacle
from resync.semantics import operations as op
from resync.semantics.meaning import Meaning
from resync.source.text import Span


def overloads_beside(meaning: Meaning, call: Node) -> list[Function]:
    """Those that the call means where it does not mean the intrinsic, if all are plain functions."""
    meant = meaning.operations(call)
    rows = {each.primitive for each in meant if isinstance(each, op.PrimitiveCall) and each.primitive.successor}
    others = [each for each in meant if not (isinstance(each, op.PrimitiveCall) and each.primitive in rows)]
    found = [
        each.callee for each in others if isinstance(each, op.Invoke) and each.how == "named" and not each.receiver
    ]
    is_plain = all(each.declaration.has_body and not each.head.template_parameters for each in found)
    return (
        list(dict.fromkeys(each.function for each in found))
        if len(rows) == 1 and len(found) == len(others) and is_plain
        else []
    )


def follow_intrinsic(planner: Planner, overload: Function, name: str, mask: str) -> None:
    """Give it its new name, and a first parameter."""
    check_signature_is_free(planner, overload)
    for declared in declarations(planner, overload):
        definition = declared.declaration
        head = re.compile(rf"\b{overload.name}\b(\s*\(\s?)").search(
            definition.unit.code, definition.start, definition.end
        )
        if not head or definition.generated or any(twins_of(overload)):
            raise Obstacle(
                f"a macro or an `#if` arm also writes the project's `{overload.name}`; rename it to `{name}`"
            )
        planner.draft(declared).edit_at(Span(definition.unit.path, *head.span()), f"{name}{head[1]}unsigned {mask}, ")
