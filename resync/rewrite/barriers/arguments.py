"""What idle threads pass to a helper, and how the arguments of two arms become one.

Both take a `?:`, which converts its two sides to one type. That must not change a value, or the function chosen.
"""

from __future__ import annotations

from typing import NamedTuple

from resync.model.nodes import Braces, Expr
from resync.rewrite.barriers.state import State
from resync.rewrite.moves.signatures import Default
from resync.rewrite.moves.speculation import is_harmless
from resync.rewrite.text.draft import Obstacle
from resync.semantics import operations as op
from resync.semantics.code import Code
from resync.semantics.lifetimes import ends_quietly, has_blank
from resync.semantics.overloads import is_lvalue
from resync.semantics.types import (
    INT,
    LIST,
    Number,
    Pointer,
    Reference,
    Type,
    decayed,
    is_scalar,
    spelling,
    without_reference,
)

_EXACT_IN_FLOAT = 2**24


class Kind(NamedTuple):
    """What is known of an argument's type."""

    given: object = None  # equal for arguments of one type, or None
    common: str | None = None  # a cast that makes any two arguments alike, "" if none is needed, None if none would
    is_count: bool = False  # a literal that keeps its value beside any number, and lets that keep its own


def _is_count(text: str) -> bool:
    """An `int` that a `float` can hold. A suffix could make the other side unsigned."""
    return text in ("true", "false") or (text.isdecimal() and int(text) <= _EXACT_IN_FLOAT)


def can_choose(first: Kind, second: Kind) -> bool:
    return (first.common is not None and second.common is not None) or (
        first.given is not None and first.given == second.given
    )


def cast_for(kinds: list[Kind]) -> str:
    types = {kind.given for kind in kinds if not kind.is_count}
    is_agreed = sum(not kind.is_count for kind in kinds) < 2 or (len(types) == 1 and None not in types)
    return "" if is_agreed else kinds[0].common or ""


def blank_of(text: str, type_: Type) -> str:
    """A value of exactly the type that a text names."""
    return f"({text})0" if is_scalar(type_) else f"{text}()"


class Argument:
    def __init__(self, state: State, node: Expr, wanted: list[Type], picks_callee: bool) -> None:
        """`wanted` has the parameter's type in each function that may be meant."""
        self.state, self.meaning, self.node, self.wanted, self.picks_callee = (
            state,
            state.meaning,
            node,
            wanted,
            picks_callee,
        )
        self.given = self.meaning.types(node)
        self.is_bare_list = isinstance(node, Braces) and not node.type
        # The callee sees what becomes of the very place, so a copy will not do.
        is_place = any(map(is_lvalue, self.meaning.operations(node)))
        self.is_bound = is_place and any(isinstance(each, Reference) for each in wanted)

    def type_in(self, code: Code) -> Type:
        given = code.meaning(self.node).type
        return without_reference(self.wanted[0]).bare if given is LIST else decayed(given)

    @property
    def text(self) -> str:
        text = self.state.draft.text(self.node)
        return (
            f"{self.meaning.spelled(self.node, self.type_in)}{text}" if self.is_bare_list and self.stand_in() else text
        )

    @property
    def kind(self) -> Kind:
        if self.is_bare_list:
            return Kind()
        if self.is_bound:
            return Kind(("place", *self.given))
        types, wanted = [decayed(each) for each in self.given], {without_reference(each).bare for each in self.wanted}
        if self.picks_callee or len(wanted) > 1:
            return Kind(tuple(types))
        key = tuple(("*", each.to.bare) if isinstance(each, Pointer) else each for each in types)
        number = spelling(one) if isinstance(one := wanted.pop(), Number) and all(map(is_scalar, types)) else None
        return Kind(key, number and f"({number})", bool(number) and _is_count(self.state.function.text(self.node)))

    def stand_in(self) -> str | None:
        """What idle threads pass, unless they can evaluate the argument itself."""
        node, meaning, text = self.node, self.meaning, self.state.function.text(self.node)
        if not all(
            ends_quietly(code, each, node)
            for code in meaning.codes_at(node)
            for each in self.wanted
            if not isinstance(each, Reference)
        ):
            raise Obstacle(
                f"idle threads would make a copy of `{text}`, which may have effects", "take it by reference"
            )
        if self.state.idle.is_safe(node):
            return None
        effects = meaning.effects(node)
        # Copying what was never set does no harm, and an object may have no blank that could stand in for it.
        if (
            is_harmless(effects)
            and not effects.reads_memory
            and not self.is_bound
            and not all(is_scalar(decayed(each)) for each in self.given)
        ):
            return None
        if not self.is_bound and self.is_passed_plainly() and (zero := self.zero()):
            return zero
        raise Obstacle(
            f"idle threads cannot evaluate the argument `{text}`", "work it out ahead of the guard, or pass it by value"
        )

    def is_passed_plainly(self) -> bool:
        """No constructor or conversion would run on the stand-in."""
        for code, used in self.meaning.as_used(self.node):
            while isinstance(used, (op.Address, op.Temporary)):
                used = used.operands()[0]
            if (
                isinstance(used, (op.Invoke, op.Choice))
                and used is not code.meaning(self.node)
                and not self.is_bare_list
            ):
                return False
        return True

    def zero(self) -> str | None:
        codes = self.meaning.codes_at(self.node)
        types = [self.type_in(code) for code in codes]
        if all(map(self.takes_zero, types)) and not self.is_bare_list:
            return "0"
        is_blank = all(has_blank(code, type_, self.node) for code, type_ in zip(codes, types, strict=True))
        text = self.meaning.spelled(self.node, self.type_in) if is_blank else None
        return text and blank_of(text, types[0] if " " in text or "*" in text else LIST)

    def takes_zero(self, type_: Type) -> bool:
        """A narrow integer comes out of the `?:` as an `int`."""
        if isinstance(type_, Number):
            return type_.size >= INT.size or not (type_.is_floating or self.picks_callee)
        return isinstance(type_, Pointer)


def default_kind(default: Default) -> Kind:
    number = spelling(default.type.bare) if isinstance(default.type, Number) else None
    return Kind(common=f"({number})" if number else "", is_count=bool(number) and _is_count(default.text))


def default_stand_in(default: Default) -> str | None:
    """For a default argument that a call now spells out."""
    if default.is_harmless:
        return None
    if not isinstance(default.type, (Number, Pointer)):
        raise Obstacle("idle threads cannot evaluate a default argument", "pass that argument explicitly")
    return "0"
