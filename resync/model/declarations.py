"""Lowers tree-sitter's declarations to the model."""

from __future__ import annotations

import re

from tree_sitter import Node as Syntax

from resync.model.declarators import base_type, declared, type_descriptor
from resync.model.lowering import Lowering, mention, required
from resync.model.nodes import (
    Alias,
    Binary,
    Constant,
    Declare,
    Enumeration,
    Expr,
    Layer,
    LocalClass,
    Part,
    Storage,
    Variable,
    WrittenType,
)
from resync.syntax.lexing import words_in
from resync.syntax.spellings import read_using
from resync.syntax.vocabulary import SYNCHRONIZES

_HAS_CODE = re.compile(r"\)[^;]*\{|=[^;]*\(|[\w>]\s*\{[^;]*\([^;]*\}")  # a method, or a call that initializes a member


def declare(lowering: Lowering, node: Syntax) -> Declare:
    declarators = node.children_by_field_name("declarator")
    base, variables = _specified(lowering, node, declarators)
    if declarators and lowering.lookup(base.base):  # `a * b;`
        lowering.note_damage(node)
    specifiers = words_in(lowering.text[node.start_byte : declarators[0].start_byte]) if declarators else frozenset()
    for whole in declarators:
        variables += _variables(lowering, node, whole, base, specifiers)
    return Declare(lowering.start_of(node), node.end_byte, variables)


def _specified(lowering: Lowering, node: Syntax, declarators: list[Syntax]) -> tuple[WrittenType, list[Variable]]:
    """The base type, and the enumerators of one that is defined on the spot. It may go by its first declarator."""
    base, specifier = base_type(lowering, node), node.child_by_field_name("type")
    if not specifier or not specifier.child_by_field_name("body"):
        return base, []
    first = declared(lowering, base, declarators[0].child_by_field_name("declarator") or declarators[0])[1]
    name = _name_of(lowering, specifier) or (lowering.source(first) if first else "")
    return base._replace(base=f"struct {name}"), _define(lowering, specifier, name, node.end_byte)


def _name_of(lowering: Lowering, specifier: Syntax) -> str:
    name = specifier.child_by_field_name("name")
    return lowering.source(name) if name else ""


def _define(lowering: Lowering, specifier: Syntax, name: str, end: int) -> list[Variable]:
    if specifier.type == "enum_specifier":
        return _enumerators(lowering, specifier, name)
    if _HAS_CODE.search(lowering.source(specifier)):  # its functions cannot be edited, so none may synchronize
        lowering.unmodelled.append((specifier.start_byte, specifier.end_byte))
    if name:
        lowering.introduce(LocalClass(name, specifier.start_byte, end), specifier.start_byte)
    return []


def _variables(
    lowering: Lowering, declaration: Syntax, whole: Syntax, base: WrittenType, specifiers: frozenset[str]
) -> list[Variable]:
    """The one that a declarator brings in, or the several of a structured binding."""
    is_initialized = whole.type == "init_declarator"
    declarator = required(whole, "declarator") if is_initialized else whole
    initializer = (whole if is_initialized else declaration).child_by_field_name("value")
    type_, name = declared(lowering, base, declarator)
    if type_.layers and type_.layers[-1].kind == "()":
        _reread_as_object(lowering, declaration, declarator)
        return []
    if not name:  # as for a pointer to a member
        lowering.note_damage(declaration)
    if "constexpr" in specifiers or "__constant__" in specifiers:
        type_ = type_._replace(const=type_.const or all(layer.kind == "[]" for layer in type_.layers))
    is_binding = name is not None and name.type == "structured_binding_declarator"
    variable = lowering.bring_in(whole, None if is_binding else name, type_, declarator.end_byte, _storage(specifiers))
    is_set_by_host = "__constant__" in specifiers
    variable.value = lowering.expression(initializer) if initializer and not is_set_by_host else None
    return [variable, *(_bindings(lowering, name, variable) if name and is_binding else ())]


