"""Asking about each fix in turn."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from resync.api import Plan, Transaction
from resync.cli.terminal import Terminal
from resync.report import Palette
from resync.report.concise import finding_line
from resync.report.results import advice

ANSWERS = {
    "yes": "take this fix",
    "no": "leave this code as it is",
    "all": "take this fix and all that follow",
    "quit": "write the fixes taken so far, and no others",
}


def choose(plan: Plan, terminal: Terminal) -> list[Transaction]:
    chosen = []
    for index, transaction in enumerate(plan.transactions):
        terminal.result("\n".join(_preview(plan, index, terminal.out)))
        answer = _ask(terminal.err)
        if answer == "yes":
            chosen.append(transaction)
        elif answer == "all":
            return [*chosen, *plan.transactions[index:]]
        elif answer == "quit":
            break
    return chosen


def _preview(plan: Plan, index: int, palette: Palette) -> Iterator[str]:
    transaction = plan.transactions[index]
    yield palette(f"[{index + 1}/{len(plan.transactions)}] {transaction.title}", "strong")
    for finding in transaction.findings:
        yield finding_line(plan.review.results, finding, palette)
    for label, text in dict.fromkeys(line for finding in transaction.findings for line in advice(finding)):
        if label != "fix":
            yield f"  = {palette(label, 'warning')}: {palette(text)}"
    yield palette.diff(plan.only([transaction]).diff())


def _ask(palette: Palette) -> str:
    while True:
        print(palette("Apply this fix? [y]es, [n]o, [a]ll, [q]uit: ", "cause"), end="", file=sys.stderr, flush=True)
        line = sys.stdin.buffer.readline()
        typed = line.decode("utf-8-sig", errors="replace").strip().lower() if line else "quit"
        # A terminal has already echoed the answer.
        print("" if line and sys.stdin.isatty() else palette(typed) + "\n", file=sys.stderr)
        for answer in ANSWERS:
            if typed in (answer, answer[0]):
                return answer
        print(*(f"{answer[0]}: {meaning}" for answer, meaning in ANSWERS.items()), sep="\n", file=sys.stderr)
