"""Turns the cases of a divergent `switch` into guarded arms."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from resync.model.nodes import Binary, Case, Jump, Node, Statement, Switch
from resync.rewrite.barriers.branches import combine
from resync.rewrite.barriers.collectives import collectives_of
from resync.rewrite.barriers.hoisting import hoist, must_hoist
from resync.rewrite.barriers.state import State, Walk
from resync.rewrite.moves.conditions import is_repeatable, operand, saved_subject
from resync.rewrite.moves.jumps import always_jumps
from resync.rewrite.text.blocks import inner_range, stray_comments
from resync.rewrite.text.draft import Draft, Obstacle, Unprepared, check_is_closed
from resync.rewrite.text.guards import Guard, Test, both, either, one_line
from resync.rewrite.text.layout import Item

FALLTHROUGH = re.compile(r"(?:\[\s*\[|__attribute__[\s(]+)[\s\w:]*fallthrough[\s_\])]+;")


def split_switch(state: State, walk: Walk, switch: Switch, guard: Guard) -> list[Item]:
    closers = {jump for case in switch.cases if (jump := always_jumps(case)) and jump.target is switch}
    # The walk has to come to each of them, so it enters the braces of `case 1: { ...; break; }`.
    state.holders.update(each for jump in closers for each in takewhile(_is_not_case, jump.ancestors()))
    breaks = [jump for jump in switch.find(Jump) if jump.target is switch and jump not in closers]
    if (
        not guard
        and not any(map(state.is_divergent, (switch.condition, *breaks)))
        and state.captured.isdisjoint(breaks)
    ):
        state.closers |= closers
        return walk.kept(switch, switch.cases, guard)
    if marks := list(FALLTHROUGH.finditer(state.function.expansion.text, switch.start, switch.end)):
        raise Unprepared(partial(_remove, marks))  # outside a `switch`, the attribute is an error
    items: list[Item] = []
    if must_hoist(state, switch.condition, guard):
        hoist(state, switch.condition, guard, items)
    subject = _subject(state.draft, switch, guard, items)
    if guard:
        state.idle.skip(switch.condition)
    state.dropped |= closers
    state.captured.update(breaks)
    if breaks:
        items.append(Item([f"bool {state.flag_of(breaks[0]).test} = true;"]))
    return [*items, *_cases(state, walk, switch, subject, guard)]


def _is_not_case(node: Node) -> bool:
    return not isinstance(node, Case)


def _remove(marks: list[re.Match[str]], draft: Draft) -> None:
    for mark in marks:
        draft.remove(Statement(*mark.span()))


def _subject(draft: Draft, switch: Switch, guard: Guard, items: list[Item]) -> str:
    """The value that is switched on, in a form that can be compared again and again."""
    condition = switch.condition
    value = one_line(draft.text(condition))
    if is_repeatable(draft, condition, [switch]):
        return value if isinstance(condition, Binary) and condition.operator in "*/%+-" else operand(draft, condition)
    name, declaration = saved_subject(draft, condition, guard)
    items.append(Item(declaration.split("\n")))
    return name


def _cases(state: State, walk: Walk, switch: Switch, subject: str, guard: Guard) -> list[Item]:
    draft = state.draft
    position = draft.range(switch.condition)[1]
    merged: list[Item] = []
    arm: list[Item] = []  # the cases that fall into each other keep their order, so they are merged as one
    first = 0
    for index, (case, entry) in enumerate(_entries(draft, switch, subject)):
        check_is_closed(case)
        items = walk.dissolved(case, both(guard, *entry), position)
        if collectives_of(arm) and collectives_of(items):
            raise Obstacle("a case falls through from one barrier to another", "end each case with `break`")
        arm += items
        if always_jumps(case) or case is switch.cases[-1]:
            merged = combine(state, merged, arm, switch.cases[:first], switch.cases[first : index + 1])
            arm, first = [], index + 1
        elif not state.captured.isdisjoint(case.find(Jump)):
            raise Obstacle("a case both falls through and jumps", "end each case with `break`")
        position = inner_range(draft, case)[1]
    return [*merged, Item([], guard=merged[-1].guard, lead=stray_comments(draft, position, draft.range(switch)[1]))]


def _entries(draft: Draft, switch: Switch, subject: str) -> Iterator[tuple[Case, Guard]]:
    """Each case, with the guard of the threads that jump to it or fall into it."""
    tests = {case: _matches(draft, subject, case) for case in switch.cases if not case.is_default}
    falling: list[Guard] = []
    passed: list[Test] = []  # implied, but they let the printer chain the arms with `else`
    for case in switch.cases:
        own = tuple(test.opposite for test in tests.values()) if case.is_default else (tests[case],)
        if falling:
            yield case, (either([*falling, own]),)
        else:
            yield case, own if case.is_default else (*passed, *own)
        if not always_jumps(case):
            falling.append(own)
        elif falling:
            falling = []
        elif case in tests:
            passed.append(tests[case].opposite)


def _matches(draft: Draft, subject: str, case: Case) -> Test:
    labels = [operand(draft, label) for label in case.labels]
    equal = " || ".join(f"{subject} == {label}" for label in labels)
    return Test.pair(equal, " && ".join(f"{subject} != {label}" for label in labels), wrap=len(labels) > 1)
