"""Lowers specifiers, declarators and parameters."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from resync.model.lowering import Lowering
from resync.model.nodes import Layer, Variable, WrittenType
from resync.syntax.spellings import read_type

_NAMES = ("identifier", "field_identifier", "type_identifier", "primitive_type", "structured_binding_declarator")


def base_type(lowering: Lowering, node: Syntax) -> WrittenType:
    """The type that a declaration's specifiers name."""
    specifier = node.child_by_field_name("type")
    qualifiers = {lowering.source(child) for child in node.children if child.type == "type_qualifier"}
    base = " ".join(lowering.source(specifier).split()) if specifier else ""
    if specifier and specifier.child_count:
        lowering.mentions(specifier.start_byte, specifier.end_byte)
        if specifier.type == "sized_type_specifier" and (number := read_type(base)):
            return WrittenType(number.base, number.const or "const" in qualifiers, "volatile" in qualifiers)
    if specifier and "typename" in lowering.text[lowering.start_of(specifier) : specifier.start_byte]:
        base = f"typename {base}"
    return WrittenType(base, "const" in qualifiers, "volatile" in qualifiers)


def type_descriptor(lowering: Lowering, node: Syntax) -> WrittenType:
    return declared(lowering, base_type(lowering, node), node.child_by_field_name("declarator"))[0]


def declared(lowering: Lowering, base: WrittenType, node: Syntax | None) -> tuple[WrittenType, Syntax | None]:
    """Apply a declarator to a base type, and find the name in it."""
    layers, grouped = list[Layer](), list[Layer]()
    while node and node.type not in _NAMES:
        if layer := _layer(lowering, node):
            (grouped if _lost_its_grouping(lowering, node) else layers).append(layer)
        inner = node.child_by_field_name("declarator")
        if not inner and any(kind in node.type for kind in ("reference", "parenthesized", "variadic")):
            inner = node.named_children[-1] if node.named_child_count else None
        node = inner
    return base._replace(layers=(*layers, *grouped)) if layers or grouped else base, node


def _layer(lowering: Lowering, node: Syntax) -> Layer | None:
    kind = node.type
    if "pointer" in kind:
        return Layer("*", any(lowering.source(child) == "const" for child in node.children))
    if "reference" in kind:
        return Layer("&&" if node.children[0].type == "&&" else "&")
    if "array" in kind:
        size = node.child_by_field_name("size")
        return Layer("[]", extent=lowering.expression(size) if size else None)
    return Layer("()") if "function" in kind else None


def _lost_its_grouping(lowering: Lowering, node: Syntax) -> bool:
    """The parser saw `*rows[32]`, where the text has `(*rows)[32]`."""
    before = slice(max(0, node.start_byte - 8), node.start_byte)
    is_opened = lowering.text[before].rstrip().endswith("(") and not lowering.parsed[before].rstrip().endswith("(")
    return is_opened and "array" not in node.type


def parameters(lowering: Lowering, node: Syntax | None) -> list[Variable]:
    found = []
    for child in node.named_children if node else ():
        if lowering.source(child) == "void":
            continue
        declarator, default = child.child_by_field_name("declarator"), child.child_by_field_name("default_value")
        type_, name = declared(lowering, base_type(lowering, child), declarator)
        variable = lowering.bring_in(child, name, type_, (declarator or child).end_byte, "parameter")
        variable.value = lowering.expression(default) if default else None
        variable.is_pack = child.type == "variadic_parameter_declaration"
        found.append(variable)
    return found
