"""Lowers a lambda, with what it captures."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from resync.model.declarators import parameters
from resync.model.lowering import Lowering, required
from resync.model.nodes import Block, Expr, Lambda, Layer, Variable, WrittenType, variables_named
from resync.syntax.heads import trailing_result
from resync.syntax.lexing import split_commas, words_in


def lambda_(lowering: Lowering, node: Syntax) -> Expr:
    listed = node.children[0].named_children
    declared = [item for item in listed if item.type == "lambda_capture_initializer"]
    values = [lowering.part(item, "right") for item in declared]
    for item in listed:
        if item.type == "identifier":
            lowering.use(item.start_byte, item.end_byte, lowering.source(item))
    declarator, body = node.child_by_field_name("declarator"), required(node, "body")
    with lowering.scope(node):
        captures = [_capture(lowering, item, value) for item, value in zip(declared, values, strict=True)]
        taken = parameters(lowering, declarator.child_by_field_name("parameters") if declarator else None)
        block = lowering.statement(body)
    if not isinstance(block, Block):
        return lowering.opaque(node)
    specifiers, template = lowering.text[(declarator or body).start_byte : body.start_byte], node.children[1]
    return Lambda(
        node.start_byte,
        node.end_byte,
        taken,
        block,
        captures,
        _by_reference(lowering, node, block),
        any(item.type == "this" and _follows(item, "*") for item in listed),
        tuple(split_commas(lowering.source(template)[1:-1])) if template.type == "template_parameter_list" else (),
        "mutable" in words_in(specifiers),
        trailing_result(specifiers) or "auto",
    )


def _by_reference(lowering: Lowering, node: Syntax, body: Block) -> dict[Variable, bool]:
    listed = node.children[0].named_children
    named = {lowering.source(item): _follows(item, "&") for item in listed if item.type == "identifier"}
    by_default = any(lowering.source(item) == "&" for item in listed)
    outer = (v for v in variables_named(body) if v.start < node.start_byte and v.storage in ("local", "parameter"))
    return {v: named.get(v.name, by_default) for v in sorted(outer, key=lambda variable: variable.name_start)}


def _capture(lowering: Lowering, node: Syntax, value: Expr) -> Variable:
    name = required(node, "left")
    type_ = WrittenType("auto", layers=(Layer("&"),) if _follows(name, "&") else ())
    variable = lowering.bring_in(node, name, type_, name.end_byte, "parameter")
    variable.value = value
    return variable


def _follows(node: Syntax, token: str) -> bool:
    return node.prev_sibling is not None and node.prev_sibling.type == token
