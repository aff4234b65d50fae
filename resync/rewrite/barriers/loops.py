"""Gives a loop that holds barriers the same number of rounds in every thread."""

from __future__ import annotations

from dataclasses import replace
from math import inf

from resync.analysis.events import Frame
from resync.analysis.symbolic.bounds import least
from resync.analysis.symbolic.polynomials import subtract
from resync.analysis.symbolic.terms import BLOCK
from resync.model.nodes import (
    Assign,
    Binary,
    Call,
    Constant,
    Declare,
    Evaluate,
    Expr,
    Label,
    Loop,
    Name,
    Node,
    Statement,
    Variable,
    comma_operands,
    runs_once,
    statements_in,
    variables_named,
)
from resync.rewrite.barriers.collectives import BarrierItem
from resync.rewrite.barriers.ending import Ending
from resync.rewrite.barriers.hoisting import hoist, must_hoist
from resync.rewrite.barriers.state import State, Walk
from resync.rewrite.moves.conditions import is_repeatable
from resync.rewrite.moves.desugaring import with_iterators
from resync.rewrite.moves.jumps import escaping
from resync.rewrite.moves.shadowing import check_can_end_body
from resync.rewrite.moves.speculation import is_harmless
from resync.rewrite.text.blocks import fill, inner_range, stray_comments
from resync.rewrite.text.draft import Draft, Obstacle
from resync.rewrite.text.guards import Guard, Test, joined, one_line
from resync.rewrite.text.layout import Item, render
from resync.rewrite.text.style import FIXED
from resync.semantics.counters import counters
from resync.semantics.types import INT, Array, Number, as_number, is_scalar
from resync.semantics.values import computed_in


