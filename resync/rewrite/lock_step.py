"""Orders the accesses of lanes that trusted lock step, with as few `__syncwarp` calls as the hazards need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from resync.analysis.effects import is_pure
from resync.analysis.geometry import WARP
from resync.analysis.hazards import Hazard
from resync.model.functions import Function
from resync.model.names import is_scalar
from resync.model.nodes import (
    Assign,
    Binary,
    Block,
    Conditional,
    Evaluate,
    Expr,
    If,
    Index,
    Jump,
    Loop,
    Node,
    Statement,
    Switch,
    Unary,
    statement_of,
    statements_in,
)
from resync.rewrite.conditions import is_repeatable, one_line, operand
from resync.rewrite.draft import Obstacle
from resync.rewrite.jumps import defer, defer_in_body, escaping, extend_block
from resync.rewrite.plan import Intent, Phase, Planner
from resync.syntax.vocabulary import PENDING_MASK

SYNC = f"__syncwarp({PENDING_MASK});"


@dataclass(eq=False)
class OrderLanes(Intent):
    phase: ClassVar[Phase] = Phase.LOCK_STEP

    @classmethod
    def plan(cls, planner: Planner, intents: Sequence[Self]) -> None:
        hazards: dict[Function, list[Hazard]] = defaultdict(list)
        for hazard in planner.analysis.hazards:
            hazards[hazard.frame.function].append(hazard)
        for function in dict.fromkeys(intent.function for intent in intents):
            planner.attempt(function, lambda: _Placement(planner, function, hazards[function]).run())  # noqa: B023


class _Placement:
    def __init__(self, planner: Planner, function: Function, hazards: list[Hazard]) -> None:
        self.analysis, self.function = planner.analysis, function
        self.draft = planner.draft(function)
        self.names = planner.survey.names(function.declaration.unit)
        if any(hazard.kind == "update" for hazard in hazards):
            raise Obstacle("lanes also race to write one cell here, which a `__syncwarp` would only hide")
        shown = {hazard.second.pointer.region for hazard in hazards if hazard.kind == "lanes"}
        self.hazards = [
            h for h in hazards if h.kind == "lanes" or (h.kind == "doubt" and h.second.pointer.region in shown)
        ]
        self.splits: dict[Statement, Assign] = {}  # load, wait, store
        self.captures: set[If] = set()  # test, wait, branch
        self.after: set[Statement] = set()
        self.before: set[Statement] = set()
        self.round_ends: set[Loop] = set()

    def run(self) -> None:
        # Inner places first: one of those often serves an outer hazard too.
        def depth(hazard: Hazard) -> tuple[int, bool, int]:
            first, second = hazard.sites
            common = hazard.loop.body if hazard.loop else _common(first, second)
            return -sum(1 for _ in common.ancestors()), hazard.loop is not None, second.start

        for hazard in sorted(self.hazards, key=depth):
            try:
                self.place(hazard)
            except Obstacle:
                if hazard.kind != "doubt":
                    raise
        self.write(self.function.body)

    def parts_lanes(self, statement: Node) -> list[Jump]:
        return [jump for jump in escaping(statement) if self.analysis.proven(jump) < WARP]

    def place(self, hazard: Hazard) -> None:
        first, second = hazard.sites
        if loop := hazard.loop:
            self.between_rounds(loop, first, second)
            return
        common = _common(first, second)
        if isinstance(common, Block):
            self.in_block(common, first, second)
        elif isinstance(common, If) and common.condition.contains(first) and not common.condition.contains(second):
            if not self.is_ordered_on_entry(common.then if common.then.contains(second) else common.otherwise, second):
                self.captures.add(common)
        elif isinstance(common, Loop) and common.body.contains(second) and not common.body.contains(first):
            if not self.is_ordered_on_entry(common.body, second):
                self.before.add(statements_in(common.body)[0])
        elif isinstance(common, Loop) and common.body.contains(first):
            self.between_rounds(common, first, second)
        elif isinstance(common, (If, Switch)):
            raise Obstacle("lanes in different arms of a branch exchange data, and nothing says which arm runs first")
        else:
            self.split(statement_of(second), second, hazard)

    def split(self, statement: Statement, store: Node, hazard: Hazard) -> None:
        if (
            not (
                isinstance(statement, Evaluate)
                and statement.expression is store
                and isinstance(store, Assign)
                and is_pure(store.target)
            )
            or hazard.first.stored is not None
        ):
            raise Obstacle("one expression both stores and loads, in a way that cannot be split")
        self.splits[statement] = store

    def is_reached_by_all(self, inner: Node, outer: Node) -> bool:
        """Every lane that runs `outer` runs `inner` too, if any of its warp does."""
        for node in inner.ancestors():
            if node is outer.parent:
                break
            if isinstance(node, (If, Switch, Loop)) and node.condition and self.analysis.proven(node.condition) < WARP:
                return False
        return not any(self.analysis.proven(jump) < WARP for jump in outer.find(Jump))

    def is_ordered_on_exit(self, statement: Node, access: Node) -> bool:
        """Within a statement, a wait for all of its lanes already follows the access."""
        for node in (access, *access.ancestors()):
            if not statement.contains(node) or node is statement.parent:
                return False
            later = (
                node.parent.statements[node.parent.statements.index(node) :]
                if isinstance(node.parent, Block) and isinstance(node, Statement) and node is not statement
                else [node]
            )
            if (
                (node in self.round_ends and node.contains(access))
                or any(each in self.after for each in later)
                or any(each in self.before or each in self.splits for each in later[1:])
            ) and self.is_reached_by_all(getattr(node, "body", node) if node in self.round_ends else node, statement):
                return True
        return False

    def is_ordered_on_entry(self, statement: Node | None, access: Node) -> bool:
        """Within a statement, a wait for all of its lanes already precedes the access."""
        own = statement_of(access)
        if not statement or not self.is_reached_by_all(own, statement):
            return False
        return own in self.before or self.splits.get(own) is access

    def has_wait(self, statements: Sequence[Statement]) -> bool:
        return any(s in self.after or s in self.before or s in self.splits or s in self.captures for s in statements)

    def in_block(self, block: Block, first: Node, second: Node) -> None:
        i, j = (next(k for k, s in enumerate(block.statements) if s.contains(site)) for site in (first, second))
        statements = block.statements
        if i >= j:
            raise Obstacle("a `goto` brings lanes back to an earlier access")
        if self.is_ordered_on_exit(statements[i], first):
            return
        stop = next((k for k in range(i, j) if self.parts_lanes(statements[k])), j)
        if stop == j and (
            self.has_wait(statements[i + 1 : j])
            or self.is_ordered_on_entry(statements[j], second)
            or statements[j] in self.before
        ):
            return
        if not any(statement in self.after for statement in statements[i : max(stop, i + 1)]):
            self.after.add(statements[max(stop - 1, i)])

    def between_rounds(self, loop: Loop, first: Node, second: Node) -> None:
        statements = statements_in(loop.body)
        jumps = self.parts_lanes(loop.body)
        if not any(jump.kind == "continue" for jump in jumps):
            i = next((k for k, s in enumerate(statements) if s.contains(first)), 0)
            stop = next((k for k in range(i, len(statements)) if self.parts_lanes(statements[k])), len(statements))
            if self.is_ordered_on_exit(statements[i], first) or self.has_wait(statements[i + 1 : stop]):
                return
            j = next((k for k, s in enumerate(statements) if s.contains(second)), -1)
            stays = not jumps and (not loop.condition or self.analysis.proven(loop.condition) >= WARP)
            if stays and j >= 0 and (self.has_wait(statements[:j]) or self.is_ordered_on_entry(statements[j], second)):
                return
            if loop.body.contains(first):
                self.after.add(statements[max(stop - 1, i)])
                return
        self.round_ends.add(loop)

    def write(self, statement: Statement) -> None:
        draft = self.draft
        before, after = [SYNC] * (statement in self.before), [SYNC] * (statement in self.after)
        if isinstance(statement, If) and self.split_outside(statement, before, after):
            return
        jumps = self.parts_lanes(statement) if after else []
        waits = (
            [*self.splits, *self.captures, *self.after, *self.before, *self.round_ends]
            if jumps or statement in self.round_ends
            else []
        )
        has_inner = any(statement.contains(each) and each is not statement for each in waits)
        for child in statement.children():
            if isinstance(child, Statement):
                self.write(child)
        if isinstance(statement, Loop) and statement in self.round_ends:
            held = [
                jump
                for jump in escaping(statement.body)
                if jump.kind == "continue" or jump in self.parts_lanes(statement.body)
            ]
            if held and has_inner:
                after = []  # the next round of planning places it, once the inner ones are written
            elif held:
                defer_in_body(draft, statement, held, [SYNC])
            else:
                extend_block(draft, statement.body, [], [SYNC])
            jumps, has_inner = (jumps, True) if held else (jumps, has_inner)
        if jumps and (has_inner or statement in self.captures):
            after = []
        elif jumps:
            declared, after = defer(draft, statement, jumps, after)
            before += declared
        if isinstance(statement, If) and statement in self.captures:
            name = draft.fresh("selected", "chosen")
            before += [*f"const bool {name} = {one_line(draft.text(statement.condition))};".split("\n"), SYNC]
            draft.replace(statement.condition, name)
        if store := self.splits.get(statement):
            type_, name, value, rest = self.halves(store)
            before += [*f"{type_} {name} = {value};".split("\n"), SYNC]
            draft.replace(store, rest)
        draft.surround(statement, before, after)

    def halves(self, store: Assign) -> tuple[str, str, str, str]:
        """The type, name and value of a temporary, and the store that is left."""
        draft = self.draft
        target, name = one_line(draft.text(store.target)), draft.fresh("next", "updated")
        type_ = self.names.type_of(store.target, self.function)
        written = self.written_type(store.target)
        if store.operator and store.value and type_ and not is_scalar(type_) and self.names.classes(type_.name):
            raise Obstacle(f"an overloaded operator of `{type_.name}` both loads and stores")
        value = one_line(draft.text(store.value)) if store.value else "1"
        if store.operator and store.value and isinstance(store.value, (Binary, Conditional, Assign)):
            value = operand(draft, store.value)
        return (
            written or "auto",
            name,
            f"{target} {store.operator} {value}" if store.operator else value,
            f"{target} = {name}",
        )

    def written_type(self, place: Expr) -> str | None:
        """The type of a cell, as the function itself spells it."""
        root = place
        while isinstance(root, Index) or (isinstance(root, Unary) and root.operator == "*"):
            root = root.base if isinstance(root, Index) else root.operand
        variable, type_ = getattr(root, "variable", None), self.names.type_of(place, self.function)
        if (
            variable
            and type_
            and type_.is_value
            and variable.type.base != "auto"
            and (variable.type.pointers or variable.type.extents or root is place)
        ):
            return str(variable.type.base)
        return type_.base if type_ and type_.is_value and is_scalar(type_) else None

    def split_outside(self, branch: If, before: list[str], after: list[str]) -> bool:
        """`if (lane < 8) s[t] += ...` waits outside its guard, which needs no mask of its own."""
        draft, statements = self.draft, statements_in(branch.then)
        if (
            branch.otherwise
            or branch.setup
            or len(statements) != 1
            or branch in self.captures
            or self.analysis.proven(branch.condition) >= WARP
        ):
            return False
        only = statements[0]
        store = self.splits.get(only)
        if (
            not store
            or only in self.after
            or not self.written_type(store.target)
            or not is_repeatable(draft, branch.condition, branch)
        ):
            return False
        type_, name, value, rest = self.halves(store)
        loaded = f"{draft.style.if_(draft.text(branch.condition))} {name} = {value};"
        draft.replace(store, rest)
        draft.surround(branch, [*before, f"{type_} {name};", *loaded.split("\n"), SYNC], after)
        return True


def _common(first: Node, second: Node) -> Node:
    return next(
        node
        for node in (first, *first.ancestors())
        if node.contains(second) and (node is second or node in second.ancestors())
    )
