"""What the threads that used to skip some code may evaluate, now that they pass through it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from resync.analysis.effects import assigned_variables, exposed_variables, is_pure, streamed
from resync.analysis.program import Analysis
from resync.model.nodes import (
    Binary,
    Braces,
    Call,
    Cast,
    Constant,
    Evaluate,
    Expr,
    Index,
    Member,
    Name,
    Node,
    Statement,
    Type,
    Unary,
    Variable,
    statement_of,
)
from resync.rewrite.aliases import Aliases

_HANDLES = {"this_thread_block", "tiled_partition", "this_grid"}


class IdleThreads:
    def __init__(self, analysis: Analysis, aliases: Aliases) -> None:
        self.analysis, self.aliases, self.names, self.function = analysis, aliases, aliases.names, aliases.function
        self.missing: set[Variable] = set()  # have no meaningful value in idle threads

    def skip(self, node: Node) -> None:
        """They do not run this, so they lack whatever it may assign."""
        self.missing |= assigned_variables(node)
        passed = {variable for variable in exposed_variables(node) if not variable.type.is_array}
        for use in node.find(Name):
            variable = use.variable
            if variable and variable in passed and (self.aliases.is_pointed_at(variable) or self.may_bind(use)):
                self.missing.add(variable)

    @contextmanager
    def having(self, variables: Iterable[Variable]) -> Iterator[None]:
        lent = self.missing.intersection(variables)
        self.missing -= lent
        yield
        self.missing |= lent

    def may_bind(self, use: Name) -> bool:
        """It may be passed by reference."""
        if isinstance(use.parent, (Binary, Index)):
            return isinstance(statement := statement_of(use), Evaluate) and use in streamed(statement)
        call = next((a for a in use.ancestors() if a in self.analysis.calls or isinstance(a, Statement)), None)
        callees = self.analysis.calls.get(call) if call else None
        if not callees or use.parent is not call:
            return True
        types = (self.names.canonical(parameter.type, callee) for callee in callees for parameter in callee.parameters)
        return any(type_.reference and not type_.const for type_ in types)

    def is_safe(self, node: Node) -> bool:
        """It has no effect, cannot fault, and reads only what they have."""
        match node:
            case Unary(operator="&"):
                return self.has_safe_address(node.operand)
            case Unary(operator="*") | Member(arrow=True):
                return False
            case Index():
                type_ = self.names.type_of(node, self.function)
                return type_ is not None and type_.is_array and self.has_safe_address(node)
            case Name(variable=Variable() as variable):
                is_in_memory = self.aliases.is_reference(variable.type) or variable.storage in ("shared", "static")
                return variable.type.is_array or not (is_in_memory or variable in self.missing)
            case Call():
                is_harmless = node.name in _HANDLES or (is_pure(node) and node.name != "__ldg")
                return is_harmless and all(map(self.is_safe, node.arguments))
            case Binary(operator="/" | "%") if not self.is_nonzero(node.right):
                return False
            case Binary() | Unary() | Cast() if any(map(self.aliases.is_object, node.children())):
                return False  # an overloaded operator may do anything
            case Braces() | Cast() if (type_ := self.names.type_of(node, self.function)) and self.is_built(type_):
                return False
        is_harmless = isinstance(node, (Binary, Cast, Unary, Braces)) or is_pure(node)
        return is_harmless and all(map(self.is_safe, node.children()))

    def is_built(self, type_: Type) -> bool:
        """By a constructor of its own."""
        return type_.is_value and bool(self.names.classes(type_.name) and self.names.functions(type_.name))

    def is_nonzero(self, node: Expr) -> bool:
        match node:
            case Name(variable=Variable() as variable):
                return variable.type.const and variable.value is not None and self.is_nonzero(variable.value)
            case Name():
                return True
            case Member():
                return self.function.text(node.base) in ("blockDim", "gridDim")
        return isinstance(node, Constant) and node.value != 0

    def has_safe_address(self, place: Expr) -> bool:
        match place:
            case Index():
                return self.is_safe(place.base) and self.is_safe(place.index)
            case Member():
                return self.is_safe(place.base) if place.arrow else self.has_safe_address(place.base)
            case Unary(operator="*"):
                return self.is_safe(place.operand)
            case Name(variable=Variable() as variable):
                is_bound_here = variable.storage == "local" and self.aliases.is_reference(variable.type)
                return not (is_bound_here and variable in self.missing)
        return isinstance(place, Name)
