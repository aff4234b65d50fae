"""Statements as items under guards, and the printer that gathers neighbours under one `if`."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Literal

from resync.model.nodes import Block, Case, Declare, If, Label, Loop, Statement, Switch
from resync.rewrite.conditions import Guard, joined
from resync.rewrite.draft import Draft, Obstacle
from resync.rewrite.style import FIXED, Style, relative, shifted
from resync.syntax.lexing import comments

_CONDITIONAL = re.compile(rf"{FIXED}?\s*#\s*(if|el|endif)")
_LINE_LIMIT = 100


@dataclass(eq=False)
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
    was_nested: bool = False  # it stood between braces of its own

    def body(self, style: Style) -> list[str]:
        return self.lines

    def printed(self, style: Style) -> list[str]:
        lines = self.body(style)
        if not lines:
            return [*self.lead, *([self.trail.strip()] if self.trail.strip() else [])]
        return [
            *self.lead,
            *lines[:-1],
            *relative(lines[-1] + self.trail, "")[:1],
            *(FIXED + rest for rest in self.trail.split("\n")[1:]),
        ]


def interior(draft: Draft, block: Block) -> tuple[int, int]:
    """The range between a block's braces, less a comment on the line of the first."""
    if isinstance(block, Case):
        start = draft.range_of(block.labels_end - 1, block.labels_end)[1]
        return draft.line_end(start), draft.line_end(
            draft.range(block.statements[-1])[1] if block.statements else start
        )
    return draft.line_end(draft.range_of(block.start, block.start + 1)[1]), draft.range_of(block.end - 1, block.end)[0]


def blank_items(draft: Draft, arm: Statement) -> list[Item]:
    """An item for each statement of an arm, with its comments but no lines yet. A last one has the closing comments."""
    if not isinstance(arm, Block):
        return [Item([], statement=arm), Item([])]
    position, end = interior(draft, arm)
    items: list[Item] = []
    previous: Statement | None = None
    for statement in arm.statements:
        start, stop = draft.range(statement)
        gap = draft.source[position:start].replace("\r\n", "\n")
        item = Item(
            [], statement=statement, lead=_trivia(gap, draft.indent_at(start)), was_nested=draft.starts_line(start)
        )
        if previous and not gap.strip(" \t"):
            item.follows = (previous, gap)
        position = min(draft.line_end(stop), end)
        item.trail = draft.source[stop:position].replace("\r\n", "\n")
        spaces = re.compile(r"[ \t]*(?=\r?\n)").match(draft.source, position, end)
        item.trail += spaces[0] if spaces else ""
        items.append(item)
        previous = statement
    indent = draft.indent(previous) if previous else ""
    return [*items, Item([], lead=_trivia(draft.source[position:end].replace("\r\n", "\n"), indent))]


def _trivia(gap: str, indent: str) -> list[str]:
    lines = relative(gap, indent)
    first, last = lines[0].strip(), lines[-1].strip(f" \t{FIXED}") if len(lines) > 1 else ""
    return [*([first] if first else []), *lines[1:-1], *([last] if last else [])]


def stray_comments(draft: Draft, start: int, end: int) -> list[str]:
    """The comments in punctuation that is about to be dropped."""
    gap = draft.source[start:end].replace("\r\n", "\n")
    if re.search(r"(?m)^\s*#", gap):
        raise Obstacle("a preprocessor directive cuts through the statement")
    return [
        line for comment in comments(gap) for line in relative(comment[0], draft.indent_at(start + comment.start()))
    ]


def inner_range(draft: Draft, arm: Statement) -> tuple[int, int]:
    return interior(draft, arm) if isinstance(arm, Block) else draft.range(arm)


def fill(draft: Draft, arm: Statement, lines: list[str]) -> None:
    """Make these lines the contents of a block, or of a bare body."""
    if not isinstance(arm, Block):
        draft.replace_lines(arm, lines)
        return
    start, end = interior(draft, arm)
    outer = draft.indent_at(end) if draft.starts_line(end) and not isinstance(arm, Case) else draft.indent(arm)
    firsts = [
        start for s in arm.statements if not isinstance(s, Label) and draft.starts_line(start := draft.range(s)[0])
    ]
    text = "\n" + shifted(lines, draft.indent_at(firsts[0]) if firsts else outer + draft.style.unit)
    start = interior(draft, arm)[0]
    draft.replace_range(start, end, text if isinstance(arm, Case) else f"\n{text[1:]}\n{outer}")
    if isinstance(arm, Case) and any(
        re.match(r"[\w:<>]+[ *&]+\w+.*;", line) and not line.startswith(("return", "goto")) for line in lines
    ):
        draft.brace_case(arm)


def render(items: list[Item], style: Style) -> list[str]:
    lines: list[str] = []
    chain: Guard | None = None  # what a thread has failed, if an `else` could follow here
    previous: Statement | None = None
    for run in _runs(items):
        guard = run[0].guard
        body: list[str] = lines if not guard else []
        for item in run:
            printed = item.printed(style)
            if item.follows and item.follows[0] is previous and printed and body and "//" not in body[-1]:
                body[-1] += item.follows[1] + printed.pop(0)
            body += printed
            previous = item.statement
        if not guard or not any(item.body(style) for item in run):
            lines += body if guard else []
            chain = None if body else chain
            continue
        _check_directives(body)
        blanks = next(index for index, line in enumerate(body) if line.strip(f" \t{FIXED}"))
        del body[:blanks]
        while not body[-1].strip(f" \t{FIXED}"):
            body.pop()
        if chain and guard[: len(chain)] == chain:
            rest = guard[len(chain) :]
            lines = style.chained(lines, style.block(f"else {style.if_(joined(rest))}" if rest else "else", body))
            chain = (*chain, rest[0].opposite) if len(rest) == 1 else None
        else:
            head = style.if_(joined(guard))
            is_bare = len(body) == 1 and not any(
                i.was_nested or isinstance(i.statement, (If, Loop, Switch, Declare, Block)) for i in run
            )
            is_bare = (
                is_bare
                and sum(bool(item.lines) for item in run) == 1
                and body[0].count(";") == 1
                and len(head + body[0]) < _LINE_LIMIT
            )
            lines += [""] * min(blanks, 1) + ([f"{head} {body[0]}"] if is_bare else style.block(head, body))
            chain = (guard[0].opposite,) if len(guard) == 1 and not is_bare else None
        chain = None if run[-1].ends_run else chain
        previous = None
    return lines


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
    for directive in filter(None, map(_CONDITIONAL.match, lines)):
        if not depth and directive[1] != "if":
            break
        depth += {"if": 1, "el": 0, "endif": -1}[directive[1]]
    else:
        if not depth:
            return
    raise Obstacle("an `#if` spans the place where the code has to be cut")
