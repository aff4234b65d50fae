from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from resync.analysis.events import Decision, Frame
from resync.analysis.program import Analysis
from resync.analysis.symbolic.terms import BLOCK, Setting, Test
from resync.model.nodes import Binary, Constant, Expr
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.plan import Change, History
from resync.rewrite.text.draft import Draft
from resync.semantics import operations as op
from resync.semantics.values import COMPARISONS
from resync.syntax.vocabulary import Cue

EXPLANATION = """
A comparison binds tighter than `&`, `|` and `^`, so `tid & 31 == 0` is `tid & (31 == 0)`, which no lane meets.

The unsafe fix adds the parentheses. Code that has never run will then run, so review it.
"""
_MIXES_OPERATORS = Cue(r"[&|^](?<![&|]{2})[^;(){}&|=<>!]++[=<>!]", r"[&|^](?<![&|]{2})\s*+\(")


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    frames = {decision.frame.function: decision.frame for _, decision in analysis.events(Decision)}
    for function, frame in frames.items():
        for node in function.body.find(Binary) if function.declaration.shows(_MIXES_OPERATORS) else ():
            test = node.right
            if node.operator not in ("&", "|", "^") or not isinstance(test, Binary) or test.parenthesized:
                continue
            if (
                test.operator in COMPARISONS
                and _masks_an_index(frame, node.left, test.left)
                and not _is_harmless(node, test)
            ):
                message = f"`{test.operator}` binds tighter than `{node.operator}`, so this does not test the index"
                intent = Change(frame.function, partial(_parenthesize, node, test))
                obstacle = "threads that never took the branch would take it"
                yield Fault(frame, node, message, (), intent, "add parentheses", obstacle)


def _masks_an_index(frame: Frame, left: Expr, right: Expr) -> bool:
    """As opposed to `a < b & c == d`, which joins two tests and means what it says."""
    index, bits = frame.seen.get(left), frame.seen.get(right)
    if not index or isinstance(index, Test) or index.likely == BLOCK:
        return False
    if not bits:  # a comparison of two constants is folded, so they never run
        return isinstance(frame.code.meaning(right), op.Constant)
    return bits.value is not None or isinstance(bits, Setting) or (bits.likely == BLOCK and index.known)


def _is_harmless(node: Binary, test: Binary) -> bool:
    """`tid & 1 != 0` and `tid & 1 == 1` come to `tid & 1`, as was meant."""
    left, right = (side.value if isinstance(side, Constant) else None for side in (test.left, test.right))
    return node.operator == "&" and (left, test.operator, right) in ((1, "!=", 0), (1, "==", 1), (1, ">", 0))


def _parenthesize(node: Binary, test: Binary, draft: Draft) -> None:
    at = draft.function.expansion.text.index(test.operator, test.left.end)
    start, end = draft.range(node)[0], draft.range_of(at, at + 1)[0]
    text = draft.text_of(start, end)
    draft.replace_range(start, end, f"({text.rstrip()}){text[len(text.rstrip()) :]}")


RULE = Rule("lane-test-precedence", "`tid & 31 == 0` and its kin.", EXPLANATION, find)
