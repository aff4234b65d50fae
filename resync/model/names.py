"""Resolves names and types through a file's includes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from resync.model.functions import Function
from resync.model.nodes import (
    Assign,
    Binary,
    Braces,
    Call,
    Cast,
    Conditional,
    Constant,
    Expr,
    Index,
    Member,
    Name,
    Type,
    Unary,
    Variable,
)
from resync.model.project import Project
from resync.syntax.heads import parameter_name
from resync.syntax.outline import Declaration, Scope
from resync.syntax.preprocessor import Unit
from resync.syntax.vocabulary import LEGACY, MASKED, SCALAR_BYTES, THREAD_VECTORS, VECTOR_BYTES

Bindings = Mapping[str, Type]  # template parameters that stand for known types
_NO_BINDINGS: Bindings = {}
_ARITHMETIC = ("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>")
_FLOATING_LITERAL = re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?([fF])?")
_SCOPED_ENUM = re.compile(r"enum\s+(?:class|struct)\b")
_MAX_ALIASES = 12  # in a chain


class Found(NamedTuple):
    variable: Variable
    scope: Scope


class Names:
    """The view from one file. A header also sees what its first includer does, as a template in it would."""

    def __init__(self, project: Project, unit: Unit) -> None:
        self.project = project
        self.near = project.closure(unit)
        around = project.closure(project.units[unit.includer] if unit.includer else unit)
        self.visible = {each: None for each in (*self.near, *around) if each in project.outlines}
        self._tops = [project.outlines[unit].scope for unit in self.visible]
        self._functions: dict[str, list[Declaration]] = {}
        self._classes: dict[str, list[Scope]] = {}
        self._members: dict[tuple[Scope, str], Found | Type | None] = {}
        self._outside: dict[object, Found | Type | None] = {}
        self._template_parameters: dict[Function, set[str]] = {}
        self._resolving: set[str] = set()  # aliases may refer to each other
        self._deduced: dict[object, Type | None] = {}
        self._canonical: dict[object, Type] = {}

    def functions(self, name: str) -> list[Declaration]:
        if name not in self._functions:
            self._functions[name] = [d for d in self.project.functions_by_name.get(name, ()) if d.unit in self.visible]
        return self._functions[name]

    def classes(self, name: str) -> list[Scope]:
        if name not in self._classes:
            self._classes[name] = [
                scope for unit, scope in self.project.classes_by_name.get(name, ()) if unit in self.visible
            ]
        return self._classes[name]

    def nearest(self, name: str, function: Function) -> list[Scope]:
        """The classes that a name means in a function. Large projects reuse one in many classes and namespaces."""
        classes = self.classes(name)
        if len(classes) < 2:
            return classes
        for scope in self.enclosing(self.owner(function.declaration)):
            if scope and (nested := [each for each in classes if each.parent is scope]):
                return nested
        here = function.declaration.namespaces
        return [each for each in classes if each.namespaces == here and not each.is_nested] or classes

    def owner(self, declaration: Declaration) -> Scope | None:
        """The class of a member function."""
        if declaration.scope.parent:
            return declaration.scope
        return next(iter(self.classes(declaration.head.qualifier if declaration.head else "")), None)

    def with_bases(self, scope: Scope) -> list[Scope]:
        found = [scope]
        for known in found:
            found += [base for name in known.bases for base in self.classes(name) if base not in found]
        return found

    def declared_in(self, scope: Scope, name: str) -> Iterator[tuple[Found | Type, Declaration]]:
        for member in scope.members_by_word.get(name, ()):
            variables, aliases = self.project.members(member)
            if name in aliases:
                yield aliases[name], member
            yield from ((Found(variable, scope), member) for variable in variables if variable.name == name)

    def fields(self, scope: Scope) -> list[Variable]:
        members = (m for m in scope.members if not m.code.startswith(("static", "enum", "friend")))
        return [variable for member in members for variable in self.project.members(member).variables]

    def member(self, scope: Scope, name: str) -> Found | Type | None:
        """A variable or alias in a class and its bases."""
        key = (scope, name)
        if key not in self._members:
            declared = (found for each in self.with_bases(scope) for found, _ in self.declared_in(each, name))
            self._members[key] = next(declared, None)
        return self._members[key]

    def outside_classes(self, name: str, here: tuple[str, ...], qualifier: str = "") -> Found | Type | None:
        """A variable or alias at the top of a visible file: in the namespace named, or else the closest to `here`."""

        def closeness(pair: tuple[Found | Type, Declaration]) -> tuple[bool, int]:
            namespaces, is_scoped = pair[1].namespaces, _SCOPED_ENUM.match(pair[1].code) is not None
            is_named = qualifier in namespaces[-1:] or (is_scoped and qualifier in pair[1].words)
            return is_named, len(namespaces) if namespaces == here[: len(namespaces)] and not is_scoped else -1

        key = (name, here, qualifier)
        if key not in self._outside:
            declared = [
                pair for top in self._tops if name in top.members_by_word for pair in self.declared_in(top, name)
            ]
            self._outside[key] = max(declared, key=closeness)[0] if declared else None
        return self._outside[key]

    def enclosing(self, scope: Scope | None) -> Iterator[Scope | None]:
        while scope and scope.parent:
            yield scope
            scope = scope.parent
        yield None

    def lookup(self, scope: Scope | None, name: str, function: Function, qualifier: str = "") -> Found | Type | None:
        for each in self.enclosing(scope):
            if each and (found := self.member(each, name)):
                return found
        here = scope.namespaces if scope else function.declaration.namespaces
        return self.outside_classes(name, here, qualifier)

    def variable(self, name: Name, function: Function, bindings: Bindings = _NO_BINDINGS) -> Found | None:
        """What a name that is no local stands for."""
        if name.qualifier:
            owner = self.canonical(Type(name.qualifier), function, bindings)
            if classes := self.classes(owner.name):
                found = self.member(classes[0], name.text) if len(classes) == 1 else None
                return found if isinstance(found, Found) else None
            if self.is_template_parameter(owner.words[0] if owner.words else "", function):
                return None
        found = self.lookup(self.owner(function.declaration), name.text, function, Type(name.qualifier).name)
        return found if isinstance(found, Found) else None

    def is_template_parameter(self, name: str, function: Function) -> bool:
        if function not in self._template_parameters:
            classes = filter(None, self.enclosing(self.owner(function.declaration)))
            inherited = {parameter_name(parameter) for scope in classes for parameter in scope.template_parameters}
            self._template_parameters[function] = inherited.union(function.template_parameters)
        return name in self._template_parameters[function]

    def canonical(
        self, type_: Type, function: Function, bindings: Bindings = _NO_BINDINGS, scope: Scope | None = None
    ) -> Type:
        """A type with its aliases seen through."""
        if type_.base in SCALAR_BYTES:
            return type_
        if self._resolving:  # the answer may be cut short
            return self._unaliased(type_, function, bindings, scope)
        key = (type_, function, scope, *bindings.items())
        if key not in self._canonical:
            self._canonical[key] = self._unaliased(type_, function, bindings, scope)
        return self._canonical[key]

    def _unaliased(self, type_: Type, function: Function, bindings: Bindings, scope: Scope | None) -> Type:
        scope = scope or self.owner(function.declaration)
        for _ in range(_MAX_ALIASES):
            name = type_.name
            if name in SCALAR_BYTES or name in VECTOR_BYTES or not name:
                break
            if len(type_.words) > 1:
                target, scope = self._nested_alias(type_, function, bindings, scope)
            else:
                target = function.aliases.get(name) or bindings.get(name)
                if not target and not self.is_template_parameter(name, function):
                    target = self.lookup(scope, name, function)
            if not isinstance(target, Type) or target.base == type_.base:
                break
            type_ = _substitute(type_, target)
        return type_

    def _nested_alias(
        self, type_: Type, function: Function, bindings: Bindings, scope: Scope | None
    ) -> tuple[Found | Type | None, Scope | None]:
        """What `Outer::Name` stands for, and the class that says so."""
        outer = type_.words[-2]
        if outer != type_.name and outer not in self._resolving:
            self._resolving.add(outer)
            named = self.canonical(Type(outer), function, bindings, scope).name
            self._resolving.remove(outer)
            outer = named
        owners = (*self.nearest(outer, function), *self.classes(outer))
        targets = {owner: target for owner in owners if (target := self.member(owner, type_.name))}
        if not targets or (len(targets) > 1 and any(owner.specialized_for for owner in targets)):
            return None, scope
        owner = next(iter(targets))
        return targets[owner], owner

    def field(
        self, holder: Type | None, name: str, function: Function, bindings: Bindings = _NO_BINDINGS
    ) -> Type | None:
        if holder and holder.name in VECTOR_BYTES:
            return Type("unsigned" if holder.name == "dim3" else holder.name[:-1])
        if not holder:
            return None
        classes = self.classes(holder.name)
        if len(classes) > 1:
            named = [each for each in classes if each.namespaces[-1:] == holder.words[-2:-1] != ()]
            classes = [*named, *self.nearest(holder.name, function), *classes]
        for scope in classes:
            if isinstance(found := self.member(scope, name), Found):
                return self._as_instantiated(found, holder, function, bindings)
        return None

    def _as_instantiated(self, field: Found, holder: Type, function: Function, bindings: Bindings) -> Type | None:
        """A class's `T` is what its arguments say, whatever that name means where the field is used."""
        type_, scope = field.variable.type, field.scope
        parameters = list(map(parameter_name, scope.template_parameters))
        if type_.base not in parameters or (scope is self.owner(function.declaration) and not holder.arguments):
            return self.canonical(type_, function, bindings, scope)
        given = dict(zip(parameters, holder.arguments, strict=False)).get(type_.base)
        if not given or scope.specialized_for or scope.name != holder.name:
            return type_._replace(base=f"typename {holder.base}::{type_.base}")
        return self.canonical(_substitute(type_, Type.read(given)), function, bindings)

    def type_of(self, node: Expr, function: Function, bindings: Bindings = _NO_BINDINGS) -> Type | None:
        """The static type, where it is plain to see. Arithmetic gives a type only if its operands agree on one."""

        def of(inner: Expr) -> Type | None:
            return self.type_of(inner, function, bindings)

        match node:
            case Name(variable=Variable() as variable):
                return self._type_of_local(variable, function, bindings)
            case Name(text="this"):
                owner = self.owner(function.declaration)
                return Type(owner.name, pointers=1) if owner else None
            case Name() if node.text in THREAD_VECTORS:
                return Type("dim3")
            case Name() if found := self.variable(node, function, bindings):
                scope = found.scope if found.scope.parent else None
                return self.canonical(found.variable.type, function, bindings, scope)
            case Member():
                return self.field(of(node.base), node.text, function, bindings)
            case Index(base=base) | Unary(operator="*", operand=base):
                return element_of(of(base))
            case Unary(operator="&") if inner := of(node.operand):
                return inner._replace(pointers=inner.pointers + 1, reference=False, points_to_array=bool(inner.extents))
            case Cast(type=type_) | Braces(type=Type() as type_):
                return self.canonical(type_, function, bindings)
            case Assign():
                return of(node.target)
            case Constant(value=int()) if function.text(node) in ("true", "false"):
                return Type("bool")
            case Constant(value=int()):
                return Type("unsigned" if function.text(node).endswith(("u", "U")) else "int")
            case Binary(operator="<" | ">" | "<=" | ">=" | "==" | "!=" | "&&" | "||") | Unary(operator="!"):
                return Type("bool")
            case Constant() if number := _FLOATING_LITERAL.fullmatch(function.text(node)):
                return Type("float" if number[1] else "double")
            case Unary(operator="-" | "~"):
                return _promoted(of(node.operand))
            case Binary() if node.operator in _ARITHMETIC:
                left, right = of(node.left), of(node.right)
                is_difference = left and right and not left.is_value and not right.is_value
                return None if is_difference else _promoted(_common_type(left, right, node.right))
            case Conditional():
                return _common_type(of(node.then), of(node.otherwise), node.otherwise)
            case Call(callee=Name() as callee):
                return self._type_of_call(node, callee, function, bindings)
        return None

    def _type_of_local(self, variable: Variable, function: Function, bindings: Bindings) -> Type | None:
        if variable.type.base != "auto" or not variable.value:
            return self.canonical(variable.type, function, bindings)
        key = (variable, *bindings.items())
        if key not in self._deduced:
            self._deduced[key] = None  # for an initializer that mentions its own variable
            self._deduced[key] = self.type_of(variable.value, function, bindings)
        return self._deduced[key]

    def _type_of_call(self, call: Call, callee: Name, function: Function, bindings: Bindings) -> Type | None:
        named = self.canonical(Type(callee.text), function, bindings)
        if not callee.variable and self.classes(named.name):
            arguments = ", ".join(callee.template_arguments)
            return Type(f"{named.base}<{arguments}>") if arguments else named
        if not callee.variable and len(named.words) > 1 and named.arguments:  # an alias of some dependent type
            return named
        if callee.text.startswith("make_") and callee.text[5:] in VECTOR_BYTES:
            return Type(callee.text[5:])
        if callee.text.startswith("__shfl") and (callee.text in LEGACY or callee.text in MASKED):
            data = call.arguments[1:] if callee.text in MASKED else call.arguments
            return self.type_of(data[0], function, bindings) if data else None
        returns = {d.head.returns for d in self.functions(callee.text) if d.head and not d.head.template_parameters}
        return self.canonical(Type.read(returns.pop()), function, bindings) if len(returns) == 1 else None


