"""Conditions as text: guards, their negations, and names for them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from resync.analysis.effects import assigned_variables, exposed_variables, is_pure, reads_memory, variables_read
from resync.model.names import Names, is_scalar, size_of
from resync.model.nodes import (
    Assign,
    Binary,
    Call,
    Conditional,
    Constant,
    Expr,
    Member,
    Name,
    Node,
    Statement,
    Unary,
    Variable,
    is_called,
)
from resync.rewrite.draft import Draft
from resync.syntax.vocabulary import FLOATING, SCALAR_BYTES

SHORT = 40
_OPPOSITES = {"<": ">=", ">=": "<", ">": "<=", "<=": ">", "==": "!=", "!=": "=="}
_BUILTINS = {"threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"}
_COUNTS = ("__any", "__all", "__ballot", "__popc", "__syncthreads_")


class Test(str):
    """A condition's text, ready to stand beside `&&`, that knows its opposite."""

    bare: str
    vote: str  # as the `int` that a vote takes, which must not cut off a fraction or high bits
    opposite: Test

    @classmethod
    def pair(cls, bare: str, negated: str, wrap: bool = False, wrap_negated: bool = False) -> Test:
        test, opposite = cls(f"({bare})" if wrap else bare), cls(f"({negated})" if wrap_negated else negated)
        test.bare, opposite.bare, test.opposite, opposite.opposite = bare, negated, opposite, test
        test.vote, opposite.vote = bare, negated
        return test

    @classmethod
    def flag(cls, name: str) -> Test:
        return cls.pair(name, f"!{name}")


Guard = tuple[Test, ...]


def joined(guard: Guard) -> str:
    return guard[0].bare if len(guard) == 1 else " && ".join(guard) or "true"


def both(guard: Guard, *tests: Test) -> Guard:
    return tuple(dict.fromkeys((*guard, *tests)))


def either(guards: Sequence[Guard]) -> Test:
    text = " || ".join(f"({joined(guard)})" if len(guard) > 1 else joined(guard) for guard in guards)
    return Test.pair(text, f"!({text})", wrap=True)


def deciding_operand(node: Node) -> Expr | None:
    """The part of `?:`, `&&` or `||` that decides which of the others is evaluated."""
    if isinstance(node, Conditional):
        return node.condition
    return node.left if isinstance(node, Binary) and node.operator in ("&&", "||") else None


def arms_of(node: Node) -> list[tuple[Expr, bool]]:
    """The other parts, each with the outcome that selects it."""
    if isinstance(node, Conditional):
        return [(node.then, True), (node.otherwise, False)]
    return [(node.right, node.operator == "&&")] if isinstance(node, Binary) else []


def tests_above(site: Node) -> list[Expr]:
    """The conditions within its own statement that decide whether a node runs."""
    tests = []
    for node in site.ancestors():
        if isinstance(node, Statement):
            break
        if (test := deciding_operand(node)) and not test.contains(site):
            tests.append(test)
    return tests


def is_comma(node: Node) -> bool:
    return isinstance(node, Binary) and node.operator == ","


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
    if isinstance(node, Unary) and node.operator == "!" and text.startswith("!"):
        test = Test.pair(text, one_line(draft.text(node.operand)), wrap_negated=binds_loosely(node.operand))
        _convert(draft, test.opposite, node.operand)
        return test
    if text.isidentifier() and text not in draft.unit.macros:
        test = Test.flag(text)
    elif opposite := _opposite(draft, names, node):
        test = Test.pair(text, opposite, binds_loosely(node), isinstance(node, Binary) and node.operator == "&&")
    else:
        negated = f"!({text})" if isinstance(node, (Binary, Conditional, Assign)) else f"!{text}"
        test = Test.pair(text, negated, binds_loosely(node))
    _convert(draft, test, node)
    return test


def _convert(draft: Draft, test: Test, node: Expr) -> None:
    """Spell out the conversion to `bool` that an `if` makes, where an initializer or a vote would not."""
    if fits_int(draft, node):
        return
    type_ = draft.names.type_of(node, draft.function)
    if draft.aliases.is_object(node):
        test.bare = test.vote = f"bool({test.bare})"
    elif isinstance(node, Binary) or (
        type_ and (not type_.is_value or (is_scalar(type_) and "half" not in type_.name))
    ):
        test.vote = f"{operand(draft, node)} != 0"
    else:
        test.vote = f"bool({test.bare})"


