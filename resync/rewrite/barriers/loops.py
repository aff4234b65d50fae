"""Gives a loop that holds barriers the same number of rounds in every thread."""

from __future__ import annotations

from resync.analysis.effects import assigned_variables, comma_operands, counters, is_pure, reads_memory, variables_read
from resync.analysis.terms import BLOCK
from resync.model.nodes import (
    Assign,
    Binary,
    Call,
    Constant,
    Declare,
    Evaluate,
    Expr,
    Loop,
    Name,
    Node,
    Statement,
    Variable,
)
from resync.rewrite.barriers.collectives import BarrierItem
from resync.rewrite.barriers.hoisting import hoist, must_hoist
from resync.rewrite.barriers.state import State, Walk, runs_once
from resync.rewrite.blocks import fill, inner_range, stray_comments
from resync.rewrite.conditions import Guard, Test, is_repeatable, joined, may_be_outer_variable, one_line
from resync.rewrite.draft import Draft, Obstacle
from resync.rewrite.jumps import escaping
from resync.rewrite.layout import Item, render
from resync.rewrite.style import FIXED
from resync.syntax.lexing import words_in

_INEXACT = ("float", "double", "char", "short")  # subtracting the thread's index from these may not undo adding it
_UNSIGNED = {"unsigned", "uint", "size_t", "uint32_t", "uint64_t"}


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
        if state.holders.isdisjoint((loop.setup, condition, loop.step)) and self.is_counted(loop, inside):
            if is_uniform:
                return walk.nest(loop, [loop.body], inside) if guard else walk.kept(loop, [loop.body], inside)
            if rounded := self.rounded_up(loop, inside):
                return rounded
        return self.voted(loop, guard)

    def is_counted(self, loop: Loop, guard: Guard) -> bool:
        """Idle threads can run its head: that is safe, ends by itself, and changes nothing that they read later."""
        idle, condition = self.idle, loop.condition
        if loop.kind == "range" and condition:
            source = condition.children()[0]
            type_ = self.state.names.type_of(source, self.state.function) if isinstance(source, Name) else None
            return type_ is not None and type_.is_array
        starts, steps = _starts(loop), _updates(loop.step)
        if not condition or not starts or not steps or not steps.keys() <= starts.keys():
            return False
        is_own = all(loop.contains(counter) or _is_reset_before_each_use(counter) for counter in starts)
        if not is_own or not assigned_variables(loop.body).isdisjoint(starts) or not _ends(condition, steps):
            return False
        if not words_in(joined(guard)).isdisjoint(variable.name for variable in _paces(starts, steps)):
            return False  # only the guard may have seen to it that the loop moves at all
        with idle.having(starts):
            is_safe = all(map(idle.is_safe, (condition, *filter(None, (step.value for step in steps.values())))))
        is_safe = is_safe and all(map(idle.is_safe, starts.values()))
        if is_safe:
            idle.missing.difference_update(starts)
        return is_safe

    def rounded_up(self, loop: Loop, guard: Guard) -> list[Item] | None:
        """`for (i = base + threadIdx.x; i < n; i += stride)` runs for as long as the block's first thread does."""
        state, draft, condition = self.state, self.draft, loop.condition
        if not (isinstance(condition, Binary) and condition.operator == "<" and isinstance(condition.left, Name)):
            return None
        counter = condition.left.variable
        if not counter or not loop.contains(counter) or counter not in counters(loop) or counter.type.pointers:
            return None
        if (
            counters(loop)[counter].operator != "+"
            or state.names.canonical(counter.type, state.function).name in _INEXACT
        ):
            return None
        for outcome in state.analysis.outcomes.get(condition, ()):
            index, bound = outcome.frame.seen[condition.left], outcome.frame.seen[condition.right]
            base = outcome.values.subtract(index, outcome.values.thread_idx[0])
            if min(base.likely, bound.likely) < BLOCK or any(factor < 0 for factor in base.polynomial().values()):
                return None
        test = Test.flag(draft.fresh("in_range", "in_bounds"))
        first = Item([f"const bool {test} = {joined((*guard, state.test(condition)))};"])
        cast = "(int)" if _UNSIGNED.isdisjoint(counter.type.words) else ""
        draft.replace(condition.left, f"{draft.text(condition.left)} - {cast}threadIdx.x")
        self.idle.skip(loop.body)
        fill(draft, loop.body, render([first, *self.walk.scoped(loop.body, (test,), loop)], self.style))
        return [Item(draft.lines(loop), role="collective", statement=loop)]

    def voted(self, loop: Loop, guard: Guard) -> list[Item]:
        """Run the loop until no thread of the block needs another round."""
        state, draft, style = self.state, self.draft, self.style
        if loop.kind == "range":
            raise Obstacle("threads go through ranges of different lengths")
        if not state.holders.isdisjoint((loop.setup, loop.step)):
            raise Obstacle("the loop's first clause or its step holds a barrier")
        state.captured.update([loop, *escaping(loop.body)])
        breaks = [jump for jump in escaping(loop.body) if jump.target is loop and jump.kind == "break"]
        running = state.flag_of(breaks[0]).test if breaks else Test.flag(draft.fresh("running", "looping"))
        going = (running, *state.with_flags((), loop))
        plain_test = None if breaks or going[1:] else self.plain_test(loop, guard)
        items, head, steps = self.voting_head(loop, guard)
        body = self.walk.scoped(loop.body, going, loop)
        if not any(_touches_memory(self.draft, clause) for clause in (loop.condition, loop.step) if clause):
            _drop_last_barrier(body)
        body += [Item([f"{one_line(draft.text(step))};"], guard=going) for step in steps]
        test = [] if plain_test else self.test_for_next_round(loop.condition, going)
        items += [] if plain_test else [Item([f"bool {running} = {joined(guard)};"])]
        if plain_test:
            first = Item([f"const bool {running} = {plain_test.bare};"])
            lines = style.block(f"while{style.gap}(__syncthreads_or({plain_test.vote}))", render([first, *body], style))
        elif loop.kind == "do":
            lines = style.block("do", render([*body, *test], style))
            lines[-1] += f" while{style.gap}(__syncthreads_or({running}));"
        else:
            leave = Item([f"{style.if_(f'!__syncthreads_or({running})')} break;"])
            lines = style.block(head, render([*test, leave, *body], style))
        (start, end), (body_start, body_end), text = draft.range(loop), inner_range(draft, loop.body), "\n".join(lines)
        strays = stray_comments(draft, start, body_start) + stray_comments(draft, body_end, end)
        return [*items, Item(lines, role="collective", lead=[line for line in strays if line.strip(FIXED) not in text])]

    def plain_test(self, loop: Loop, guard: Guard) -> Test | None:
        """A `while` loop's test, if a thread that has failed it fails it for good, so that no flag need remember."""
        condition = loop.condition
        if loop.kind != "while" or guard or not condition or not is_repeatable(self.draft, condition):
            return None
        read = variables_read(condition)
        # Idle threads run the loops and helpers that hold barriers, and so whatever those assign.
        holders = [node for node in loop.body.walk() if node in self.state.holders]
        heads = [part for node in holders if isinstance(node, Loop) for part in (node.setup, node.step) if part]
        calls = [node for node in holders if isinstance(node, Call)]
        touched = {variable for part in (*heads, *calls) for variable in variables_read(part)}
        if not read.isdisjoint(touched) or any(map(self.draft.aliases.has_alias, read)):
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
        with idle.having(updates):
            is_harmless = all(
                loop.contains(counter)
                and step.operator in ("+", "-", "<<", ">>")
                and idle.is_safe(step.value or step.target)
                and not self.draft.aliases.is_object(step.target)
                for counter, step in updates.items()
            )
        if loop.step and updates and is_harmless:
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