def _substitute(type_: Type, target: Type) -> Type:
    """A type whose base is an alias of `target`."""
    return Type(
        target.base,
        type_.pointers + target.pointers,
        type_.reference or target.reference,
        type_.extents + target.extents,
        type_.const or target.const,
        type_.volatile or target.volatile,
        type_.points_to_array or bool(target.extents and type_.pointers),
    )


def _common_type(left: Type | None, right: Type | None, right_operand: Expr) -> Type | None:
    if left and not left.is_value:
        return left
    if not left or not right:
        return None
    is_literal = isinstance(right_operand, Constant)
    if is_literal and (left.base, right.base) == ("int", "unsigned"):
        return right
    is_absorbed = is_literal and (right.base in ("int", "unsigned") or left.base == "double")
    return left if left.base == right.base or is_absorbed else None


def _promoted(type_: Type | None) -> Type | None:
    if not type_ or not type_.is_value or not is_scalar(type_) or "half" in type_.name:
        return type_
    return Type("int") if is_narrow(type_) else type_


def element_of(type_: Type | None) -> Type | None:
    if type_ is None or type_.is_value:
        return None
    if type_.is_array:
        return type_._replace(extents=type_.extents[1:], reference=False)
    return type_._replace(pointers=type_.pointers - 1, reference=False, points_to_array=False)


def is_scalar(type_: Type) -> bool:
    return not type_.is_array and (bool(type_.pointers) or type_.name in SCALAR_BYTES)


def is_narrow(type_: Type) -> bool:
    """It has fewer bytes than an `int`."""
    return any(SCALAR_BYTES.get(word, 4) < 4 for word in type_.words)


def size_of(type_: Type) -> int | None:
    """The bytes in one element of the base type."""
    sizes = [
        SCALAR_BYTES.get(word) or VECTOR_BYTES.get(word) for word in type_.words if word not in ("int", "unsigned")
    ]
    return sizes[-1] if sizes else 4
