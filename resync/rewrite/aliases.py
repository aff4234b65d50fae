"""Which locals may be reached where their name does not stand."""

from __future__ import annotations

import re

from resync.analysis.effects import assigned_variables, exposed_variables, is_builtin
from resync.model.calls import callees
from resync.model.functions import Function, lower_expression
from resync.model.names import Names
from resync.model.nodes import (
    Assign,
    Binary,
    Braces,
    Call,
    Cast,
    Conditional,
    Expr,
    Index,
    Jump,
    Lambda,
    Member,
    Node,
    Opaque,
    Type,
    Unary,
    Variable,
)
from resync.syntax.lexing import words_in
from resync.syntax.outline import Declaration

_STORED_ADDRESS = re.compile(r"=\s*&\s*(\w+)")
_STORED_POINTER = re.compile(r"=\s*(?:&\s*|(?=\w+\s*[;+]))(\w+)")


class Aliases:
    def __init__(self, names: Names, function: Function) -> None:
        self.names, self.function = names, function
        self._pointed_at: dict[Variable, bool] = {}
        self._aliased: dict[Variable, bool] = {}

    def is_reference(self, type_: Type) -> bool:
        """Or may be one, behind an alias or a `decltype`."""
        type_ = self.names.canonical(type_, self.function)
        if type_.reference or not type_.may_be_reference:
            return type_.reference
        operand = lower_expression(type_.base.removeprefix("decltype"))
        returns = self.names.type_of(operand, self.function) if isinstance(operand, Call) else None
        return returns.reference if returns else not isinstance(operand, Binary)

    def is_object(self, node: Node) -> bool:
        type_ = self.names.type_of(node, self.function) if isinstance(node, Expr) else None
        return type_ is not None and type_.is_value and bool(self.names.classes(type_.name))

    def has_alias(self, variable: Variable) -> bool:
        """Its value may change through a pointer, a reference or a lambda."""
        if variable not in self._aliased:
            type_ = variable.type
            is_hidden_reference = not type_.reference and self.is_reference(type_)
            is_fixed = type_.is_array or (type_.const and type_.is_value)
            self._aliased[variable] = is_hidden_reference or (
                not is_fixed and (self.is_pointed_at(variable) or _is_changed_by_lambda(variable))
            )
        return self._aliased[variable]

    def is_pointed_at(self, variable: Variable) -> bool:
        """A pointer or reference to it may outlive the statement that takes it."""
        if variable not in self._pointed_at:
            self._pointed_at[variable] = any(self._is_kept(use, variable) for use in variable.uses)
        return self._pointed_at[variable]

    def _is_kept(self, place: Expr, variable: Variable) -> bool:
        holder = place.parent
        if isinstance(holder, Expr) and _names_part_of(holder, place, variable):
            return self._is_kept(holder, variable)
        match holder:
            case Unary(operator="&") | Opaque(may_write=True):
                return True
            case Variable() if self.is_reference(holder.type):
                return True
            case Jump(target=Node(parent=Lambda() as closure)):
                return self.is_reference(Type.read(closure.returns))
            case Braces():
                return self._may_decay(place, variable) or (holder.builds is not None and self._binds(holder.builds))
            case Call() if not is_builtin(holder):
                return self._may_keep(holder, place, variable)
            case Variable() | Assign(operator="") | Binary(operator="+") | Cast():
                return self._may_decay(place, variable)
        return False

    def _may_decay(self, place: Expr, variable: Variable) -> bool:
        """To a pointer, as an array does. A member whose type is not in view may be one."""
        if type_ := self.names.type_of(place, self.function):
            return type_.is_array
        holder = place.parent
        return isinstance(holder, Variable) and bool(holder.type.pointers) and not variable.type.pointers

    def _binds(self, type_: Type) -> bool:
        """Something of this type may refer to what it is made from."""
        name = self.names.canonical(type_, self.function).name
        fields = (field.type for scope in self.names.classes(name) for field in self.names.fields(scope))
        takes_address = any(map(_takes_reference, self.names.functions(name)))
        refers = type_.is_value and any(field.reference or (field.pointers and takes_address) for field in fields)
        return refers or self.is_reference(type_)

    def _may_keep(self, call: Call, given: Expr, variable: Variable) -> bool:
        """It may hand back, or put away, the address of an operand."""
        if given is not call.callee and self._binds(Type(call.name)):
            return True
        found = callees(self.names, call, self.function, {})
        if found and given is not call.callee:
            is_array = self._may_decay(given, variable)
            lent = (each for each in found if is_array or _takes_reference(each))
            return any(self._hands_out(each) or _puts_away(each, is_array) for each in lent)
        result = call.parent
        is_held = isinstance(result, Variable) and (self.is_reference(result.type) or bool(result.type.pointers))
        return any(map(self._hands_out, found)) if found else is_held

    def _hands_out(self, callee: Declaration) -> bool:
        returns = self.names.canonical(Type.read(callee.head.returns if callee.head else "auto"), self.function)
        return bool(returns.pointers) or returns.name == "auto" or self._binds(returns)


def _takes_reference(callee: Declaration) -> bool:
    return "&" in callee.code.partition("(")[2].partition("{")[0]


def _puts_away(callee: Declaration, is_pointer: bool) -> bool:
    """It assigns a parameter that is a pointer, or the address of any, to something."""
    head, _, body = callee.code.partition("{")
    stored = _STORED_POINTER if is_pointer else _STORED_ADDRESS
    return not words_in(head.partition("(")[2]).isdisjoint(stored.findall(body))


def _names_part_of(whole: Expr, place: Expr, variable: Variable) -> bool:
    match whole:
        case Index():
            return whole.base is place and variable.type.is_array
        case Member():
            return not whole.arrow
        case Conditional():
            return place is not whole.condition
        case Cast():
            return whole.type.reference
        case Binary(operator=","):
            return place is whole.right
        case Assign():
            return place is whole.target and not whole.postfix
        case Opaque():
            return not whole.may_write
    return False


def _is_changed_by_lambda(variable: Variable) -> bool:
    around = {node for use in variable.uses for node in use.ancestors() if isinstance(node, Lambda)}
    closures = (closure for closure in around if not closure.contains(variable))
    return any(variable in assigned_variables(each) or variable in exposed_variables(each) for each in closures)
