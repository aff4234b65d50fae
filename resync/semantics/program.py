"""The way into this layer: the meaning of a project's functions, as each file sees them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from resync.model.nodes import Expr
from resync.model.project import Identity
from resync.model.survey import Survey
from resync.semantics import declarations, expressions
from resync.semantics import operations as op
from resync.semantics.clang import Clang
from resync.semantics.code import Code, Rules, code_of, walk
from resync.semantics.constants import evaluated
from resync.semantics.lookup import doubt_in
from resync.semantics.scopes import Argument, Context, Evaluated, View
from resync.semantics.signatures import generic_instance
from resync.semantics.types import Doubt, Symbol
from resync.semantics.values import read
from resync.syntax.outline import Declaration
from resync.syntax.preprocessor import Unit


class Semantics:
    def __init__(self, survey: Survey) -> None:
        self.survey, self.project = survey, survey.project
        self.clang = Clang(survey.project)
        nodes = expressions.RULES | declarations.RULES
        self._rules = Rules(nodes, declarations.variable_type, declarations.returns, self.clang)
        self.derived: dict[object, Any] = {}  # what others have worked out from it
        # While a repair is planned: the same text in each other build that may read one of some functions differently.
        self.other_builds: Callable[[set[Identity]], list[Semantics]] | None = None
        self._views: dict[Unit, View] = {}

    def view(self, unit: Unit) -> View:
        """Headers that were read for one includer see the same, so they share all that is worked out."""
        top = self.project.units[unit.includer] if unit.includer else unit
        unit = top if self.project.visible_from(top).keys() == self.project.visible_from(unit).keys() else unit
        if unit not in self._views:
            self._views[unit] = View(self.project, unit, self._evaluate)
        return self._views[unit]

    def code(self, context: Context) -> Code:
        return code_of(context, self._rules)

    def generic(self, function: Declaration) -> Code:
        """As its own file sees it, with any template arguments."""
        return self.code(generic_instance(self.view(function.unit), function))

    def _evaluate(self, context: Context, node: Expr, at: int) -> Evaluated:
        home = context
        while type(home) is Context and home.parent:
            home = home.parent
        code = self.code(home).nested(context, at)
        return Evaluated(declarations.declared_type(code, node), _argument(code, read(code.meaning(node))))


def _argument(code: Code, value: op.Operation) -> Argument:
    if isinstance(value, op.FunctionValue):
        return value.functions
    if (number := evaluated(code, value)) is not None:
        return number
    parts = walk(value)
    symbols = [each.value for each in parts if isinstance(each, op.Constant)]
    if (
        len(symbols) == 1
        and isinstance(symbols[0], Symbol)
        and all(isinstance(each, (op.Constant, op.Convert, op.Presumed)) for each in parts)
    ):
        return symbols[0]
    is_open = code.instance is not None and doubt_in(code.instance.arguments) is Doubt.OPEN
    doubt = doubt_in(tuple(symbols)) or (Doubt.OPEN if is_open else Doubt.UNRESOLVED)
    places = (each.variable for each in parts if isinstance(each, (op.Local, op.Static, op.Captured)))
    callees = (each.callee for each in parts if isinstance(each, op.Invoke))
    return Symbol((value.node, *symbols, *places, *callees), doubt)
