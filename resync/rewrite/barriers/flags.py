"""Declares the flags that stand for jumps, and ends their reach at labels."""

from __future__ import annotations

import re
from collections.abc import Iterator

from resync.model.nodes import If, Jump, Label, Node, Statement, statements_in
from resync.rewrite.barriers.directives import depth_of
from resync.rewrite.barriers.state import State
from resync.rewrite.moves.conditions import is_repeatable
from resync.rewrite.moves.jumps import Flag, destination, needs_result, result_declaration
from resync.rewrite.text.guards import Guard, joined
from resync.rewrite.text.layout import Item
from resync.rewrite.text.style import FIXED


def declare_flags(
    state: State, item: Item, guard: Guard, home: Node | None, done: list[Item]
) -> tuple[Guard, Flag | None]:
    """Declare the flags that a statement is the first to clear, if this is the list that their jumps leave.

    Gives the statement's guard, and the flag whose jump can be taken after the list's last barrier.
    """
    statement, owed = item.statement, None
    assert statement
    if statement not in state.holders:
        state.capture_jumps(statement, guard)
    for jump in _undeclared(state, statement, home):
        guard = _declare(state, jump, item, guard, done)
        owed = _owed(state, jump) or owed
    return guard, owed


def declare_for_partners(state: State, partners: list[Statement], home: Node | None, done: list[Item]) -> Flag | None:
    """The same for the statements that a branch has taken over, which never come up in their own list."""
    owed = None
    for statement in partners:
        for jump in _undeclared(state, statement, home):
            _declare(state, jump, Item([]), (), done)
            owed = _owed(state, jump) or owed
    return owed


def _undeclared(state: State, statement: Statement, home: Node | None) -> Iterator[Jump]:
    for jump in state.captured_in(statement):
        target = jump.target
        assert target
        is_home = target.parent is statement.parent if jump.kind == "goto" else target is home and jump.kind != "break"
        if is_home and not (jump in state.flags and state.flags[jump].is_declared):
            yield jump


def _owed(state: State, jump: Jump) -> Flag | None:
    return state.flags[jump] if jump.kind != "goto" and jump.target not in state.captured else None


def _declare(state: State, jump: Jump, item: Item, guard: Guard, done: list[Item]) -> Guard:
    if depth_of(done):  # it has to be declared in the builds that do not take this arm too
        flag, outside = state.flag_of(jump), max(at for at in range(len(done)) if not depth_of(done[:at]))
        flag.is_declared = True
        done.insert(outside, Item([f"bool {flag.test} = true;", *result_declaration(state.draft, flag)]))
        return guard
    # A flag can take in the guard around it, unless a label may end part of that guard sooner.
    inherited = () if state.draft.gotos else guard
    branch = item.statement
    if isinstance(branch, If) and _only_jumps(state, branch, jump):
        staying = state.test(branch.condition).opposite
        is_only = len(state.jumps.get(destination(jump), [jump])) == 1
        is_named = is_only and not guard and staying.bare.isidentifier() and not needs_result(state.draft, [jump])
        is_named = is_named and is_repeatable(state.draft, branch.condition, [branch.parent or branch])
        flag = state.flag_of(jump, staying.bare if is_named else None)
        if not flag.result:
            value = joined((*guard, staying)) if inherited == guard else f"!({joined((*guard, staying.opposite))})"
            item.lines = [] if is_named else f"{'const ' * is_only}bool {flag.test} = {value};".split("\n")
            item.statement, flag.is_declared = None, True
            done.append(item)
            if guard:
                state.idle.skip(branch)
            return (*guard[len(inherited) :], flag.test)
    flag = state.flag_of(jump)
    flag.is_declared = True
    done.append(Item([f"bool {flag.test} = {joined(inherited)};", *result_declaration(state.draft, flag)]))
    return (flag.test,) if inherited else guard


def _only_jumps(state: State, branch: If, jump: Jump) -> bool:
    """`if (c) return;` becomes the declaration of its own flag."""
    if branch.setup or branch.otherwise or branch in state.holders or statements_in(branch.then) != [jump]:
        return False
    return not re.search(r"//|/\*|#", state.draft.text(branch))


def pass_label(state: State, item: Item, label: Label, guard: Guard) -> Guard:
    """The guard after a label. The label itself goes if all of its jumps have become flags."""
    jumps = [jump for jump in state.draft.gotos if jump.target is label]
    ended = {state.flags[jump].test for jump in jumps if jump in state.flags}
    guard = tuple(test for test in guard if test not in ended)
    if not state.captured.issuperset(jumps):
        if guard or ended:
            for jump in (each for each in jumps if each.start < label.start):
                state.capture_jump(jump)
        item.lines = [FIXED + state.draft.indent(label) + state.draft.text(label)]
    return guard
