"""Lowers tree-sitter's statements to the model."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Literal

from tree_sitter import Node as Syntax

from resync.model.declarations import alias, declare, type_definition, using
from resync.model.expressions import EXPRESSIONS
from resync.model.lowering import Grammar, Lowering, made_up, mention, required
from resync.model.nodes import (
    Assign,
    Binary,
    Block,
    Case,
    Declare,
    Evaluate,
    Expr,
    If,
    Jump,
    Label,
    Layer,
    Loop,
    RangeEdge,
    Statement,
    StaticAssert,
    Switch,
    Unary,
    WrittenType,
)
from resync.syntax.lexing import closing_angle, words_in
from resync.syntax.limits import Unreadable
from resync.syntax.vocabulary import CONTROL_WORDS

# `Tile<32> tile = ...`, which may be taken for two comparisons.
_TEMPLATE_TYPED = re.compile(r"([\w:]++)(<[^;=]{1,200}>)\s*[&*]?\s*[A-Za-z_]\w*\s*[=;(]")
_COMPOUND = {"compound_statement", "if_statement", "for_statement", "while_statement", "do_statement", "for_range_loop"}
_COMPOUND |= {"switch_statement", "case_statement", "labeled_statement", "else_clause"}
_INNER_STATEMENTS = ("_statement", "_clause", "_loop")
_JUMPS: dict[str, Literal["return", "break", "continue", "goto"]] = {
    "return_statement": "return",
    "break_statement": "break",
    "continue_statement": "continue",
    "goto_statement": "goto",
}
_LOOPS: dict[str, Literal["for", "while", "do"]] = {
    "for_statement": "for",
    "while_statement": "while",
    "do_statement": "do",
}


def block(lowering: Lowering, node: Syntax) -> Block:
    with lowering.scope(node):
        return Block(node.start_byte, node.end_byte, _sequence(lowering, node.named_children))


def _sequence(lowering: Lowering, nodes: list[Syntax]) -> list[Statement]:
    found: list[Statement] = []
    for index, node in enumerate(nodes):
        while node.type == "labeled_statement" and node.named_child_count == 2:
            found.append(Label(node.start_byte, node.children[1].end_byte, lowering.source(node.children[0])))
            node = node.named_children[1]
        if node.has_error and index + 1 < len(nodes) and not lowering.source(node).rstrip().endswith((";", "}")):
            # `FOR_EACH(i) { ... }`: the next statement may be its body.
            lowering.damage.append((node.start_byte, nodes[index + 1].end_byte))
        found.append(_statement(lowering, node))
    return found


def _statement(lowering: Lowering, node: Syntax) -> Statement:
    kind, start, end = node.type, node.start_byte, node.end_byte
    is_damaged = node.has_error and _is_damaged(node)
    if not is_damaged and (lower := _STATEMENTS.get(kind)):
        return lower(lowering, node)
    if not is_damaged and kind == "labeled_statement" and node.named_child_count == 2:
        return Block(start, end, _sequence(lowering, [node]))
    governs_the_rest = kind == "ERROR" and words_in(lowering.source(node)) & CONTROL_WORDS
    lowering.damage.append((start, len(lowering.text) if governs_the_rest else end))
    return Evaluate(start, end, lowering.opaque(node))


def _evaluate(lowering: Lowering, node: Syntax) -> Statement:
    if not node.named_child_count:
        return Statement(node.start_byte, node.end_byte)
    typed = _TEMPLATE_TYPED.match(lowering.text, node.start_byte, node.end_byte)
    if typed and not lowering.lookup(typed[1]) and closing_angle(lowering.text, typed.start(2)) == typed.end(2) - 1:
        lowering.corrections |= dict.fromkeys(range(*typed.span(2)), "_")
    return Evaluate(lowering.start_of(node), node.end_byte, lowering.expression(node.named_children[0]))


def _assertion(lowering: Lowering, node: Syntax) -> Statement:
    lowering.mentions(node.start_byte, node.end_byte)
    return StaticAssert(node.start_byte, node.end_byte, [], lowering.source(required(node, "condition")))


def _clause(lowering: Lowering, node: Syntax) -> tuple[Statement | None, Expr]:
    """What stands in the parentheses of an `if`, a loop or a `switch`."""
    clause = required(node, "condition")
    if clause.type != "condition_clause":
        return None, lowering.expression(clause.named_children[0] if node.type == "do_statement" else clause)
    first, value = clause.child_by_field_name("initializer"), required(clause, "value")
    setup = _statement(lowering, first.named_children[0]) if first else None
    if value.type != "declaration":
        return setup, lowering.expression(value)
    declared = declare(lowering, value)
    if not declared.variables or setup:
        raise Unreadable("a condition does not parse")
    variable = declared.variables[0]
    return declared, lowering.use(variable.name_start, variable.name_start + len(variable.name), variable.name)


def _arm(lowering: Lowering, node: Syntax) -> Statement:
    with lowering.scope(node):
        return _statement(lowering, node)


def _if(lowering: Lowering, node: Syntax) -> Statement:
    with lowering.scope(node):
        setup, condition = _clause(lowering, node)
        then, other = _arm(lowering, required(node, "consequence")), node.child_by_field_name("alternative")
        otherwise = _arm(lowering, other.named_children[-1]) if other else None
    return If(node.start_byte, node.end_byte, setup, condition, then, otherwise, node.children[1].type == "constexpr")


def _loop(lowering: Lowering, node: Syntax) -> Statement:
    first, update = node.child_by_field_name("initializer"), node.child_by_field_name("update")
    with lowering.scope(node):
        setup = _loop_setup(lowering, first) if first else None
        declared, condition = _clause(lowering, node) if node.child_by_field_name("condition") else (None, None)
        if declared:
            lowering.note_damage(node)
        step = lowering.expression(update) if update else None
        body = _arm(lowering, required(node, "body"))
    return Loop(node.start_byte, node.end_byte, _LOOPS[node.type], setup, condition, step, body)


def _loop_setup(lowering: Lowering, node: Syntax) -> Declare | Evaluate:
    if node.type == "declaration":
        return declare(lowering, node)
    return Evaluate(node.start_byte, node.end_byte, lowering.expression(node))


def _range_loop(lowering: Lowering, node: Syntax) -> Statement:
    """As the compiler spells it out: `for (auto&& r = range, at = begin(r), end = end(r); at != end; ++at)`."""
    if node.child_by_field_name("initializer"):
        lowering.note_damage(node)
    with lowering.scope(node):
        written = lowering.part(node, "right")
        start, end = written.start, written.end
        range_ = made_up(end, WrittenType("auto", layers=(Layer("&&"),)), written)
        at = made_up(end, WrittenType("auto"), RangeEdge(start, end, mention(range_, end), "begin"))
        last = made_up(end, WrittenType("auto"), RangeEdge(start, end, mention(range_, end), "end"))
        element = declare(lowering, node)
        element.start, element.end = lowering.start_of(node.children[2]), start
        for variable in element.variables[:1]:
            variable.value = Unary(variable.end, variable.end, "*", mention(at, variable.end))
        body = _arm(lowering, required(node, "body"))
    condition, step = Binary(start, end, "!=", mention(at, end), mention(last, end)), Assign(
        end, end, "+", mention(at, end), None
    )
    return Loop(
        node.start_byte, node.end_byte, "range", Declare(start, end, [range_, at, last]), condition, step, body, element
    )


def _switch(lowering: Lowering, node: Syntax) -> Statement:
    cases: list[Case] = []
    with lowering.scope(node):
        setup, condition = _clause(lowering, node)
        for child in node.children[-1].named_children:
            if child.type == "case_statement" and not setup:
                _case(lowering, child, cases)
            else:
                lowering.note_damage(node)
    return Switch(node.start_byte, node.end_byte, condition, cases)


def _case(lowering: Lowering, node: Syntax, cases: list[Case]) -> None:
    """Add a case, or one more label to a case that has no statement yet."""
    value = node.child_by_field_name("value")
    labels_end = next((part.end_byte for part in node.children if part.type == ":"), node.end_byte)
    if not cases or cases[-1].statements:
        cases.append(Case(node.start_byte, node.end_byte, [], [], False, labels_end))
    case = cases[-1]
    case.end, case.labels_end = node.end_byte, labels_end
    if value:
        case.labels.append(lowering.expression(value))
    else:
        case.is_default = True
    case.statements = _sequence(lowering, node.named_children[1:] if value else node.named_children)


def _jump(lowering: Lowering, node: Syntax) -> Statement:
    jump = Jump(node.start_byte, node.end_byte, _JUMPS[node.type])
    if jump.kind == "goto":
        jump.label = lowering.source(node.named_children[0])
    elif node.named_child_count:
        jump.value = lowering.expression(node.named_children[0])
    return jump


def _is_damaged(node: Syntax) -> bool:
    """The error is this statement's own, not that of one inside it."""
    if node.type == "compound_statement":
        return node.children[-1].is_missing
    if node.type in _COMPOUND:
        damaged = (child.type for child in node.children if child.has_error)
        return any(kind == "condition_clause" or not kind.endswith(_INNER_STATEMENTS) for kind in damaged)
    stack = [node]
    while stack:  # only an error in the body of a lambda is not
        node = stack.pop()
        inside = [child for child in node.children if child.has_error]
        if node.is_error or not inside:
            return True
        stack += (child for child in inside if (node.type, child.type) != ("lambda_expression", "compound_statement"))
    return False


_STATEMENTS: dict[str, Callable[[Lowering, Syntax], Statement]] = {
    "compound_statement": block,
    "expression_statement": _evaluate,
    "attributed_statement": lambda lowering, node: _statement(lowering, node.named_children[-1]),
    "declaration": declare,
    "static_assert_declaration": _assertion,
    "if_statement": _if,
    "for_range_loop": _range_loop,
    "switch_statement": _switch,
    **dict.fromkeys(("type_definition", "alias_declaration"), alias),
    **dict.fromkeys(("using_declaration", "namespace_alias_definition"), using),
    **dict.fromkeys(("enum_specifier", "struct_specifier", "class_specifier", "union_specifier"), type_definition),
    **dict.fromkeys(_LOOPS, _loop),
    **dict.fromkeys(_JUMPS, _jump),
}
GRAMMAR = Grammar(EXPRESSIONS, _statement)
