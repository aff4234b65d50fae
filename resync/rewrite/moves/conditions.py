"""Reads a condition, negates it, and says whether it can be evaluated again or earlier."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from resync.model.nodes import (
    Assign,
    Binary,
    Braces,
    Call,
    Conditional,
    Constant,
    Declare,
    Expr,
    Fold,
    Index,
    Member,
    Name,
    Node,
    PackExpansion,
    Statement,
    Unary,
    statement_of,
    variables_named,
)
from resync.rewrite.moves.shadowing import hiding
from resync.rewrite.text.draft import Draft, Obstacle
from resync.rewrite.text.guards import Guard, Test, one_line
from resync.semantics import operations as op
from resync.semantics.code import walk
from resync.semantics.effects import Effects
from resync.semantics.types import INT, Enumerated, Pointer, Type, as_number, decayed, is_integer, is_scalar
from resync.syntax.primitives import Result

SHORT = 40
_OPPOSITES = {"<": ">=", ">=": "<", ">": "<=", "<=": ">", "==": "!=", "!=": "=="}
_CALLS = (op.Invoke, op.Choice, op.Unknown)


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


def operand(draft: Draft, node: Expr) -> str:
    """A node's text, safe under any operator."""
    text = one_line(draft.text(node))
    is_name = text.isidentifier() and not draft.function.expansion.trail(node.start)
    is_compound = isinstance(node, (Binary, Conditional, Assign)) and not is_name
    return f"({text})" if is_compound or draft.meaning.unsettled.may_regroup(node) else text


def test_of(draft: Draft, node: Expr) -> Test:
    text = one_line(draft.text(node))
    # A class may give `!` and `&&` any meaning.
    if not draft.meaning.is_always(node, _is_builtin) or draft.meaning.unsettled.may_regroup(node):
        return Test.flag(f"bool({text})")
    if isinstance(node, Unary) and text.startswith("!") and draft.meaning.is_always(node.operand, _is_builtin):
        test = Test.pair(text, one_line(draft.text(node.operand)), wrap_negated=binds_loosely(node.operand))
        test.opposite.vote = _as_vote(draft, node.operand, test.opposite.bare)
        return test
    if opposite := _opposite(draft, node):
        return Test.pair(text, opposite, binds_loosely(node), isinstance(node, Binary) and node.operator == "&&")
    is_compound = isinstance(node, (Binary, Conditional, Assign))
    test = Test.pair(text, f"!({text})" if is_compound else f"!{text}", binds_loosely(node))
    test.vote = _as_vote(draft, node, text)
    return test


def _is_builtin(type_: Type) -> bool:
    number = as_number(type_)
    return is_scalar(decayed(type_)) and not (number and number.is_floating and number.size < INT.size)


def _as_vote(draft: Draft, node: Expr, text: str) -> str:
    return text if fits_int(draft, node) else f"{operand(draft, node)} != 0"


def fits_int(draft: Draft, node: Expr) -> bool:
    numbers = map(as_number, draft.meaning.types(node))
    fits = all(number and not number.is_floating and number.size <= INT.size for number in numbers)
    return fits and draft.meaning.is_settled(node) and not draft.meaning.unsettled.may_regroup(node)


def _opposite(draft: Draft, node: Expr) -> str | None:
    """The negation as a person would write it, where that is exact: `!(a < b)` is not `a >= b` for floats."""
    if not isinstance(node, Binary) or any(map(draft.function.expansion.trail, range(node.left.end, node.right.start))):
        return None
    if deciding_operand(node):
        sides = (node.left, node.right)
        nested = [side for side in sides if isinstance(side, Binary) and deciding_operand(side)]
        if any(side.parenthesized or side.operator != node.operator for side in nested):
            return None
        left, right = (_opposite(draft, side) for side in sides)
        return f"{left} {'||' if node.operator == '&&' else '&&'} {right}" if left and right else None
    if node.operator not in _OPPOSITES or not _is_total_order(draft, node):
        return None
    at = draft.function.expansion.text.find(node.operator, node.left.end, node.right.start)
    if at < 0:  # it is spelled as a word
        return None
    (start, end), (first, last) = draft.range(node), draft.range_of(at, at + len(node.operator))
    return one_line(draft.text_of(start, first) + _OPPOSITES[node.operator] + draft.text_of(last, end))


