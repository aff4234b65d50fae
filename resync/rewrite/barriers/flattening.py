"""The walk over a body's statements that frees its barriers from their guards."""

from __future__ import annotations

from collections.abc import Sequence

from resync.analysis.symbolic.terms import BLOCK
from resync.model.nodes import Block, Declare, If, Jump, Label, Lambda, Loop, Node, Statement, Switch
from resync.rewrite.barriers.branches import Branches
from resync.rewrite.barriers.collectives import Nest, collectives_of
from resync.rewrite.barriers.crossing import Crossings
from resync.rewrite.barriers.directives import (
    DeadCode,
    check_dead_code,
    check_definitions,
    check_hints,
    depth_of,
    take_directives,
    take_vanished,
)
from resync.rewrite.barriers.extent import tests_of
from resync.rewrite.barriers.flags import declare_flags, declare_for_partners, pass_label
from resync.rewrite.barriers.gating import gate_lambda
from resync.rewrite.barriers.hoisting import hoist, must_hoist
from resync.rewrite.barriers.loops import Loops
from resync.rewrite.barriers.state import State
from resync.rewrite.barriers.switches import split_switch
from resync.rewrite.moves.folding import with_guard
from resync.rewrite.moves.jumps import Flag, clearing, divert, escaping, jump_again
from resync.rewrite.text.blocks import (
    MacroRun,
    blank_items,
    fill,
    inner_indent,
    inner_range,
    stray_comments,
    written_statements,
)
from resync.rewrite.text.draft import PRAGMA, InsideMacro, blaming
from resync.rewrite.text.guards import Guard
from resync.rewrite.text.layout import CONDITIONAL, LONG, Item, is_blank, render
from resync.rewrite.text.style import FIXED
from resync.semantics.effects import Elsewhere


