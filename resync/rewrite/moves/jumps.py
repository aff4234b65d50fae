"""Turns jumps into flags, so that the threads which take them stay."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from resync.model.nodes import (
    Block,
    If,
    Jump,
    Loop,
    Node,
    Statement,
    Switch,
    enclosing_lambda,
    variables_named,
)
from resync.rewrite.moves.folding import with_guard
from resync.rewrite.moves.shadowing import hiding
from resync.rewrite.text.blocks import blank_items, extend_block, fill
from resync.rewrite.text.draft import Draft, Obstacle
from resync.rewrite.text.guards import Guard, Test
from resync.rewrite.text.layout import Item, render
from resync.rewrite.text.stretches import has_code, in_own_arms, may_declare
from resync.semantics.lifetimes import can_be_set_later
from resync.semantics.types import VOID, Number, Pointer, Reference

_NAMES = {
    "return": ("active", "alive"),
    "break": ("running", "looping"),
    "continue": ("in_round", "working"),
    "goto": ("on_path",),
}


@dataclass(eq=False, repr=False)
class Flag:
    """True in the threads that have not taken any of some jumps to one place."""

    test: Test
    jumps: list[Jump]
    original: str  # the text of the first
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
        elif isinstance(node, Statement):
            stack += reversed(node.children())


def destination(jump: Jump) -> tuple[Node | None, str]:
    return jump.target, jump.kind


def loops_left(jump: Jump) -> list[Loop]:
    """The loops whose later rounds a jump skips."""
    target = jump.target
    assert target
    loops = [node for node in jump.ancestors() if isinstance(node, Loop)]
    if jump.kind == "goto":
        return [loop for loop in loops if not loop.contains(target)]
    return [loop for loop in loops if target.contains(loop) and not (loop is target and jump.kind == "continue")]


def always_jumps(statement: Statement | None) -> Jump | None:
    while isinstance(statement, Block) and statement.statements:
        statement = statement.statements[-1]
    return statement if isinstance(statement, Jump) else None


def new_flag(draft: Draft, jumps: list[Jump], name: str | None = None) -> Flag:
    flag = Flag(Test.flag(name or draft.fresh(*_NAMES[jumps[0].kind])), jumps, draft.text(jumps[0]))
    if needs_result(draft, jumps):
        flag.result = draft.fresh("result", "returned")
    return flag


def needs_result(draft: Draft, jumps: list[Jump]) -> bool:
    """What they return has to be kept, unless it is one value that means the same anywhere."""
    values = [jump.value for jump in jumps if jump.value]
    effects = [draft.meaning.effects(value) for value in values]
    is_fixed = all(each.is_pure and not each.reads_memory and not each.may_fault for each in effects)
    texts = {draft.text(value) for value in values}
    is_hidden = any(hiding(draft.function, each, draft.function.body) for each in values)
    return not is_fixed or any(map(variables_named, values)) or is_hidden or len(texts) > 1


def result_declaration(draft: Draft, flag: Flag) -> list[str]:
    if not flag.result:
        return []
    jump, meaning = flag.jumps[0], draft.meaning
    codes, written = meaning.codes_at(jump), (enclosing_lambda(jump) or draft.function).returns
    is_kept = all(
        c.returns is not VOID and not isinstance(c.returns, Reference) and can_be_set_later(c, c.returns.bare, jump)
        for c in codes
    )
    type_ = meaning.spelled(jump, lambda code: code.returns.bare, written) if is_kept else None
    if not type_:
        raise Obstacle("the value that an early `return` gives cannot be kept in a variable", "return a plain value")
    return [f"{type_} {flag.result} = {'0' if all(isinstance(c.returns, (Number, Pointer)) for c in codes) else '{}'};"]


def clearing(draft: Draft, jump: Jump, flag: Flag) -> list[str]:
    """What takes a jump's place."""
    kept = f"{flag.result} = {draft.text(jump.value)};".split("\n") if flag.result and jump.value else []
    return [*kept, f"{flag.test} = false;"]


def jump_again(flag: Flag) -> str:
    """The jump that the threads with a cleared flag still owe."""
    return f"return {flag.result};" if flag.result else flag.original