class Loops:
    def __init__(self, state: State, walk: Walk) -> None:
        self.state, self.walk, self.idle = state, walk, state.idle
        self.draft, self.style = state.draft, state.draft.style

    def split(self, loop: Loop, guard: Guard) -> list[Item]:
        state, walk, condition = self.state, self.walk, loop.condition
        leavers = state.captured_in(loop.body)
        breaks = [jump for jump in leavers if jump.target is loop and jump.kind == "break"]
        inside = state.with_flags(guard, loop)
        if guard or leavers:
            self.idle.skip(loop.body)
        if runs_once(loop):
            flags = [Item([f"bool {state.flag_of(jump).test} = true;"]) for jump in breaks[:1]]
            return [*flags, *walk.kept(loop, [loop.body], guard)]
        if loop in state.captured or breaks:
            return self.voted(loop, guard)
        is_uniform = not condition or not state.is_divergent(condition)
        if is_uniform and not inside and not must_hoist(state, condition, ()):
            return walk.kept(loop, [loop.body], ())
        is_counted = state.holders.isdisjoint((loop.setup, condition, loop.step)) and self.is_counted(loop)
        return (is_counted and self.counted(loop, guard, inside, is_uniform)) or self.voted(loop, guard)

    def counted(self, loop: Loop, guard: Guard, inside: Guard, is_uniform: bool) -> list[Item] | None:
        """`inside` also has the flags of the jumps that leave it."""
        walk, condition = self.walk, loop.condition
        assert condition
        if inside and not loop.element:
            frames = [each.frame for each in self.state.proof.outcomes.get(condition, ())]
            ending = Ending(self.state.meaning, frames, _starts(loop), _updates(loop.step), has_exits=inside != guard)
            if not ending.comes_to_fail(condition):
                return self.if_anyone(loop, condition, guard) if is_uniform and inside == guard else None
        if not is_uniform:
            return self.rounded_up(loop, inside)
        # A `break` would end the loop of another arm too, if the two were merged.
        may_merge = guard and not any(map(self.state.is_uniform_break, statements_in(loop.body)))
        return (walk.nest if may_merge else walk.kept)(loop, [loop.body], inside)

    def if_anyone(self, loop: Loop, condition: Expr, guard: Guard) -> list[Item]:
        """It ends as it did, in a block where some thread used to run it."""
        vote = f"__syncthreads_or({joined(guard) if guard[1:] else guard[0].vote})"
        if self.state.has_returned_unless(guard, loop):  # nvcc makes slower code of a loop that tests a vote
            first = f"if (!{vote}) return;"
        else:
            name = self.draft.fresh("any_active", "anyone")
            self.draft.replace(condition, f"{name} && {self.state.test(condition)}")
            first = f"const bool {name} = {vote};"
        return [Item(first.split("\n"), role="collective"), *self.walk.kept(loop, [loop.body], guard)]

    def is_counted(self, loop: Loop) -> bool:
        """Idle threads can run its head: that is safe, and changes nothing that they read later."""
        condition = loop.condition
        if loop.element:
            return self.is_over_array(loop, loop.element)
        starts, steps, meaning = _starts(loop), _updates(loop.step), self.state.meaning
        if not (condition and loop.setup and loop.step and starts and steps) or not steps.keys() <= starts.keys():
            return False
        is_own = all(
            (loop.contains(each) or _is_dead_after(loop, each)) and not meaning.has_alias(each) for each in starts
        )
        if not is_own or not meaning.effects(loop.body).writes.isdisjoint(starts):
            return False
        return self.can_count(starts, condition, loop.step)

    def can_count(self, starts: dict[Variable, Expr], condition: Expr, step: Expr) -> bool:
        idle, meaning = self.idle, self.state.meaning
        with idle.having(starts):
            is_safe = idle.is_safe(condition) and idle.can_run(meaning.effects(step), starts)
            is_safe &= not meaning.may_differ(step)
        if (
            is_safe := is_safe
            and all(map(idle.is_safe, starts.values()))
            and all(meaning.is_always(each, is_scalar) for each in starts)
        ):
            idle.missing.difference_update(starts)
        return is_safe

    def is_over_array(self, loop: Loop, element: Declare) -> bool:
        source = loop.setup.variables[0].value if isinstance(loop.setup, Declare) else None
        if not isinstance(source, Name):
            return False
        meaning = self.state.meaning
        self.idle.missing.update(element.variables)
        is_array = meaning.is_always(source, lambda type_: isinstance(type_, Array))
        effects = replace(meaning.effects(element), may_fault=False)  # it stays within the array
        return is_array and self.idle.has_safe_address(source) and is_harmless(effects, element.variables)

    def rising_counter(self, loop: Loop, condition: Binary) -> Number | None:
        """The type of `i` in `i < n`, if it is the thread's index plus something uniform, and only that moves."""
        meaning = self.state.meaning
        counter = condition.left.variable if isinstance(condition.left, Name) and condition.operator == "<" else None
        if (
            not counter
            or not loop.contains(counter)
            or not variables_named(condition.right).isdisjoint(meaning.effects(loop).writes)
        ):
            return None
        steps = [counters(code, loop).get(counter) for code in meaning.codes_at(loop)]
        numbers = {as_number(each) for each in meaning.types(counter)}
        number = numbers.pop()
        if numbers or not number or number.size < INT.size or not all(step and step.operator == "+" for step in steps):
            return None
        return number if self.first_thread_stays_longest(number, condition) else None

    def first_thread_stays_longest(self, number: Number, condition: Binary) -> bool:
        """Only an `int` that is compared as signed may start below 0. Any other may have wrapped round."""
        commons = (computed_in("<", number, each) for each in self.state.meaning.types(condition.right))
        lowest = -inf if number.bare is INT and all(each and each.is_signed for each in commons) else 0
        frames = [each.frame for each in self.state.proof.outcomes.get(condition, ())]
        return bool(frames) and all(_starts_with_block(each, condition, lowest) for each in frames)

    def rounded_up(self, loop: Loop, guard: Guard) -> list[Item] | None:
        """`for (i = base + threadIdx.x; i < n; i += stride)` runs for as long as the block's first thread does."""
        state, draft, condition = self.state, self.draft, loop.condition
        if state.planner.varies(state.function):
            return None
        if not isinstance(condition, Binary) or not (number := self.rising_counter(loop, condition)):
            return None
        test = Test.flag(draft.fresh("in_range", "in_bounds"))
        first = Item([f"const bool {test} = {joined((*guard, state.test(condition)))};"])
        cast = "(int)" if number.is_signed else ""
        draft.replace(condition.left, f"{draft.text(condition.left)} - {cast}threadIdx.x")
        self.idle.skip(loop.body)
        fill(draft, loop.body, render([first, *self.walk.scoped(loop.body, (test,), loop)], self.style))
        return [Item(draft.lines(loop), role="collective", statement=loop)]

    def voted(self, loop: Loop, guard: Guard) -> list[Item]:
        """Run the loop until no thread of the block needs another round."""
        state, draft, style = self.state, self.draft, self.style
        if loop.kind == "range":
            raise with_iterators(draft, loop)
        if not state.holders.isdisjoint((loop.setup, loop.step)):
            raise Obstacle("the loop's first clause or its step holds a barrier", "move it into the loop's body")
        state.captured.update([loop, *escaping(loop.body)])
        breaks = [jump for jump in escaping(loop.body) if jump.target is loop and jump.kind == "break"]
        running = state.flag_of(breaks[0]).test if breaks else Test.flag(draft.fresh("running", "looping"))
        going = (running, *state.with_flags((), loop))
        plain_test = None if breaks or going[1:] else self.plain_test(loop, guard)
        items, head, steps = self.voting_head(loop, guard)
        for clause in filter(None, (*steps, loop.condition if loop.kind == "do" else None)):
            check_can_end_body(state.meaning, loop, clause)
        body = self.walk.scoped(loop.body, going, loop)
        if not any(_touches_memory(self.draft, clause) for clause in (loop.condition, loop.step) if clause):
            _drop_last_barrier(body)
        body += [Item([f"{one_line(draft.text(step))};"], guard=going) for step in steps]
        if plain_test:
            first = Item([f"const bool {running} = {plain_test.bare};"])
            lines = style.block(f"while{style.gap}(__syncthreads_or({plain_test.vote}))", render([first, *body], style))
        else:
            lines = self.with_vote(loop, head, body, going)
            items.append(Item([f"bool {running} = {joined(guard)};"]))
        (start, end), (body_start, body_end), text = draft.range(loop), inner_range(draft, loop.body), "\n".join(lines)
        strays = stray_comments(draft, start, body_start) + stray_comments(draft, body_end, end)
        return [*items, Item(lines, role="collective", lead=[line for line in strays if line.strip(FIXED) not in text])]

    def with_vote(self, loop: Loop, head: str, body: list[Item], going: Guard) -> list[str]:
        style, test, vote = self.style, self.test_for_next_round(loop.condition, going), f"__syncthreads_or({going[0]})"
        if loop.kind != "do":
            return style.block(head, render([*test, Item([f"{style.if_('!' + vote)} break;"]), *body], style))
        *lines, last = style.block("do", render([*body, *test], style))
        return [*lines, f"{last} while{style.gap}({vote});"]

    def plain_test(self, loop: Loop, guard: Guard) -> Test | None:
        """A `while` loop's test, if a thread that has failed it fails it for good, so that no flag need remember."""
        condition = loop.condition
        if loop.kind != "while" or guard or not condition or not is_repeatable(self.draft, condition):
            return None
        read = variables_named(condition)
        # Idle threads run the loops and helpers that hold barriers, and so whatever those assign.
        holders = [node for node in loop.body.walk() if node in self.state.holders]
        heads = [part for node in holders if isinstance(node, Loop) for part in (node.setup, node.step) if part]
        calls = [node for node in holders if isinstance(node, Call)]
        touched = {variable for part in (*heads, *calls) for variable in variables_named(part)}
        if not read.isdisjoint(touched) or any(map(self.draft.meaning.has_alias, read)):
            return None
        return self.state.test(condition)

    def voting_head(self, loop: Loop, guard: Guard) -> tuple[list[Item], str, list[Expr]]:
        """What goes before the loop, its head with no condition, and the steps that go to the end of its body."""
        setup, gap, idle = loop.setup, self.style.gap, self.idle
        if not isinstance(setup, Declare) or (guard and not self.state.lifter.is_free(setup)):
            items = self.moved_out(setup, guard) if setup else []
            idle.skip(loop)
            return items, f"while{gap}(true)", comma_operands(loop.step)
        first, updates = one_line(self.draft.text(setup)).rstrip("; "), _updates(loop.step)
        idle.skip(loop)
        is_own = all(
            loop.contains(counter) and step.operator in ("+", "-", "<<", ">>") for counter, step in updates.items()
        )
        if loop.step and updates and is_own and idle.can_run(self.state.meaning.effects(loop.step), updates):
            return [], f"for{gap}({first};; {one_line(self.draft.text(loop.step))})", []
        return [], f"for{gap}({first};;)", comma_operands(loop.step)

    def moved_out(self, setup: Statement, guard: Guard) -> list[Item]:
        """A loop's first clause as a statement before it."""
        item = Item([], statement=setup, guard=guard)
        if isinstance(setup, Declare):
            return self.walk.work(item, guard, crosses=True)
        item.lines = [f"{one_line(self.draft.text(setup))};"]
        self.idle.skip(setup)
        return [item]

    def test_for_next_round(self, condition: Expr | None, going: Guard) -> list[Item]:
        items: list[Item] = []
        tests = going
        if condition and not (isinstance(condition, Constant) and condition.value):
            hoist(self.state, condition, going, items)
            tests = (*going, self.state.test(condition))
        return [*items, Item(f"{going[0]} = {joined(tests)};".split("\n"))] if len(tests) > 1 else items