def _is_total_order(draft: Draft, comparison: Binary) -> bool:
    def suits(type_: Type) -> bool:
        is_equality = comparison.operator in ("==", "!=") and _is_builtin(type_)
        return is_equality or is_integer(type_) or isinstance(type_, Pointer)

    is_builtin = not any(isinstance(each, _CALLS) for each in draft.meaning.operations(comparison))
    sides = comparison.left, comparison.right
    is_settled = comparison.operator in ("==", "!=") or all(map(draft.meaning.is_settled, sides))
    return is_builtin and is_settled and all(draft.meaning.is_always(side, suits) for side in sides)


def is_repeatable(draft: Draft, node: Expr, over: Sequence[Node] = ()) -> bool:
    """It is short and pure, and nothing that it reads can change within `over`."""
    meaning, effects = draft.meaning, draft.meaning.effects(node)
    if not effects.is_pure or effects.reads_memory or not draft.function.expansion.spelling(node.start, node.end):
        return False
    text = draft.text(node)
    has_call = any(isinstance(part, _CALLS) for _, each in meaning.as_used(node) for part in walk(each))
    if has_call or meaning.unsettled.macros_in(node) or len(text) > SHORT or "/*" in text or "\n" in text:
        return False
    return not over or _is_unchanged(draft, node, over)


def _is_unchanged(draft: Draft, node: Expr, over: Sequence[Node]) -> bool:
    read, is_shadowed = variables_named(node), any(hiding(draft.function, node, part) for part in over)
    is_written = any(not read.isdisjoint(draft.meaning.effects(part).writes) for part in over)
    spans = [draft.function.span(each) for each in (node, *over)]
    first, last = min(each.start for each in spans), max(each.end for each in spans)
    if any(first <= at < last for at in draft.definitions):
        return False
    return not is_shadowed and not is_written and not any(map(draft.meaning.has_alias, read))


def can_go_first(draft: Draft, node: Expr, done: set[Node]) -> bool:
    """Nothing in its statement has to be evaluated before it, but for what is `done`."""
    own, statement = draft.meaning.effects(node), statement_of(node)
    if not all(_evaluates_once(draft, each, own) for each in takewhile(statement.contains, node.ancestors())):
        return False
    for earlier in _sequenced_before(node):
        effects = draft.meaning.effects(earlier)
        is_read = effects.reads & own.writes or (effects.reads_memory and not own.is_pure)
        if earlier not in done and (is_read or not effects.is_pure):
            return False
    return True


def _evaluates_once(draft: Draft, holder: Node, part: Effects) -> bool:
    """Or else it is no matter how often, as for a test with no effects in an `assert` that a build may drop."""
    row = draft.meaning.primitive(holder) if isinstance(holder, Call) else None
    if row and row.result is Result.CLAIM:
        return replace(part, primitives=set()).is_pure
    return not isinstance(holder, (Fold, PackExpansion)) and not draft.meaning.may_be_macro(holder)


def _sequenced_before(node: Node) -> Iterator[Node]:
    while (holder := node.parent) and not isinstance(node, Statement):
        match holder:
            case Assign(value=Expr() as value) if node is holder.target:
                yield value
            case Call(callee=Member() as callee) if node is not callee:
                yield from callee.base.find(Call)
            case Declare() | Index() | Braces(is_round=False) | Binary(operator="," | "<<" | ">>"):
                parts = holder.children()
                yield from parts[: parts.index(node)]
        node = holder


def saved_subject(draft: Draft, subject: Expr, guard: Guard = ()) -> tuple[str, str]:
    """A name for what a `switch` compares, and its declaration."""
    name, value, meaning = draft.fresh("choice"), one_line(draft.text(subject)), draft.meaning
    if not meaning.is_always(subject, is_scalar):
        value = f"(long long)({value})"
    if not guard:
        return name, f"const auto {name} = {value};"
    is_enumerated = any(isinstance(each, Enumerated) for each in meaning.types(subject))
    type_ = meaning.spelled(subject, lambda code: code.meaning(subject).type.bare) if is_enumerated else ""
    if type_ is None:
        raise Obstacle(
            "the type that the `switch` compares cannot be spelled out",
            "keep that value in a variable ahead of the guard",
        )
    return name, f"const auto {name} = {' && '.join(guard)} ? ({value}) : {f'{type_}()' if type_ else 0};"


def wishes(node: Expr) -> tuple[str, ...]:
    """Names that a person might give a condition."""
    is_bound = isinstance(node, Binary) and node.operator in ("<", "<=", "&&") and not isinstance(node.left, Constant)
    general = ("in_range", "selected") if is_bound and not node.find(Index) else ("selected", "chosen")
    subjects = (each.text for each in node.find(Name) if each.variable and each.text.isidentifier())
    return (*general, *(f"{subject}_{general[0] if is_bound else 'passes'}" for subject in subjects))
