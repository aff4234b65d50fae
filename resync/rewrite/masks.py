"""Gives warp calls their true masks: a constant where that is true, a ballot where it is not."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Self

from resync.analysis.events import Entered, Event
from resync.analysis.geometry import WARP
from resync.analysis.lanes import lanes_of
from resync.model.functions import Function
from resync.model.nodes import (
    Binary,
    Block,
    Case,
    Conditional,
    Declare,
    Expr,
    If,
    Jump,
    Label,
    Lambda,
    Loop,
    Node,
    Statement,
    Switch,
)
from resync.rewrite.conditions import Test, is_repeatable, one_line, operand, test_of, wishes
from resync.rewrite.draft import Obstacle
from resync.rewrite.jumps import always_jumps, defer, defer_in_body, escaping, extend_block
from resync.rewrite.mask_sites import FULL, MaskSites
from resync.rewrite.plan import Intent, Phase, Planner
from resync.rewrite.signatures import add_parameter

Mask = Callable[[], str]  # asked for only when a call needs it, so that no ballot is taken in vain


@dataclass(eq=False)
class GiveMask(Intent):
    call: Node
    phase: ClassVar[Phase] = Phase.MASKS

    @classmethod
    def plan(cls, planner: Planner, intents: Sequence[Self]) -> None:
        wanted: dict[Function, set[Node]] = {}
        for intent in intents:
            wanted.setdefault(intent.function, set()).add(intent.call)
        helpers = _thread_through_callers(planner, wanted)
        sites = MaskSites(planner, helpers)
        # Jumps are tidied in a round of their own: the masks of a group change all at once, or not at all.
        ready = [
            planner.attempt(f, lambda: _Masks(planner, f, wanted[f], sites).tidy_jumps()) for f in wanted
        ]  # noqa: B023
        if not all(ready) or planner.edits():
            return
        for function, nodes in wanted.items():
            if not planner.attempt(
                function, lambda: _Masks(planner, function, nodes, sites).run(function in helpers)
            ):  # noqa: B023
                if function not in planner.obstacles:  # a macro was written out, and that alone is this round's change
                    planner.drafts = {function: planner.drafts[function]}
                    return


def _is_partial(event: Event, depth: int) -> bool:
    """Some lanes of a warp may skip the call that entered the frame at this depth."""
    return any(g.frame.depth < depth and g.term.proven < WARP and not g.exits_kernel for g in event.guards)


def _thread_through_callers(planner: Planner, wanted: dict[Function, set[Node]]) -> set[Function]:
    """The helpers that need a mask parameter. Their calls are added to what is wanted."""
    helpers: set[Function] = set()
    analysis = planner.analysis
    entries = [entered for _, entered in analysis.events(Entered) if not entered.callee.closure]
    events: list[Event] = [*(call for _, call in analysis.warp_calls), *entries]
    count = -1
    while count < len(helpers):
        count = len(helpers)
        for event in (event for event in events if event.node in wanted.get(event.frame.function, ())):
            for frame in (frame for frame, _ in event.sites() if frame.caller and _is_partial(event, frame.depth)):
                if frame.closure:
                    planner.obstacles[frame.function] = "only some lanes call the lambda that holds it"
                else:
                    helpers.add(frame.function)
        # A call may mean any of its overloads, so all must take the argument.
        helpers.update(*(callees for callees in analysis.calls.values() if not helpers.isdisjoint(callees)))
        for entered in (entered for entered in entries if entered.callee.function in helpers):
            caller, callee = entered.frame.function, entered.callee.function
            wanted.setdefault(caller, set()).add(entered.node)
            wanted.setdefault(callee, set())
            planner.needs.setdefault(callee, set()).add(caller)
    return helpers


class _Masks:
    def __init__(self, planner: Planner, function: Function, wanted: set[Node], sites: MaskSites) -> None:
        self.planner, self.analysis, self.function, self.sites = planner, planner.analysis, function, sites
        self.draft = planner.draft(function)
        self.names = planner.survey.names(function.declaration.unit)
        self.wanted = wanted
        self.holders = {holder for node in wanted for holder in (node, *node.ancestors())}
        self.last: dict[Node, int] = {}
        for node in wanted:
            for holder in node.ancestors():
                self.last[holder] = max(self.last.get(holder, 0), node.start)

    def splits(self, condition: Node | None) -> bool:
        return condition is not None and self.analysis.proven(condition) < WARP

    def matters(self, jump: Jump) -> bool:
        """It takes some lanes past a call that needs a mask. Those that leave a kernel are excused from masks."""
        target = jump.target
        assert target
        if (target is self.function.body and self.function.head.is_kernel) or not self.is_partial(jump):
            return False
        if jump.kind == "goto":
            first, last = sorted((jump.start, target.start))
            return any(first < node.start < last for node in self.wanted) or any(
                isinstance(a, Loop) and a in self.holders and not a.contains(target) for a in jump.ancestors()
            )
        loops = [
            a
            for a in jump.ancestors()
            if isinstance(a, Loop) and target.contains(a) and not (a is target and jump.kind == "continue")
        ]
        is_case_end = isinstance(target, Switch) and any(always_jumps(case) is jump for case in target.cases)
        return not is_case_end and (
            self.last.get(target, 0) > jump.start or any(loop in self.holders for loop in loops)
        )

    def is_partial(self, jump: Jump) -> bool:
        """Only some of the lanes that are in its target take it."""
        if not self.splits(jump):
            return False
        for node in jump.ancestors():
            if node is jump.target or (jump.kind == "goto" and jump.target and node.contains(jump.target)):
                break
            if isinstance(node, (If, Switch, Loop)) and self.splits(node.condition):
                return True
            if isinstance(node, (Loop, Switch)) and any(
                j is not jump and j.target is node and self.is_partial(j) for j in node.find(Jump)
            ):
                return True
        target = jump.target
        earlier = (
            [j for j in escaping(target.body) if j.start < jump.start and j.kind == "continue"]
            if isinstance(target, Loop) and jump.kind == "break"
            else []
        )
        outer = [
            j
            for a in jump.ancestors()
            if isinstance(a, Loop) and target and target.contains(a) and a is not target
            for j in escaping(a.body)
            if j.start < jump.start and j.kind == "continue"
        ]
        return any(map(self.is_partial, (*earlier, *outer)))

    def simple_exit(self, statement: Statement) -> tuple[Jump, bool] | None:
        """For an `if` with one arm that ends in the only jump that matters: the jump, and whether that is the first arm."""
        jumps = [jump for jump in escaping(statement) if self.matters(jump)]
        if isinstance(statement, If) and len(jumps) == 1 and not statement.setup:
            for arm in (statement.then, statement.otherwise):
                if always_jumps(arm) is jumps[0]:
                    return jumps[0], arm is statement.then
        return None

    def tidy_jumps(self) -> None:
        self.tidy(self.function.body)

    def tidy(self, node: Node) -> None:
        """Leave only jumps of the form `if (c) jump;` directly in the body that they leave."""
        if node not in self.holders and not any(self.matters(jump) for jump in node.find(Jump)):
            return
        if isinstance(node, Loop):
            jumps = [jump for jump in escaping(node.body) if self.matters(jump) and jump.target is node]
            # Lanes that `continue` would not learn who leaves the loop later in the round.
            first = next((jump for jump in jumps if jump.kind == "continue"), None)
            leaves_later = first and any(jump.kind == "break" and jump.start > first.start for jump in jumps)
            if leaves_later or (first and node.kind == "do" and self.splits(node.condition)):
                defer_in_body(self.draft, node, [jump for jump in escaping(node.body) if jump.target is node], [])
                return
        for child in node.children():
            jumps = (
                [jump for jump in escaping(child) if self.matters(jump)]
                if isinstance(child, Statement) and _is_body(node, child)
                else []
            )
            is_home = all(_is_home(jump, node, child) for jump in jumps)
            if (
                jumps
                and isinstance(child, Statement)
                and not (is_home and self.simple_exit(child))
                and any(_is_home(jump, node, child) for jump in jumps)
            ):
                before, after = defer(self.draft, child, jumps, [])
                self.draft.surround(child, before, after)
            else:
                self.tidy(child)

    def run(self, takes_mask: bool) -> None:
        mask = FULL
        if takes_mask:
            mask = self.draft.fresh("mask", "lanes")
            add_parameter(self.planner, self.function, f"unsigned {mask}", FULL)
        for initializer in self.function.initializers.values():
            self.expression(initializer, lambda: mask, [], None)
        self.statement(self.function.body, lambda: mask)

    def statement(self, statement: Statement, mask: Mask, loop_mask: str | None = None) -> Mask:
        """Give masks to the calls in a statement. Gives the mask of what follows it."""
        exit_ = self.simple_exit(statement) if isinstance(statement, If) else None
        if statement not in self.holders and not exit_:
            return mask
        before: list[str] = []
        if isinstance(statement, Block):
            self.block(statement, mask, loop_mask)
        elif isinstance(statement, If):
            mask = self.branch(statement, mask, before, exit_, loop_mask)
        elif isinstance(statement, Loop):
            self.loop(statement, mask, before)
        elif isinstance(statement, Switch):
            self.switch(statement, mask, before)
        else:
            self.expression(statement, mask, before, None)
        self.draft.surround(statement, before)
        return mask

    def block(self, block: Block, mask: Mask, loop_mask: str | None) -> None:
        for statement in block.statements:
            if any(
                jump.target is statement and self.matters(jump)
                for jump in (block.find(Jump) if isinstance(statement, Label) else ())
            ):
                raise Obstacle("a `goto` takes some lanes past it")
            mask = self.statement(statement, mask, loop_mask)

    def constant(self, condition: Expr, holds: bool) -> int | None:
        """The lanes that meet a condition, if they are the same in every warp that has any."""
        found = set()
        for outcome in self.analysis.outcomes.get(condition, ()):
            if not (outcome.term.known and outcome.term.exact):
                return None
            found |= set(outcome.values.geometry.warps(lanes_of(outcome.values, outcome.term, holds).may))
        found.discard(0)
        return found.pop() if len(found) == 1 else None

    def settled(self, condition: Expr, before: list[str], reach: Test | None = None) -> Test:
        """A condition in a form that can be read twice."""
        draft = self.draft
        if is_repeatable(draft, condition) and not reach:
            return test_of(draft, self.names, condition)
        name = draft.fresh(*wishes(condition))
        test = test_of(draft, self.names, condition)
        before += f"const bool {name} = {f'{reach} && {test}' if reach else test.bare};".split("\n")
        draft.replace(condition, name)
        return Test.flag(name)

    def arms(
        self, condition: Expr, mask: Mask, before: list[str], reach: Callable[[], Test | None], whole: Mask
    ) -> tuple[Mask, Mask, Callable[[], Test]]:
        """The masks of the lanes that meet a condition and of those that fail it, and the condition as a flag."""
        test = cache(lambda: self.settled(condition, before, reach()))
        if not self.splits(condition):
            return mask, mask, test
        ballots: dict[bool, str] = {}

        def lanes(holds: bool) -> str:
            constant, outer = self.constant(condition, holds), mask()
            if constant is not None:
                return (
                    f"{constant & int(outer[:-1], 16):#010x}u"
                    if outer.startswith("0x") and " " not in outer
                    else f"{outer} & {constant:#010x}u"
                )
            if (not holds) in ballots:
                return f"~{ballots[not holds]}" if outer == FULL else f"{outer} & ~{ballots[not holds]}"
            voted, inside = test(), reach()
            vote = voted.bare if holds else f"{inside} && {voted.opposite}" if inside else voted.opposite.bare
            ballots[holds] = self.draft.fresh("mask")
            before.append(f"const unsigned {ballots[holds]} = __ballot_sync({whole()}, {vote});")
            return ballots[holds]

        return cache(lambda: lanes(True)), cache(lambda: lanes(False)), test

    def branch(
        self, branch: If, mask: Mask, before: list[str], exit_: tuple[Jump, bool] | None, loop_mask: str | None
    ) -> Mask:
        if branch.setup and (self.splits(branch.condition) or branch.setup in self.holders):
            raise Obstacle("the branch declares a variable in its condition")
        self.expression(branch.condition, mask, before, None)
        breaks = exit_ is not None and exit_[0].kind == "break" and loop_mask is not None
        if breaks and any(arm in self.holders for arm in (branch.then, branch.otherwise)):
            mask = cache(lambda outer=mask: self.copied(outer(), before))  # type: ignore[misc]
        then, otherwise, test = self.arms(branch.condition, mask, before, lambda: None, mask)
        self.statement(branch.then, then)
        if branch.otherwise:
            self.statement(branch.otherwise, otherwise)
        if not exit_:
            return mask
        if breaks and loop_mask:
            staying = test().opposite if exit_[1] else test()
            before.append(f"{loop_mask} = __ballot_sync({loop_mask}, {staying.bare});")
            return lambda: loop_mask
        rest = (otherwise if exit_[1] else then)()
        return lambda: rest

    def copied(self, mask: str, before: list[str]) -> str:
        name = self.draft.fresh("mask")
        before.append(f"const unsigned {name} = {mask};")
        return name

    def loop(self, loop: Loop, mask: Mask, before: list[str]) -> None:
        draft, condition = self.draft, loop.condition
        if loop.setup:
            self.expression(loop.setup, mask, before, None)
        is_ragged = self.splits(condition)
        if not is_ragged and not any(
            jump.kind == "break" and jump.target is loop and self.matters(jump) for jump in escaping(loop.body)
        ):
            for part in (condition, loop.step):
                self.head_part(part, mask)
            self.statement(loop.body, mask)
            return
        if loop.kind == "range" and is_ragged:
            raise Obstacle("lanes may go through ranges of different lengths")
        outer, name = mask(), draft.fresh("mask")
        before.append(f"unsigned {name} = {outer};")
        self.head_part(loop.step, lambda: name)
        self.statement(loop.body, lambda: name, name)
        if not is_ragged or not condition:
            self.head_part(condition, lambda: name)
            return
        lines: list[str] = []
        self.expression(condition, lambda: name, lines, None)
        test = self.settled(condition, lines)
        lines += [f"{name} = __ballot_sync({name}, {test.bare});", f"{draft.style.if_(test.opposite.bare)} break;"]
        start, end = draft.range(condition)
        if loop.kind == "for":
            code = draft.unit.code
            draft.replace_range(code.rindex(";", 0, start) + 1, code.index(";", end), "")
        else:
            draft.replace_range(start, end, "true")
        extend_block(draft, loop.body, *(([], lines) if loop.kind == "do" else (lines, [])))

    def head_part(self, part: Expr | None, mask: Mask) -> None:
        lines: list[str] = []
        if part:
            self.expression(part, mask, lines, None)
        if lines:
            raise Obstacle("only some lanes reach it in the head of a loop")

    def switch(self, switch: Switch, mask: Mask, before: list[str]) -> None:
        draft = self.draft
        self.expression(switch.condition, mask, before, None)
        if not self.splits(switch.condition):
            for case in switch.cases:
                self.block(case, mask, None)
            return
        subject = operand(draft, switch.condition)
        if not is_repeatable(draft, switch.condition):
            subject = draft.fresh("choice")
            before.append(f"const auto {subject} = {one_line(draft.text(switch.condition))};")
            draft.replace(switch.condition, subject)
        labels = {case: [f"{subject} == {operand(draft, label)}" for label in case.labels] for case in switch.cases}
        falling: list[str] = []
        for case in switch.cases:
            others = [test for other in switch.cases if other is not case for test in labels[other]]
            falling += [f"!({' || '.join(others) or 'false'})"] if case.is_default else labels[case]

            def ballot(tests: str = " || ".join(falling)) -> str:
                outer, name = mask(), draft.fresh("mask")
                before.append(f"const unsigned {name} = __ballot_sync({outer}, {tests});")
                return name

            self.block(case, cache(ballot), None)
            falling = [] if always_jumps(case) else falling

    def expression(
        self,
        node: Node,
        mask: Mask,
        before: list[str],
        reach: Callable[[], Test | None] | None,
        whole: Mask | None = None,
    ) -> None:
        """`mask` has the lanes that evaluate the node, and `whole` those that run its statement."""
        if node not in self.holders:
            return
        whole, outer = whole or mask, reach or (lambda: None)
        if isinstance(node, Lambda):
            self.statement(node.body, mask)
            return
        condition = (
            node.condition
            if isinstance(node, Conditional)
            else node.left if isinstance(node, Binary) and node.operator in ("&&", "||") else None
        )
        if not condition:
            for child in node.children():
                self.expression(child, mask, before, reach, whole)
            if node in self.wanted:
                self.sites.write(self.draft, node, mask())
            return
        self.expression(condition, mask, before, reach, whole)
        count = len(before)
        then, otherwise, test = self.arms(condition, mask, before, outer, whole)

        def failed() -> Test:
            inside = outer()
            return (
                Test.pair(f"{inside} && {test().opposite}", f"!({inside} && {test().opposite})")
                if inside
                else test().opposite
            )

        for arm in node.children()[1:]:
            is_true_arm = getattr(node, "operator", "") == "&&" or arm is getattr(node, "then", None)
            self.expression(arm, then if is_true_arm else otherwise, before, test if is_true_arm else failed, whole)
        if len(before) > count and _depends_on_own_statement(condition):
            raise Obstacle("the condition cannot be evaluated ahead of its statement")


def _is_body(parent: Node, child: Node) -> bool:
    return isinstance(parent, Block) or (
        isinstance(parent, Loop) and child is parent.body and not isinstance(child, Block)
    )


def _is_home(jump: Jump, parent: Node, child: Node) -> bool:
    """The child stands directly in the body that the jump leaves."""
    target = jump.target
    if isinstance(target, Loop):
        return parent is target.body or parent is target
    if isinstance(target, Switch):
        return isinstance(parent, Case) and parent.parent is target
    return parent is target or (jump.kind == "goto" and target is not None and parent is target.parent)


def _depends_on_own_statement(condition: Expr) -> bool:
    """An earlier declarator, or the left side of a comma, has to run first."""
    child: Node = condition
    for node in condition.ancestors():
        is_list = isinstance(node, Declare) or (isinstance(node, Binary) and node.operator == ",")
        if is_list and child is not node.children()[0]:
            return True
        if isinstance(node, Statement):
            break
        child = node
    return False
