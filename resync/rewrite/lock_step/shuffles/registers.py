"""Chooses the variable that stands for a lane's own cell."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from resync.analysis.events import Access
from resync.analysis.interpret.exact import Named, Unseen, may_be_anywhere
from resync.model.nodes import Assign, Block, Declare, Evaluate, Expr, If, Name, Node, Statement, Variable
from resync.rewrite.lock_step.shuffles.folds import Fold, Instance, NoFold, squeezed
from resync.rewrite.lock_step.shuffles.passes import is_same
from resync.semantics.types import INT, Number, Type


class Register(NamedTuple):
    type: str
    mirror: Variable | None  # a local that holds what the cell does, as in `v[t] = sum = sum + v[t + 8]`


def choose_register(fold: Fold) -> Register:
    meaning, own = fold.meaning, fold.own
    written = (name.variable.type.base for name in own.find(Name)[:1] if name.variable)
    type_ = meaning.spelled(own, lambda code: code.meaning(own).type.bare, *written)
    types = [each.bare for each in meaning.types(own)]
    is_alike = all(
        [each.bare for each in meaning.types(n)] == types
        for n in (*fold.own_nodes, *fold.neighbours)
        if isinstance(n, Expr)
    )
    if not type_ or not all(map(_can_be_shuffled, types)) or not is_alike:
        raise NoFold
    stores = sorted((each for each in fold.own_nodes if isinstance(each.parent, Assign)), key=lambda each: each.start)
    mirror = next(filter(None, (_mirrored(each.parent) for each in stores)), None)
    return Register(type_, mirror if mirror and _Mirror(fold, mirror).holds(types) else None)


def _can_be_shuffled(type_: Type) -> bool:
    return isinstance(type_, Number) and type_.size in (INT.size, 2 * INT.size)


def _mirrored(store: Node | None) -> Variable | None:
    """The local of `cell = local = value`, or of `cell = local`."""
    inner = store.value if isinstance(store, Assign) and not store.operator else None
    local = inner.target if isinstance(inner, Assign) else inner
    return local.variable if isinstance(local, Name) else None


def _store_after(update: Assign) -> Node | None:
    """What holds the update of a local, or else what the next statement evaluates."""
    statement = update.parent
    if not isinstance(statement, Evaluate) or type(statement.parent) is not Block:
        return statement
    following = statement.parent.statements[statement.parent.statements.index(statement) + 1 :]
    store = following[0].expression if following and isinstance(following[0], Evaluate) else None
    return store if isinstance(store, Assign) and isinstance(store.value, Name) else None


class _Mirror:
    def __init__(self, fold: Fold, variable: Variable) -> None:
        self.fold, self.variable, self.meaning = fold, variable, fold.meaning
        # A `volatile` pointer often gives the cell a second spelling.
        named = (
            (each, one) for one in fold.instances for each in one.whole.recording.events if isinstance(each, Named)
        )
        own = (each.node for each, one in named if each.frame is one.whole.frame and is_same(each.pointer, one.own))
        self.texts = {squeezed(fold.function, each) for each in own}

    def holds(self, types: list[Type]) -> bool:
        """Some earlier statement makes the two equal, and from there on neither changes without the other."""
        fold, variable = self.fold, self.variable
        anchor = next(filter(self.equates, _dominators(fold.statements[0])), None)
        if not anchor or self.meaning.types(variable) != types or self.meaning.is_pointed_at(variable):
            return False
        uses = (use for use in variable.uses if anchor.end <= use.start < fold.statements[-1].end)
        return all(map(self.keeps_in_step, uses)) and all(self.stores_in_step(anchor, each) for each in fold.instances)

    def is_own(self, node: Node | None) -> bool:
        return node is not None and squeezed(self.fold.function, node) in self.texts

    def is_paired(self, store: Node | None) -> bool:
        if not isinstance(store, Assign) or not self.is_own(store.target) or _mirrored(store) is not self.variable:
            return False
        can_go = isinstance(store.parent, Evaluate) and type(store.parent.parent) is Block
        return can_go or not isinstance(store.value, Name)

    def equates(self, statement: Statement) -> bool:
        if isinstance(statement, Declare):
            value = self.variable.value if statement.variables[-1:] == [self.variable] else None
            return self.is_own(value.target if isinstance(value, Assign) and not value.operator else value)
        store = statement.expression if isinstance(statement, Evaluate) else None
        if not isinstance(store, Assign) or store.operator:
            return False
        sides = (store.target, store.value)
        has_local = any(isinstance(each, Name) and each.variable is self.variable for each in sides)
        return self.is_paired(store) or (has_local and any(map(self.is_own, sides)))

    def keeps_in_step(self, use: Name) -> bool:
        if isinstance(use.parent, Assign) and use is use.parent.target:
            return self.is_paired(_store_after(use.parent))
        return use.parent is not None and self.variable not in self.meaning.effects(use.parent).writes

    def stores_in_step(self, anchor: Statement, instance: Instance) -> bool:
        whole, own = instance
        earlier = [
            each for each in whole.recording.passes[anchor] if each.frame is whole.frame and each.last < whole.first
        ]
        if not earlier or not any(is_same(each.pointer, own) for each in earlier[-1].find(Access)):
            return False
        for event in whole.recording.events[earlier[-1].last : whole.last]:
            if isinstance(event, Unseen) and event.writes:
                return False
            if isinstance(event, Access) and event.stored is not None:
                is_paired = event.frame is whole.frame and self.is_paired(event.node)
                is_near = event.pointer.region is own.region or may_be_anywhere(event.pointer.region)
                if (is_near or is_paired) and not (is_paired and is_same(event.pointer, own)):
                    return False
        return True


def _dominators(statement: Statement) -> Iterator[Statement]:
    """The statements that have just run once when it starts, the latest first."""
    node: Node = statement
    while isinstance(parent := node.parent, If) or type(parent) is Block:
        if isinstance(parent, Block):
            yield from reversed([each for each in parent.statements if each.end <= node.start])
        node = parent
