"""Turns a declaration into a function, a variable or a constant expression."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

from tree_sitter import Node as Syntax

from resync.model.links import link
from resync.model.nodes import Block, Braces, Declare, Evaluate, Expr, Name, Node, Opaque, Statement, Type, Variable
from resync.model.statements import StatementLowering
from resync.source import Span
from resync.syntax.heads import Head, function_head, parameter_name, trailing_result
from resync.syntax.lexing import closing
from resync.syntax.limits import MAX_HEAD_BYTES, Unreadable
from resync.syntax.macros import Expansion
from resync.syntax.outline import Declaration
from resync.syntax.parser import parse, tidy

_MAX_CORRECTIONS = 20
_LONG_MEMBER = 2000  # bytes; a longer one is a table, whose macros are not worth expanding
_AFTER_HEAD = re.compile(r"(?<!:):(?!:)|[({;]")

T = TypeVar("T")


class Lowered(NamedTuple):
    """All that follows from a function's expanded text alone."""

    head: Head
    parameters: list[Variable]
    parameters_end: int  # the offset of the closing parenthesis
    body: Block
    initializers: dict[str, Braces]  # of a constructor
    aliases: dict[str, Type]
    damage: list[tuple[int, int]]


class Members(NamedTuple):
    variables: list[Variable]  # enumerators too
    aliases: dict[str, Type]


class Function:
    def __init__(self, declaration: Declaration, expansion: Expansion, lowered: Lowered) -> None:
        self.declaration, self.expansion, self.lowered = declaration, expansion, lowered
        self.head, self.parameters, self.parameters_end, self.body = lowered[:4]
        self.initializers, self.aliases, self.damage = lowered[4:]

    @property
    def name(self) -> str:
        return self.head.name

    @cached_property
    def returns(self) -> str:
        """As written, before the name or after the parameters."""
        after = self.expansion.text[self.parameters_end + 1 : self.body.start] if self.head.returns == "auto" else ""
        return trailing_result(after) or self.head.returns

    @cached_property
    def template_parameters(self) -> list[str]:
        return [parameter_name(parameter) for parameter in self.head.template_parameters]

    @cached_property
    def constants(self) -> list[Variable]:
        """The locals that a template argument could name."""
        return [v for v in self.body.find(Variable) if v.storage == "constant" or (v.type.const and v.type.is_value)]

    @cached_property
    def outside_names(self) -> dict[str, list[Name]]:
        """Each mention of something that is no local, by its name."""
        index = defaultdict(list)
        for name in self.body.find(Name):
            if not name.variable:
                index[name.text].append(name)
        return dict(index)

    def span(self, node: Node) -> Span:
        return self.expansion.outer(node.start, node.end)

    def text(self, node: Node) -> str:
        """A node's text with macros expanded, on one line."""
        return " ".join(self.expansion.text[node.start : node.end].split())


def lower_function(declaration: Declaration, signature_only: bool, earlier: Function | None) -> Function:
    """An `earlier` version lends its nodes if its expanded text is the same, wherever in the file it stood."""
    assert declaration.head
    expansion, start, end = declaration.expansion()
    is_alone = earlier and not declaration.generated and not earlier.declaration.generated
    if earlier and is_alone and earlier.expansion.text == expansion.text:
        return Function(declaration, expansion, earlier.lowered)
    text = expansion.text[:end]
    head, open_, close = _locate_head(text, start, declaration.head)
    initializers, brace = _body_start(text, close + 1)
    body = text[brace:] if declaration.has_body and not signature_only else "{}"
    # Only the parameters and the body go to the parser: whatever else a head holds could only confuse it.
    parsed = f"f{text[open_ : close + 1]}".ljust(initializers - open_ + 1) + text[initializers:brace] + body
    lowered = _lower(expansion.text, open_ - 1, parsed, lambda lowering, root: _definition(lowering, root, head, close))
    link(lowered.body)
    return Function(declaration, expansion, lowered)


def _locate_head(text: str, start: int, outlined: Head) -> tuple[Head, int, int]:
    """The head, and its two parentheses. The outline has read it already, though perhaps with other spacing."""
    head: Head | None = outlined
    if text[start + outlined.open :][:1] != "(" or closing(text, start + outlined.open) != start + outlined.close:
        head = function_head(re.split(r"[{;]", text[start : start + MAX_HEAD_BYTES], maxsplit=1)[0])
    if not head:
        raise Unreadable("its parameters were not found")
    return head, start + head.open, start + head.close


