"""The meaning of the code in one context, worked out as it is asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, NamedTuple, Protocol

from resync.model.nodes import Node, Variable
from resync.semantics.operations import Operation
from resync.semantics.scopes import Context, Instance
from resync.semantics.types import Type
from resync.syntax.outline import Declaration


class Oracle(Protocol):
    """A compiler, for what resync's own lookup leaves unresolved. None means that it cannot be trusted here."""

    def type_of(self, instance: Instance, node: Node) -> Type | None: ...

    def callee_of(self, instance: Instance, call: Node) -> Declaration | None: ...

    def is_plain_data(self, instance: Instance, variable: Variable) -> bool | None: ...


class Rules(NamedTuple):
    """How each kind of node is given its meaning. The rules use each other, so they find each other here."""

    nodes: Mapping[type[Node], Callable[[Code, Any], Operation]]
    variable_type: Callable[[Code, Variable], Type]
    returns: Callable[[Code], Type]
    oracle: Oracle


class Code:
    def __init__(self, context: Context, rules: Rules) -> None:
        self.context, self.view, self.rules = context, context.view, rules
        self.instance = context if isinstance(context, Instance) else None
        self.used: dict[Node, Operation] = {}  # each expression with the conversion that its place demands
        self.known: dict[object, Any] = {}
        self.element: int | None = None  # of the packs that are being expanded
        self._meanings: dict[Node, Operation] = {}
        self._at: int | None = None

    def of(self, context: Context) -> Code:
        return code_of(context, self.rules)

    def nested(self, context: Context | None = None, at: int | None = None, element: int | None = None) -> Code:
        """For nodes that mean something else each time: a pack's pattern, or text from outside the function."""
        code = copy(self)
        code.context, code._meanings, code.used = context or self.context, {}, {}
        code._at, code.element = self._at if at is None else at, self.element if element is None else element
        return code

    def at(self, node: Node) -> int:
        """Where the names in a node are looked up."""
        return (node.start if self.instance else 0) if self._at is None else self._at

    def meaning(self, node: Node) -> Operation:
        """Of an expression, a declarator, or a statement that has no others in it."""
        found = self._meanings.get(node)
        if found is None:
            found = self._meanings[node] = self.rules.nodes[type(node)](self, node)
        return found

    def foreign(self, site: Node, make: Callable[[Code], Operation]) -> Operation:
        """What `make` gives for an expression that is written elsewhere, as if all of it stood at a site."""
        operation = make(self.nested(at=0))
        for each in walk(operation):
            each.node = site
        return operation

    def variable_type(self, variable: Variable) -> Type:
        if variable not in self.known:
            self.known[variable] = self.rules.variable_type(self, variable)
        found: Type = self.known[variable]
        return found

    @property
    def returns(self) -> Type:
        return self.rules.returns(self)


def code_of(context: Context, rules: Rules) -> Code:
    code: Code | None = context.known.get(Code)
    if code is None:
        code = context.known[Code] = Code(context, rules)
    return code


def walk(operation: Operation) -> list[Operation]:
    found, seen = [operation], {operation}
    for each in found:
        new = [operand for operand in each.operands() if operand not in seen]
        seen.update(new)
        found += new
    return found
