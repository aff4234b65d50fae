"""Writes the waits that were placed. Their masks are left pending, for the next phase to work out."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from resync.model.functions import Function
from resync.model.nodes import (
    Assign,
    Block,
    Braces,
    Call,
    Constant,
    Evaluate,
    Expr,
    If,
    Jump,
    Lambda,
    Loop,
    Name,
    Node,
    Statement,
    statements_in,
    variables_named,
)
from resync.rewrite.lock_step.objects import is_built_in, updates_object
from resync.rewrite.lock_step.placement import Placement
from resync.rewrite.moves.conditions import is_repeatable, operand, test_of, wishes
from resync.rewrite.moves.jumps import defer, defer_in_body, escaping
from resync.rewrite.moves.setups import without_setups
from resync.rewrite.plan import Planner
from resync.rewrite.text.blocks import extend_block
from resync.rewrite.text.draft import Obstacle, blaming
from resync.rewrite.text.guards import one_line
from resync.rewrite.text.rows import has_room, is_changed_step, put_in_row, surround_in_row
from resync.semantics.types import Unknown, is_scalar
from resync.syntax.primitives import Arrival
from resync.syntax.vocabulary import PENDING_MASK

SYNC = f"__syncwarp({PENDING_MASK});"
_TEMPORARIES = ("next", "updated", "incoming", "loaded")


class _Temporary(NamedTuple):
    name: str
    declared_before: Statement


class Writer:
    def __init__(self, planner: Planner, function: Function, waits: Placement) -> None:
        self.function, self.waits = function, waits
        self.draft = planner.draft(function)
        self.meaning = self.draft.meaning
        self.places = {*waits.splits, *waits.captures, *waits.after, *waits.before, *waits.round_ends}
        self.above = {node for place in self.places for node in place.ancestors()}
        self.temporaries: dict[str, _Temporary] = {}  # the latest of each type

    def write(self, statement: Statement) -> None:
        if statement not in self.places and statement not in self.above:
            return
        draft, waits = self.draft, self.waits
        before, after = [SYNC] * (statement in waits.before), [SYNC] * (statement in waits.after)
        if isinstance(statement, If) and self.split_outside(statement, before, after):
            return
        for inner in _statements_inside(statement):
            self.write(inner)
        # Jumps cannot be held back around other changes, so such a wait is left to the next round.
        is_busy = statement in self.above or statement in waits.captures
        if isinstance(statement, Loop) and statement in waits.round_ends:
            is_busy |= self.end_round(statement)
        jumps = waits.parts_lanes(statement) if after else []
        if jumps and is_busy:
            after = []
        elif jumps:
            declared, after = defer(draft, statement, jumps, after)
            before += declared
        if isinstance(statement, If) and statement in waits.captures:
            before += self.capture(statement)
        if store := waits.splits.get(statement):
            with blaming(self.function, statement):
                before += [*self.load_of(statement, store).split("\n"), SYNC]
        surround_in_row(draft, statement, before, after)

    def end_round(self, loop: Loop) -> bool:
        """Says whether there are jumps in the way."""
        parting = self.waits.parts_lanes(loop.body)
        held: list[Jump] = [jump for jump in escaping(loop.body) if jump.kind == "continue" or jump in parting]
        if not held:
            extend_block(self.draft, loop.body, [], [SYNC])
        elif loop not in self.above:
            defer_in_body(self.draft, loop, held, [SYNC])
        return bool(held)

    def capture(self, branch: If) -> list[str]:
        if branch.setup:
            raise without_setups(self.waits.captures)
        name = self.draft.fresh_before(branch, *wishes(branch.condition))
        test = f"const bool {name} = {test_of(self.draft, branch.condition).bare};"
        self.draft.replace(branch.condition, name)
        return [*test.split("\n"), SYNC]

    def load_of(self, place: Statement, store: Assign) -> str:
        """Make a store take its value from a variable. Gives what sets that variable."""
        draft, inner = self.draft, store.value
        target = one_line(draft.text(store.target))
        if load := self.load_into_local(store):
            return load
        if updates_object(self.meaning, store) and inner:
            type_ = self.written_type(store.target) or "auto"
            name, is_new = self.temporary(self.function.text(store.target) if type_ == "auto" else type_, place)
            update = f"{name} {store.operator}= {one_line(draft.text(inner))};"
            draft.replace(store, f"{target} = {name}")
            return f"{f'{type_} ' * is_new}{name} = {target};\n{update}"
        declared, name, value = self.split(place, store)
        return f"{declared}{name} = {value};"

    def load_into_local(self, store: Assign) -> str | None:
        draft, inner = self.draft, store.value
        if store.operator or not isinstance(inner, Assign) or not self.is_kept_in_local(inner, store):
            return None
        load = f"{one_line(draft.text(inner))};"
        draft.replace(store, f"{one_line(draft.text(store.target))} = {draft.text(inner.target)}")
        return load

    def is_kept_in_local(self, inner: Assign, store: Assign) -> bool:
        """`s[t] = sum = sum + s[t + 16]` needs no temporary."""
        variable = inner.target.variable if isinstance(inner.target, Name) else None
        if not variable or not inner.value or variable in variables_named(store.target):
            return False
        return (
            variable.storage in ("local", "parameter")
            and variable in self.meaning.effects(inner).writes
            and (is_built_in(self.meaning, inner) or not self.meaning.effects(inner).writes_memory)
        )

    def split(self, place: Statement, store: Assign) -> tuple[str, str, str]:
        """Make a store take its value from a temporary. Gives its type if it is new, its name, and its value."""
        draft = self.draft
        target = one_line(draft.text(store.target))
        if store.operator:
            value = f"{target} {store.operator} {operand(draft, store.value) if store.value else 1}"
        else:
            assert store.value
            value = one_line(draft.text(store.value))
        type_ = self.type_of_value(store)
        if not type_ and isinstance(store.value, Braces) and not store.value.type:
            raise Obstacle(f"the type of `{target}` cannot be spelled out", "name the type in front of the braces")
        # Values that differ only in their integers have one type, whatever that is.
        name, is_new = self.temporary(type_ or re.sub(r"\s|\b[1-9]\d?\b", "", value), place)
        draft.replace(store, f"{target} = {name}")
        return f"{type_ or 'auto'} " * is_new, name, value

    def temporary(self, type_: str, place: Statement, *wishes: str) -> tuple[str, bool]:
        """A name for a value of a type, and whether it has to be declared here."""
        latest = self.temporaries.get(type_)
        is_visible = False
        if latest:
            scope = latest.declared_before.parent
            is_visible = isinstance(scope, Block) and scope.contains(place)
            if is_visible and self.is_plain_path(latest.declared_before, place):
                return latest.name, False
        name = latest.name if latest and not is_visible else self.draft.fresh(*(wishes or _TEMPORARIES))
        self.temporaries[type_] = _Temporary(name, place)
        return name, True

    def is_plain_path(self, first: Statement, second: Statement) -> bool:
        """No `#if` and no lambda comes between the two."""
        draft = self.draft
        if any(isinstance(node, Lambda) and not node.contains(first) for node in second.ancestors()):
            return False
        if not draft.has_conditionals:
            return True
        return not re.search(r"#\s*(?:el|endif)", draft.source[draft.range(first)[0] : draft.range(second)[0]])

    def written_type(self, place: Expr) -> str | None:
        """The type of a cell, as the function itself spells it."""
        written = (name.variable.type.base for name in place.find(Name)[:1] if name.variable)
        return self.meaning.spelled(place, lambda code: code.meaning(place).type.bare, *written)

    def type_of_value(self, store: Assign) -> str | None:
        """That of the cell, unless converting the value ahead of the store could mean something else."""
        given = self.meaning.types(store.value or store.target)
        pairs = zip(self.meaning.types(store.target), given, strict=True)
        is_alike = all(
            cell.bare is value.bare or isinstance(value, Unknown) or (is_scalar(cell) and is_scalar(value))
            for cell, value in pairs
        )
        return self.written_type(store.target) if is_alike or store.operator else None

    def split_outside(self, branch: If, before: list[str], after: list[str]) -> bool:
        """`if (lane < 8) s[t] += ...` waits outside its guard, which needs no mask of its own."""
        draft, waits = self.draft, self.waits
        if branch.otherwise or branch.setup or branch in waits.captures or not waits.splits_lanes(branch.condition):
            return False
        statements = statements_in(branch.then)
        store = waits.splits.get(statements[0]) if statements else None
        if not (self.can_leave_guard(store, statements) if store else self.is_load_then_store(statements)):
            return False
        declared = [] if is_repeatable(draft, branch.condition, [branch]) else self.keep_guard(branch)
        load = self.take_load(branch, store, declared)
        for barrier in statements[1:] if store else ():
            draft.remove(barrier)
            after = [SYNC]
        before += [SYNC] * (statements[0] in waits.before and not before)
        loaded = f"{draft.style.if_(draft.text(branch.condition))} {load}"
        if is_changed_step(draft, branch) and has_room(f"{loaded} {SYNC}") and has_room(draft.text(branch)):
            self.write_rows(branch, [*before, *declared], f"{loaded} {SYNC}", after)
        else:
            draft.surround(branch, [*before, *declared, *loaded.split("\n"), SYNC], after)
        return True

    def take_load(self, step: If, store: Assign | None, declared: list[str]) -> str:
        """Out of a step, which is left with its store."""
        if not store:
            first = statements_in(step.then)[0]
            load = one_line(self.draft.text(first))
            self.draft.remove(first)
            return load
        if into_local := self.load_into_local(store):
            return into_local
        type_, name, value = self.split(step, store)
        declared += [f"{type_}{name};"] * bool(type_)
        return f"{name} = {value};"

    def is_load_then_store(self, statements: Sequence[Statement]) -> bool:
        """`sum += s[t - 8]; s[t] = sum;` with a wait between, and nothing else to see to."""
        if len(statements) != 2 or not all(isinstance(each, Evaluate) for each in statements):
            return False
        load, store = statements
        (_, start, _), (_, _, end) = map(self.function.span, statements)
        is_plain = not re.search(r"//|/\*|#", self.draft.source[start:end]) and not self.function.expansion.trail(
            load.start
        )
        is_alone = load not in self.waits.before and store not in self.places and self.above.isdisjoint(statements)
        return load in self.waits.after and is_alone and is_plain

    def keep_guard(self, step: If) -> list[str]:
        """Steps that follow each other share one flag."""
        name, is_new = self.temporary("a guard", step, "takes_part", *wishes(step.condition))
        test = f"{'bool ' * is_new}{name} = {test_of(self.draft, step.condition).bare};"
        self.draft.replace(step.condition, name)
        return test.split("\n")

    def write_rows(self, step: If, above: list[str], load: str, after: list[str]) -> None:
        """One for the whole step, or else one for its load and one for its store."""
        if not put_in_row(self.draft, step, [load], after):
            above = [*above, load]
            surround_in_row(self.draft, step, [], after)
        self.draft.surround(step, above)

    def can_leave_guard(self, store: Assign, statements: Sequence[Statement]) -> bool:
        first, *rest = statements
        if first in self.waits.after and not rest:
            return False
        if rest[1:] or not all(map(self.is_warp_barrier, rest)) or updates_object(self.meaning, store):
            return False
        is_plain = self.meaning.is_always(store.target, lambda type_: is_scalar(type_) or isinstance(type_, Unknown))
        return is_plain and bool(self.type_of_value(store))

    def is_warp_barrier(self, statement: Statement) -> bool:
        call = statement.expression if isinstance(statement, Evaluate) else None
        if not isinstance(call, Call) or not (row := self.meaning.primitive(call)):
            return False
        return row.orders and row.arrives is Arrival.MASK and all(isinstance(mask, Constant) for mask in call.arguments)


def _statements_inside(node: Node) -> list[Statement]:
    """Those directly inside it, and the bodies of its lambdas."""
    found: list[Statement] = []
    for child in node.children():
        found += [child] if isinstance(child, Statement) else _statements_inside(child)
    return found
