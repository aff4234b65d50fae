"""Lowers tree-sitter's statements to the model."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from tree_sitter import Node as Syntax

from resync.model.expressions import ExpressionLowering
from resync.model.nodes import (
    Block,
    Braces,
    Case,
    Declare,
    Evaluate,
    Expr,
    If,
    Jump,
    Label,
    Lambda,
    Loop,
    Node,
    Opaque,
    Statement,
    Switch,
    Type,
    Variable,
)
from resync.syntax.lexing import IDENTIFIER
from resync.syntax.limits import MAX_NESTING, Unreadable

_CONTROL = re.compile(r"\b(?:if|else|for|while|do|switch|return|break|continue|goto)\b")
_COMPOUND = {"compound_statement", "if_statement", "for_statement", "while_statement", "do_statement", "for_range_loop"}
_COMPOUND |= {"switch_statement", "case_statement", "labeled_statement", "else_clause"}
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


class StatementLowering(ExpressionLowering):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.aliases: dict[str, Type] = {}
        self.damage: list[tuple[int, int]] = []  # statements that did not parse
        self.nesting = 0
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
        if len(self.scopes) > 2 * MAX_NESTING:
            raise Unreadable(f"statements nest deeper than the limit of {MAX_NESTING}")
        yield
        self.scopes.pop()

    def block(self, node: Syntax) -> Block:
        with self.scope():
            return Block(node.start_byte, node.end_byte, self.sequence(node.named_children))

    def sequence(self, nodes: list[Syntax]) -> list[Statement]:
        found: list[Statement] = []
        for node in nodes:
            while node.type == "labeled_statement" and node.named_child_count == 2:
                found.append(Label(node.start_byte, node.children[1].end_byte, self.source(node.children[0])))
                node = node.named_children[1]
            if node.type == "expression_statement" and node.has_error and (after := node.next_named_sibling):
                if after.type in _COMPOUND:  # `FOR_EACH(i) { ... }`: the next statement may be its body
                    self.damage.append((node.start_byte, after.end_byte))
            found.append(self.statement(node))
        return found

    def statement(self, node: Syntax) -> Statement:
        kind, start, end = node.type, node.start_byte, node.end_byte
        if node.has_error and self.is_damaged(node):
            self.damage.append(
                (start, len(self.text) if kind == "ERROR" and _CONTROL.search(self.source(node)) else end)
            )
            return Evaluate(start, end, self.opaque(start, end))
        if lower := self.lowerers.get(kind):
            return lower(node)
        if kind == "attributed_statement":
            return self.statement(node.named_children[-1])
        if kind == "labeled_statement":
            return Block(start, end, self.sequence([node]))
        if kind in ("case_statement", "try_statement", "function_definition"):
            self.damage.append((start, end))
        self.note_uses(node)
        return Declare(
            start, node.next_sibling.end_byte if node.next_sibling and node.next_sibling.type == ";" else end, []
        )

    def is_damaged(self, node: Syntax) -> bool:
        """The error is this statement's own, not that of one inside it."""
        if node.type == "compound_statement":
            return node.children[-1].is_missing
        if node.type in _COMPOUND:
            inside = ("_statement", "_clause", "_loop")
            return any(
                c.has_error and (c.type == "condition_clause" or not c.type.endswith(inside)) for c in node.children
            )
        return "]" not in self.source(node) or not _only_in_lambda_bodies(node)

    def evaluate(self, node: Syntax) -> Statement:
        if not node.named_child_count:
            return Statement(node.start_byte, node.end_byte)
        return Evaluate(node.start_byte, node.end_byte, self.expression(node.named_children[0]))

    def declare(self, node: Syntax) -> Declare:
        base = self.base_type(node)
        declarators = node.children_by_field_name("declarator")
        if not declarators:
            return Declare(node.start_byte, node.end_byte, [])
        if self.lookup(base.base):  # `a * b;`
            self.damage.append((node.start_byte, node.end_byte))
        words = set(IDENTIFIER.findall(self.text, node.start_byte, declarators[0].start_byte))
        storage: Literal["local", "shared", "static", "constant"] = "local"
        if "__shared__" in words:
            storage = "shared"
        elif "constexpr" in words or {"static", "const"} <= words:
            storage = "constant"
        elif words & {"static", "extern"}:
            storage = "static"
        variables = []
        for whole in declarators:
            declarator = whole.child_by_field_name("declarator") if whole.type == "init_declarator" else whole
            assert declarator
            value: Expr | None = None
            if declarator.type == "function_declarator":  # `Visit visit(a, b);`
                listed, declarator = declarator.children[1], declarator.children[0]
                value = Braces(
                    listed.start_byte, listed.end_byte, [self.misread_argument(a) for a in listed.named_children]
                )
            type_, name = self.declared(base, declarator)
            names = [name] if name else [n for n in _descendants(declarator) if n.type == "identifier"]
            initializer = (whole if whole.type == "init_declarator" else node).child_by_field_name("value")
            for bound in names:
                variable = Variable(
                    whole.start_byte,
                    whole.end_byte,
                    self.source(bound),
                    type_,
                    bound.start_byte,
                    declarator.end_byte,
                    storage,
                    value,
                )
                self.scopes[-1][variable.name] = variable
                variables.append(variable)
                if initializer:
                    # The names of a structured binding each stand for some part of the whole.
                    variable.value = (
                        self.expression(initializer)
                        if bound is names[0]
                        else self.opaque(initializer.start_byte, initializer.end_byte)
                    )
        return Declare(node.start_byte, node.end_byte, variables)

    def misread_argument(self, node: Syntax) -> Expr:
        text = self.source(node)
        if text.isidentifier():
            return self.use(node.start_byte, node.end_byte, text)
        return self.opaque(node.start_byte, node.end_byte)

    def enumeration(self, node: Syntax) -> Statement:
        variables = []
        for item in _descendants(node):
            if item.type == "enumerator":
                name, value = item.children[0], item.child_by_field_name("value")
                variable = Variable(
                    item.start_byte,
                    item.end_byte,
                    self.source(name),
                    Type("int", const=True),
                    name.start_byte,
                    name.end_byte,
                    "constant",
                    value and self.expression(value),
                )
                self.scopes[-1][variable.name] = variable
                variables.append(variable)
        after = node.next_sibling
        return Declare(node.start_byte, after.end_byte if after and after.type == ";" else node.end_byte, variables)

    def alias(self, node: Syntax) -> Statement:
        if node.type == "alias_declaration":
            self.aliases[self.source(node.named_children[0])] = self.type_descriptor(node.named_children[-1])
        for declarator in node.children_by_field_name("declarator"):
            type_, name = self.declared(self.base_type(node), declarator)
            if name:
                self.aliases[self.source(name)] = type_
        return Declare(node.start_byte, node.end_byte, [])

    def clause(self, node: Syntax) -> tuple[Statement | None, Expr]:
        """What stands in the parentheses of an `if`, `while` or `switch`."""
        clause = node.child_by_field_name("condition")
        assert clause
        if clause.type != "condition_clause":
            return None, self.expression(clause.named_children[0] if node.type == "do_statement" else clause)
        first, value = clause.child_by_field_name("initializer"), clause.child_by_field_name("value")
        assert value
        setup = self.statement(first.named_children[0]) if first else None
        if value.type != "declaration":
            return setup, self.expression(value)
        declared = self.declare(value)
        variable = declared.variables[0]
        return declared, self.use(variable.name_start, variable.name_start + len(variable.name), variable.name)

    def arm(self, node: Syntax | None) -> Statement:
        assert node
        with self.scope():
            return self.statement(node)

    def if_(self, node: Syntax) -> Statement:
        with self.scope():
            setup, condition = self.clause(node)
            then, other = self.arm(node.child_by_field_name("consequence")), node.child_by_field_name("alternative")
            otherwise = self.arm(other.named_children[-1]) if other else None
        return If(
            node.start_byte, node.end_byte, setup, condition, then, otherwise, node.children[1].type == "constexpr"
        )

    def loop(self, node: Syntax) -> Statement:
        with self.scope():
            setup, condition = None, None
            if first := node.child_by_field_name("initializer"):
                is_declaration = first.type == "declaration"
                setup = (
                    self.declare(first)
                    if is_declaration
                    else Evaluate(first.start_byte, first.end_byte, self.expression(first))
                )
            if node.child_by_field_name("condition"):
                declared, condition = self.clause(node)
                if declared:
                    self.damage.append((node.start_byte, node.end_byte))
            update = node.child_by_field_name("update")
            step = self.expression(update) if update else None
            return Loop(
                node.start_byte,
                node.end_byte,
                _LOOPS[node.type],
                setup,
                condition,
                step,
                self.arm(node.child_by_field_name("body")),
            )

    def range_loop(self, node: Syntax) -> Statement:
        with self.scope():
            range_ = self.part(node, "right")
            setup = self.declare(node)
            setup.start, setup.end = node.children[2].start_byte, range_.end
            for variable in setup.variables:
                variable.value = self.opaque(range_.start, range_.end)
            condition = Opaque(range_.start, range_.end, [range_])
            return Loop(
                node.start_byte,
                node.end_byte,
                "range",
                setup,
                condition,
                None,
                self.arm(node.child_by_field_name("body")),
            )

    def switch(self, node: Syntax) -> Statement:
        setup, condition = self.clause(node)
        cases: list[Case] = []
        with self.scope():
            for child in node.children[-1].named_children:
                if child.type != "case_statement" or setup:
                    self.damage.append((node.start_byte, node.end_byte))
                    continue
                value = child.child_by_field_name("value")
                colon = next(part for part in child.children if part.type == ":")
                if not cases or cases[-1].statements:
                    cases.append(Case(child.start_byte, child.end_byte, [], [], False, colon.end_byte))
                case = cases[-1]
                case.end, case.labels_end, case.is_default = (
                    child.end_byte,
                    colon.end_byte,
                    case.is_default or not value,
                )
                case.labels += [self.expression(value)] if value else []
                case.statements = self.sequence(child.named_children[bool(value) :])
        return Switch(node.start_byte, node.end_byte, condition, cases)

    def jump(self, node: Syntax) -> Statement:
        jump = Jump(node.start_byte, node.end_byte, _JUMPS[node.type])
        if jump.kind == "goto":
            jump.label = self.source(node.named_children[0])
        elif node.named_child_count:
            jump.value = self.expression(node.named_children[0])
        return jump


