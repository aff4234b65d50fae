"""Joins up a function's nodes once they are all made."""

from __future__ import annotations

from resync.model.nodes import Block, Jump, Label, Lambda, Loop, Node, Switch
from resync.syntax.limits import Unreadable


def link(body: Block) -> None:
    """Set each node's parent, and each jump's target."""
    jumps, labels = [], {}
    stack: list[Node] = [body]
    while stack:
        node = stack.pop()
        if isinstance(node, Jump):
            jumps.append(node)
        elif isinstance(node, Label):
            labels[node.name] = node
        if node.parts:
            children = node.children()
            for child in children:
                child.parent = node
            stack += children
    for jump in jumps:
        jump.target = labels.get(jump.label) if jump.kind == "goto" else _left_by(jump, body)
        if jump.target is None:
            raise Unreadable(f"a `{jump.kind}` has nowhere to go")


def _left_by(jump: Jump, body: Block) -> Node | None:
    if jump.kind == "return":
        return next((node.body for node in jump.ancestors() if isinstance(node, Lambda)), body)
    kinds = (Loop, Switch) if jump.kind == "break" else (Loop,)
    return next((node for node in jump.ancestors() if isinstance(node, kinds)), None)
