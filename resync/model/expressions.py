"""Lowers tree-sitter's expressions to the model."""

from __future__ import annotations

from collections.abc import Callable

from tree_sitter import Node as Syntax

from resync.model.declarators import type_descriptor
from resync.model.lambdas import lambda_
from resync.model.lowering import Lowering, required
from resync.model.nodes import (
    Asm,
    Assign,
    Binary,
    Braces,
    Call,
    Cast,
    Conditional,
    Constant,
    Expr,
    Fold,
    Index,
    Member,
    Name,
    PackExpansion,
    SizeOf,
    Unary,
    WrittenType,
    comma_operands,
)
from resync.syntax.lexing import integer, words_in
from resync.syntax.spellings import QualifiedName, Segment, literal_type, read_name, read_type
from resync.syntax.vocabulary import SPELLED_OUT, THREAD_VECTORS

_CASTS = {"static_cast", "reinterpret_cast", "const_cast", "dynamic_cast"}
_NUMBER_TYPES = ("primitive_type", "sized_type_specifier")
_KEYWORDS = {"true": (1, "bool"), "false": (0, "bool"), "null": (0, "nullptr"), "nullptr": (0, "nullptr")}


def _name(lowering: Lowering, node: Syntax) -> Expr:
    start, end = node.start_byte, node.end_byte
    if not node.child_count:
        return lowering.use(start, end, lowering.text[start:end])
    path = _path(lowering, node, is_plain=node.type == "template_function")
    return Name(start, end, path[-1].name, None, path) if path else lowering.opaque(node)


def _path(lowering: Lowering, node: Syntax, is_plain: bool = False) -> QualifiedName:
    """A plain name is neither qualified nor a member's."""
    last = node
    while last.type in ("qualified_identifier", "dependent_name") and last.named_child_count:
        last = last.child_by_field_name("name") or last.named_children[-1]
    name, arguments = last.child_by_field_name("name"), last.child_by_field_name("arguments")
    is_variable = name and is_plain and lowering.lookup(lowering.source(name))
    if name and arguments and (is_variable or _joins_comparisons(lowering, arguments)):
        lowering.corrections[arguments.start_byte] = ">"
    if (listed := lowering.text.find("<", node.start_byte, node.end_byte)) >= 0:
        lowering.mentions(listed, node.end_byte)
    return read_name(lowering.source(node))


def _joins_comparisons(lowering: Lowering, arguments: Syntax) -> bool:
    """`a < s && i > (n - 1)` is no template, if `s && i` is not a constant."""
    text = lowering.source(arguments)
    if arguments.named_child_count != 1 or not ("&&" in text or "||" in text):
        return False
    return any(_varies(lowering, word) for word in words_in(text))


def _varies(lowering: Lowering, word: str) -> bool:
    """It is certain not to name a constant expression."""
    pending, seen = [word], {word}
    while pending:
        word = pending.pop()
        variable = lowering.lookup(word)
        if word in THREAD_VECTORS or (variable and (variable.storage == "parameter" or not variable.type.const)):
            return True
        if variable and variable.value and variable.storage != "constant":
            new = words_in(lowering.text[variable.value.start : variable.value.end]) - seen
            seen |= new
            pending += new
    return False


def _number(lowering: Lowering, node: Syntax) -> Expr:
    text = lowering.source(node).replace(" ", "")
    return Constant(node.start_byte, node.end_byte, integer(text), literal_type(text), text)


def _keyword(lowering: Lowering, node: Syntax) -> Expr:
    return Constant(node.start_byte, node.end_byte, *_KEYWORDS[node.type])


def _character(lowering: Lowering, node: Syntax) -> Expr:
    text = lowering.source(node)
    return Constant(node.start_byte, node.end_byte, ord(text[1]) if len(text) == 3 else None, "char")


def _string(lowering: Lowering, node: Syntax) -> Expr:
    return Constant(node.start_byte, node.end_byte, None, "const char*")


def _alignment(lowering: Lowering, node: Syntax) -> Expr:
    return Constant(node.start_byte, node.end_byte, None, "unsigned long")


def _parenthesized(lowering: Lowering, node: Syntax) -> Expr:
    if node.named_child_count != 1:
        return lowering.opaque(node)
    inner = lowering.expression(node.named_children[0])
    inner.parenthesized = True
    return inner


