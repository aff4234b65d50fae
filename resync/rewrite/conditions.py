"""Conditions as text: guards, their negations, and names for them."""

from __future__ import annotations

import re

from resync.analysis.effects import assigned_variables, exposed_variables, is_pure, reads_memory, variables_read
from resync.model.names import Names
from resync.model.nodes import Assign, Binary, Call, Conditional, Constant, Expr, Name, Node, Unary, Variable
from resync.rewrite.draft import Draft
from resync.syntax.vocabulary import SCALAR_BYTES

SHORT = 40
_OPPOSITES = {"<": ">=", ">=": "<", ">": "<=", "<=": ">", "==": "!=", "!=": "=="}
_FLOATING = {"float", "double", "half", "__half"}


class Test(str):
    """A condition's text, ready to stand beside `&&`, that knows its opposite."""

    bare: str
    opposite: Test

    @classmethod
    def pair(cls, bare: str, negated: str, wrap: bool = False, wrap_negated: bool = False) -> Test:
        test, opposite = cls(f"({bare})" if wrap else bare), cls(f"({negated})" if wrap_negated else negated)
        test.bare, opposite.bare, test.opposite, opposite.opposite = bare, negated, opposite, test
        return test

    @classmethod
    def flag(cls, name: str) -> Test:
        return cls.pair(name, f"!{name}")


Guard = tuple[Test, ...]


def joined(guard: Guard) -> str:
    return guard[0].bare if len(guard) == 1 else " && ".join(guard) or "true"


def binds_loosely(node: Expr) -> bool:
    """It needs parentheses to stand beside `&&`."""
    return isinstance(node, (Conditional, Assign)) or (isinstance(node, Binary) and node.operator in ("||", ","))


def one_line(text: str) -> str:
    return text if "//" in text or "#" in text else re.sub(r"\s*\n\s*", " ", text)


def operand(draft: Draft, node: Expr) -> str:
    """A node's text, safe under any operator."""
    text = one_line(draft.text(node))
    return f"({text})" if isinstance(node, (Binary, Conditional, Assign)) and not text.isidentifier() else text


def test_of(draft: Draft, names: Names, node: Expr) -> Test:
    text = one_line(draft.text(node))
    if text.isidentifier() and text not in draft.unit.macros:
        return Test.flag(text)
    if isinstance(node, Unary) and node.operator == "!" and text.startswith("!"):
        return Test.pair(text, one_line(draft.text(node.operand)), wrap_negated=binds_loosely(node.operand))
    negated = f"!({text})" if isinstance(node, (Binary, Conditional, Assign)) else f"!{text}"
    return Test.pair(
        text,
        _opposite(draft, names, node) or negated,
        binds_loosely(node),
        isinstance(node, Binary) and node.operator == "&&" and bool(_opposite(draft, names, node)),
    )


def _opposite(draft: Draft, names: Names, node: Expr) -> str | None:
    """The negation as a person would write it, where that is exact: `!(a < b)` is not `a >= b` for floats."""
    if not isinstance(node, Binary) or any(
        draft.function.expansion.trail(at) for at in range(node.left.end, node.right.start)
    ):
        return None
    if node.operator in ("&&", "||"):
        sides = [
            (
                None
                if (side.parenthesized and isinstance(side, Binary) and side.operator in ("&&", "||"))
                or (isinstance(side, Binary) and side.operator in ("&&", "||") and side.operator != node.operator)
                else _opposite(draft, names, side)
            )
            for side in (node.left, node.right)
        ]
        return f" {'||' if node.operator == '&&' else '&&'} ".join(filter(None, sides)) if all(sides) else None
    if node.operator not in _OPPOSITES or not (node.operator in ("==", "!=") or _is_integer(draft, names, node)):
        return None
    at = draft.function.expansion.text.find(node.operator, node.left.end, node.right.start)
    (start, end), (first, last) = draft.range(node), draft.range_of(at, at + len(node.operator))
    return one_line(draft.text_of(start, first) + _OPPOSITES[node.operator] + draft.text_of(last, end))


def _is_integer(draft: Draft, names: Names, node: Expr) -> bool:
    if (isinstance(node, (Binary, Unary)) and node.operator != "*") or isinstance(node, Binary):
        return all(_is_integer(draft, names, child) for child in node.children() if isinstance(child, Expr))
    if isinstance(node, Name) and node.text == "warpSize":
        return True
    type_ = names.type_of(node, draft.function)
    return type_ is not None and (not type_.is_value or (type_.name in SCALAR_BYTES and type_.name not in _FLOATING))


def is_repeatable(draft: Draft, node: Expr, over: Node | None = None) -> bool:
    """It is short and pure, and nothing that it reads can change, at least within `over`."""
    if not is_pure(node) or reads_memory(node) or not draft.function.expansion.spelling(node.start, node.end):
        return False
    text = draft.text(node)
    if (
        len(text) > SHORT
        or "/*" in text
        or "\n" in text
        or any(not n.variable and n.text[0].islower() and not _is_builtin(n) for n in node.find(Name))
    ):
        return False
    if over is None:
        return True
    read = variables_read(node)
    names = {name.text for name in node.find(Name)}
    shadowed = any(variable.name in names and variable not in read for variable in over.find(Variable))
    exposed = set(exposed_variables(over))
    return (
        not shadowed
        and read.isdisjoint(assigned_variables(over))
        and read.isdisjoint(exposed)
        and not any(map(_has_alias, read))
    )


def _is_builtin(name: Name) -> bool:
    return name.text in ("threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize") or (
        isinstance(name.parent, Call) and name.parent.callee is name
    )


def _has_alias(variable: Variable) -> bool:
    parents = [use.parent for use in variable.uses]
    return not variable.type.const and any(
        (isinstance(p, Unary) and p.operator == "&") or (isinstance(p, Variable) and p.type.reference) for p in parents
    )


def wishes(node: Expr) -> tuple[str, ...]:
    """Names that a person might give a condition."""
    is_bound = (
        isinstance(node, Binary)
        and node.operator in ("<", "<=", "&&")
        and not reads_memory(node)
        and not isinstance(node.left, Constant)
    )
    return ("in_range", "selected") if is_bound else ("selected", "chosen")