def fits_int(draft: Draft, node: Expr) -> bool:
    match node:
        case Binary(operator="&") if any(
            isinstance(side, Constant) and fits_int(draft, side) for side in node.children()
        ):
            return True
        case Binary(operator="%"):
            return fits_int(draft, node.right)
        case Binary(operator="+" | "-" | "*" | "/" | "&" | "|" | "^" | "<<" | ">>"):
            return fits_int(draft, node.left) and fits_int(draft, node.right)
        case Constant():
            return node.value is not None and node.value < 2**32 and "l" not in draft.function.text(node).lower()
        case Name(text="warpSize"):
            return True
        case Call() if node.name.startswith(_COUNTS):
            return True
    type_ = draft.names.type_of(node, draft.function)
    return bool(
        type_ and type_.is_value and is_scalar(type_) and type_.name not in FLOATING and (size_of(type_) or 8) <= 4
    )


def _opposite(draft: Draft, names: Names, node: Expr) -> str | None:
    """The negation as a person would write it, where that is exact: `!(a < b)` is not `a >= b` for floats."""
    if not isinstance(node, Binary) or any(map(draft.function.expansion.trail, range(node.left.end, node.right.start))):
        return None
    if deciding_operand(node):
        sides = (node.left, node.right)
        nested = [side for side in sides if isinstance(side, Binary) and deciding_operand(side)]
        if any(side.parenthesized or side.operator != node.operator for side in nested):
            return None
        left, right = (_opposite(draft, names, side) for side in sides)
        return f"{left} {'||' if node.operator == '&&' else '&&'} {right}" if left and right else None
    if node.operator not in _OPPOSITES or not (node.operator in ("==", "!=") or _is_integer(draft, names, node)):
        return None
    at = draft.function.expansion.text.find(node.operator, node.left.end, node.right.start)
    (start, end), (first, last) = draft.range(node), draft.range_of(at, at + len(node.operator))
    return one_line(draft.text_of(start, first) + _OPPOSITES[node.operator] + draft.text_of(last, end))


def _is_integer(draft: Draft, names: Names, node: Expr) -> bool:
    if isinstance(node, Binary) or (isinstance(node, Unary) and node.operator != "*"):
        return all(_is_integer(draft, names, child) for child in node.children() if isinstance(child, Expr))
    if isinstance(node, Name) and node.text == "warpSize":
        return True
    type_ = names.type_of(node, draft.function)
    return type_ is not None and (not type_.is_value or (type_.name in SCALAR_BYTES and type_.name not in FLOATING))


def is_repeatable(draft: Draft, node: Expr, over: Sequence[Node] = ()) -> bool:
    """It is short and pure, and nothing that it reads can change within `over`."""
    if not is_pure(node) or reads_memory(node) or not draft.function.expansion.spelling(node.start, node.end):
        return False
    text = draft.text(node)
    if (
        len(text) > SHORT
        or "/*" in text
        or "\n" in text
        or any(may_be_outer_variable(draft, n) for n in node.find(Name))
    ):
        return False
    if any(map(draft.aliases.is_object, (each for each in node.find(Expr) if not isinstance(each.parent, Member)))):
        return False  # an overloaded operator may do anything
    read, names = variables_read(node), {name.text for name in node.find(Name)}
    for part in over:
        is_shadowed = any(variable.name in names and variable not in read for variable in part.find(Variable))
        if is_shadowed or not read.isdisjoint((*assigned_variables(part), *exposed_variables(part))):
            return False
    return not over or not any(map(draft.aliases.has_alias, read))


def may_be_outer_variable(draft: Draft, name: Name) -> bool:
    """A member or a global, which any call may change. Out of view, a capital is taken to mark a constant."""
    if name.variable or name.text in _BUILTINS or is_called(name):
        return False
    if not name.text[0].isupper():
        return True
    found = draft.names.variable(name, draft.function)
    return found is not None and found.variable.storage != "constant" and not found.variable.type.const


def wishes(node: Expr) -> tuple[str, ...]:
    """Names that a person might give a condition."""
    is_bound = (
        isinstance(node, Binary)
        and node.operator in ("<", "<=", "&&")
        and not reads_memory(node)
        and not isinstance(node.left, Constant)
    )
    return ("in_range", "selected") if is_bound else ("selected", "chosen")