def _reread_as_object(lowering: Lowering, declaration: Syntax, declarator: Syntax) -> None:
    """The grammar takes `Visit visit(a, b);` for a prototype. It reads the same with braces."""
    while declarator.type != "function_declarator" and declarator.named_children:
        declarator = declarator.named_children[-1]
    listed = declarator.child_by_field_name("parameters")
    is_prototype = "__device__" in lowering.text[lowering.start_of(declaration) : declarator.start_byte]
    if not listed or is_prototype or SYNCHRONIZES.search(lowering.source(declarator.children[0]) + "("):
        lowering.note_damage(declaration)  # or `TRACE __syncthreads();`
    else:
        lowering.corrections |= {listed.start_byte: "{", listed.end_byte - 1: "}"}


def _bindings(lowering: Lowering, listed: Syntax, whole: Variable) -> list[Variable]:
    found = []
    for index, name in enumerate(listed.named_children):
        found.append(lowering.bring_in(name, name, WrittenType("auto", layers=(Layer("&"),)), name.end_byte, "local"))
        found[-1].value = Part(name.start_byte, name.end_byte, mention(whole, name.start_byte), index)
    return found


def _enumerators(lowering: Lowering, node: Syntax, name: str) -> list[Variable]:
    underlying, body = node.child_by_field_name("base"), node.child_by_field_name("body")
    is_scoped = any(child.type in ("class", "struct") for child in node.children)
    enumeration = Enumeration(name, is_scoped, lowering.source(underlying) if underlying else "")
    if name:
        lowering.introduce(enumeration, node.start_byte)
    with lowering.scope(node):
        for item in body.named_children if body else ():
            if item.type == "enumerator":
                _enumerator(lowering, item, enumeration)
    for variable in () if is_scoped else enumeration.enumerators:
        lowering.introduce(variable, variable.start)
    return list(enumeration.enumerators)


def _enumerator(lowering: Lowering, item: Syntax, enumeration: Enumeration) -> None:
    name, written, at = item.children[0], item.child_by_field_name("value"), item.end_byte
    value: Expr = Constant(at, at, int(bool(enumeration.enumerators)), "int")
    if written:
        value = lowering.expression(written)
    elif enumeration.enumerators:
        value = Binary(at, at, "+", mention(enumeration.enumerators[-1], at), value)
    variable = lowering.bring_in(item, name, WrittenType("int", const=True), name.end_byte, "constant")
    variable.value, variable.enumeration = value, enumeration
    enumeration.enumerators.append(variable)


def type_definition(lowering: Lowering, specifier: Syntax) -> Declare:
    """The grammar leaves the semicolon out of a class or enumeration."""
    after = specifier.next_sibling
    end = (after if after and after.type == ";" else specifier).end_byte
    lowering.mentions(specifier.start_byte, specifier.end_byte)
    return Declare(lowering.start_of(specifier), end, _define(lowering, specifier, _name_of(lowering, specifier), end))


def alias(lowering: Lowering, node: Syntax) -> Declare:
    declarators = node.children_by_field_name("declarator")
    base, enumerators = _specified(lowering, node, declarators) if declarators else (WrittenType(""), [])
    if node.type == "alias_declaration":
        aliased = type_descriptor(lowering, node.named_children[-1])
        lowering.introduce(Alias(lowering.source(node.named_children[0]), aliased), node.end_byte)
    for declarator in declarators:
        type_, name = declared(lowering, base, declarator)
        if name and type_ != WrittenType(f"struct {lowering.source(name)}"):
            lowering.introduce(Alias(lowering.source(name), type_), node.end_byte)
    return Declare(lowering.start_of(node), node.end_byte, enumerators)


def using(lowering: Lowering, node: Syntax) -> Declare:
    if found := read_using(lowering.source(node)):
        lowering.introduce(found, node.end_byte)
    return Declare(node.start_byte, node.end_byte, [])


def _storage(specifiers: frozenset[str]) -> Storage:
    if "__shared__" in specifiers:
        return "shared"
    if "constexpr" in specifiers:
        return "constant"
    return "static" if specifiers & {"static", "extern", "__constant__"} else "local"
