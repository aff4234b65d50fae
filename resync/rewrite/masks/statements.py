"""Walks a function with the mask of the lanes that are there, and hands it to each call that needs one."""

from __future__ import annotations

import re
from functools import cache, partial

from resync.model.nodes import (
    Assign,
    Block,
    Call,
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
    statement_of,
    statements_in,
)
from resync.rewrite.masks.ballots import FULL, Mask, Prelude, Reach, Split, Taken, everyone, statement_above
from resync.rewrite.masks.exits import Exits
from resync.rewrite.masks.overloads import follow_intrinsic
from resync.rewrite.masks.sites import MaskSites
from resync.rewrite.moves.conditions import (
    arms_of,
    can_go_first,
    deciding_operand,
    is_repeatable,
    operand,
    saved_subject,
)
from resync.rewrite.moves.desugaring import with_iterators
from resync.rewrite.moves.jumps import always_jumps
from resync.rewrite.moves.setups import one_by_one, without_setups
from resync.rewrite.moves.shadowing import check_can_end_body
from resync.rewrite.moves.signatures import add_lambda_parameter, add_parameter
from resync.rewrite.plan import Planner
from resync.rewrite.text.blocks import extend_block
from resync.rewrite.text.draft import Obstacle, blaming
from resync.syntax.lexing import comments
from resync.syntax.vocabulary import MASK_BOX