def _operator(lowering: Lowering, node: Syntax) -> str:
    token = node.child_by_field_name("operator")
    text = lowering.source(token) if token else ","
    return SPELLED_OUT.get(text, text)


def _binary(lowering: Lowering, node: Syntax) -> Expr:
    left, right, operator = lowering.part(node, "left"), lowering.part(node, "right"), _operator(lowering, node)
    if operator == ">" and right.parenthesized and (call := _misread_call(lowering, node, left, right)):
        return call
    return Binary(node.start_byte, node.end_byte, operator, left, right)


def _misread_call(lowering: Lowering, node: Syntax, left: Expr, argument: Expr) -> Call | None:
    """`cg::tiled_partition<32>(block)`, taken for two comparisons."""
    if not isinstance(left, Binary) or left.operator != "<" or left.parenthesized:
        return None
    callee, open_ = left.left, node.children[-1].start_byte
    if not isinstance(callee, (Name, Member)) or (isinstance(callee, Name) and callee.variable):
        return None
    callee.path = (*callee.path[:-1], Segment(callee.text, (lowering.text[left.right.start : left.right.end],)))
    callee.end = open_
    return Call(node.start_byte, node.end_byte, callee, comma_operands(argument), open_)


def _unary(lowering: Lowering, node: Syntax) -> Expr:
    return Unary(node.start_byte, node.end_byte, _operator(lowering, node), lowering.part(node, "argument"))


def _assignment(lowering: Lowering, node: Syntax) -> Expr:
    target, value = lowering.part(node, "left"), lowering.part(node, "right")
    return Assign(node.start_byte, node.end_byte, _operator(lowering, node)[:-1], target, value)


def _update(lowering: Lowering, node: Syntax) -> Expr:
    target, postfix = lowering.part(node, "argument"), node.children[0].is_named
    return Assign(node.start_byte, node.end_byte, _operator(lowering, node)[0], target, None, postfix)


def _conditional(lowering: Lowering, node: Syntax) -> Expr:
    condition, then, otherwise = (lowering.part(node, field) for field in ("condition", "consequence", "alternative"))
    return Conditional(node.start_byte, node.end_byte, condition, then, otherwise)


def _call(lowering: Lowering, node: Syntax) -> Expr:
    function, listed, start, end = node.children[0], node.children[-1], node.start_byte, node.end_byte
    arguments = [lowering.expression(argument) for argument in listed.named_children]
    if function.type in _NUMBER_TYPES:
        type_ = _written(lowering, function)
        return Cast(start, end, type_, arguments[0]) if arguments else Braces(start, end, [], type_, is_round=True)
    callee = lowering.expression(function)
    if isinstance(callee, Name) and callee.text in _CASTS and callee.path and len(arguments) == 1:
        if (described := function.children[-1].named_children[0]).type == "type_descriptor":
            return Cast(start, end, type_descriptor(lowering, described), arguments[0])
        return Cast(start, end, _written(lowering, described), arguments[0])
    launch = None
    if node.child_count == 3 and node.children[1].type == "kernel_call_syntax":
        launch = [lowering.expression(item) for item in node.children[1].named_children]
    return Call(start, end, callee, arguments, listed.start_byte, launch)


def _written(lowering: Lowering, node: Syntax) -> WrittenType:
    lowering.mentions(node.start_byte, node.end_byte)
    text = " ".join(lowering.source(node).split())
    return WrittenType(read.base if (read := read_type(text)) else text)


def _subscript(lowering: Lowering, node: Syntax) -> Expr:
    indices = node.children[-1].named_children
    if len(indices) != 1:
        return lowering.opaque(node)
    return Index(node.start_byte, node.end_byte, lowering.part(node, "argument"), lowering.expression(indices[0]))


def _member(lowering: Lowering, node: Syntax) -> Expr:
    operator, field = _operator(lowering, node), node.children[-1]
    path = _path(lowering, field) if field.child_count else ()
    if operator not in (".", "->") or (field.child_count and not path):
        return lowering.opaque(node)
    name = path[-1].name if path else lowering.source(field)
    return Member(node.start_byte, node.end_byte, lowering.part(node, "argument"), name, operator == "->", path)


