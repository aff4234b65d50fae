"""Lowers tree-sitter's statements to the model."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from tree_sitter import Node as Syntax

from resync.model.expressions import required
from resync.model.lambdas import LambdaLowering
from resync.model.nodes import Block, Case, Declare, Evaluate, Expr, If, Jump, Label, Loop, Opaque, Statement, Switch
from resync.syntax.lexing import words_in
from resync.syntax.limits import MAX_NESTING, Unreadable
from resync.syntax.vocabulary import CONTROL_WORDS, SYNCHRONIZES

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


class StatementLowering(LambdaLowering):
    def __init__(self, text: str, parsed: str) -> None:
        super().__init__(text, parsed)
        self.lowerers: dict[str, Callable[[Syntax], Statement]] = {
            "compound_statement": self.block,
            "expression_statement": self.evaluate,
            "declaration": self.declare,
            "if_statement": self.if_,
            "for_range_loop": self.range_loop,
            "switch_statement": self.switch,
            "type_definition": self.alias,
            "alias_declaration": self.alias,
            "enum_specifier": self.enumeration,
            **dict.fromkeys(_LOOPS, self.loop),
            **dict.fromkeys(_JUMPS, self.jump),
        }

    @contextmanager
    def scope(self) -> Iterator[None]:
        self.scopes.append({})
        if len(self.scopes) > 3 * MAX_NESTING:  # a statement, its arm, and the arm's block
            raise Unreadable(f"statements nest deeper than the limit of {MAX_NESTING}")
        yield
        self.scopes.pop()

    def block(self, node: Syntax) -> Block:
        with self.scope():
            return Block(node.start_byte, node.end_byte, self.sequence(node.named_children))

    def sequence(self, nodes: list[Syntax]) -> list[Statement]:
        found: list[Statement] = []
        for index, node in enumerate(nodes):
            while node.type == "labeled_statement" and node.named_child_count == 2:
                found.append(Label(node.start_byte, node.children[1].end_byte, self.source(node.children[0])))
                node = node.named_children[1]
            if node.has_error and index + 1 < len(nodes) and self.is_unfinished(node):
                # `FOR_EACH(i) { ... }`: the next statement may be its body.
                self.damage.append((node.start_byte, nodes[index + 1].end_byte))
            found.append(self.statement(node))
        return found

    def is_unfinished(self, node: Syntax) -> bool:
        return not self.source(node).rstrip().endswith((";", "}"))

    def statement(self, node: Syntax) -> Statement:
        kind, start, end = node.type, node.start_byte, node.end_byte
        if node.has_error and _is_damaged(node):
            governs_the_rest = kind == "ERROR" and words_in(self.source(node)) & CONTROL_WORDS
            self.damage.append((start, len(self.text) if governs_the_rest else end))
            return Evaluate(start, end, self.opaque(start, end))
        if lower := self.lowerers.get(kind):
            return lower(node)
        if kind == "attributed_statement":
            return self.statement(node.named_children[-1])
        if kind == "labeled_statement" and node.named_child_count == 2:
            return Block(start, end, self.sequence([node]))
        is_misplaced = kind in ("case_statement", "labeled_statement", "try_statement", "function_definition")
        if is_misplaced or (kind.endswith("_specifier") and SYNCHRONIZES.search(self.source(node))):
            self.note_damage(node)
        self.note_uses(node)
        return self.declaration_of(node, [])

    def evaluate(self, node: Syntax) -> Statement:
        if not node.named_child_count:
            return Statement(node.start_byte, node.end_byte)
        if (typed := _TEMPLATE_TYPED.match(self.text, node.start_byte, node.end_byte)) and not self.lookup(typed[1]):
            self.corrections |= dict.fromkeys(range(*typed.span(2)), "_")
        return Evaluate(self.start_of(node), node.end_byte, self.expression(node.named_children[0]))

    def clause(self, node: Syntax) -> tuple[Statement | None, Expr]:
        """What stands in the parentheses of an `if`, a loop or a `switch`."""
        clause = required(node, "condition")
        if clause.type != "condition_clause":
            return None, self.expression(clause.named_children[0] if node.type == "do_statement" else clause)
        first, value = clause.child_by_field_name("initializer"), required(clause, "value")
        setup = self.statement(first.named_children[0]) if first else None
        if value.type != "declaration":
            return setup, self.expression(value)
        declared = self.declare(value)
        if not declared.variables:
            raise Unreadable("a condition does not parse")
        variable = declared.variables[0]
        return declared, self.use(variable.name_start, variable.name_start + len(variable.name), variable.name)

    def arm(self, node: Syntax) -> Statement:
        with self.scope():
            return self.statement(node)

    def if_(self, node: Syntax) -> Statement:
        with self.scope():
            setup, condition = self.clause(node)
            then, other = self.arm(required(node, "consequence")), node.child_by_field_name("alternative")
            otherwise = self.arm(other.named_children[-1]) if other else None
        is_constexpr = node.children[1].type == "constexpr"
        return If(node.start_byte, node.end_byte, setup, condition, then, otherwise, is_constexpr)

    def loop(self, node: Syntax) -> Statement:
        first, update = node.child_by_field_name("initializer"), node.child_by_field_name("update")
        with self.scope():
            setup = self.loop_setup(first) if first else None
            declared, condition = self.clause(node) if node.child_by_field_name("condition") else (None, None)
            if declared:
                self.note_damage(node)
            step = self.expression(update) if update else None
            body = self.arm(required(node, "body"))
        return Loop(node.start_byte, node.end_byte, _LOOPS[node.type], setup, condition, step, body)

    def loop_setup(self, node: Syntax) -> Declare | Evaluate:
        if node.type == "declaration":
            return self.declare(node)
        return Evaluate(node.start_byte, node.end_byte, self.expression(node))

    def range_loop(self, node: Syntax) -> Statement:
        with self.scope():
            range_ = self.part(node, "right")
            setup = self.declare(node)
            setup.start, setup.end = self.start_of(node.children[2]), range_.end
            for variable in setup.variables:
                variable.value = self.opaque(range_.start, range_.end)
            body = self.arm(required(node, "body"))
        condition = Opaque(range_.start, range_.end, [range_])
        return Loop(node.start_byte, node.end_byte, "range", setup, condition, None, body)

    def switch(self, node: Syntax) -> Statement:
        cases: list[Case] = []
        with self.scope():
            setup, condition = self.clause(node)
            for child in node.children[-1].named_children:
                if child.type == "case_statement" and not setup:
                    self.case(child, cases)
                else:
                    self.note_damage(node)
        return Switch(node.start_byte, node.end_byte, condition, cases)

    def case(self, node: Syntax, cases: list[Case]) -> None:
        """Add a case, or one more label to a case that has no statement yet."""
        value = node.child_by_field_name("value")
        labels_end = next((part.end_byte for part in node.children if part.type == ":"), node.end_byte)
        if not cases or cases[-1].statements:
            cases.append(Case(node.start_byte, node.end_byte, [], [], False, labels_end))
        case = cases[-1]
        case.end, case.labels_end = node.end_byte, labels_end
        if value:
            case.labels.append(self.expression(value))
        else:
            case.is_default = True
        case.statements = self.sequence(node.named_children[1:] if value else node.named_children)

    def jump(self, node: Syntax) -> Statement:
        jump = Jump(node.start_byte, node.end_byte, _JUMPS[node.type])
        if jump.kind == "goto":
            jump.label = self.source(node.named_children[0])
        elif node.named_child_count:
            jump.value = self.expression(node.named_children[0])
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
