"""Writes a fold with shuffles. Their masks are left pending, for the next phase to work out."""

from __future__ import annotations

import re

from resync.model.nodes import (
    Assign,
    Binary,
    Block,
    Call,
    Conditional,
    Declare,
    Evaluate,
    Expr,
    If,
    Name,
    Node,
    Statement,
    statement_of,
)
from resync.rewrite.lock_step.shuffles.folds import Fold, NoFold
from resync.rewrite.lock_step.shuffles.lanes import Direction, Lanes, Shuffle
from resync.rewrite.lock_step.shuffles.registers import Register
from resync.rewrite.moves.conditions import operand, tests_above
from resync.rewrite.text.draft import Draft
from resync.rewrite.text.guards import one_line
from resync.rewrite.text.rows import put_in_row
from resync.semantics import operations as op
from resync.syntax.lexing import comments
from resync.syntax.vocabulary import PENDING_MASK

_DIRECTIVE = re.compile(r"(?m)^\s*#(?!\s*pragma)")


def write_fold(draft: Draft, fold: Fold, lanes: Lanes, register: Register, is_stored: bool) -> None:
    """`is_stored` says whether the cells are read again."""
    function = fold.function
    first, end = fold.statements[0], function.span(fold.statements[-1]).end
    start = function.span(first).start
    if isinstance(first.parent, If) and "#" in draft.source[function.span(first.parent).start : start]:
        raise NoFold  # a brace would come between a pragma and its loop
    is_lent = any(_is_lent(fold, node) for node in fold.neighbours if node not in lanes.shuffles)
    # A `volatile` cell and a plain variable may not fit one template parameter.
    if (
        _DIRECTIVE.search(draft.source, start, end)
        or draft.gotos
        or (is_lent and not register.mirror and _is_deduced(fold))
    ):
        raise NoFold
    _Writer(draft, fold, lanes, register).write(is_stored)


def _is_lent(fold: Fold, node: Node) -> bool:
    """A reference is bound to it."""
    return isinstance(node, Expr) and any(isinstance(used, op.Address) for _, used in fold.meaning.as_used(node))


def _is_deduced(fold: Fold) -> bool:
    calls = (node.parent for node in fold.neighbours if isinstance(node.parent, Call))
    callees = [fold.meaning.callees(call) for call in calls]
    return any(not found or any(each.head.template_parameters for each in found) for found in callees)