def _touches_memory(draft: Draft, clause: Expr) -> bool:
    return reads_memory(clause) or any(
        (isinstance(node, Call) and not is_pure(node))
        or (isinstance(node, Name) and may_be_outer_variable(draft, node))
        for node in clause.walk()
    )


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


def _ends(condition: Expr, steps: dict[Variable, Assign]) -> bool:
    """The loop ends whatever its bounds are. With `i != n`, only the guard may have seen to that."""
    if variables_read(condition).isdisjoint(steps):
        return False
    is_ordering = not isinstance(condition, Binary) or condition.operator in ("<", ">", "<=", ">=", "&&")
    return is_ordering or all(step.operator in (">>", "/") for step in steps.values())


def _paces(starts: dict[Variable, Expr], steps: dict[Variable, Assign]) -> set[Variable]:
    """The variables that would bring a loop to a standstill by being 0."""
    amounts = [step.value for step in steps.values() if step.value]
    amounts += [starts[counter] for counter, step in steps.items() if step.operator in ("*", "<<")]
    read = {variable for amount in amounts for variable in variables_read(amount)}
    return {v for v in read if v not in starts and not (v.type.const and isinstance(v.value, Constant))}


def _is_reset_before_each_use(variable: Variable) -> bool:
    """A counter declared apart from its loops, in the style of C."""

    def resets(node: Node) -> bool:
        return isinstance(node, Loop) and variable in _starts(node)

    return all(any(map(resets, use.ancestors())) for use in variable.uses)
