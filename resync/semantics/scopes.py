"""The places in which a name is looked up, and what a lookup can find."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from resync.model.functions import Function
from resync.model.nodes import Alias, Enumeration, Expr, Lambda, Node, Variable
from resync.model.project import Project
from resync.semantics.types import Doubt, Symbol, Type, Unknown
from resync.syntax.heads import Head, Parameters
from resync.syntax.outline import Declaration, Scope
from resync.syntax.preprocessor import Unit
from resync.syntax.spellings import QualifiedName

Namespace = tuple[str, ...]


class Evaluated(NamedTuple):
    """What `decltype` and a template argument need of an expression."""

    declared: Type  # as `decltype` has it
    value: Argument


_MAX_UNFOLDINGS = 70  # enough to count down the bits of a word


class View:
    """What one file and its includes declare."""

    def __init__(self, project: Project, unit: Unit, evaluate: Callable[[Context, Expr, int], Evaluated]) -> None:
        self.project, self.unit, self.visible = project, unit, project.visible_from(unit)
        self.evaluate = evaluate  # types hold expressions, whose meaning rests on types in turn
        self._known: dict[object, Any] = {}
        self._unfolding: list[object] = []
        self._unfolded: dict[object, int] = {}  # how often, inside its outermost use
        self._deductions = self._deduced = 0

    @contextmanager
    def deducing(self) -> Iterator[int]:
        """Gives how many deductions the outermost one has led to, with this one."""
        self._deduced = self._deduced + 1 if self._deductions else 1
        self._deductions += 1
        try:
            yield self._deduced
        finally:
            self._deductions -= 1

    @contextmanager
    def unfolding(self, template: object, is_definite: bool) -> Iterator[bool]:
        """Says whether to go on. A template that counts down from a value which is not known would never stop."""
        is_nested = template in self._unfolding
        self._unfolded[template] = self._unfolded[template] + 1 if is_nested else 0
        self._unfolding.append(template)
        try:
            yield not is_nested or (is_definite and self._unfolded[template] < _MAX_UNFOLDINGS)
        finally:
            self._unfolding.pop()

    def remember(self, key: object, work_out: Callable[[], Any]) -> Any:
        if key not in self._known:
            self._known[key] = work_out()
        return self._known[key]

    def unknown(self, doubt: Doubt, key: object, options: tuple[Type, ...] = ()) -> Unknown:
        found: Unknown = self.remember((doubt, key, options), lambda: Unknown(doubt, options))
        return found

    def context(self, namespace: Namespace) -> Context:
        found: Context = self.remember((Context, namespace), lambda: Context(self, namespace))
        return found

    def functions(self, name: str) -> list[Declaration]:
        declared = self.project.functions_by_name.get(name, ())
        found: list[Declaration] = self.remember(name, lambda: [each for each in declared if each.unit in self.visible])
        return found

    def classes(self, name: str) -> list[Scope]:
        return [scope for unit, scope in self.project.classes_by_name.get(name, ()) if unit in self.visible]


class Context:
    """A namespace, or with a parent the inside of a template, a class or a function."""

    def __init__(
        self, view: View, namespace: Namespace, parent: Context | None = None, bindings: Bindings | None = None
    ) -> None:
        self.view, self.namespace, self.parent, self.bindings = view, namespace, parent, bindings or {}
        self.at: int | None = None  # where in the function around it it stands, unless that is where it is asked
        self.known: dict[object, Any] = {}

    def with_bindings(self, bindings: Bindings) -> Context:
        return Context(self.view, self.namespace, self, bindings) if bindings else self

    @property
    def owner(self) -> ClassBody | None:
        """The innermost class around it."""
        return self.parent.owner if self.parent else None


class ClassBody(Context):
    """One definition of a class, with its template parameters bound."""

    def __init__(self, type_: Object, scope: Scope, bindings: Bindings) -> None:
        super().__init__(type_.family.context.view, scope.namespaces, type_.family.context, bindings)
        self.type, self.scope, self.at = type_, scope, type_.family.at
        self.bases: list[Type] = []

    @property
    def owner(self) -> ClassBody:
        return self


class Instance(Context):
    """A function or a lambda, with its template parameters bound."""

    def __init__(
        self, declaration: Declaration, parent: Context, arguments: tuple[Argument, ...], bindings: Bindings
    ) -> None:
        super().__init__(parent.view, parent.namespace, parent, bindings)
        self.declaration, self.arguments, self.at = declaration, arguments, 0
        self.closure: Closure | None = None
        self.prototypes: list[Instance] = []  # they may hold its default arguments and specifiers
        self.caller: tuple[Instance, Node] | None = None  # a call that leads to it

    @property
    def head(self) -> Head:
        assert self.declaration.head
        return self.declaration.head

    @cached_property
    def function(self) -> Function:
        return self.view.project.function(self.declaration)

    @property
    def signature(self) -> Function:
        return self.view.project.signature(self.declaration)

    def is_declared(self, specifier: str) -> bool:
        return not self.closure and any(specifier in each.head.specifiers for each in (self, *self.prototypes))


@dataclass(eq=False, repr=False)
class Family:
    """A class, or a class template with its specializations."""

    name: str
    context: Context
    scopes: list[Scope]
    parameters: Parameters
    at: int = 0
    instances: dict[tuple[Argument, ...], Object] = field(default_factory=dict)


class Object(Type):
    def __init__(
        self, family: Family, arguments: tuple[Argument, ...], define: Callable[[Object], list[ClassBody]]
    ) -> None:
        super().__init__()
        self.family, self.arguments, self._define = family, arguments, define
        self._bodies: list[ClassBody] | None = None
        self.facts: dict[object, Any] = {}

    @property
    def bodies(self) -> list[ClassBody]:
        """The definitions that it may have: one, unless a specialization hangs on something unknown."""
        own = self.bare
        if own._bodies is None:
            own._bodies = []  # for a class that derives from itself
            own._bodies = own._define(own)
        return own._bodies


class Closure(Type):
    def __init__(self, node: Lambda, home: Instance) -> None:
        super().__init__()
        self.node, self.home = node, home


class Candidate(NamedTuple):
    declaration: Declaration
    context: Context


@dataclass(frozen=True)
class Functions:
    candidates: tuple[Candidate, ...]
    is_whole: bool = True  # the function that is meant is certain to be among them


@dataclass(frozen=True)
class Held:
    """A variable, a field or an enumerator."""

    variable: Variable
    context: Context
    parameters: Parameters = ()  # of a variable template
    overlaps: bool = False  # it is in a union


@dataclass(frozen=True)
class Aliased:
    alias: Alias
    context: Context
    parameters: Parameters = ()
    at: int = 0


@dataclass(frozen=True)
class Enumerators:
    enumeration: Enumeration
    context: Context


@dataclass(frozen=True)
class Space:
    namespace: Namespace


@dataclass(frozen=True)
class Missing:
    """A name that was not found. A library may declare it."""

    doubt: Doubt
    path: QualifiedName
    libraries: tuple[str, ...] = ()
    within: Type | None = None


@dataclass(frozen=True)
class Several:
    """What a name means in each of the classes that it may be looked up in."""

    options: tuple[Entity, ...]
    doubt: Doubt


Argument = Type | int | Symbol | Family | Aliased | Functions | tuple[Any, ...]  # the last is a pack
Bindings = dict[str, Argument]
Entity = Argument | Held | Enumerators | Space | Missing | Several
