"""Turns a declaration into a function, the names that it brings in, or an expression."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

from tree_sitter import Node as Syntax

from resync.model.declarators import parameters
from resync.model.expressions import braces
from resync.model.links import adopt, link
from resync.model.lowering import Lowering, Scoped
from resync.model.nodes import Block, Braces, Declared, Evaluate, Expr, Name, Node, Opaque, Statement, Variable
from resync.model.statements import GRAMMAR, block
from resync.source import Span
from resync.syntax.heads import Head, Parameters, function_head, split_templates, trailing_result, without_contents
from resync.syntax.lexing import closing, closing_angle, split_commas
from resync.syntax.limits import MAX_HEAD_BYTES, Unreadable
from resync.syntax.macros import Expansion
from resync.syntax.outline import Declaration
from resync.syntax.parser import parse, tidy

_MAX_CORRECTIONS = 20
_LONG_MEMBER = 2000  # bytes; a longer one is a table, whose macros are not worth expanding
_TEMPLATE_OR_DEFAULT = re.compile("[<=]")
_AFTER_HEAD = re.compile(r"(?<!:):(?!:)|[({;]")
T = TypeVar("T")


class Lowered(NamedTuple):
    """All that follows from a function's expanded text alone."""

    head: Head
    parameters: list[Variable]
    parameters_end: int  # the offset of the closing parenthesis
    body: Block
    initializers: dict[str, Braces]  # of a constructor
    names: dict[str, list[Scoped]]
    damage: list[tuple[int, int]]
    unmodelled: list[tuple[int, int]]


class Members(NamedTuple):
    """What one declaration outside a function brings in."""

    declared: list[Declared]
    template_parameters: Parameters = ()
    is_whole: bool = False  # all of it was understood


class Function:
    def __init__(self, declaration: Declaration, expansion: Expansion, lowered: Lowered) -> None:
        self.declaration, self.expansion, self.lowered = declaration, expansion, lowered
        self.head, self.parameters, self.parameters_end, self.body = lowered[:4]
        self.initializers, self.names, self.damage, self.unmodelled = lowered[4:]

    @property
    def name(self) -> str:
        return self.head.name

    @cached_property
    def returns(self) -> str:
        """As written, before the name or after the parameters."""
        if not self.head.returns.endswith("auto"):
            return self.head.returns
        end = self.declaration.generated[2] if self.declaration.generated else len(self.expansion.text)
        after = self.expansion.text[self.parameters_end + 1 : self.body.start if self.declaration.has_body else end]
        return trailing_result(after) or self.head.returns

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
    parsed = (
        f"f{_without_template_arguments(text[open_ : close + 1])}".ljust(initializers - open_ + 1)
        + text[initializers:brace]
        + body
    )
    lowered = _lower(expansion.text, open_ - 1, parsed, lambda lowering, root: _definition(lowering, root, head, close))
    link(lowered.body)
    for part in (*lowered.parameters, *lowered.initializers.values()):
        adopt(part)
    return Function(declaration, expansion, lowered)


def _without_template_arguments(listed: str) -> str:
    """The grammar misreads some in a parameter's type, and lowering takes a type from the text anyway."""
    position = 0
    while found := _TEMPLATE_OR_DEFAULT.search(listed, position):
        if found[0] == "=":
            position = found.end() + sum(map(len, split_commas(listed[found.end() : -1])[:1]))
        elif (position := max(found.end(), closing_angle(listed, found.start()))) < len(listed):
            listed = listed[: found.end()] + "_" * (position - found.end()) + listed[position:]
    return listed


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


def _definition(lowering: Lowering, root: Syntax, head: Head, close: int) -> Lowered:
    definition = root.children[0] if root.child_count == 1 else root
    declarator, body = definition.child_by_field_name("declarator"), definition.child_by_field_name("body")
    if definition.type != "function_definition" or not declarator or not body:
        raise Unreadable("it does not parse")
    taken = parameters(lowering, declarator.child_by_field_name("parameters"))
    initializers = {}
    for listed in (child for child in definition.children if child.type == "field_initializer_list"):
        for item in listed.named_children:
            if item.has_error or item.named_child_count < 2:
                lowering.note_damage(item)
                continue
            value = item.named_children[-1]
            initializers[lowering.text[item.start_byte : value.start_byte].strip()] = braces(lowering, value)
    lowered = block(lowering, body)
    return Lowered(
        head, taken, close, lowered, initializers, dict(lowering.names), lowering.damage, lowering.unmodelled
    )


def _lower(text: str, start: int, part: str, build: Callable[[Lowering, Syntax], T]) -> T:
    """Parse and lower what stands for the text from an offset on, for as long as lowering can correct the parser."""
    parsed = " " * start + tidy(part)
    for _ in range(_MAX_CORRECTIONS):
        lowering = Lowering(text, parsed, GRAMMAR)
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


def _lower_statements(text: str) -> tuple[list[Statement], Lowering | None]:
    """Of a piece of code outside any function. One that cannot be read has none."""

    def build(lowering: Lowering, root: Syntax) -> tuple[list[Statement], Lowering | None]:
        body = root.children[0].child_by_field_name("body")
        return (block(lowering, body).statements, lowering) if body else ([], None)

    text = f"f(){{{text}}}"
    try:
        return _lower(text, 0, text, build)
    except Unreadable:
        return [], None


def lower_members(member: Declaration) -> Members:
    if member.end - member.start > _LONG_MEMBER and len(text := without_contents(member.code)) < len(member.code):
        return _members_in(text)
    try:
        expansion, start, end = member.expansion()
    except Unreadable:
        return Members([])
    return _members_in(without_contents(expansion.text[start:end]))


@lru_cache(maxsize=20_000)
def _members_in(text: str) -> Members:
    lists, text = split_templates(text)
    if text.split()[:1] == ["friend"] or text.split() == ["struct", ";"]:
        return Members([], is_whole=True)
    _, lowering = _lower_statements(text)
    if not lowering:
        return Members([])
    outermost = (each for named in lowering.names.values() for each in named if each.end == len(lowering.text))
    declared = [each.declared for each in sorted(outermost, key=lambda each: each.start)]
    return Members(declared, lists[-1] if lists else (), not lowering.damage)


@lru_cache(maxsize=20_000)
def lower_expression(text: str) -> Expr:
    """For what the grammar leaves as text, such as a template argument."""
    statements, _ = _lower_statements(f"({text});")
    is_whole = len(statements) == 1 and isinstance(statements[0], Evaluate)
    found = statements[0].expression if is_whole and isinstance(statements[0], Evaluate) else Opaque(0, 0, [])
    found.parenthesized = text.lstrip().startswith("(")
    return found
