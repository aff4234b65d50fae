"""Splits the branches, switches and loops that stand between a barrier and some of the threads."""

from __future__ import annotations

from collections.abc import Sequence

from resync.analysis.effects import assigned_variables, comma_operands, counters, variables_read
from resync.analysis.geometry import WARP
from resync.analysis.terms import BLOCK
from resync.model.nodes import (
    Assign,
    Binary,
    Declare,
    Evaluate,
    Expr,
    If,
    Jump,
    Loop,
    Name,
    Node,
    Statement,
    Switch,
    Variable,
)
from resync.rewrite.arms import are_disjoint, may_exchange, skeleton
from resync.rewrite.collectives import Nest, can_merge, collectives_of, merge
from resync.rewrite.conditions import Guard, Test, is_repeatable, joined, one_line, operand, test_of
from resync.rewrite.draft import Obstacle
from resync.rewrite.jumps import always_jumps, escaping
from resync.rewrite.layout import Item, blank_items, fill, inner_range, render, stray_comments
from resync.rewrite.sequencing import Sequencer, runs_once


class Branches(Sequencer):
    def loop(self, loop: Loop, guard: Guard) -> list[Item]:
        raise NotImplementedError

    def structure(self, item: Item, following: list[Item], guard: Guard) -> tuple[list[Item], Guard]:
        statement = item.statement
        assert statement
        covered = [statement]
        if isinstance(statement, If):
            items = self.branch(statement, guard, following, covered)
        elif isinstance(statement, Switch):
            items = self.switch(statement, guard)
        elif isinstance(statement, Loop):
            items = self.loop(statement, guard)
        else:
            items = (
                self.kept(statement, [statement], guard)
                if not guard
                else self.dissolved(statement, guard, self.draft.range(statement)[0])
            )
        # A pragma has to stay on top of its loop.
        pragmas = (
            [line for line in item.lead if "#pragma" in line.replace(" ", "")] if isinstance(statement, Loop) else []
        )
        items[0].lead[:0] = [line for line in item.lead if line not in pragmas]
        (collectives_of(items) or items)[-1 if pragmas else 0].lead += pragmas
        items[0].follows = item.follows if items[0].statement is statement else None
        if item.trail.strip() and (items[-1].trail.strip() or items[-1].guard):
            items.append(Item([], guard=items[-1].guard, lead=item.trail.strip().split("\n")))
        elif item.trail.strip() or items[-1].statement is statement:
            items[-1].trail = item.trail
        for each in covered:
            guard = self.with_flags(guard, each)
        return items, guard

    def scoped(self, arm: Statement, guard: Guard, home: Node | None = None) -> list[Item]:
        """The contents of an arm that keeps its braces."""
        scope, self.scope = self.scope, arm
        items = blank_items(self.draft, arm)
        for item in items:
            item.was_nested = False
        items = self.sequence(items, guard, home)
        self.scope = scope
        return items

    def dissolved(self, arm: Statement, guard: Guard, after: int) -> list[Item]:
        """The contents of an arm that loses its braces, with the comments since `after`."""
        strays = stray_comments(self.draft, after, inner_range(self.draft, arm)[0])
        items = blank_items(self.draft, arm)
        items[0].lead[:0] = strays
        return self.sequence(items, guard, None)

    def kept(
        self, statement: Statement, arms: Sequence[Statement], guard: Guard, home: Node | None = None
    ) -> list[Item]:
        """A statement that all threads run alike, so that only its contents change."""
        for arm in arms:
            if guard or self.is_affected(arm):
                fill(self.draft, arm, render(self.scoped(arm, guard, home), self.style))
        return [Item(self.draft.lines(statement), role="collective", statement=statement)]

    def is_affected(self, arm: Statement) -> bool:
        self.capture_jumps(arm, ()) if arm not in self.holders else None
        guards = (g for node in arm.walk() for barrier in self.barriers.get(node, ()) for g in barrier.guards)
        return (
            any(jump in self.captured for jump in arm.find(Jump))
            or any(self.analysis.likely(jump) < BLOCK and self.skips_barrier(jump) for jump in escaping(arm))
            or any(g.term.likely < BLOCK and g.frame.function is self.function for g in guards)
        )

    def is_uniform(self, condition: Expr, guard: Guard) -> bool:
        """Every thread can evaluate it, and gets the same answer."""
        if self.analysis.likely(condition) < BLOCK:
            return False
        return not guard or self.lifter.is_safe(condition)

    def nest(self, statement: Statement, arms: list[Statement], guard: Guard, home: Node | None = None) -> list[Item]:
        """Like `kept`, but open to merging with its like in another arm."""
        draft, parts, position = self.draft, [], self.draft.range(statement)[0]
        for arm in arms:
            head = draft.text_of(position, draft.range(arm)[0]).strip()
            if "//" in head or "\n" in head or "/*" in draft.source[draft.range(arm)[0] : inner_range(draft, arm)[0]]:
                return self.kept(statement, arms, guard, home)
            parts.append(head)
            position = draft.range(arm)[1]
        bodies = [self.scoped(arm, guard, home) for arm in arms]
        for arm, body in zip(arms, bodies, strict=True):
            body[0].lead[:0] = stray_comments(draft, draft.range(arm)[0], inner_range(draft, arm)[0])
        return [Nest([], role="collective", parts=list(zip(parts, bodies, strict=True)))]

    def branch(self, branch: If, guard: Guard, following: list[Item], covered: list[Statement]) -> list[Item]:
        draft, condition, items = self.draft, branch.condition, list[Item]()
        arms = [arm for arm in (branch.then, branch.otherwise) if arm]
        is_hoisted = self.must_hoist(condition, guard)
        if is_hoisted:
            self.hoist(condition, guard, items)
        if not any(arm in self.holders for arm in arms) and (is_hoisted or self.analysis.likely(condition) < BLOCK):
            self.capture_jumps(branch, guard)
            return [*items, *self.work(Item([], statement=branch), guard, False)]
        is_kept = not is_hoisted and branch not in self.captured and self.is_uniform(condition, guard)
        if branch.is_constexpr or (is_kept and not (guard and branch.setup)):
            return self.nest(branch, arms, guard) if guard else self.kept(branch, arms, guard)
        if not guard and self.meet_unaligned(branch):
            return [Item(draft.lines(branch), role="collective", statement=branch)]
        if branch.setup:
            raise Obstacle("the branch declares a variable in its condition")
        start = draft.range(branch)[0]
        strays = stray_comments(draft, start, draft.range(condition)[0])
        partners = [] if branch.otherwise else self.partners(branch, following)
        over = branch.parent if partners and branch.parent else branch
        if len(guard) < 2 and not is_hoisted and is_repeatable(draft, condition, over):
            test = test_of(draft, self.names, condition)
            inside = (*guard, test)
        else:
            test = self.capture(condition, guard, items)
            inside = (test,)
        self.lifter.private |= assigned_variables(condition) if guard else set()
        first = self.dissolved(branch.then, inside, draft.range(condition)[1])
        first[0].lead[:0] = strays
        outside = (*guard, test.opposite)
        if branch.otherwise:
            second, others = self.dissolved(branch.otherwise, outside, inner_range(draft, branch.then)[1]), [
                branch.otherwise
            ]
        elif partners:
            others = [item.statement for item in partners if item.statement]
            del following[-len(partners) :]
            covered += others
            second = (
                self.sequence([*partners, Item([], statement=None)], outside, None)
                if not self.declares_for_tail(others)
                else self.with_tail(partners, following, outside, covered)
            )
        else:
            return [*items, *first]
        return [*items, *self.combine(first, second, [branch.then], others)]

    def declares_for_tail(self, statements: list[Statement]) -> bool:
        return any(
            use.start > statements[-1].end
            for s in statements
            if isinstance(s, Declare)
            for v in s.variables
            for use in v.uses
        )

    def with_tail(
        self, partners: list[Item], following: list[Item], guard: Guard, covered: list[Statement]
    ) -> list[Item]:
        tail = following[:0:-1]
        del following[1:]
        covered += [item.statement for item in tail if item.statement]
        return self.sequence([*partners, *tail], guard, None)

    def partners(self, branch: If, following: list[Item]) -> list[Item]:
        """The items after a one-armed branch that only the other threads run, if they hold barriers too."""
        later = (
            [item for item in reversed(following) if item.statement]
            if always_jumps(branch.then) or len(following) < 64
            else [item for item in following[:-9:-1] if item.statement]
        )
        holders = [index for index, item in enumerate(later) if item.statement in self.holders]
        if not holders or branch.then not in self.holders:
            return []
        if always_jumps(branch.then):
            return [] if self.has_goto else later[: holders[-1] + 1]
        sibling = later[holders[0]].statement
        if (
            not isinstance(sibling, If)
            or sibling.otherwise
            or not are_disjoint(self.analysis, branch.condition, sibling.condition)
        ):
            return []
        between = [item.statement for item in later[: holders[0]] if item.statement]
        if between and may_exchange(self.analysis, self.accesses, [branch.then], [sibling.then]):
            raise Obstacle("two branches exchange data through their barriers, with other work between them")
        return [] if between else later[:1]

    def combine(
        self, first: list[Item], second: list[Item], mine: Sequence[Statement], theirs: Sequence[Statement]
    ) -> list[Item]:
        if not collectives_of(first) or not collectives_of(second):
            return [*first, *second]
        if can_merge(first, second):
            return merge(first, second)
        if may_exchange(self.analysis, self.accesses, mine, theirs):
            # The barriers may match once the uniform branches around some of them are split too.
            inner = {b for arm in (*mine, *theirs) for b in arm.find(If) if b in self.holders and not b.is_constexpr}
            if inner <= self.captured:
                raise Obstacle("the arms exchange data through barriers that do not match")
            self.captured |= inner
        return [*first, *second]

    def meet_unaligned(self, branch: If) -> bool:
        """Whole warps that exchange data from different loops keep their loops, and meet at unaligned barriers."""
        if not branch.otherwise or self.analysis.likely(branch.condition) < WARP:
            return False
        sites = [node for node in branch.walk() if node in self.barriers]
        shapes = [skeleton([arm], set(sites), self.holders) for arm in (branch.then, branch.otherwise)]
        in_loops = any(isinstance(a, Loop) and branch.contains(a) for site in sites for a in site.ancestors())
        is_plain = all(
            b.node is site
            and b.kind == "plain"
            and sum(g.term.likely < BLOCK and g.frame is b.frame for g in b.guards) == 1
            for site in sites
            for b in self.barriers[site]
        )
        if shapes[0] != shapes[1] or not in_loops or not is_plain or any(map(self.skips_barrier, escaping(branch))):
            return False
        if not may_exchange(self.analysis, self.accesses, [branch.then], [branch.otherwise]):
            return False
        for site in sites:
            self.draft.replace(site, "__barrier_sync(0)")
        return True

    def switch(self, switch: Switch, guard: Guard) -> list[Item]:
        draft, items = self.draft, list[Item]()
        inner_breaks = [
            j for case in switch.cases for j in case.find(Jump) if j.target is switch and j is not always_jumps(case)
        ]
        if (
            not guard
            and self.analysis.likely(switch.condition) == BLOCK
            and not any(j in self.captured or self.analysis.likely(j) < BLOCK for j in inner_breaks)
        ):
            self.closers.update(jump for case in switch.cases if (jump := always_jumps(case)) and jump.target is switch)
            return self.kept(switch, switch.cases, guard)
        if self.must_hoist(switch.condition, guard):
            self.hoist(switch.condition, guard, items)
        subject = operand(draft, switch.condition)
        if not is_repeatable(draft, switch.condition, switch):
            name = draft.fresh("choice")
            value = one_line(draft.text(switch.condition))
            items.append(
                Item(
                    [
                        (
                            f"const auto {name} = {value};"
                            if not guard
                            else f"const long long {name} = {joined(guard)} ? {subject} : 0;"
                        )
                    ]
                )
            )
            subject = name
        elif isinstance(switch.condition, Binary) and switch.condition.operator in "*/%+-":
            subject = one_line(draft.text(switch.condition))
        self.captured.update(inner_breaks)
        if inner_breaks:
            flag = self.flag_of(inner_breaks[0])
            items.append(Item([f"bool {flag.test} = true;"]))
        return [*items, *self.cases(switch, subject, guard)]

    def cases(self, switch: Switch, subject: str, guard: Guard) -> list[Item]:
        draft = self.draft
        labels = {case: [f"{subject} == {operand(draft, label)}" for label in case.labels] for case in switch.cases}
        tests = {
            case: Test.pair(
                " || ".join(listed),
                (
                    " && ".join(listed).replace(" == ", " != ")
                    if subject.count("==") == 0
                    else f"!({' || '.join(listed)})"
                ),
                len(listed) > 1,
            )
            for case, listed in labels.items()
            if not case.is_default
        }
        position, arms = draft.range(switch.condition)[1], []
        falling: list[Guard] = []
        earlier: list[Test] = []
        for case in switch.cases:
            own = (
                tuple(test.opposite for test in tests.values())
                if case.is_default
                else (tests[case],) if falling else (*earlier, tests[case])
            )
            ways = [*falling, own[-1:] if falling and not case.is_default else own]
            entry = (
                ways[0]
                if len(ways) == 1
                else (
                    Test.pair(
                        " || ".join(f"({joined(way)})" for way in ways),
                        f"!({' || '.join(f'({joined(way)})' for way in ways)})",
                        True,
                    ),
                )
            )
            closer = always_jumps(case)
            if closer and closer.target is switch:
                self.dropped.add(closer)
            arms.append((case, self.dissolved(case, (*guard, *entry), position), bool(falling)))
            falling = (
                []
                if closer
                else [way if case.is_default and way is own else way[-1:] if way is own else way for way in ways]
            )
            if falling and any(jump in self.captured for jump in case.find(Jump)):
                raise Obstacle("a case both falls through and jumps")
            earlier += [tests[case].opposite] if case in tests and not falling and len(ways) == 1 else []
            position = inner_range(draft, case)[1]
        merged: list[Item] = []
        chain: list[Item] = []
        for index, (case, items, is_continued) in enumerate(arms):
            if is_continued and collectives_of(items) and collectives_of(chain):
                raise Obstacle("a case falls through from one barrier to another")
            if is_continued and collectives_of(chain):
                merged += items
            else:
                merged = self.combine(merged, items, switch.cases[:index], [case])
            chain = [*chain, *items] if is_continued else items
        merged.append(Item([], guard=merged[-1].guard, lead=stray_comments(draft, position, draft.range(switch)[1])))
        return merged


