"""Asks libclang what resync's own lookup leaves unresolved.

libclang has no headers but our prelude, and reads the same `#if` arms as resync. It is trusted function by function,
where it reports no error. An instance of a template is found through the call that leads to it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeVar

from resync.model.nodes import Call, Node, Variable
from resync.model.project import Project
from resync.semantics.lookup import doubt_in
from resync.semantics.names import text_type
from resync.semantics.scopes import Instance
from resync.semantics.types import Doubt, Type
from resync.syntax.clang import Translation
from resync.syntax.outline import Declaration
from resync.syntax.preprocessor import Unit

T = TypeVar("T")


class Clang:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.tally = Counter[str]()  # of what was asked, and what answered
        self._translations: dict[Unit, Translation] = {}

    def type_of(self, instance: Instance, node: Node) -> Type | None:
        """Of a variable, or of what a call returns."""
        cursor = self._cursor(instance, node)
        if cursor is not None and not isinstance(node, Variable):
            cursor = cursor.referenced
        written = (
            cursor and (cursor.type if isinstance(node, Variable) else cursor.result_type).get_canonical().spelling
        )
        type_ = text_type(instance.view.context(()), written) if written else None
        return self._count("types", None if not type_ or doubt_in(type_) else type_)

    def callee_of(self, instance: Instance, call: Node) -> Declaration | None:
        cursor = self._cursor(instance, call)
        callee = cursor and cursor.referenced
        if callee is None:
            return self._count("overloads", None)
        path, offset = self._translation(instance).written_at((callee.get_definition() or callee).location.offset)
        functions = instance.view.functions("".join(callee.spelling.split()))
        found = [each for each in functions if each.unit.path == path and each.start <= offset < each.end]
        return self._count("overloads", found[0] if len(found) == 1 else None)

    def is_plain_data(self, instance: Instance, variable: Variable) -> bool | None:
        cursor = self._cursor(instance, variable)
        return self._count("triviality", cursor and bool(cursor.type.get_canonical().is_pod()))

    def _count(self, question: str, answer: T | None) -> T | None:
        self.tally.update([f"{question} asked", *([f"{question} answered"] if answer is not None else [])])
        return answer

    def _translation(self, instance: Instance) -> Translation:
        unit = instance.view.unit
        if unit not in self._translations:
            top = self.project.units[unit.includer] if unit.includer else unit
            self._translations[unit] = Translation(top, self.project.units, self.project.flags(top.path))
        return self._translations[unit]

    def _cursor(self, instance: Instance, node: Node) -> Any:
        function = self._function(instance)
        if function is None:
            return None
        start, end = (
            (node.name_start, node.name_start + len(node.name))
            if isinstance(node, Variable)
            else (node.start, node.end)
        )
        spelling = instance.signature.expansion.spelling(start, end) if start < end else None
        if not spelling or spelling.macro or spelling.trail:
            return None
        span = self._translation(instance).read_at(spelling.span)
        return next((each for each in self._inside(instance, function) if _stands_for(each, node, span)), None)

    def _inside(self, instance: Instance, function: Any) -> list[Any]:
        if self._inside not in instance.known:
            instance.known[self._inside] = list(_declarations_and_calls(function))
        found: list[Any] = instance.known[self._inside]
        return found

    def _function(self, instance: Instance) -> Any:
        if self._function not in instance.known:
            instance.known[self._function] = None  # for a function that leads to itself
            instance.known[self._function] = self._find_function(instance)
        return instance.known[self._function]

    def _find_function(self, instance: Instance) -> Any:
        if instance.closure:
            is_generic = any(each.type.base == "auto" for each in instance.closure.node.parameters)
            return None if is_generic else self._function(instance.closure.home)
        arguments = (instance.arguments, instance.owner.type if instance.owner else None)
        if doubt_in(arguments) not in (None, Doubt.UNRESOLVED) or instance.declaration.generated:
            return None
        if instance.arguments or any(scope.template_parameters for scope in _scopes(instance)):
            call = self._cursor(*instance.caller) if instance.caller else None
            function = call and call.referenced and call.referenced.get_definition()
        else:
            function = self._translation(instance).function_at(instance.declaration.span)
        return (
            function if function and self._translation(instance).is_clean(instance.declaration.span, function) else None
        )


def _scopes(instance: Instance) -> Iterator[Any]:
    body = instance.owner
    while body:
        yield body.scope
        body = body.parent.owner if body.parent else None


def _declarations_and_calls(function: Any) -> Iterator[Any]:
    return (each for each in function.walk_preorder() if each.kind.name in ("VAR_DECL", "PARM_DECL", "CALL_EXPR"))


def _stands_for(cursor: Any, node: Node, span: tuple[int, int]) -> bool:
    if isinstance(node, Variable):
        return bool(cursor.kind.name != "CALL_EXPR" and cursor.location.offset == span[0])
    is_named_alike = not isinstance(node, Call) or cursor.spelling in (node.name, "operator()")
    return bool(
        cursor.kind.name == "CALL_EXPR"
        and (cursor.extent.start.offset, cursor.extent.end.offset) == span
        and is_named_alike
    )