def divert(draft: Draft, statement: Statement, flags: dict[Jump, Flag], in_breakable: bool = False) -> list[Flag]:
    """Replace the given jumps in a statement by clearing their flags. Gives the flags that it may clear."""
    if isinstance(statement, Jump):
        if statement not in flags:
            return []
        draft.replace_lines(statement, clearing(draft, statement, flags[statement]) + ["break;"] * in_breakable)
        return [flags[statement]]
    if not any(jump in flags for jump in escaping(statement)):
        return []
    if isinstance(statement, Block) and not in_breakable:
        return _divert_block(draft, statement, flags)
    is_breakable = isinstance(statement, (Loop, Switch))
    children = [child for child in statement.children() if isinstance(child, Statement)]
    diverted = [divert(draft, child, flags, in_breakable or is_breakable) for child in children]
    cleared = list(dict.fromkeys(flag for each in diverted for flag in each))
    if is_breakable and in_breakable:
        draft.surround(
            statement, after=[f"{draft.style.if_(' || '.join(flag.test.opposite for flag in cleared))} break;"]
        )
    return cleared


def _divert_block(draft: Draft, block: Block, flags: dict[Jump, Flag]) -> list[Flag]:
    cleared = [divert(draft, statement, flags) for statement in block.statements]
    items = blank_items(draft, block, block.statements)
    if any(cleared[:-1]) or any(has_code(code) for code, _ in in_own_arms(items[-1].lead)):
        fill(draft, block, _guarded_rest(draft, block, items, cleared))
    return list(dict.fromkeys(flag for each in cleared for flag in each))


def _guarded_rest(draft: Draft, block: Block, items: list[Item], cleared: list[list[Flag]]) -> list[str]:
    """A block's lines, with all that follows each cleared flag nested under it, so that scopes stay whole."""
    rest, guarded = items[-1:], set[tuple[Guard, str]]()
    for item, flags in reversed(list(zip(items, cleared, strict=False))):
        assert item.statement
        item.lines = draft.lines(item.statement)
        if flags:
            rest = _under(draft, block, rest, tuple(flag.test for flag in flags), guarded)
        rest.insert(0, item)
    return render(rest, draft.style)


def _under(draft: Draft, block: Block, rest: list[Item], guard: Guard, guarded: set[tuple[Guard, str]]) -> list[Item]:
    """The jump may be in an `#if` arm that ends among them. Then each side of that gets the guard by itself."""
    stretches = in_own_arms(render(rest, draft.style))
    inside = stretches[:-1]
    if not inside and len(rest) > 1:
        may_fold = not any(has_code(later.lead) for later in rest)
        for later in rest:
            later.guard = guard
            if isinstance(later.statement, If) and may_fold:
                later.folded = with_guard(draft, later.statement, guard)
        return [Item(render(rest, draft.style), statement=block), Item([])]
    for statement in block.statements:
        draft.check_is_whole(statement)
    if any(may_declare(code) for code, _ in inside):
        raise Obstacle("a jump is in an `#if` arm that declares a local behind it", "declare that ahead of the `#if`")
    lines: list[str] = []
    for code, ending in stretches:
        if has_code(code) and (guard, "".join(code)) not in guarded:
            code = render([Item(code, guard, keeps_line=True)], draft.style)
            guarded.add((guard, "".join(code)))
        lines += [*code, *ending]
    return [Item(lines, statement=block), Item([])] if len(rest) > 1 else [Item([], lead=lines)]


def defer(draft: Draft, statement: Statement, jumps: list[Jump], between: list[str]) -> tuple[list[str], list[str]]:
    """Hold jumps back until the end of a statement, and then until `between` has run. Gives what to put around it."""
    if any(jump.kind == "goto" and jump.target and jump.target.start < jump.start for jump in jumps):
        raise Obstacle("a backward `goto` parts the lanes", "write it as a loop")
    groups: dict[object, list[Jump]] = {}
    for jump in jumps:
        groups.setdefault(destination(jump), []).append(jump)
    flags = [new_flag(draft, group) for group in groups.values()]
    before = [line for flag in flags for line in (f"bool {flag.test} = true;", *result_declaration(draft, flag))]
    again = [f"{draft.style.if_(flag.test.opposite)} {jump_again(flag)}" for flag in flags]
    divert(draft, statement, {jump: flag for flag in flags for jump in flag.jumps})
    return before, [*between, *again]


def defer_in_body(draft: Draft, loop: Loop, jumps: list[Jump], between: list[str]) -> None:
    """Like `defer`, to the end of a loop's body, where there is nothing left for a `continue` to skip."""
    before, after = defer(draft, loop.body, jumps, between)
    extend_block(draft, loop.body, before, [line for line in after if not line.endswith(" continue;")])