class Statements:
    def __init__(self, planner: Planner, exits: Exits, sites: MaskSites) -> None:
        self.planner, self.exits, self.sites, self.function = planner, exits, sites, exits.function
        self.draft = planner.draft(self.function)
        self.taken: dict[str, Taken] = {}
        self.shared: set[str] = set()  # the masks that `#if` arms update

    def prelude(self, statement: Statement, mask: Mask) -> Prelude:
        return Prelude(self.planner, self.draft, statement, mask, self.taken)

    def run(self) -> None:
        mask = FULL
        if given := self.planner.mask_parameter(self.function):
            mask = given if self.function.parameters[-1].type.base != MASK_BOX else f"{given}.x"
        elif successor := self.sites.demand.renamed.get(self.function):
            mask = self.draft.fresh("mask", "lanes")
            follow_intrinsic(self.planner, self.function, successor, mask)
        elif self.function in self.sites.takers:
            mask = self.draft.fresh("mask", "lanes")
            self.planner.news.takers.add((self.draft.unit.path, self.function.name, mask))
            if self.function.name in self.sites.demand.boxed:
                add_parameter(self.planner, self.function, f"{MASK_BOX} {mask}", f"make_{MASK_BOX}({FULL})")
                mask += ".x"
            else:
                add_parameter(self.planner, self.function, f"unsigned {mask}", FULL)
        for initializer in self.function.initializers.values():
            self.head_part(initializer, lambda: mask)
        self.statement(self.function.body, lambda: mask)

    def closure(self, closure: Lambda) -> None:
        mask = FULL
        if closure in self.sites.takers:
            mask = self.draft.fresh("lanes")
            add_lambda_parameter(self.draft, closure, f"unsigned {mask}", FULL)
        self.statement(closure.body, lambda: mask)

    def statement(self, statement: Statement, mask: Mask, loop_mask: str | None = None) -> Mask:
        """Gives the mask of what follows. `loop_mask` is the variable that a `break` here has to update."""
        if statement not in self.exits.holders and not self.exits.simple_exit(statement):
            return mask
        shared = self.mask_across_arms(statement, mask)
        prelude = self.prelude(statement, (lambda: shared) if shared else mask)
        with blaming(self.function, statement):
            if isinstance(statement, Block):
                self.block(statement, mask, loop_mask)
            elif isinstance(statement, If):
                mask = self.branch(statement, prelude, loop_mask, shared)
            elif isinstance(statement, Loop):
                self.loop(statement, prelude)
            elif isinstance(statement, Switch):
                self.switch(statement, prelude)
            else:
                self.expression(statement, prelude, mask)
            self.draft.surround(statement, prelude.lines)
        return mask

    def block(self, block: Block, mask: Mask, loop_mask: str | None = None) -> None:
        departures: list[tuple[Jump, Mask]] = []  # each with the lanes that were there before it
        for statement in block.statements:
            gotos = self.draft.gotos if isinstance(statement, Label) else []
            if arriving := {jump for jump in gotos if jump.target is statement and self.exits.matters(jump)}:
                # The lanes are as they were, if just those that jumped here have left since.
                if {jump for jump, _ in departures[-len(arriving) :]} != arriving:
                    raise Obstacle("a `goto` takes some lanes past it", "write it as a branch")
                mask = departures[-len(arriving)][1]
                del departures[-len(arriving) :]
            if exit_ := self.exits.simple_exit(statement):
                departures.append((exit_[0], mask))
            mask = self.statement(statement, mask, loop_mask)

    def mask_across_arms(self, statement: Statement, mask: Mask) -> str | None:
        """Where only some builds have a jump, all name one mask behind it, which is declared ahead of the `#if`."""
        draft, block, exit_ = self.draft, statement.parent, self.exits.simple_exit(statement)
        if not exit_ or exit_[0].kind == "break" or type(block) is not Block or not draft.open_arms:
            return None
        (_, first, _), (_, start, _) = self.function.span(block), self.function.span(statement)
        groups = (
            group for group in draft.unit.file.groups.values() if first < group[0].start < start < group[-1].start
        )
        last = max((self.function.span(call).start for call in self.exits.calls if block.contains(call)), default=0)
        if not (group := next((each for each in groups if each[-1].start < last), None)):
            return None
        outer, line = mask(), draft.source.rfind("\n", 0, group[0].start) + 1
        if outer in self.shared:
            return outer
        # The rounds of another build may have declared it.
        earlier = re.search(rf"(?<!const )unsigned (\w+) = {re.escape(outer)};\s*#\s*if", draft.source[first:start])
        name = earlier[1] if earlier else draft.fresh_before(statement, "mask", "staying_lanes")
        if not earlier:
            draft.replace_range(line, line, f"{draft.indent(statement)}unsigned {name} = {outer};\n")
        self.shared.add(name)
        return name

    def branch(self, branch: If, prelude: Prelude, loop_mask: str | None, shared: str | None) -> Mask:
        exits, mask = self.exits, prelude.mask
        if branch.setup and (
            exits.splits(branch.condition) or not exits.holders.isdisjoint((branch.setup, branch.condition))
        ):
            raise without_setups(exits.holders)
        self.expression(branch.condition, prelude, mask)
        jump, is_first = exits.simple_exit(branch) or (None, False)
        updated = loop_mask if jump and jump.kind == "break" else shared
        # The arms run after the loop's mask has lost the lanes that leave.
        split = Split(
            prelude, branch.condition, cache(lambda: prelude.keep(mask(), "round_mask", "mask")) if updated else mask
        )
        self.statement(branch.then, partial(split.lanes, True))
        if branch.otherwise:
            self.statement(branch.otherwise, partial(split.lanes, False))
        if updated and not self.text_above(branch).startswith(f"{updated} = __ballot_sync({updated}, "):
            staying = split.reaching(not is_first)
            prelude.lines.append(f"{updated} = __ballot_sync({updated}, {staying.vote});")
        rest = updated or (split.lanes(not is_first) if jump else None)
        return (lambda: rest) if rest else mask

    def loop(self, loop: Loop, prelude: Prelude) -> None:
        exits, condition, mask = self.exits, loop.condition, prelude.mask
        if loop.setup:
            self.expression(loop.setup, prelude, mask)
        is_ragged = exits.splits(condition)
        if is_ragged and loop.kind == "range":
            raise with_iterators(self.draft, loop)
        if not is_ragged and not any(jump.kind == "break" for jump in exits.leaving(loop.body)):
            self.head_part(condition, mask)
            self.head_part(loop.step, mask)
            self.statement(loop.body, mask)
            return
        outer = mask()
        name = self.mask_of_earlier_round(loop, outer)
        if not name:
            name = self.draft.fresh_before(loop, "mask", "loop_mask", "inner_loop_mask")
            prelude.lines.append(f"unsigned {name} = {outer};")
            self.planner.news.loop_masks.add((self.planner.identity(self.function), name))
        self.head_part(loop.step, lambda: name)
        self.statement(loop.body, lambda: name, name)
        if is_ragged and condition:
            self.test_in_body(loop, condition, name)
        else:
            self.head_part(condition, lambda: name)

    def mask_of_earlier_round(self, loop: Loop, outer: str) -> str | None:
        """It may have been written for the calls of another build."""
        declared = re.fullmatch(rf"unsigned (\w+) = {re.escape(outer)};", self.text_above(loop))
        is_own = declared and (self.planner.identity(self.function), declared[1]) in self.planner.history.loop_masks
        if not declared or not is_own:
            return None
        # A `break` that has since become a flag has left its update behind, where it drops lanes too early.
        updates = {statement_of(e) for e in loop.find(Assign) if self.function.text(e.target) == declared[1]}
        breaks = (each for each in statements_in(loop.body) if self.exits.simple_exit(each))
        return declared[1] if updates.issubset(map(statement_above, breaks)) else None

    def text_above(self, statement: Statement) -> str:
        above = statement_above(statement)
        return self.draft.text_of(*self.function.span(above)[1:]) if above else ""

    def test_in_body(self, loop: Loop, condition: Expr, mask: str) -> None:
        """The lanes that are about to leave have to be in the ballot that drops them."""
        draft, round_ = self.draft, self.prelude(loop, lambda: mask)
        if loop.kind == "do":
            check_can_end_body(draft.meaning, loop, condition)
        self.expression(condition, round_, round_.mask)
        test = round_.settle(condition)
        leave = f"{draft.style.if_(test.opposite.bare)} break;"
        lines = [*round_.lines, f"{mask} = __ballot_sync({mask}, {test.vote});", leave]
        start, end = draft.range(condition)
        if loop.kind == "for":
            start, end = draft.unit.code.rindex(";", 0, start) + 1, draft.unit.code.index(";", end)
        kept = " ".join(comment[0] for comment in comments(draft.source[start:end]) if comment[0] not in test)
        draft.replace_range(start, end, kept + ("" if loop.kind == "for" else "true"))
        extend_block(draft, loop.body, *(([], lines) if loop.kind == "do" else (lines, [])))

    def head_part(self, part: Expr | None, mask: Mask) -> None:
        """An expression before which no line can go."""
        prelude = self.prelude(self.function.body, mask)
        if part:
            self.expression(part, prelude, mask)
        if prelude.lines:
            raise Obstacle(
                "only some lanes reach it, in the head of a loop or a constructor", "move the call into the body"
            )

    def switch(self, switch: Switch, prelude: Prelude) -> None:
        draft = self.draft
        self.expression(switch.condition, prelude, prelude.mask)
        if not self.exits.splits(switch.condition):
            for case in switch.cases:
                self.block(case, prelude.mask)
            return
        subject = operand(draft, switch.condition)
        if not is_repeatable(draft, switch.condition):
            subject, declaration = saved_subject(draft, switch.condition)
            prelude.lines += declaration.split("\n")
            draft.replace(switch.condition, subject)
        labels = {case: [f"{subject} == {operand(draft, label)}" for label in case.labels] for case in switch.cases}
        falling: list[str] = []
        for case in switch.cases:
            others = (test for other in switch.cases if other is not case for test in labels[other])
            falling += [f"!({' || '.join(others) or 'false'})"] if case.is_default else labels[case]
            self.block(case, cache(partial(prelude.ballot, " || ".join(falling), switch.condition)))
            if always_jumps(case):
                falling = []
            elif case is not switch.cases[-1] and self.exits.leaving(case):
                raise Obstacle("a case both falls through and jumps", "end each case with `break`")

    def expression(self, node: Node, prelude: Prelude, mask: Mask, reach: Reach = everyone) -> None:
        """`mask` has the lanes that evaluate the node."""
        if node not in self.exits.holders:
            return
        if isinstance(node, Lambda):
            self.closure(node)
        elif condition := deciding_operand(node):
            self.expression(condition, prelude, mask, reach)
            count, split = len(prelude.lines), Split(prelude, condition, mask, reach)
            for arm, outcome in arms_of(node):
                self.expression(arm, prelude, partial(split.lanes, outcome), partial(split.reaching, outcome))
            if len(prelude.lines) > count and (
                _follows_declarator(condition) or not can_go_first(self.draft, condition, set())
            ):
                statement = statement_of(node)
                if isinstance(statement.parent, Block) and isinstance(statement, Declare) and statement.variables[1:]:
                    raise one_by_one(statement)
                raise Obstacle(
                    "the condition cannot be evaluated ahead of its statement", "keep it in a variable first"
                )
        elif isinstance(node, Call) and node not in self.exits.calls and self.draft.meaning.may_be_macro(node):
            raise Obstacle(
                f"`{node.name}` is not in view, and may be a macro that evaluates its arguments in only some lanes",
                "add its header with `-I`",
            )
        else:
            for child in node.children():
                self.expression(child, prelude, mask, reach)
            if node in self.exits.calls:
                self.sites.write(self.draft, node, mask())


def _follows_declarator(condition: Expr) -> bool:
    statement = statement_of(condition)
    return isinstance(statement, Declare) and not statement.variables[0].contains(condition)