def _cast(lowering: Lowering, node: Syntax) -> Expr:
    described = required(node, "type")
    if lowering.lookup(lowering.source(described)):  # `(n) - 1`
        lowering.corrections |= {node.start_byte: " ", node.children[2].start_byte: " "}
    return Cast(node.start_byte, node.end_byte, type_descriptor(lowering, described), lowering.part(node, "value"))


def braces(lowering: Lowering, node: Syntax) -> Braces:
    items = [lowering.expression(item) for item in node.named_children]
    is_designated = any(item.type == "initializer_pair" for item in node.named_children)
    return Braces(node.start_byte, node.end_byte, items, None, lowering.text[node.start_byte] == "(", is_designated)


def _compound_literal(lowering: Lowering, node: Syntax) -> Expr:
    listed, named = braces(lowering, node.children[-1]), node.named_children[0]
    listed.start = node.start_byte
    listed.type = type_descriptor(lowering, named) if named.type == "type_descriptor" else _written(lowering, named)
    return listed


def _size_of(lowering: Lowering, node: Syntax) -> Expr:
    start, end = node.start_byte, node.end_byte
    operand = lowering.source(node).removeprefix("sizeof").strip()
    is_of_pack, operand = operand.startswith("..."), operand.removeprefix("...").strip()
    is_enclosed = node.children[-1].type in (")", "parenthesized_expression")
    return SizeOf(
        start, end, operand[1:-1].strip() if is_enclosed else operand, is_of_pack, lowering.mentions(start, end)
    )


def _pack_expansion(lowering: Lowering, node: Syntax) -> Expr:
    return PackExpansion(node.start_byte, node.end_byte, lowering.part(node, "pattern"))


def _fold(lowering: Lowering, node: Syntax) -> Expr:
    left, right = (node.child_by_field_name(side) for side in ("left", "right"))
    sides = [lowering.expression(side) if side and side.type != "..." else None for side in (left, right)]
    return Fold(node.start_byte, node.end_byte, sides[0], sides[1], _operator(lowering, node))


def _asm(lowering: Lowering, node: Syntax) -> Expr:
    code = required(node, "assembly_code")
    literals = code.named_children if code.type == "concatenated_string" else [code]
    strings = [(part.start_byte + 1, part.end_byte - 1) for part in literals if part.type == "string_literal"]
    lists = [child for child in node.named_children if child.type.endswith("_list")]
    operands = [[item for item in group.named_children if item.type.endswith("operand")] for group in lists]
    outputs, inputs = [*operands, [], []][:2]
    return Asm(
        node.start_byte,
        node.end_byte,
        strings,
        "".join(lowering.text[start:end] for start, end in strings),
        [lowering.part(operand, "value") for operand in outputs],
        [lowering.part(operand, "value") for operand in inputs],
        any('"+' in lowering.source(operand) for operand in outputs),
        [group.start_byte for group in lists],
        is_whole=len(strings) == len(literals),
    )


EXPRESSIONS: dict[str, Callable[[Lowering, Syntax], Expr]] = {
    **dict.fromkeys(("identifier", "this", "qualified_identifier", "template_function"), _name),
    **dict.fromkeys(_KEYWORDS, _keyword),
    **dict.fromkeys(("string_literal", "raw_string_literal", "concatenated_string"), _string),
    "number_literal": _number,
    "char_literal": _character,
    "alignof_expression": _alignment,
    "parenthesized_expression": _parenthesized,
    "binary_expression": _binary,
    "comma_expression": _binary,
    "unary_expression": _unary,
    "pointer_expression": _unary,
    "assignment_expression": _assignment,
    "update_expression": _update,
    "conditional_expression": _conditional,
    "call_expression": _call,
    "subscript_expression": _subscript,
    "field_expression": _member,
    "cast_expression": _cast,
    "initializer_list": braces,
    "argument_list": braces,
    "compound_literal_expression": _compound_literal,
    "initializer_pair": lambda lowering, node: lowering.part(node, "value"),
    "sizeof_expression": _size_of,
    "lambda_expression": lambda_,
    "gnu_asm_expression": _asm,
    "fold_expression": _fold,
    "parameter_pack_expansion": _pack_expansion,
}
