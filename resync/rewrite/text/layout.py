"""Statements as items under guards, and the printer that gathers neighbours under one `if`."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Literal

from resync.model.nodes import Block, Declare, If, Loop, Statement, Switch
from resync.rewrite.text.draft import Obstacle
from resync.rewrite.text.guards import Guard, Test, both, joined
from resync.rewrite.text.style import FIXED, Style, relative

CONDITIONAL = re.compile(rf"{FIXED}?\s*#\s*(if|el|endif)")
_LINE_LIMIT = 100


@dataclass(eq=False, repr=False)
class Item:
    lines: list[str]
    guard: Guard = ()
    # `early` may move above the guarded statements before it. `collective` is run by the whole block together.
    role: Literal["work", "early", "collective"] = "work"
    lead: list[str] = field(default_factory=list)  # comments, directives and blank lines above it
    trail: str = ""  # a comment at the end of its line
    statement: Statement | None = None
    follows: tuple[Statement, str] | None = None  # the statement before it on its line, and the space between
    ends_run: bool = False  # it may clear a flag of its own guard
    keeps_line: bool = False  # between braces, its line would be just what it was
    test: Test | None = None  # of an `if` with no `else`, which can take the guard into its own condition

    def body(self, style: Style) -> list[str]:
        return self.lines

    def printed(self, lines: list[str]) -> list[str]:
        if not lines:
            return [*self.lead, *([self.trail.strip()] if self.trail.strip() else [])]
        first, *rest = self.trail.split("\n")
        return [*self.lead, *lines[:-1], *relative(lines[-1] + first, ""), *(FIXED + line for line in rest)]


def is_blank(line: str) -> bool:
    return not line.strip(f" \t{FIXED}")


def render(items: list[Item], style: Style) -> list[str]:
    printer = _Printer(style)
    for run in _runs(items):
        printer.add(run)
    return printer.lines


class _Printer:
    def __init__(self, style: Style) -> None:
        self.style = style
        self.lines: list[str] = []
        self.failed: Guard | None = None  # what a thread has failed, if an `else` could follow here
        self.is_braced = False  # whether that `else` would follow a brace
        self.previous: Statement | None = None

    def add(self, run: list[Item]) -> None:
        bodies = [(item, item.body(self.style)) for item in run]
        working = [item for item, lines in bodies if lines]
        if not run[0].guard or not working:
            self.append(bodies, self.lines)
            self.failed = None
            return
        body: list[str] = []
        self.append(bodies, body)
        _check_directives(body)
        failed, self.failed, self.previous = self.failed, None, None
        if not (len(working) == 1 and self.add_folded(working[0], bodies)):
            self.add_guarded(run[0].guard, body, failed, len(working) == 1 and _may_stand_bare(working[0]))
        if run[-1].ends_run:
            self.failed = None

    def append(self, bodies: list[tuple[Item, list[str]]], lines: list[str]) -> None:
        for item, body in bodies:
            printed = item.printed(body)
            # The `;` that some put after a brace stays with it, whatever became of that brace's statement.
            is_next = item.follows and (item.follows[0] is self.previous or body == [";"])
            if item.follows and is_next and printed and lines and "//" not in lines[-1]:
                lines[-1] += item.follows[1] + printed.pop(0)
            lines += printed
            self.previous = item.statement

    def add_folded(self, branch: Item, bodies: list[tuple[Item, list[str]]]) -> bool:
        """`if (active && i < n)` leaves the body where it is, which a second `if` would indent."""
        test, first = branch.test, branch.lines[0]
        if not test or branch.keeps_line or test.bare not in first:
            return False
        at = first.index(test.bare, first.index("("))
        head = first[:at] + joined(both(branch.guard, test)) + first[at + len(test.bare) :]
        if len(head) >= _LINE_LIMIT:
            return False
        for item, body in bodies:
            self.lines += item.printed([head, *body[1:]] if item is branch else body)
        return True

    def add_guarded(self, guard: Guard, body: list[str], failed: Guard | None, may_be_bare: bool) -> None:
        style, has_gap = self.style, is_blank(body[0])
        filled = [index for index, line in enumerate(body) if not is_blank(line)]
        body, head = body[filled[0] : filled[-1] + 1], style.if_(joined(guard))
        is_bare = may_be_bare and len(body) == 1 and body[0].count(";") == 1 and len(head + body[0]) < _LINE_LIMIT
        if failed and guard[: len(failed)] == failed and (self.is_braced or is_bare):
            rest = guard[len(failed) :]
            head = f"else {style.if_(joined(rest))}" if rest else "else"
            if self.is_braced:
                self.lines[-1:] = style.chained(self.lines[-1:], style.block(head, body))
            else:
                self.lines.append(f"{head} {body[0]}")
            self.failed = (*failed, rest[0].opposite) if len(rest) == 1 else None
            return
        self.lines += [""] * has_gap + ([f"{head} {body[0]}"] if is_bare else style.block(head, body))
        self.failed, self.is_braced = (guard[0].opposite,) if len(guard) == 1 else None, not is_bare


def _may_stand_bare(item: Item) -> bool:
    return not item.keeps_line and not isinstance(item.statement, (If, Loop, Switch, Declare, Block))


def _runs(items: list[Item]) -> list[list[Item]]:
    runs: list[list[Item]] = []
    for item in items:
        if item.role == "early":
            position = len(runs)
            while position and runs[position - 1][0].guard and not runs[position - 1][-1].ends_run:
                position -= 1
            runs.insert(position, [item])
        elif runs and item.guard and runs[-1][0].guard == item.guard and not runs[-1][-1].ends_run:
            runs[-1].append(item)
        elif item.lines or item.lead or item.trail or item.role == "collective":
            runs.append([item])
    return runs


def _check_directives(lines: list[str]) -> None:
    depth = 0
    for directive in filter(None, map(CONDITIONAL.match, lines)):
        if not depth and directive[1] != "if":
            break
        depth += {"if": 1, "el": 0, "endif": -1}[directive[1]]
    else:
        if not depth:
            return
    raise Obstacle("an `#if` spans the place where the code has to be cut")
