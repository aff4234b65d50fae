"""Turns a declaration into a function, a variable or a constant expression."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TypeVar

from tree_sitter import Node as Syntax

from resync.model.nodes import Block, Braces, Declare, Evaluate, Expr, Node, Opaque, Type, Variable
from resync.model.statements import StatementLowering, link
from resync.source import Span
from resync.syntax.heads import Head, function_head, parameter_name
from resync.syntax.lexing import blank, closing
from resync.syntax.limits import Unreadable
from resync.syntax.macros import Expansion
from resync.syntax.outline import Declaration
from resync.syntax.parser import parse, tidy

T = TypeVar("T")


@dataclass(eq=False)
class Function:
    declaration: Declaration
    head: Head
    expansion: Expansion
    parameters: list[Variable]
    parameters_end: int  # the offset of the closing parenthesis
    body: Block
    initializers: dict[str, Braces] = field(default_factory=dict)  # of a constructor
    aliases: dict[str, Type] = field(default_factory=dict)
    damage: list[tuple[int, int]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.head.name

    @cached_property
    def template_parameters(self) -> list[str]:
        return [parameter_name(parameter) for parameter in self.head.template_parameters]

    @cached_property
    def constants(self) -> list[Variable]:
        """The locals that a template argument could name."""
        return [v for v in self.body.find(Variable) if v.storage == "constant" or (v.type.const and v.type.is_value)]

    def span(self, node: Node) -> Span:
        return self.expansion.outer(node.start, node.end)

    def text(self, node: Node) -> str:
        """A node's text with macros expanded, on one line."""
        return " ".join(self.expansion.text[node.start : node.end].split())


def _lower(text: str, parsed: str, build: Callable[[StatementLowering, Syntax], T]) -> T:
    """Parse and lower, and do so again for as long as lowering can correct the parser."""
    for _ in range(20):
        lowering = StatementLowering(text)
        result = build(lowering, parse(parsed))
        if not lowering.corrections:
            return result
        characters = list(parsed)
        for offset, character in lowering.corrections.items():
            characters[offset] = character
        parsed = "".join(characters)
    raise Unreadable("its comparisons cannot be told from templates")


def _body_start(text: str, position: int) -> int:
    """The brace that opens a body, past any `member{value}` of a constructor."""
    initializes = re.compile(r"[^{]*?(?<!:):(?!:)").match(text, position) is not None
    while stop := re.compile(r"[({;]").search(text, position):
        before = text[: stop.start()].rstrip()[-1:]
        if stop[0] == ";" or (stop[0] == "{" and not (initializes and before not in ")}.")):
            return stop.start()
        position = closing(text, stop.start()) + 1
    raise Unreadable("its body was not found")


def lower_function(declaration: Declaration, signature_only: bool = False) -> Function:
    assert declaration.head
    expansion, start, end = declaration.expansion()
    text = expansion.text
    stop = re.compile(r"[{;]").search(text, min(start + declaration.head.close, end - 1))
    head = function_head(text[start : stop.start() if stop else end]) or declaration.head
    open_, close = start + head.open, start + head.close
    brace = _body_start(text, close + 1)
    # Only the parameters and the body go to the parser: whatever else a head holds could only confuse it.
    parsed = " " * (open_ - 1) + "f" + text[open_:end]
    colon = re.compile(r"(?<!:):(?!:)").search(text, close, brace)
    parsed = blank(parsed, close + 1, colon.start() if colon else brace)
    if signature_only or not declaration.has_body:
        parsed = parsed[:brace] + "{}"

    def build(lowering: StatementLowering, root: Syntax) -> Function:
        definition = root.children[0]
        declarator, body = definition.child_by_field_name("declarator"), definition.child_by_field_name("body")
        if definition.type != "function_definition" or not declarator or not body or root.child_count > 1:
            raise Unreadable("it does not parse")
        listed = declarator.child_by_field_name("parameters")
        parameters = lowering.parameters(listed)
        function = Function(declaration, head, expansion, parameters, close, lowering.block(body))
        for child in definition.children:
            for item in child.named_children if child.type == "field_initializer_list" else ():
                if item.named_child_count == 2:
                    function.initializers[lowering.source(item.named_children[0])] = lowering.braces(
                        item.named_children[1]
                    )
        function.aliases, function.damage = lowering.aliases, lowering.damage
        return function

    function = _lower(text, tidy(parsed), build)
    link(function.body)
    return function


@lru_cache(maxsize=20_000)
def lower_members(text: str) -> tuple[list[Variable], dict[str, Type]]:
    """The variables, enumerators and aliases that one declaration outside a function brings in."""
    if (brace := text.find("{")) >= 0 and not text.lstrip().startswith(("enum", "typedef enum")):
        # A table's contents are of no use, and a class's own members are in its scope.
        close = closing(text, brace)
        kept = re.search(r"\b(?:struct|class|union)\s*$", text[:brace])
        name = re.compile(r"\}\s*(\w*)").match(text, close)
        text = text[:brace].rstrip("= \t\r\n") + (f" {name[1]}" if kept and name else "") + " " + text[close + 1 :]
    text = "f(){" + re.sub(r"^\s*typedef(?=\s+enum\b)|\bmutable\b", "", text) + "}"

    def build(lowering: StatementLowering, root: Syntax) -> tuple[list[Variable], dict[str, Type]]:
        body = root.children[0].child_by_field_name("body")
        statements = lowering.block(body).statements if body else []
        return [v for s in statements if isinstance(s, Declare) for v in s.variables], lowering.aliases

    try:
        return _lower(text, tidy(text), build)
    except Unreadable:
        return [], {}


@lru_cache(maxsize=20_000)
def lower_expression(text: str) -> Expr:
    """A template argument as an expression."""
    text = f"f(){{({text});}}"
    body = parse(text).children[0].child_by_field_name("body")
    statements = StatementLowering(text).block(body).statements if body else []
    return statements[0].expression if statements and isinstance(statements[0], Evaluate) else Opaque(0, 0, [])