class Flattener:
    def __init__(self, state: State) -> None:
        self.state, self.draft, self.style = state, state.draft, state.draft.style
        self.branches, self.loops, self.crossings = Branches(state, self), Loops(state, self), Crossings(state)
        self.indent = ""  # of the statements of the block that is being written

    def run(self) -> None:
        state = self.state
        closures = [node for node in state.captured if isinstance(node, Lambda)]
        for closure in sorted(closures, key=lambda closure: closure.start):
            gate_lambda(state.planner, state.function, closure)
        items = self.scoped(state.body, (), state.body)
        is_new = any(item.guard or (not item.statement and (item.lines or item.role == "collective")) for item in items)
        if is_new or self.draft.changes or state.captured:
            fill(self.draft, state.body, render(items, self.style))

    def items_of(self, arm: Statement) -> list[Item]:
        draft, holders = self.draft, self.state.holders
        statements = written_statements(draft, arm) if isinstance(arm, Block) else [arm]
        holders.update(s for s in statements if isinstance(s, MacroRun) and not holders.isdisjoint(s.statements))
        items = blank_items(draft, arm, statements)
        for item in items:
            if item.statement and isinstance(arm, Block):
                start = draft.range(item.statement)[0]
                own = draft.indent_at(start) if draft.starts_line(start) else None
                item.keeps_line = own == self.indent + self.style.unit
                item.own_indent = own if arm is self.crossings.scope and own != self.indent else None
        return items

    def scoped(self, arm: Statement, guard: Guard, home: Node | None = None) -> list[Item]:
        """The contents of an arm that keeps its braces."""
        outer = self.crossings.scope, self.indent
        self.crossings.scope, self.indent = arm, inner_indent(self.draft, arm)
        items = self.sequence(self.items_of(arm), guard, home)
        self.crossings.scope, self.indent = outer
        return items

    def dissolved(self, arm: Statement, guard: Guard, after: int) -> list[Item]:
        """The contents of an arm that loses its braces, with the comments since `after`."""
        items = self.items_of(arm)
        items[0].lead[:0] = stray_comments(self.draft, after, inner_range(self.draft, arm)[0])
        items[-1].ends_scope = True
        return self.sequence(items, guard)

    def kept(self, statement: Statement, arms: Sequence[Statement], guard: Guard) -> list[Item]:
        """A statement that all threads run alike, so that only its contents change."""
        for arm in arms:
            if guard or self.is_affected(arm):
                fill(self.draft, arm, render(self.scoped(arm, guard, statement), self.style))
        return [Item(self.draft.lines(statement), role="collective", statement=statement)]

    def is_affected(self, arm: Statement) -> bool:
        state = self.state
        if arm not in state.holders:
            state.capture_jumps(arm, ())
        guards = (g for node in arm.walk() for barrier in state.barriers.get(node, ()) for g in barrier.guards)
        return (
            not state.captured.isdisjoint(arm.find(Jump))
            or any(state.is_divergent(jump) and state.skips_barrier(jump) for jump in escaping(arm))
            or any(
                guard.frame.function is state.function
                and guard.term.proven < BLOCK
                and state.spared.isdisjoint(tests_of(guard))
                for guard in guards
            )
        )

    def nest(self, statement: Statement, arms: Sequence[Statement], guard: Guard) -> list[Item]:
        """Like `kept`, but open to merging with its like in another arm."""
        draft, heads, position = self.draft, [], self.draft.range(statement)[0]
        for arm in arms:
            start, end = draft.range(arm)
            heads.append(draft.text_of(position, start).strip())
            if "//" in heads[-1] or "\n" in heads[-1] or "/*" in draft.source[start : inner_range(draft, arm)[0]]:
                return self.kept(statement, arms, guard)
            position = end
        bodies = [self.scoped(arm, guard, statement) for arm in arms]
        for arm, body in zip(arms, bodies, strict=True):
            body[0].lead[:0] = stray_comments(draft, draft.range(arm)[0], inner_range(draft, arm)[0])
        return [Nest([], role="collective", parts=list(zip(heads, bodies, strict=True)))]

    def sequence(self, items: list[Item], guard: Guard, home: Node | None = None) -> list[Item]:
        """Rewrite a list of statements. It declares the flags for jumps to the end of `home`, or to a label here."""
        state, done, pending = self.state, list[Item](), items[::-1]
        statements = [item.statement for item in items if item.statement]
        tail = max((statement.end for statement in state.holders.intersection(statements)), default=None)
        crossing = self.crossings.among(statements)
        owed: Flag | None = None
        while pending:
            item = pending.pop()
            statement = item.statement
            if owed and _is_past(statement, tail) and self.leaves_arms(item, guard, done):
                done += self.jump_after_all(owed, is_at_end=not statement and not _has_arms(item))
                guard, owed = tuple(test for test in guard if test != owed.test), None
            done += self.directives(item, guard)
            if statement in state.closers:
                item.lines = ["break;"]
                done.append(item)
            elif not statement or statement in state.dropped:
                item.guard = guard
                done.append(item)
            elif self.is_open_to_all(statement):
                done += self.work(item, ())
            elif isinstance(statement, Label):
                guard = pass_label(state, item, statement, guard)
                done.append(item)
            else:
                if not guard:
                    self.crossings.guarded_since = statement
                with blaming(state.function, statement):
                    guard, declared = declare_flags(state, item, guard, home, done)
                    owed = declared or owed
                    if item.statement:
                        end = len(items) - len(pending)
                        added, guard = self.statement(item, pending, guard, statement in crossing)
                        owed = (
                            declare_for_partners(state, statements[end : len(items) - len(pending)], home, done) or owed
                        )
                        done += added
        self.crossings.settle_dead_code(statements, crossing, done)
        return done

    def is_open_to_all(self, statement: Statement) -> bool:
        """Idle threads leave the loop with the others, which spares a vote in each round."""
        state = self.state
        return (
            isinstance(statement, If) and state.is_uniform_break(statement) and state.idle.is_safe(statement.condition)
        )

    def leaves_arms(self, item: Item, guard: Guard, done: list[Item]) -> bool:
        """Whether an item is outside every `#if` that began in its list, so that all builds come to it."""
        if depth_of(done):
            done += self.directives(item, guard)
        return not depth_of(done)

    def directives(self, item: Item, guard: Guard) -> list[Item]:
        if guard and self.draft.definitions:
            check_definitions(self.draft, item)
        if guard and self.draft.meaning.exposed():
            self.state.idle.missing.add(Elsewhere.MEMORY)  # and with it the locals that those name
        return [*self.arms_above(item, guard), *take_vanished(self.draft, item, guard)]

    def arms_above(self, item: Item, guard: Guard) -> list[Item]:
        if not self.draft.has_conditionals:
            return []
        if item.statement:
            with blaming(self.state.function, item.statement):
                self.draft.check_is_whole(item.statement)
        if guard:
            check_dead_code(self.draft, item)
        found = take_directives(item, guard)
        if guard and any(isinstance(each, DeadCode) for each in found):
            self.crossings.has_dead_code = True
            self.state.idle.missing.add(Elsewhere.MEMORY)  # and with it the locals that those arms name
        return found

    def jump_after_all(self, flag: Flag, is_at_end: bool) -> list[Item]:
        """Past the last barrier the threads may leave as they used to, which keeps the tail out of the diff."""
        jump = jump_again(flag)
        if not is_at_end:
            return [Item([f"{self.style.if_(flag.test.opposite)} {jump}"])]
        return [] if jump in ("return;", "continue;") else [Item([jump])]

    def statement(self, item: Item, pending: list[Item], guard: Guard, crosses: bool) -> tuple[list[Item], Guard]:
        state, statement = self.state, item.statement
        assert statement
        if statement not in state.holders:
            return self.work(item, guard, crosses), state.with_flags(guard, statement)
        if isinstance(statement, (Block, If, Loop, Switch)):
            return self.structure(item, statement, pending, guard)
        items: list[Item] = []
        if must_hoist(state, statement, guard):
            if isinstance(statement, Declare):
                state.idle.missing.update(statement.variables)
                if len(statement.variables) == 1 and statement.variables[0].value in state.barriers:
                    state.lifter.widen_scope(statement.variables[0], self.crossings.scope)
            is_emptied = hoist(state, statement, guard, items)
            items[0].lead, item.lead = item.lead, []
            if is_emptied:
                state.idle.skip(statement)
                items[-1].trail, items[-1].own_indent = item.trail, item.own_indent
                return items, guard
            state.capture_jumps(statement, guard)
        elif statement not in state.captured:
            item.lines, item.role = self.draft.lines(statement), "collective"
            return [item], guard
        return [*items, *self.work(item, guard, crosses)], state.with_flags(guard, statement)

    def structure(
        self, item: Item, statement: Statement, pending: list[Item], guard: Guard
    ) -> tuple[list[Item], Guard]:
        """Rewrite a compound statement that holds barriers. A branch may take over some of the pending items."""
        covered = [statement]
        if isinstance(statement, If):
            items = self.branches.split(statement, guard, pending, covered)
        elif isinstance(statement, Switch):
            items = split_switch(self.state, self, statement, guard)
        elif isinstance(statement, Loop):
            check_hints(self.draft, item, guard)
            items = self.loops.split(statement, guard)
        elif guard:
            items = self.dissolved(statement, guard, self.draft.range(statement)[0])
        else:
            items = self.kept(statement, [statement], guard)
        _hand_over_comments(item, items, guard)
        for each in covered:
            guard = self.state.with_flags(guard, each)
        return items, guard

    def work(self, item: Item, guard: Guard, crosses: bool = False) -> list[Item]:
        """A statement with no barrier left in it."""
        state, draft, statement = self.state, self.draft, item.statement
        assert statement
        item.guard = guard
        if guard and crosses:
            state.check_holds_no_barrier(statement)
            if not isinstance(statement, Declare):
                raise InsideMacro(state.function, state.function.expansion.trail(statement.start)[0][0])
            return self.crossings.lift(item, statement)
        jumps, may_fold = state.captured_in(statement), bool(guard) and self.may_take_guard(statement)
        if guard or jumps:
            state.check_holds_no_barrier(statement)
            state.idle.skip(statement)
            state.idle.missing.update(statement.variables if isinstance(statement, Declare) else ())
        item.ends_run = bool(jumps)
        if isinstance(statement, Jump) and jumps:
            item.lines, item.statement = clearing(draft, statement, state.flag_of(statement)), None
            item.keeps_line = False
            return [item]
        divert(draft, statement, {jump: state.flag_of(jump) for jump in jumps})
        item.lines = draft.lines(statement)
        start, end = draft.range(statement)
        item.keeps_line &= draft.source.startswith(item.lines[0], start, end)
        if guard:
            item.needs_braces = item.ends_lead or bool(state.meaning.unsettled.macros_in(statement))
            item.folded = with_guard(draft, statement, guard) if may_fold else None
            item.reach, item.is_harmless = self.crossings.reach(statement), self.crossings.is_harmless(statement)
        return [item]

    def may_take_guard(self, statement: Statement) -> bool:
        """A guard in a loop's test makes its rounds uneven, which is no matter if its lanes keep to themselves."""
        if not isinstance(statement, Loop):
            return True
        state, setup = self.state, statement.setup
        is_long = len(self.draft.lines(statement)) >= LONG
        if not is_long or state.meaning.effects(statement).primitives or state.exchanges.may_be_among_lanes(statement):
            return False
        return not setup or (isinstance(setup, Declare) and state.lifter.is_free(setup))