class Flattener(Branches):
    def loop(self, loop: Loop, guard: Guard) -> list[Item]:
        leavers = [
            j
            for j in loop.body.find(Jump)
            if (j in self.captured and j.target and j.target.contains(loop))
            or (j in self.captured and j.kind == "goto" and j in escaping(loop))
        ]
        breaks = [jump for jump in leavers if jump.target is loop and jump.kind == "break"]
        exits = [jump for jump in leavers if jump.target is not loop]
        inside = self.with_flags(guard, loop)
        if guard or leavers:
            self.lifter.private |= assigned_variables(loop.body)
        if runs_once(loop):
            items = [Item([f"bool {self.flag_of(breaks[0]).test} = true;"])] if breaks else []
            return [*items, *self.kept(loop, [loop.body], guard, loop)]
        is_uniform = not loop.condition or self.analysis.likely(loop.condition) == BLOCK
        head_holds_barrier = any(part in self.holders for part in (loop.setup, loop.condition, loop.step))
        if loop not in self.captured and not breaks:
            if is_uniform and not guard and not exits and not self.must_hoist(loop.condition, ()):
                return self.kept(loop, [loop.body], (), loop)
            if not head_holds_barrier and self.is_counted(loop):
                if is_uniform:
                    return (
                        self.nest(loop, [loop.body], inside, loop)
                        if guard
                        else self.kept(loop, [loop.body], inside, loop)
                    )
                if rounded := self.rounded_up(loop, inside):
                    return rounded
        return self.voted(loop, guard, inside)

    def is_counted(self, loop: Loop) -> bool:
        """Idle threads can run its head: that is safe, ends by itself, and changes nothing that they read later."""
        lifter, setup, condition = self.lifter, loop.setup, loop.condition
        if loop.kind == "range" and condition:
            type_ = self.names.type_of(condition.children()[0], self.function)  # type: ignore[arg-type]
            return type_ is not None and type_.is_array and isinstance(condition.children()[0], Name)
        if loop.kind != "for" or not condition or not loop.step or not setup:
            return False
        steps = comma_operands(loop.step)
        stepped = {step.target.variable for step in steps if isinstance(step, Assign) and isinstance(step.target, Name)}
        starts = (
            setup.variables
            if isinstance(setup, Declare)
            else comma_operands(setup.expression) if isinstance(setup, Evaluate) else []
        )
        started = {
            s if isinstance(s, Variable) else getattr(getattr(s, "target", None), "variable", None) for s in starts
        }
        if (
            len(stepped) != len(steps)
            or not stepped <= started
            or None in started
            or not all(getattr(s, "value", None) and not getattr(s, "operator", "") for s in starts)
        ):
            return False
        own = {variable for variable in started if variable}
        if not own.isdisjoint(assigned_variables(loop.body)) or not all(
            loop.contains(v) or _is_reset_before_each_use(v) for v in own
        ):
            return False
        if not all(lifter.is_safe(value) for start in starts if (value := getattr(start, "value", None))):
            return False
        private, lifter.private = lifter.private, lifter.private - own
        is_safe = lifter.is_safe(condition) and all(
            lifter.is_safe(value) for step in steps if (value := getattr(step, "value", None))
        )
        ends = not own.isdisjoint(variables_read(condition)) and (
            not isinstance(condition, Binary)
            or condition.operator in ("<", ">", "<=", ">=", "&&")
            or all(getattr(s, "operator", "") in (">>", "/") for s in steps)
        )
        if not (is_safe and ends):
            lifter.private = private
        return is_safe and ends

    def rounded_up(self, loop: Loop, guard: Guard) -> list[Item] | None:
        """`for (i = base + threadIdx.x; i < n; i += stride)` runs for as long as the block's first thread does."""
        condition, draft = loop.condition, self.draft
        if not (
            isinstance(condition, Binary)
            and condition.operator == "<"
            and isinstance(condition.left, Name)
            and isinstance(loop.setup, Declare)
        ):
            return None
        counter = condition.left.variable
        update = counters(loop).get(counter) if counter else None
        if (
            not counter
            or not update
            or update.operator != "+"
            or counter not in loop.setup.variables
            or self.names.canonical(counter.type, self.function).name in ("float", "double", "char", "short")
        ):
            return None
        for outcome in self.analysis.outcomes.get(condition, ()):
            index, bound = outcome.frame.seen[condition.left], outcome.frame.seen[condition.right]
            base = outcome.values.subtract(index, outcome.values.thread_idx[0])
            if min(base.likely, bound.likely) < BLOCK or any(factor < 0 for factor in base.polynomial().values()):
                return None
        test = Test.flag(draft.fresh("in_range", "in_bounds"))
        first = Item([f"const bool {test} = {joined((*guard, test_of(draft, self.names, condition)))};"])
        is_signed = not {"unsigned", "uint", "size_t", "uint32_t", "uint64_t"} & set(counter.type.words)
        draft.replace(condition.left, f"{draft.text(condition.left)} - {'(int)' * is_signed}threadIdx.x")
        self.lifter.private |= assigned_variables(loop.body)
        fill(draft, loop.body, render([first, *self.scoped(loop.body, (test,), loop)], self.style))
        return [Item(draft.lines(loop), role="collective", statement=loop)]

    def voted(self, loop: Loop, guard: Guard, inside: Guard) -> list[Item]:
        """Run the loop until no thread of the block needs another round."""
        if loop.kind == "range":
            raise Obstacle("threads go through ranges of different lengths")
        draft, style, lifter = self.draft, self.style, self.lifter
        self.captured.add(loop)
        own = [jump for jump in loop.body.find(Jump) if jump.target is loop]
        self.captured.update([*own, *escaping(loop)])
        breaks = [jump for jump in own if jump.kind == "break"]
        running = self.flag_of(breaks[0]).test if breaks else Test.flag(draft.fresh("running", "looping"))
        going = (running, *(test for test in self.with_flags((), loop)))
        start, body_range = draft.range(loop)[0], inner_range(draft, loop.body)
        strays = stray_comments(draft, start, body_range[0]) + stray_comments(
            draft, body_range[1], draft.range(loop)[1]
        )
        items, setup, step = list[Item](), "", ""
        if (
            isinstance(loop.setup, Declare)
            and loop.setup not in self.holders
            and (not guard or lifter.is_free(loop.setup))
        ):
            setup = one_line(draft.text(loop.setup)).rstrip("; ")
        elif loop.setup:
            items = self.moved_out(loop.setup, guard)
        lifter.private |= assigned_variables(loop)
        stepped = assigned_variables(loop.step) if loop.step else frozenset()
        steps = comma_operands(loop.step)
        private, lifter.private = lifter.private, lifter.private - stepped
        if (
            setup
            and all(loop.contains(v) for v in stepped)
            and all(
                isinstance(s, Assign)
                and isinstance(s.target, Name)
                and s.operator in ("+", "-", "<<", ">>")
                and (not s.value or lifter.is_safe(s.value))
                for s in steps
            )
        ):
            step, steps = one_line(draft.text(loop.step)) if loop.step else "", []
        lifter.private = private
        if loop.step in self.holders:
            raise Obstacle("the loop's step holds a barrier")
        items.append(Item([f"bool {running} = {joined(guard)};"]))
        body = self.scoped(loop.body, going, loop)
        body += [Item([f"{one_line(draft.text(each))};"], guard=going) for each in steps]
        vote: list[Item] = []
        if loop.condition and self.must_hoist(loop.condition, going):
            self.hoist(loop.condition, going, vote)
        tests = (
            (*going, test_of(draft, self.names, loop.condition))
            if loop.condition and getattr(loop.condition, "value", None) != 1
            else going
        )
        vote += [Item(f"{running} = {joined(tests)};".split("\n"))] if tests != (running,) else []
        if loop.kind == "do":
            lines = style.block("do", render([Item([]), *body, *vote], style))
            lines[-1] += f" while{style.gap}(__syncthreads_or({running}));"
        else:
            leave = Item([f"{style.if_(f'!__syncthreads_or({running})')} break;"])
            head = f"for{style.gap}({setup};;{' ' * bool(step)}{step})" if setup else f"while{style.gap}(true)"
            lines = style.block(head, render([*vote, leave, *body], style))
        return [
            *items,
            Item(lines, role="collective", lead=[line for line in strays if line.strip("\0") not in "\n".join(lines)]),
        ]

    def moved_out(self, setup: Statement, guard: Guard) -> list[Item]:
        """A loop's first clause as a statement before it."""
        item = Item([], statement=setup, guard=guard)
        if setup in self.holders:
            raise Obstacle("the loop's first clause holds a barrier")
        if isinstance(setup, Declare):
            return self.lift(item, setup)
        item.lines = [f"{one_line(self.draft.text(setup))};"]
        self.lifter.private |= assigned_variables(setup)
        return [item]


def _is_reset_before_each_use(variable: Variable) -> bool:
    """A counter declared apart from its loops, in the style of C."""

    def resets(loop: Node) -> bool:
        first = (
            comma_operands(loop.setup.expression) if isinstance(loop, Loop) and isinstance(loop.setup, Evaluate) else []
        )
        return any(
            isinstance(e, Assign) and not e.operator and getattr(e.target, "variable", None) is variable for e in first
        )

    return all(any(map(resets, use.ancestors())) for use in variable.uses)
