"""What idle threads pass to a helper, and how the arguments of two arms become one.

Both take a `?:`, which converts its two sides to one type. That must not change a value, or the function chosen.
"""

from __future__ import annotations

from typing import NamedTuple

from resync.analysis.effects import is_builtin, is_pure, reads_memory
from resync.model.functions import Function
from resync.model.names import is_narrow, is_scalar
from resync.model.nodes import Binary, Braces, Call, Constant, Expr, Lambda, Name, Type, Unary, Variable
from resync.rewrite.barriers.state import State
from resync.rewrite.draft import Obstacle
from resync.syntax.lexing import words_in


class Kind(NamedTuple):
    """What is known of an argument's type."""

    given: object = None  # equal for arguments of one type, or None
    common: str | None = None  # a cast that makes any two arguments alike, "" if none is needed, None if none would
    is_count: bool = False  # a literal that keeps its value in any arithmetic type


def can_choose(first: Kind, second: Kind) -> bool:
    return first.common is not None or (first.given is not None and first.given == second.given)


def cast_for(kinds: list[Kind]) -> str:
    types = {kind.given for kind in kinds if not kind.is_count}
    is_agreed = sum(not kind.is_count for kind in kinds) < 2 or (len(types) == 1 and None not in types)
    return "" if is_agreed else kinds[0].common or ""


class Argument:
    def __init__(self, state: State, node: Expr, parameter: Variable, callee: Function, is_overloaded: bool) -> None:
        self.state, self.node = state, node
        names = state.names
        self.wanted = names.canonical(parameter.type, callee)
        self.given = names.type_of(node, state.function)
        words, owner = words_in(parameter.type.base), names.owner(callee.declaration)
        self.picks_callee = is_overloaded or not words.isdisjoint(("auto", *callee.template_parameters))
        is_private = any(names.is_template_parameter(w, callee) or (owner and names.member(owner, w)) for w in words)
        is_in_view = not is_private and callee.declaration.namespaces == state.function.declaration.namespaces
        # The parameter's type, as the caller can spell it.
        self.spelling = None if self.picks_callee else parameter.type.base if is_in_view else None
        if not self.picks_callee and self.wanted.is_value and is_scalar(self.wanted):
            self.spelling = self.spelling or self.wanted.base

    @property
    def text(self) -> str:
        text = self.state.draft.text(self.node)
        return f"{self.spelling}{text}" if self.is_bare_list and self.spelling and self.stand_in() else text

    @property
    def is_bare_list(self) -> bool:
        return isinstance(self.node, Braces) and not self.node.type

    @property
    def kind(self) -> Kind:
        given, wanted = self.given, self.wanted
        key = given and (given.base, given.pointers + len(given.extents))
        if self.picks_callee or self.is_bare_list:
            return Kind(key)
        if not wanted.is_value or (wanted.reference and not wanted.const):
            return Kind(key, None if wanted.name == "void" else "")
        is_count = isinstance(self.node, Constant) and self.node.value is not None and self.node.value >= 0
        return Kind(key, f"({self.spelling})" if is_scalar(wanted) else None, is_count)

    def stand_in(self) -> str | None:
        """What idle threads pass, unless they can evaluate the argument itself."""
        node, wanted, idle = self.node, self.wanted, self.state.idle
        if not wanted.reference and self.state.lifter.setups.is_copied_with_effects(wanted):
            raise Obstacle(f"idle threads would make a copy of `{self.state.function.text(node)}`, which has effects")
        if idle.is_safe(node) or (wanted.reference and idle.has_safe_address(node)):
            return None
        # Copying what was never set does no harm, and neither has a zero of its type that could be spelled.
        if isinstance(node, Lambda) and self.state.function.text(node).startswith(("[]", "[&]", "[=]")):
            return None
        if isinstance(node, Name) and wanted.is_value and not is_scalar(wanted) and not self.is_number:
            return None
        if not (wanted.reference and not wanted.const) and (zero := self.zero()):
            return zero
        raise Obstacle(f"idle threads cannot evaluate the argument `{self.state.function.text(node)}`")

    @property
    def is_number(self) -> bool:
        return self.given is not None and is_scalar(self.given)

    @property
    def may_be_enumeration(self) -> bool:
        """Enumerators pass for `int`, which a parameter of their own type would not take."""
        is_named = bool(self.spelling) and not is_scalar(self.wanted) and not self.state.names.classes(self.wanted.name)
        return is_named and self.given is not None and self.given.base == "int"

    def zero(self) -> str | None:
        given, node = self.given, self.node
        if not self.wanted.is_value or (given and not given.is_value):
            return "0"
        if given and given.base != "auto" and not self.may_be_enumeration:
            if is_scalar(given) and not (is_narrow(given) and (self.picks_callee or "half" in given.name)):
                return "0"
            return f"({given.base})0" if is_scalar(given) else f"{given.base}()"
        if self.spelling:
            return "0" if is_scalar(self.wanted) else f"{self.spelling}()"
        # Arithmetic gives no type that is narrower than that of 0.
        is_arithmetic = isinstance(node, Binary) or (isinstance(node, Unary) and node.operator in "-~")
        return "0" if is_arithmetic or (isinstance(node, Call) and is_builtin(node)) else None


def default_stand_in(value: Expr, type_: Type) -> str | None:
    """For a default argument that a call now spells out."""
    is_blank_object = isinstance(value, Call) and not value.arguments and value.name == type_.name
    if is_blank_object or (is_pure(value) and not reads_memory(value)):
        return None
    if not is_scalar(type_):
        raise Obstacle("idle threads cannot evaluate a default argument")
    return "0"
