"""Where the value of an expression comes from, by way of locals."""

from __future__ import annotations

from collections.abc import Iterator

from resync.model.nodes import Assign, Expr, Name, Node, Unary, Variable


def stores_to(variable: Variable) -> Iterator[Assign]:
    """Those that name it, or what it points to."""
    for use in variable.uses:
        place: Node = use.parent if isinstance(use.parent, Unary) and use.parent.operator == "*" else use
        if isinstance(place.parent, Assign) and place.parent.target is place:
            yield place.parent


def values_given(variable: Variable) -> list[Expr]:
    return list(filter(None, (variable.value, *(each.value for each in stores_to(variable)))))


def sources_of(node: Expr) -> list[Expr]:
    """Itself, each value of each local in it, and so on."""
    found = [node]
    for each in found:
        values = (value for name in each.find(Name) if name.variable for value in values_given(name.variable))
        found += (value for value in values if value not in found)
    return found
