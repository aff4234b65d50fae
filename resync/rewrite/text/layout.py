"""Statements as items under guards, and the printer that gathers neighbours under one `if`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import inf
from typing import Literal

from resync.model.nodes import Block, Declare, If, Loop, Statement, Switch
from resync.rewrite.text.draft import Obstacle
from resync.rewrite.text.guards import Guard, joined
from resync.rewrite.text.style import FIXED, Style, relative, shifted

CONDITIONAL = re.compile(rf"{FIXED}?\s*#\s*(if|el|endif)")
_LINE_LIMIT = 100
LONG = 5  # lines of a statement, from which indenting it costs more than repeating a guard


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
    ends_scope: bool = False  # what is declared before it must not reach what follows
    keeps_line: bool = False  # between braces, its line would be just what it was
    folded: list[str] | None = None  # an `if` or a loop with the guard in its own condition
    reach: float = inf  # the offset of the last use of what it declares
    is_harmless: bool = False  # a declaration that all threads may run where it stands
    ends_lead: bool = False  # it is the `;` behind a macro that stands for nothing
    needs_braces: bool = False  # it may be several statements in another build
    frees_arms: bool = False  # all threads may run the whole `#if` that it is in
    own_indent: str | None = None  # where that is not its block's

    def body(self, style: Style) -> list[str]:
        return self.lines

    def printed(self, lines: list[str]) -> list[str]:
        if not lines:
            return [*self.lead, *([self.trail.strip()] if self.trail.strip() else [])]
        first, *rest = self.trail.split("\n")
        lead = self.lead
        if self.ends_lead and lead:
            lead, lines = lead[:-1], [lead[-1] + lines[0], *lines[1:]]
        return [*lead, *lines[:-1], *relative(lines[-1] + first, ""), *(FIXED + line for line in rest)]

    def in_place(self, lines: list[str]) -> list[str]:
        """Where no new block holds it, it keeps its indentation."""
        printed = self.printed(lines)
        if self.own_indent is None:
            return printed
        return [FIXED + shifted([line], self.own_indent) if line else line for line in printed]


def is_blank(line: str) -> bool:
    return not line.strip(f" \t{FIXED}")


def render(items: list[Item], style: Style) -> list[str]:
    printer = _Printer(style)
    for run in _runs(items):
        for piece in _pieces(run):
            printer.add(piece)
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
            printed = item.in_place(body) if lines is self.lines else item.printed(body)
            # The `;` that some put after a brace stays with it, whatever became of that brace's statement.
            is_next = item.follows and (item.follows[0] is self.previous or body == [";"])
            if item.follows and is_next and printed and lines and "//" not in lines[-1]:
                lines[-1] += item.follows[1] + printed.pop(0)
            lines += printed
            self.previous = item.statement

    def add_folded(self, branch: Item, bodies: list[tuple[Item, list[str]]]) -> bool:
        """`if (active && i < n)` leaves the body where it is, which a second `if` would indent."""
        folded = branch.folded
        if not folded or branch.keeps_line or (len(folded[0]) >= _LINE_LIMIT and len(folded) < LONG):
            return False
        for item, body in bodies:
            self.lines += item.in_place(folded if item is branch else body)
        return True

    def add_guarded(self, guard: Guard, body: list[str], failed: Guard | None, may_be_bare: bool) -> None:
        style, has_gap = self.style, is_blank(body[0])
        filled = [index for index, line in enumerate(body) if not is_blank(line)]
        body, head = body[filled[0] : filled[-1] + 1], style.if_(joined(guard))
        is_short = may_be_bare and body[-1].count(";") == 1 and len(head + body[-1]) < _LINE_LIMIT
        is_bare = is_short and len(body) == 1
        if failed and guard[: len(failed)] == failed and (self.is_braced or is_bare):
            rest = guard[len(failed) :]
            head = f"else {style.if_(joined(rest))}" if rest else "else"
            if self.is_braced:
                self.lines[-1:] = style.chained(self.lines[-1:], style.block(head, body))
            else:
                self.lines.append(f"{head} {body[0]}")
            self.failed = (*failed, rest[0].opposite) if len(rest) == 1 else None
            return
        is_bare = is_short and all(line.startswith("//") for line in body[:-1])
        self.lines += [""] * has_gap + ([*body[:-1], f"{head} {body[-1]}"] if is_bare else style.block(head, body))
        self.failed, self.is_braced = (guard[0].opposite,) if len(guard) == 1 else None, not is_bare


def _pieces(run: list[Item]) -> Iterator[list[Item]]:
    """Cut a run around each long statement that takes the guard itself, unless a declaration spans the cut."""
    piece: list[Item] = []
    is_plain = all(type(item) is Item and not any(map(CONDITIONAL.match, item.lead)) for item in run)
    for item in run:
        if is_plain and item.statement and len(item.folded or ()) >= LONG and not item.keeps_line:
            working = [each for each in piece if each.lines]
            is_free = all(each.is_harmless for each in working)
            if is_free or all(each.reach < item.statement.start for each in working):
                yield from ([replace(each, guard=())] for each in piece) if is_free else [piece]
                yield [item]
                piece = []
                continue
        piece.append(item)
    yield from [piece] if piece else []


def _may_stand_bare(item: Item) -> bool:
    is_compound = item.needs_braces or isinstance(item.statement, (If, Loop, Switch, Declare, Block))
    return not item.keeps_line and not is_compound


def _runs(items: list[Item]) -> list[list[Item]]:
    runs: list[list[Item]] = []
    for item in items:
        if item.role == "early":
            position = len(runs)
            while position and runs[position - 1][0].guard and not runs[position - 1][-1].ends_run:
                position -= 1
            runs.insert(position, [item])
        elif runs and item.guard and runs[-1][0].guard == item.guard and not _is_closed(runs[-1]):
            runs[-1].append(item)
        elif item.lines or item.lead or item.trail or item.role == "collective":
            runs.append([item])
    return runs


def _is_closed(run: list[Item]) -> bool:
    declaring = (each for each in run if isinstance(each.statement, Declare) or (each.statement and each.reach))
    return run[-1].ends_run or (run[-1].ends_scope and any(declaring))


def _check_directives(lines: list[str]) -> None:
    depth = 0
    for directive in filter(None, map(CONDITIONAL.match, lines)):
        if not depth and directive[1] != "if":
            break
        depth += {"if": 1, "el": 0, "endif": -1}[directive[1]]
    else:
        if not depth:
            return
    raise Obstacle("an `#if` spans the place where the code has to be cut", "end the `#if` before the barrier")