def _starts_with_block(frame: Frame, condition: Binary, lowest: float) -> bool:
    index, bound = frame.seen[condition.left], frame.seen[condition.right]
    base = subtract(index, index.home.thread_idx[0])  # in any round
    return min(base.proven, bound.proven) == BLOCK and least(base) >= lowest


def _touches_memory(draft: Draft, clause: Expr) -> bool:
    effects = draft.meaning.effects(clause)
    return effects.reads_memory or effects.writes_memory or bool(effects.primitives)


def _drop_last_barrier(body: list[Item]) -> None:
    """The vote on the next round comes straight after it, and is a barrier too."""
    last = next((item for item in reversed(body) if item.lines or item.role == "collective"), None)
    if isinstance(last, BarrierItem) and not any(
        item.trail or "".join(item.lead).strip() for item in body[body.index(last) :]
    ):
        body.remove(last)


def _updates(clause: Expr | None) -> dict[Variable, Assign]:
    """The assignment to each variable, if a clause consists of nothing else."""
    found = {}
    for part in comma_operands(clause):
        if not (isinstance(part, Assign) and isinstance(part.target, Name) and part.target.variable):
            return {}
        found[part.target.variable] = part
    return found if len(found) == len(comma_operands(clause)) else {}


def _starts(loop: Loop) -> dict[Variable, Expr]:
    """The first value of each variable, if the loop's first clause does nothing but give those."""
    if isinstance(loop.setup, Declare):
        values = {variable: variable.value for variable in loop.setup.variables}
    else:
        updates = _updates(loop.setup.expression if isinstance(loop.setup, Evaluate) else None)
        values = {variable: None if update.operator else update.value for variable, update in updates.items()}
    starts = {variable: value for variable, value in values.items() if value}
    return starts if len(starts) == len(values) else {}


def _is_dead_after(loop: Loop, variable: Variable) -> bool:
    """A counter declared apart from its loops, in the style of C, which each of them sets before it is read."""

    def resets(node: Node, use: Node) -> bool:
        starts = _starts(node) if isinstance(node, Loop) and not node.find(Label) else {}
        return variable in starts and not any(each.contains(use) for each in starts.values())

    is_nested = any(resets(node, loop) for node in loop.ancestors())
    return not is_nested and all(any(resets(node, use) for node in use.ancestors()) for use in variable.uses)
