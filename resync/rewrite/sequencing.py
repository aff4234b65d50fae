"""The walk over statements, jumps and declarations that frees barriers from their guards."""

from __future__ import annotations

import re

from resync.analysis.effects import assigned_variables, exposed_variables, variables_read
from resync.analysis.events import Access, Barrier, Trace
from resync.analysis.terms import BLOCK
from resync.model.functions import Function
from resync.model.nodes import (
    Block,
    Declare,
    If,
    Jump,
    Label,
    Loop,
    Name,
    Node,
    Statement,
    Switch,
    Variable,
    statements_in,
)
from resync.rewrite.barrier_calls import BarrierCalls
from resync.rewrite.conditions import Guard, is_repeatable, joined, test_of
from resync.rewrite.draft import Obstacle
from resync.rewrite.jumps import (
    Flag,
    destination,
    divert,
    escaping,
    jump_again,
    new_flag,
    result_declaration,
)
from resync.rewrite.layout import Item, blank_items, fill, render
from resync.rewrite.plan import Planner

_DIRECTIVE = re.compile(r"\0?\s*#\s*(?:if|el|endif)")


class Sequencer(BarrierCalls):
    def __init__(
        self,
        planner: Planner,
        function: Function,
        barriers: dict[Node, list[Barrier]],
        gates: dict[Function, None],
        accesses: list[tuple[Node, Trace, Access]],
        captured: set[Node],
    ) -> None:
        super().__init__(planner, function, barriers, gates)
        self.accesses, self.captured = accesses, captured
        self.holders = {holder for site in barriers for holder in (site, *site.ancestors())}
        self.last_barrier: dict[Node, int] = {}
        for site in barriers:
            for holder in (site, *site.ancestors()):
                self.last_barrier[holder] = max(self.last_barrier.get(holder, 0), site.start)
        self.flags: dict[Jump, Flag] = {}
        self.jumps: dict[object, list[Jump]] = {}
        self.originals: dict[Flag, str] = {}
        self.scope: Node = function.body  # the block that lifted declarations end up in
        self.twins: list[Variable] = []  # lifted from under an `#if`, whose other arms may declare them too
        self.dropped: set[Jump] = set()  # each ends a case that becomes an arm of its own
        self.closers: set[Jump] = set()  # each ends a case that all threads run
        self.has_goto = False
        for jump in function.body.find(Jump):
            self.has_goto |= jump.kind == "goto"
            if jump in captured:
                self.jumps.setdefault(destination(jump), []).append(jump)

    def structure(self, item: Item, following: list[Item], guard: Guard) -> tuple[list[Item], Guard]:
        """Rewrite a compound statement that holds barriers. It may take over some of the items that follow it."""
        raise NotImplementedError

    def run(self) -> None:
        body = self.function.body
        items = self.sequence(blank_items(self.draft, body), (), body)
        if (
            self.draft.changes
            or any(item.guard or (not item.statement and (item.lines or item.role == "collective")) for item in items)
            or self.captured
        ):
            fill(self.draft, body, render(items, self.style))

    def skips_barrier(self, jump: Jump) -> bool:
        target = jump.target
        assert target
        if jump.kind == "goto":
            first, last = sorted((jump.start, target.start))
            return any(first < site.start < last for site in self.barriers) or any(
                isinstance(a, Loop) and a in self.holders and not a.contains(target) for a in jump.ancestors()
            )
        loops = [
            a
            for a in jump.ancestors()
            if isinstance(a, Loop) and target.contains(a) and not (a is target and jump.kind == "continue")
        ]
        return self.last_barrier.get(target, 0) > jump.start or any(
            loop in self.holders and not runs_once(loop) for loop in loops
        )

    def capture_jumps(self, statement: Statement, guard: Guard) -> None:
        for jump in escaping(statement):
            is_partial = guard or self.analysis.likely(jump) < BLOCK or jump.kind == "goto"
            if is_partial and self.skips_barrier(jump) and jump not in self.dropped:
                self.captured.add(jump)
                assert jump.target
                if jump.kind == "goto" and (
                    jump.target.start < jump.start or not (jump.target.parent and jump.target.parent.contains(jump))
                ):
                    raise Obstacle("a `goto` repeats the barrier, or jumps into a block")

    def flag_of(self, jump: Jump, name: str | None = None) -> Flag:
        if jump not in self.flags:
            jumps = self.jumps.get(destination(jump), [])
            flag = new_flag(self.draft, jumps if jump in jumps else [jump], name)
            self.originals[flag] = self.draft.text(jump)
            self.flags |= dict.fromkeys(flag.jumps, flag)
        return self.flags[jump]

    def captured_in(self, statement: Node) -> list[Jump]:
        return [jump for jump in escaping(statement) if jump in self.captured] if self.captured else []

    def with_flags(self, guard: Guard, statement: Node) -> Guard:
        """The guard of what follows a statement."""
        return tuple(dict.fromkeys((*guard, *(self.flag_of(jump).test for jump in self.captured_in(statement)))))

    def sequence(self, items: list[Item], guard: Guard, home: Node | None) -> list[Item]:
        """Rewrite a list of statements. Flags for jumps to the end of `home`, or to a label here, are declared in it."""
        done: list[Item] = []
        pending = items[::-1]
        statements = [item.statement for item in items if item.statement]
        last = next((s for s in reversed(statements) if s in self.holders), None)
        crossing = self.crossing(statements)
        own: Flag | None = None
        while pending:
            item = pending.pop()
            statement = item.statement
            if own and last and (not statement or statement.start >= last.end) and self.may_jump_again(own):
                owed = jump_again(self.draft, own, self.originals[own])
                if statement or owed not in ("return;", "continue;"):
                    done.append(Item([f"{self.style.if_(own.test.opposite)} {owed}" if statement else owed]))
                guard, own = tuple(test for test in guard if test != own.test), None
            self.check_dead_code(item, guard)
            if not statement or statement in self.dropped or statement in self.closers:
                item.guard, item.lines = ((), ["break;"]) if statement in self.closers else (guard, [])
                done.append(item)
                continue
            if isinstance(statement, Label):
                guard = self.label(item, statement, guard, done)
                continue
            if statement not in self.holders:
                self.capture_jumps(statement, guard)
            for jump in self.captured_in(statement):
                is_home = (
                    jump.target.parent is statement.parent
                    if jump.kind == "goto" and jump.target
                    else jump.target is home and jump.kind != "break"
                )
                if is_home and not (jump in self.flags and self.flags[jump].is_declared):
                    guard = self.declare_flag(jump, item, guard, done)
                    own = own if jump.kind == "goto" else self.flags[jump]
            if not item.statement:
                continue
            if statement in self.holders:
                added, guard = self.holder(item, pending, guard, statement in crossing)
                done += added
            else:
                done += self.work(item, guard, statement in crossing)
                guard = self.with_flags(guard, statement)
        for variable in self.twins:
            declares = re.compile(rf"(?:const\s+)?{re.escape(variable.type.base)}\s+(?={variable.name}\s*=)")
            for item in done:
                item.lead = [
                    declares.sub("", line, 1) if declares.match(line.lstrip("\0 \t")) else line for line in item.lead
                ]
        return _free_directives(done)

    def may_jump_again(self, flag: Flag) -> bool:
        jump = flag.jumps[0]
        return jump.kind == "return" or jump.target not in self.captured

    def check_dead_code(self, item: Item, guard: Guard) -> None:
        """Arms for other targets stay as they are, so they must not need the same repair."""
        text = "\n".join(line for line in item.lead if not line.lstrip("\0 \t").startswith(("//", "/*", "*")))
        if (
            guard
            and re.search(r"(?m)^\0?\s*#\s*(?:el|if(?!\s+0\b))", text)
            and re.search(r"\b(?:__syncthreads|return|goto)\b", re.sub(r"//.*", "", text))
        ):
            raise Obstacle("an `#if` arm for another target has a barrier or a jump of its own")

    def label(self, item: Item, label: Label, guard: Guard, done: list[Item]) -> Guard:
        jumps = [jump for jump in self.function.body.find(Jump) if jump.target is label]
        ended = {self.flags[jump].test for jump in jumps if jump in self.flags}
        guard = tuple(test for test in guard if test not in ended)
        if any(jump not in self.captured for jump in jumps):
            if guard or ended:
                self.captured.update(jump for jump in jumps if jump.start < label.start)
            item.lines = ["\0" + self.draft.indent(label) + self.draft.text(label)]
        done.append(item)
        return guard

    def declare_flag(self, jump: Jump, item: Item, guard: Guard, done: list[Item]) -> Guard:
        statement, jumps = item.statement, self.jumps.get(destination(jump), [jump])
        inherited = () if self.has_goto else guard
        is_bare = (
            isinstance(statement, If)
            and not statement.setup
            and not statement.otherwise
            and statements_in(statement.then) == [jump]
            and statement not in self.holders
        )
        if isinstance(statement, If) and is_bare and not re.search(r"//|/\*|#", self.draft.text(statement)):
            test = test_of(self.draft, self.names, statement.condition).opposite
            rest = statement.parent
            is_named = (
                test.bare.isidentifier()
                and len(jumps) == 1
                and not guard
                and is_repeatable(self.draft, statement.condition, rest)
            )
            flag = self.flag_of(jump, test.bare if is_named else None)
            if not flag.result:
                declaration = (
                    f"{'const ' * (len(jumps) == 1)}bool {flag.test} = {joined((*guard, test))};"
                    if inherited == guard
                    else f"bool {flag.test} = !({joined((*guard, test.opposite))});"
                )
                item.lines, item.statement, flag.is_declared = [] if is_named else declaration.split("\n"), None, True
                done.append(item)
                self.lifter.private |= assigned_variables(statement) if guard else set()
                return (*guard[len(inherited) :], flag.test)
        flag = self.flag_of(jump)
        flag.is_declared = True
        done.append(Item([f"bool {flag.test} = {joined(inherited)};", *result_declaration(self.draft, flag)]))
        return (flag.test,) if inherited else guard

    def crossing(self, statements: list[Statement]) -> set[Statement]:
        """The declarations that something needs after the next cut."""
        found: set[Statement] = set()
        needed: set[Variable] = set()
        cut: int | None = None
        for statement in reversed(statements):
            if isinstance(statement, Declare) and cut is not None:
                is_used = any(
                    v in needed
                    or any(use.start >= cut for use in v.uses)
                    or self.is_pointed_at(v)
                    or self.lifter.has_destructor(v.type)
                    for v in statement.variables
                )
                if is_used or not statement.variables:
                    found.add(statement)
                    needed |= (
                        variables_read(statement)
                        if self.lifter.is_free(statement)
                        else {
                            name.variable
                            for v in statement.variables
                            for extent in v.type.extents
                            if extent
                            for name in extent.find(Name)
                            if name.variable
                        }
                    )
            if statement in self.holders or isinstance(statement, Label) or self.captured_in(statement):
                cut = statement.start
        return found

    def is_pointed_at(self, variable: Variable) -> bool:
        """A pointer or reference to it may be used after the cut."""
        parents = [use.parent for use in variable.uses]
        decays = variable.type.is_array and any(
            isinstance(p, Variable) or getattr(p, "operator", None) in ("", "+") for p in parents
        )
        return decays or any(
            (getattr(p, "operator", None) == "&" and len(p.children()) == 1)
            or (isinstance(p, Variable) and p.type.reference)
            for p in parents
            if p
        )

    def work(self, item: Item, guard: Guard, crosses: bool) -> list[Item]:
        statement = item.statement
        assert statement
        item.guard = guard
        if isinstance(statement, Declare) and guard:
            if crosses:
                return self.lift(item, statement)
            self.lifter.private.update(statement.variables)
        if guard:
            self.lifter.private |= assigned_variables(statement) | set(self.exposed(statement))
        jumps = self.captured_in(statement)
        if jumps:
            self.lifter.private |= assigned_variables(statement)
        item.ends_run = bool(jumps)
        if isinstance(statement, Jump) and jumps:
            flag = self.flag_of(statement)
            kept = [f"{flag.result} = {self.draft.text(statement.value)};"] if flag.result and statement.value else []
            item.lines, item.statement = [*kept, f"{flag.test} = false;"], None
            return [item]
        if isinstance(statement, If) and jumps and not isinstance(statement.parent, Block):
            item.was_nested = True
        divert(self.draft, statement, {jump: self.flag_of(jump) for jump in jumps})
        item.lines = self.draft.lines(statement)
        return [item]

    def exposed(self, statement: Node) -> list[Variable]:
        """The scalars that a statement may change other than by name."""
        passed = [v for v in exposed_variables(statement) if not v.type.is_array]
        return [
            v
            for v in passed
            if self.is_pointed_at(v) or any(self.may_bind(use) for use in v.uses if statement.contains(use))
        ]

    def may_bind(self, use: Name) -> bool:
        call = next((a for a in use.ancestors() if a in self.analysis.calls or isinstance(a, Statement)), None)
        callees = self.analysis.calls.get(call) if call else None
        return (
            not callees
            or any(p.type.reference and not p.type.const for callee in callees for p in callee.parameters)
            or use.parent is not call
        )

    def lift(self, item: Item, declaration: Declare) -> list[Item]:
        lifter = self.lifter
        for variable in declaration.variables:
            lifter.check_destructor(variable)
            lifter.widen_scope(variable, self.scope)
        is_conditional = self.draft.unit.is_conditional(
            self.draft.range(declaration)[0], self.function.declaration.start
        )
        if lifter.is_free(declaration) and not is_conditional:
            lifter.private.update(
                v for v in declaration.variables if not v.value and v.storage == "local" and not v.type.is_array
            )
            item.lines, item.guard, item.role = self.draft.lines(declaration), (), "early"
            return [item]
        if not declaration.variables or any(variable.storage != "local" for variable in declaration.variables):
            raise Obstacle("a declaration under an `#if` has to cross the barrier")
        comments = re.findall(r"/\*.*?\*/|//.*", self.draft.text(declaration))
        declared, item.lines = lifter.split(declaration)
        item.lead += [comment for comment in comments if comment not in "\n".join(declared + item.lines)]
        item.statement = None
        lifter.private.update(declaration.variables)
        if is_conditional:
            self.twins += declaration.variables
        return [Item(declared, role="early"), item]

    def holder(self, item: Item, pending: list[Item], guard: Guard, crosses: bool) -> tuple[list[Item], Guard]:
        statement = item.statement
        assert statement
        if isinstance(statement, (Block, If, Loop, Switch)):
            return self.structure(item, pending, guard)
        items: list[Item] = []
        if self.must_hoist(statement, guard):
            if isinstance(statement, Declare):
                self.lifter.private.update(statement.variables)
                if len(statement.variables) == 1 and statement.variables[0].value in self.barriers:
                    self.lifter.widen_scope(statement.variables[0], self.scope)
            if self.hoist(statement, guard, items):
                self.lifter.private.update(self.exposed(statement))
                items[0].lead, items[-1].trail = item.lead, item.trail
                return items, guard
            items[0].lead, item.lead = item.lead, []
            self.capture_jumps(statement, guard)
        elif not isinstance(statement, Jump) or statement not in self.captured:
            item.lines, item.role = self.draft.lines(statement), "collective"
            return [item], guard
        return [*items, *self.work(item, guard, crosses)], self.with_flags(guard, statement)


def runs_once(loop: Loop) -> bool:
    return loop.kind == "do" and getattr(loop.condition, "value", None) == 0


def _free_directives(items: list[Item]) -> list[Item]:
    """Take an `#if` with no other arm out from under the guards, if it spans a cut."""
    result: list[Item] = []
    opened: list[Item] = []
    spanning: set[Item] = set()
    cuts: dict[Item, int] = {}
    count = 0
    for item in items:
        for line in item.lead:
            if directive := _DIRECTIVE.match(line):
                if directive[0].endswith("endif") and opened:
                    opener = opened.pop()
                    spanning |= {opener, item} if cuts[opener] != count else set()
                elif directive[0].endswith("if"):
                    opened.append(item)
                    cuts[item] = count
        count += item.role == "collective"
    for item in items:
        code = [line for line in item.lead if line.strip("\0 \t") and not line.lstrip("\0 \t").startswith(("#", "//"))]
        if item in spanning and item.guard and not code:
            last = max(index for index, line in enumerate(item.lead) if _DIRECTIVE.match(line))
            result.append(Item([], lead=item.lead[: last + 1]))
            item.lead = item.lead[last + 1 :]
        result.append(item)
    return result