def _body_start(text: str, position: int) -> tuple[int, int]:
    """Where a constructor's initializers start, if it has any, and the brace that opens the body."""
    colon = None
    while stop := _AFTER_HEAD.search(text, position):
        if stop[0] == ":":
            colon, position = colon or stop.start(), stop.end()
            continue
        follows_member = colon and text[position : stop.start()].strip(" \t\r\n.")  # as in `member{value}`
        if stop[0] == ";" or (stop[0] == "{" and not follows_member):
            return colon or stop.start(), stop.start()
        position = closing(text, stop.start()) + 1
    raise Unreadable("its body was not found")


def _definition(lowering: StatementLowering, root: Syntax, head: Head, close: int) -> Lowered:
    definition = root.children[0] if root.child_count == 1 else root
    declarator, body = definition.child_by_field_name("declarator"), definition.child_by_field_name("body")
    if definition.type != "function_definition" or not declarator or not body:
        raise Unreadable("it does not parse")
    parameters = lowering.parameters(declarator.child_by_field_name("parameters"))
    lists = (child for child in definition.children if child.type == "field_initializer_list")
    items = (item.named_children for listed in lists for item in listed.named_children if item.named_child_count == 2)
    initializers = {lowering.source(member): lowering.braces(value) for member, value in items}
    return Lowered(head, parameters, close, lowering.block(body), initializers, lowering.aliases, lowering.damage)


def _lower(text: str, start: int, part: str, build: Callable[[StatementLowering, Syntax], T]) -> T:
    """Parse and lower what stands for the text from an offset on, for as long as lowering can correct the parser."""
    parsed = " " * start + tidy(part)
    for _ in range(_MAX_CORRECTIONS):
        lowering = StatementLowering(text, parsed)
        try:
            result = build(lowering, parse(parsed, start))
        except RecursionError:
            raise Unreadable("its statements and expressions nest too deeply") from None
        if not lowering.corrections:
            return result
        characters = list(parsed[start:])
        for offset, character in lowering.corrections.items():
            characters[offset - start] = character
        parsed = parsed[:start] + "".join(characters)
    raise Unreadable("its comparisons cannot be told from templates")


def _lower_statements(text: str) -> tuple[list[Statement], dict[str, Type]]:
    """Of a piece of code outside any function. One that cannot be read has none."""

    def build(lowering: StatementLowering, root: Syntax) -> tuple[list[Statement], dict[str, Type]]:
        body = root.children[0].child_by_field_name("body")
        return lowering.block(body).statements if body else [], lowering.aliases

    text = f"f(){{{text}}}"
    try:
        return _lower(text, 0, text, build)
    except Unreadable:
        return [], {}


def lower_members(member: Declaration) -> Members:
    """What one declaration outside a function brings in."""
    if member.end - member.start > _LONG_MEMBER:
        return _members_in(member.code)
    try:
        expansion, start, end = member.expansion()
    except Unreadable:
        return Members([], {})
    return _members_in(expansion.text[start:end])


@lru_cache(maxsize=20_000)
def _members_in(text: str) -> Members:
    if (brace := text.find("{")) >= 0 and not text.lstrip().startswith(("enum", "typedef enum")):
        # A table's contents are of no use, and a class's own members are in its scope.
        before, after = text[:brace].rstrip("= \t\r\n"), text[closing(text, brace) + 1 :]
        declarator = re.match(r"\s*\w+", after)
        is_unnamed = before.split()[-1:] in (["struct"], ["class"], ["union"])
        text = f"{before} {declarator[0] if is_unnamed and declarator else ''} {after}"
    statements, aliases = _lower_statements(re.sub(r"^\s*typedef(?=\s+enum\b)|\bmutable\b", "", text))
    return Members([v for each in statements if isinstance(each, Declare) for v in each.variables], aliases)


@lru_cache(maxsize=20_000)
def lower_expression(text: str) -> Expr:
    """A template argument as an expression."""
    statements, _ = _lower_statements(f"({text});")
    return statements[0].expression if statements and isinstance(statements[0], Evaluate) else Opaque(0, 0, [])