class _Writer:
    def __init__(self, draft: Draft, fold: Fold, lanes: Lanes, register: Register) -> None:
        self.draft, self.fold, self.lanes, self.register = draft, fold, lanes, register
        self.cell = self.text(fold.own)
        self.array = next((each.text for each in fold.own.find(Name) if each.text.isidentifier()), "cell")
        self.declared: dict[str, Statement] = {}  # the latest declaration of each temporary
        self.temporaries: list[str] = []
        # A helper that makes a single step has no use for a variable.
        self.is_alone = fold.statements == fold.steps and len(fold.steps) == 1 and not register.mirror
        self.name = register.mirror.name if register.mirror else self.cell if self.is_alone else self.new_name()

    def new_name(self) -> str:
        is_scan = all(each.direction is Direction.UP for each in self.lanes.shuffles.values())
        wishes = ("prefix", "scanned") if is_scan else ("partial", "reduced")
        return self.as_before(wishes[0]) or self.draft.fresh_before(
            self.fold.statements[0], *wishes, f"own_{self.array}"
        )

    def as_before(self, name: str) -> str | None:
        """Like folds read alike, so a name that the function has only for locals of other blocks will do again."""
        function, home = self.fold.function, self.fold.statements[0].parent or self.fold.function.body
        scopes = function.names.get(name, ())
        is_apart = all(each.end <= home.start or home.end <= each.start for each in scopes)
        is_free = (
            name not in function.outside_names and name not in self.temporaries and not self.draft.has_conditionals
        )
        return name if scopes and is_apart and is_free else None

    def text(self, node: Node) -> str:
        """As it is written, in a macro's argument too."""
        spelling = self.fold.function.expansion.spelling(node.start, node.end)
        if spelling and not spelling.macro:
            return one_line(self.draft.source[spelling.span.start : spelling.span.end])
        return one_line(self.draft.text(node))

    def put(self, node: Node, text: str) -> None:
        spelling = self.fold.function.expansion.spelling(node.start, node.end)
        if spelling and not spelling.macro:
            self.draft.edit_at(spelling.span, text)
        else:
            self.draft.replace(node, text)

    def write(self, is_stored: bool) -> None:
        draft, fold, first = self.draft, self.fold, self.fold.statements[0]
        guard = self.lanes.store_guard
        store = f"{draft.style.if_(self.text(guard)) + ' ' if guard else ''}{self.cell} = {self.name};"
        is_new = not self.register.mirror and not self.is_alone
        is_opened = is_new and self.open_with(first)
        opening = [f"{self.register.type} {self.name} = {self.cell};"] * (is_new and not is_opened)
        has_store = is_stored and self.ends_in_copy()
        closing = [store] * (is_stored and not self.is_alone and not has_store)
        around: dict[Statement, tuple[list[str], list[str]]] = {}
        for step in fold.steps[is_opened : len(fold.steps) - has_store]:
            lines = self.write_step(step)
            if not put_in_row(draft, step, lines, []):
                around[step] = lines, []
        around.setdefault(first, ([], []))[0][:0] = opening
        around.setdefault(fold.statements[-1], ([], []))[1].extend(closing)
        for statement in sorted(around, key=lambda each: (each.end, -each.start)):  # the inner first
            draft.surround(statement, *around[statement])

    def ends_in_copy(self) -> bool:
        """Its last statement is `cell = mirror;`, which can stay as it is."""
        last = self.fold.statements[-1]
        store = last.expression if isinstance(last, Evaluate) and self.register.mirror else None
        return isinstance(store, Assign) and isinstance(store.value, Name)

    def open_with(self, first: Statement) -> bool:
        """A first step that makes no shuffle can declare the variable."""
        store = first.expression if isinstance(first, Evaluate) else None
        if not isinstance(store, Assign) or store.target not in self.fold.own_nodes or not store.value:
            return False
        if any(first.contains(node) for node in self.lanes.shuffles) or store.value.find(Assign):
            return False
        draft = self.draft
        value = (
            f"{self.cell} {store.operator} {operand(draft, store.value)}" if store.operator else draft.text(store.value)
        )
        draft.replace(store, f"{self.register.type} {self.name} = {value}")
        return True

    def write_step(self, step: Statement) -> list[str]:
        """Gives the lines that go before it."""
        fold, lines, kept = self.fold, list[str](), self.kept_of(step)
        nodes = [node for node in self.lanes.shuffles if fold.neighbours[node] is step]
        values = {node: self.shuffled(node) for node in nodes}
        names: dict[str, str] = {}
        for node, value in values.items():
            shuffle = self.lanes.shuffles[node]
            is_plain = not shuffle.is_padded and not shuffle.loads_from
            is_bare = is_plain and isinstance(kept, (Evaluate, Declare)) and not tests_above(node)
            if is_bare and list(values.values()).count(value) == 1 and not _is_lent(fold, node):
                self.put(node, value)
                continue
            if value not in names:
                names[value] = self.temporary(len(names), shuffle)
                lines.append(self.assignment(step, names[value], value))
                if shuffle.is_padded:
                    low = self.draft.style.if_(f"threadIdx.x % 32 < {self.distance(shuffle, is_operand=True)}")
                    lines.append(f"{low} {names[value]} = {self.text(node)};")
            self.put(node, names[value])
        for node in () if self.is_alone else (each for each in fold.own_nodes if step.contains(each)):
            self.replace_own(node)
        if kept is not step:
            self.draft.replace(step, self.draft.text(kept))
        return lines

    def kept_of(self, step: Statement) -> Statement:
        """Its body, if the guard can go and takes no comment along."""
        if not isinstance(step, If) or step not in self.lanes.unguarded:
            return step
        start, end = self.draft.range(step)
        return step if comments(self.draft.source[start:end]) else step.then

    def replace_own(self, node: Node) -> None:
        store = node.parent
        if self.register.mirror and isinstance(store, Assign) and node is store.target and store.value:
            if isinstance(store.value, Name):
                self.draft.remove(statement_of(store))
            else:
                self.draft.replace_range(*self.up_to_value(store), "")
        else:
            self.put(node, self.name)

    def up_to_value(self, store: Assign) -> tuple[int, int]:
        """The `cell = ` of a store."""
        draft, text = self.draft, self.fold.function.expansion.text
        sign = text.index("=", store.target.end)
        end = draft.range_of(sign, sign + 1)[1]
        return draft.range(store)[0], len(draft.source) - len(draft.source[end:].lstrip(" \t"))

    def distance(self, shuffle: Shuffle, is_operand: bool = False) -> str:
        given, text = shuffle.distance, self.text(shuffle.distance)
        return f"({text})" if is_operand and isinstance(given, (Binary, Conditional)) else text

    def shuffled(self, node: Node) -> str:
        shuffle = self.lanes.shuffles[node]
        call = f"{shuffle.direction.value}({PENDING_MASK}, {self.name}, {self.distance(shuffle)})"
        if not shuffle.loads_from:
            return call
        return f"{self.distance(shuffle, is_operand=True)} < {shuffle.loads_from} ? {call} : {self.text(node)}"

    def temporary(self, index: int, shuffle: Shuffle) -> str:
        if index == len(self.temporaries):
            wish = {Direction.UP: "below", Direction.DOWN: "above", Direction.ACROSS: "partner"}[shuffle.direction]
            self.temporaries.append(self.as_before(wish) or self.draft.fresh(wish, "neighbour", f"{self.array}_{wish}"))
        return self.temporaries[index]

    def assignment(self, step: Statement, name: str, value: str) -> str:
        earlier = self.declared.get(name)
        if earlier and isinstance(earlier.parent, Block) and earlier.parent.contains(step):
            return f"{name} = {value};"
        self.declared[name] = step
        return f"{self.register.type} {name} = {value};"
