from __future__ import annotations

from collections.abc import Iterator

from resync.analysis.events import Decision
from resync.analysis.program import Analysis
from resync.analysis.terms import BLOCK
from resync.model.nodes import Binary, Name
from resync.rewrite.draft import Draft
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.plan import Change, History

EXPLANATION = """
A comparison binds tighter than `&`, `|` and `^`, so `tid & 31 == 0` is `tid & (31 == 0)`, which no lane meets.

The unsafe fix adds the parentheses. Code that has never run will then run, so review it.
"""
_COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    seen = set()
    for _, decision in analysis.events(Decision):
        frame = decision.frame
        for node in decision.node.find(Binary) if decision.node not in seen else ():
            test = node.right
            if (
                node.operator not in "&|^"
                or not isinstance(test, Binary)
                or test.operator not in _COMPARISONS
                or test.parenthesized
            ):
                continue
            index, bits = frame.seen.get(node.left), frame.seen.get(test.left)
            is_number = (
                index is not None
                and index.op not in ("not", "zero", "negative", "&&")
                and not (isinstance(node.left, Name) and node.left.variable and node.left.variable.type.name == "bool")
            )
            if (
                index
                and bits
                and is_number
                and index.likely < BLOCK
                and (bits.value is not None or bits.op == "setting" or (bits.likely == BLOCK and index.known))
            ):
                message = (
                    f"`{test.operator}` binds tighter than `{node.operator}`, so this does not test the thread's index"
                )
                intent = Change(frame.function, lambda draft, node=node, test=test: _parenthesize(draft, node, test))  # type: ignore[misc]
                yield Fault(
                    frame,
                    node,
                    message,
                    (),
                    intent,
                    "add parentheses",
                    "threads that never took the branch would take it",
                )
        seen.add(decision.node)


def _parenthesize(draft: Draft, node: Binary, test: Binary) -> None:
    at = draft.function.expansion.text.index(test.operator, test.left.end)
    start, end = draft.range(node)[0], draft.range_of(at, at + 1)[0]
    text = draft.text_of(start, end)
    draft.replace_range(start, end, f"({text.rstrip()}){text[len(text.rstrip()) :]}")


RULE = Rule("lane-test-precedence", "`tid & 31 == 0` and its kin.", EXPLANATION, find)
