"""Joins up a function's nodes once they are all made."""

from __future__ import annotations

from resync.model.nodes import Block, Jump, Label, Lambda, Loop, Node, Switch
from resync.syntax.limits import Unreadable


def adopt(root: Node) -> None:
    """Set the parent of each node below this one."""
    stack = [root]
    root.walked = []
    while stack:
        node = stack.pop()
        root.walked.append(node)
        if node.parts:
            for child in reversed(node.children()):
                child.parent = node
                stack.append(child)


def link(body: Block) -> None:
    """Set each node's parent, and each jump's target."""
    adopt(body)
    jumps = body.find(Jump)
    labels = {label.name: label for label in reversed(body.find(Label))} if jumps else {}
    for jump in jumps:
        jump.target = labels.get(jump.label) if jump.kind == "goto" else _left_by(jump, body)
        if jump.target is None:
            raise Unreadable(f"a `{jump.kind}` has nowhere to go")


def _left_by(jump: Jump, body: Block) -> Node | None:
    if jump.kind == "return":
        return next((node.body for node in jump.ancestors() if isinstance(node, Lambda)), body)
    kinds = (Loop, Switch) if jump.kind == "break" else (Loop,)
    return next((node for node in jump.ancestors() if isinstance(node, kinds)), None)