def _is_past(statement: Statement | None, offset: int | None) -> bool:
    return offset is not None and (not statement or statement.start >= offset)


def _has_arms(item: Item) -> bool:
    return any(map(CONDITIONAL.match, item.lead))


def _pragmas_in(lead: list[str]) -> list[str]:
    found: list[str] = []
    for line in lead:
        found += [line] if PRAGMA.match(line.lstrip(FIXED)) or (found and found[-1].endswith("\\")) else []
    return found


def _hand_over_comments(item: Item, parts: list[Item], guard: Guard) -> None:
    """Give the comments around a statement to the items that it has become."""
    statement = item.statement
    # A pragma has to stay on top of its loop.
    pragmas = _pragmas_in(item.lead) if isinstance(statement, Loop) else []
    lead = [line for line in item.lead if line not in pragmas]
    if pragmas:
        (collectives_of(parts) or parts)[-1].lead += pragmas
    if parts[0].guard not in ((), guard) and not all(map(is_blank, lead)):
        parts.insert(0, Item([], lead=lead))  # it speaks of the whole branch, and not of the first arm
    else:
        parts[0].lead[:0] = lead
    parts[0].follows = item.follows if parts[0].statement is statement else None
    last = parts[-1]
    if last.statement is statement:
        last.own_indent = item.own_indent
    if item.trail.strip() and (last.trail.strip() or last.guard):
        parts.append(Item([], guard=last.guard, lead=item.trail.strip().split("\n")))
    elif item.trail.strip() or last.statement is statement:
        last.trail = item.trail
