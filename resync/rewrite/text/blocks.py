"""Reads a block's statements with their comments, and writes new contents into it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from resync.model.nodes import Block, Case, Label, Statement
from resync.rewrite.text.draft import TRAILING_SPACE, Draft, Obstacle, declares
from resync.rewrite.text.layout import Item
from resync.rewrite.text.style import FIXED, relative, shifted
from resync.syntax.lexing import comments


class MacroRun(Block):
    """The statements that one use of a macro stands for. They move as one, unless a repair has to part them."""


def written_statements(draft: Draft, block: Block) -> list[Statement]:
    """A block's statements as the source has them."""
    trail = draft.function.expansion.trail
    groups: list[list[Statement]] = []
    for statement in block.statements:
        opening, previous = trail(statement.start), trail(groups[-1][-1].end - 1) if groups else ()
        if opening and previous and opening[0][0] is previous[0][0] and not isinstance(statement, Label):
            groups[-1].append(statement)
        else:
            groups.append([statement])
    found: list[Statement] = []
    for group in groups:
        found.append(MacroRun(group[0].start, group[-1].end, group) if group[1:] else group[0])
        found[-1].parent = block
    return found


def interior(draft: Draft, block: Block) -> tuple[int, int]:
    """The range between a block's braces, less a comment on the line of the first."""
    if isinstance(block, Case):
        start = draft.range_of(block.labels_end - 1, block.labels_end)[1]
        end = draft.range(block.statements[-1])[1] if block.statements else start
        return draft.line_end(start), draft.line_end(end)
    return draft.line_end(draft.range_of(block.start, block.start + 1)[1]), draft.range_of(block.end - 1, block.end)[0]


def inner_range(draft: Draft, arm: Statement) -> tuple[int, int]:
    return interior(draft, arm) if isinstance(arm, Block) else draft.range(arm)


def inner_indent(draft: Draft, arm: Statement) -> str:
    """The indentation that an arm's statements have, or would have between braces."""
    if not isinstance(arm, Block):
        return draft.indent(arm.parent or arm) + draft.style.unit
    statements = (s for s in arm.statements if not isinstance(s, Label))
    for start in (draft.function.span(statement).start for statement in statements):
        if draft.starts_line(start):
            return draft.indent_at(start)
    return _outer_indent(draft, arm) + draft.style.unit


def _outer_indent(draft: Draft, block: Block) -> str:
    end = interior(draft, block)[1]
    return draft.indent_at(end) if draft.starts_line(end) and not isinstance(block, Case) else draft.indent(block)


def blank_items(draft: Draft, arm: Statement, statements: Sequence[Statement]) -> list[Item]:
    """An item for each statement of an arm, with its comments but no lines yet. A last has the closing comments."""
    if not isinstance(arm, Block):
        return [Item([], statement=arm), Item([])]
    position, end = interior(draft, arm)
    items: list[Item] = []
    previous: Statement | None = None
    for statement in statements:
        start, stop = draft.range(statement)
        gap = draft.source[position:start].replace("\r\n", "\n")
        item = Item([], statement=statement, lead=_trivia(gap, draft.indent_at(start)))
        item.ends_lead = type(statement) is Statement and draft.unit.code[start - 1].strip() != "" and bool(gap.strip())
        if previous and not gap.strip(" \t"):
            item.follows = (previous, gap)
        position = min(draft.line_end(stop), end)
        spaces = TRAILING_SPACE.match(draft.source, position, end)
        item.trail = draft.source[stop:position].replace("\r\n", "\n") + (spaces[0] if spaces else "")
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
        raise Obstacle("a preprocessor directive cuts through the statement", "put the `#if` around whole statements")
    return [
        line for comment in comments(gap) for line in relative(comment[0], draft.indent_at(start + comment.start()))
    ]


def fill(draft: Draft, arm: Statement, lines: list[str]) -> None:
    """Make these lines the contents of a block, or of a bare body."""
    if not isinstance(arm, Block):
        draft.replace_lines(arm, lines)
        return
    text = "\n" + shifted(lines, inner_indent(draft, arm))
    closing = "" if isinstance(arm, Case) else "\n" + _outer_indent(draft, arm)
    draft.replace_range(*interior(draft, arm), text + closing)
    if isinstance(arm, Case) and declares(lines):
        draft.brace_case(arm)


def extend_block(draft: Draft, body: Statement, first: list[str], last: list[str]) -> None:
    """Add statements at the start and the end of a body."""
    if not isinstance(body, Block):
        draft.surround(body, first, last)
        return
    (start, end), indent = interior(draft, body), inner_indent(draft, body)
    inside = re.sub(r"\n\s*\Z|(?<!\s)[ \t]+\Z", "", draft.text_of(start, end))  # a line keeps the spaces that end it
    if inside and not inside.lstrip(" \t").startswith("\n"):
        inside = f"\n{indent}{inside.lstrip()}"
    above, below = ("".join(f"\n{indent}{line}" for line in lines) for lines in (first, last))
    draft.replace_range(start, end, f"{above}{inside}{below}\n{_outer_indent(draft, body)}")
