"""Turns jumps into flags, so that the threads which take them stay."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from resync.model.names import is_scalar
from resync.model.nodes import (
    Block,
    Braces,
    Constant,
    Jump,
    Lambda,
    Loop,
    Node,
    Statement,
    Switch,
    Type,
    Unary,
)
from resync.rewrite.conditions import Test
from resync.rewrite.draft import Draft, Obstacle
from resync.rewrite.layout import Item, blank_items, fill, interior, render

_NAMES = {
    "return": ("active", "alive"),
    "break": ("running", "looping"),
    "continue": ("in_round", "working"),
    "goto": ("on_path",),
}


@dataclass(eq=False)
class Flag:
    """True in the threads that have not taken any of some jumps to one place."""

    test: Test
    jumps: list[Jump] = field(default_factory=list)
    result: str | None = None  # the variable that holds what a thread would have returned
    is_declared: bool = False


def escaping(statement: Node) -> Iterator[Jump]:
    """The jumps that leave a statement."""
    stack = [statement]
    while stack:
        node = stack.pop()
        if isinstance(node, Jump):
            if node.target and (node.kind == "return" or not statement.contains(node.target)):
                yield node
        elif isinstance(node, Statement) and not isinstance(node, Lambda):
            stack += reversed(node.children())


def destination(jump: Jump) -> tuple[Node | None, str]:
    return jump.target, jump.kind


def always_jumps(statement: Statement | None) -> Jump | None:
    while isinstance(statement, Block) and statement.statements:
        statement = statement.statements[-1]
    return statement if isinstance(statement, Jump) else None


def new_flag(draft: Draft, jumps: list[Jump], name: str | None = None) -> Flag:
    flag = Flag(Test.flag(name or draft.fresh(*_NAMES[jumps[0].kind])), jumps)
    values = [jump.value for jump in jumps if jump.value]
    if values and (
        len({draft.text(value) for value in values}) > 1
        or not all(isinstance(n, (Constant, Unary, Braces)) for n in values[0].walk())
    ):
        flag.result = draft.fresh("result", "returned")
    return flag


def result_declaration(draft: Draft, flag: Flag) -> list[str]:
    if not flag.result:
        return []
    returns = draft.function.head.returns
    type_ = Type.read(returns)
    if (
        type_.reference
        or "auto" in type_.words
        or ("void" in type_.words and not type_.pointers)
        or any(isinstance(a, Lambda) for a in flag.jumps[0].ancestors())
    ):
        raise Obstacle("the value that an early `return` gives cannot be kept in a variable")
    return [f"{returns if type_.pointers else type_.base} {flag.result} = {'0' if is_scalar(type_) else '{}'};"]


def jump_again(draft: Draft, flag: Flag, original: str) -> str:
    """The jump that the threads with a cleared flag still owe."""
    return f"return {flag.result};" if flag.result else original


def divert(draft: Draft, statement: Statement, flags: dict[Jump, Flag], in_breakable: bool = False) -> list[Flag]:
    """Replace the given jumps in a statement by clearing their flags. Gives the flags that it may clear."""
    if isinstance(statement, Jump):
        if statement not in flags:
            return []
        flag = flags[statement]
        lines = [f"{flag.result} = {draft.text(statement.value)};"] if flag.result and statement.value else []
        draft.replace_lines(
            statement, "\n".join([*lines, f"{flag.test} = false;", *["break;"] * in_breakable]).split("\n")
        )
        return [flag]
    if not any(jump in flags for jump in escaping(statement)):
        return []
    if isinstance(statement, Block) and not in_breakable:
        return _divert_block(draft, statement, flags)
    is_breakable = isinstance(statement, (Loop, Switch))
    children = [child for child in statement.children() if isinstance(child, Statement)]
    cleared = list(
        dict.fromkeys(flag for child in children for flag in divert(draft, child, flags, in_breakable or is_breakable))
    )
    if is_breakable and in_breakable:
        draft.surround(
            statement, after=[f"{draft.style.if_(' || '.join(flag.test.opposite for flag in cleared))} break;"]
        )
    return cleared


def _divert_block(draft: Draft, block: Block, flags: dict[Jump, Flag]) -> list[Flag]:
    cleared = [divert(draft, statement, flags) for statement in block.statements]
    if any(cleared[:-1]):
        fill(draft, block, guarded_rest(draft, block, cleared))
    return list(dict.fromkeys(flag for each in cleared for flag in each))


def guarded_rest(draft: Draft, block: Block, cleared: list[list[Flag]]) -> list[str]:
    """A block's lines, with all that follows each cleared flag nested under it, so that scopes stay whole."""
    items = blank_items(draft, block)
    rest = items[-1:]
    for item, flags in reversed(list(zip(items, cleared, strict=False))):
        assert item.statement
        item.lines, item.was_nested = draft.lines(item.statement), False
        if flags and len(rest) > 1:
            for later in rest:
                later.guard = tuple(flag.test for flag in flags)
            rest = [Item(render(rest, draft.style), statement=block), Item([])]
        rest.insert(0, item)
    return render(rest, draft.style)


def defer(draft: Draft, statement: Statement, jumps: list[Jump], between: list[str]) -> tuple[list[str], list[str]]:
    """Hold jumps back until the end of a statement, and then until `between` has run. Gives what to put around it."""
    if any(jump.kind == "goto" and jump.target and jump.target.start < jump.start for jump in jumps):
        raise Obstacle("a backward `goto` parts the lanes")
    groups: dict[object, list[Jump]] = {}
    for jump in jumps:
        groups.setdefault(destination(jump), []).append(jump)
    flags = [new_flag(draft, group) for group in groups.values()]
    before = [line for flag in flags for line in (f"bool {flag.test} = true;", *result_declaration(draft, flag))]
    again = [
        f"{draft.style.if_(flag.test.opposite)} {jump_again(draft, flag, draft.text(flag.jumps[0]))}" for flag in flags
    ]
    divert(draft, statement, {jump: flag for flag in flags for jump in flag.jumps})
    return before, [*between, *again]


def defer_in_body(draft: Draft, loop: Loop, jumps: list[Jump], between: list[str]) -> None:
    """Like `defer`, to the end of a loop's body, where there is nothing left for a `continue` to skip."""
    before, after = defer(draft, loop.body, jumps, between)
    extend_block(draft, loop.body, before, [line for line in after if not line.endswith(" continue;")])


def extend_block(draft: Draft, body: Statement, first: list[str], last: list[str]) -> None:
    """Add statements at the start and the end of a body."""
    if not isinstance(body, Block):
        draft.surround(body, first, last)
        return
    start, end = interior(draft, body)
    outer = draft.indent_at(end) if draft.starts_line(end) else draft.indent(body)
    starts = [at for s in body.statements if draft.starts_line(at := draft.range(s)[0])]
    indent = draft.indent_at(starts[0]) if starts else outer + draft.style.unit
    inside = draft.text_of(start, end).rstrip(" \t\n")
    inside = inside if inside.lstrip(" \t").startswith("\n") or not inside else f"\n{indent}{inside.lstrip()}"
    above, below = ("".join(f"\n{indent}{line}" for line in lines) for lines in (first, last))
    draft.replace_range(start, end, f"{above}{inside}{below}\n{outer}")
