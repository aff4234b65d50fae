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
from resync.rewrite.text.guards import Test
from resync.rewrite.text.layout import CONDITIONAL, Item, is_blank, render
from resync.semantics.lifetimes import can_be_set_later
from resync.semantics.types import VOID, Number, Pointer, Reference
from resync.syntax.lexing import blank_comments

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
    if any(cleared[:-1]) or _has_code(items[-1].lead[_past_own_arms(items[-1].lead) :]):
        fill(draft, block, _guarded_rest(draft, block, items, cleared))
    return list(dict.fromkeys(flag for each in cleared for flag in each))


def _has_code(lines: list[str]) -> bool:
    """As an `#if` arm or a macro does, which may be statements in another build."""
    return any(not is_blank(line) and not CONDITIONAL.match(line) for line in _uncommented(lines))


def _uncommented(lines: list[str]) -> list[str]:
    return blank_comments("\n".join(lines)).split("\n") if lines else []


def _past_own_arms(lead: list[str]) -> int:
    """How many lines below a statement only end the `#if` groups that it is in, with their other arms."""
    end, depth = 0, 0
    for at, line in enumerate(_uncommented(lead), 1):
        word = directive[1] if (directive := CONDITIONAL.match(line)) else None
        if depth:
            depth += (word == "if") - (word == "endif")
        elif word == "el":
            depth = 1
        elif word != "endif" and not is_blank(line):
            break
        end = at if word else end
    return end


def _guarded_rest(draft: Draft, block: Block, items: list[Item], cleared: list[list[Flag]]) -> list[str]:
    """A block's lines, with all that follows each cleared flag nested under it, so that scopes stay whole."""
    rest, lead = items[-1:], items[-1].lead
    if cleared[-1] and _has_code(lead[(end := _past_own_arms(lead)) :]):
        below = Item(lead[end:], tuple(flag.test for flag in cleared[-1]), keeps_line=True)
        rest = [Item([], lead=[*lead[:end], *render([below], draft.style)])]
    for item, flags in reversed(list(zip(items, cleared, strict=False))):
        assert item.statement
        item.lines = draft.lines(item.statement)
        if flags and len(rest) > 1:
            may_fold = not any(_has_code(later.lead) for later in rest)
            for later in rest:
                later.guard = tuple(flag.test for flag in flags)
                if isinstance(later.statement, If) and may_fold:
                    later.folded = with_guard(draft, later.statement, later.guard)
            rest = [Item(render(rest, draft.style), statement=block), Item([])]
        rest.insert(0, item)
    return render(rest, draft.style)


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