def _descendants(node: Syntax) -> Iterator[Syntax]:
    for child in node.named_children:
        yield child
        yield from _descendants(child)


def _only_in_lambda_bodies(node: Syntax) -> bool:
    if node.type == "compound_statement":
        return True
    damaged = [child for child in node.children if child.has_error]
    return bool(damaged) and not node.is_error and all(map(_only_in_lambda_bodies, damaged))


def link(body: Block) -> None:
    """Set each node's parent, and each jump's target."""
    jumps, labels = [], {}
    stack: list[Node] = [body]
    while stack:
        node = stack.pop()
        if isinstance(node, Jump):
            jumps.append(node)
        elif isinstance(node, Label):
            labels[node.name] = node
        if node.parts:
            children = node.children()
            for child in children:
                child.parent = node
            stack += children
    for jump in jumps:
        if jump.kind == "goto":
            jump.target = labels.get(jump.label)
        elif jump.kind == "return":
            jump.target = next((a.body for a in jump.ancestors() if isinstance(a, Lambda)), body)
        else:
            kinds = (Loop, Switch) if jump.kind == "break" else (Loop,)
            jump.target = next((a for a in jump.ancestors() if isinstance(a, kinds)), None)
        if jump.target is None:
            raise Unreadable(f"a `{jump.kind}` has nowhere to go")
