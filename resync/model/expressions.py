"""Lowers tree-sitter's expressions and declarators to the model."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable

from tree_sitter import Node as Syntax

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
    Index,
    Member,
    Name,
    Opaque,
    SizeOf,
    Storage,
    Type,
    Unary,
    Variable,
)
from resync.syntax.lexing import IDENTIFIER, integer, split_commas, words_in
from resync.syntax.limits import MAX_EXPRESSION_DEPTH, Unreadable
from resync.syntax.parser import HIDDEN_SPECIFIER
from resync.syntax.vocabulary import SCALAR_BYTES, SYNCHRONIZES, THREAD_VECTORS

_CASTS = {"static_cast", "reinterpret_cast", "const_cast", "dynamic_cast"}
_SPELLED_OUT = {
    "and": "&&",
    "or": "||",
    "not": "!",
    "xor": "^",
    "bitand": "&",
    "bitor": "|",
    "not_eq": "!=",
    "compl": "~",
}
_KEYWORD_VALUES = {"true": 1, "false": 0, "null": 0, "nullptr": 0}
_WRITES = re.compile(r"(?<![=!])=(?!=)|\+\+|--|[&(]")
_NAMES = ("identifier", "field_identifier", "type_identifier")


def required(node: Syntax, field: str) -> Syntax:
    """A part that only the parser's recovery from an error can leave out."""
    child = node.child_by_field_name(field)
    if not child:
        raise Unreadable("it does not parse")
    return child


class ExpressionLowering(ABC):
    def __init__(self, text: str, parsed: str) -> None:
        self.text, self.parsed = text, parsed
        self.scopes: list[dict[str, Variable]] = [{}]
        self.has_typename = "typename" in text
        self.depth = 0
        self.damage: list[tuple[int, int]] = []  # what did not parse, or not as it was meant
        # Characters to overwrite before parsing again, where the grammar took a variable for a type or template.
        self.corrections: dict[int, str] = {}
        self.handlers: dict[str, Callable[[Syntax], Expr]] = {
            "identifier": self.name,
            "this": self.name,
            "qualified_identifier": self.name,
            "template_function": self.name,
            "number_literal": self.number,
            "parenthesized_expression": self.parenthesized,
            "binary_expression": self.binary,
            "comma_expression": self.binary,
            "unary_expression": self.unary,
            "pointer_expression": self.unary,
            "assignment_expression": self.assignment,
            "update_expression": self.update,
            "conditional_expression": self.conditional,
            "call_expression": self.call,
            "subscript_expression": self.subscript,
            "field_expression": self.member,
            "cast_expression": self.cast,
            "initializer_list": self.braces,
            "argument_list": self.braces,
            "compound_literal_expression": self.compound_literal,
            "initializer_pair": self.designated,
            "sizeof_expression": self.size_of,
            "lambda_expression": self.lambda_,
            "gnu_asm_expression": self.asm,
            "fold_expression": self.fold,
            "parameter_pack_expansion": self.expanded_pack,
        }

    @abstractmethod
    def lambda_(self, node: Syntax) -> Expr:
        """It holds statements, which a later layer lowers."""

    def source(self, node: Syntax) -> str:
        return self.text[node.start_byte : node.end_byte]

    def start_of(self, node: Syntax) -> int:
        """Where a node starts in the text, with any `typename` or attribute that the parser did not get to see."""
        start = blank = node.start_byte
        while blank and self.parsed[blank - 1].isspace():
            blank -= 1
        hidden = HIDDEN_SPECIFIER.search(self.text, blank, start)
        return hidden.start() if hidden else start

    def lookup(self, name: str) -> Variable | None:
        for scope in reversed(self.scopes):
            if name in scope:
                return scope[name]
        return None

    def bring_in(self, whole: Syntax, name: Syntax | None, type_: Type, end: int, storage: Storage) -> Variable:
        """A new variable of the innermost scope, whose declarator stops at `end`."""
        text, start = (self.source(name), name.start_byte) if name else ("", whole.end_byte)
        variable = self.scopes[-1][text] = Variable(whole.start_byte, whole.end_byte, text, type_, start, end, storage)
        return variable

    def part(self, node: Syntax, field: str) -> Expr:
        child = node.child_by_field_name(field)
        return self.expression(child) if child else Opaque(node.start_byte, node.end_byte, [])

    def expression(self, node: Syntax) -> Expr:
        kind = node.type
        if handler := self.handlers.get(kind):
            self.depth += 1
            if self.depth > MAX_EXPRESSION_DEPTH:
                raise Unreadable(f"an expression nests deeper than the limit of {MAX_EXPRESSION_DEPTH}")
            lowered = handler(node)
            if self.has_typename and not lowered.parenthesized:
                lowered.start = min(lowered.start, self.start_of(node))
            self.depth -= 1
            return lowered
        if kind in _KEYWORD_VALUES or kind.endswith(("_literal", "_string")):
            return Constant(node.start_byte, node.end_byte, _KEYWORD_VALUES.get(kind))
        return self.unmodelled(node)

    def fold(self, node: Syntax) -> Expr:
        """Its pattern stands for every element, unless `&&` or `||` may stop some threads early."""
        sides = [side for side in node.named_children if side.type != "..."]
        if len(sides) != 1 or self.operator(node) in ("&&", "||"):
            return self.unmodelled(node)
        return Unary(node.start_byte, node.end_byte, "+", self.expression(sides[0]))

    def expanded_pack(self, node: Syntax) -> Expr:
        pattern = required(node, "pattern")
        return self.fold(node) if pattern.type == "call_expression" else self.unmodelled(node)

    def unmodelled(self, node: Syntax) -> Opaque:
        if SYNCHRONIZES.search(self.source(node)):
            self.note_damage(node)
        opaque = self.opaque(node.start_byte, node.end_byte)
        opaque.may_write = _WRITES.search(self.source(node)) is not None
        return opaque

    def note_damage(self, node: Syntax) -> None:
        self.damage.append((node.start_byte, node.end_byte))

    def opaque(self, start: int, end: int) -> Opaque:
        names = [self.use(*word.span(), word[0]) for word in IDENTIFIER.finditer(self.text, start, end)]
        return Opaque(start, end, [name for name in names if name.variable])

    def use(self, start: int, end: int, text: str) -> Name:
        name = Name(start, end, text, self.lookup(text))
        if name.variable:
            name.variable.uses.append(name)
        return name

    def name(self, node: Syntax) -> Expr:
        start, end = node.start_byte, node.end_byte
        if not node.child_count:
            return self.use(start, end, self.text[start:end])
        last = node
        while last.type in ("qualified_identifier", "dependent_name"):
            last = last.child_by_field_name("name") or last.named_children[-1]
        qualifier = self.text[start : last.start_byte].rpartition("::")[0].strip()
        text, arguments = self.templated(last, is_plain=node.type == "template_function")
        return Name(start, end, text, None, qualifier, arguments)

    def templated(self, node: Syntax, is_plain: bool = False) -> tuple[str, tuple[str, ...]]:
        """A name and its template arguments. A plain name is neither qualified nor a member's."""
        name, arguments = node.child_by_field_name("name"), node.child_by_field_name("arguments")
        if not name or not arguments:
            return "".join(self.source(node).split()), ()
        if (is_plain and self.lookup(self.source(name))) or self.joins_comparisons(arguments):
            self.corrections[arguments.start_byte] = ">"
        self.note_uses(arguments)
        return self.source(name), tuple(split_commas(self.source(arguments)[1:-1]))

    def joins_comparisons(self, arguments: Syntax) -> bool:
        """`a < s && i > (n - 1)` is no template, if `s && i` is not a constant."""
        if arguments.named_child_count != 1 or not any(joint in self.source(arguments) for joint in ("&&", "||")):
            return False
        return any(map(self.varies, words_in(self.source(arguments))))

    def varies(self, word: str) -> bool:
        """It is certain not to name a constant expression."""
        pending, seen = [word], {word}
        while pending:
            word = pending.pop()
            variable = self.lookup(word)
            if word in THREAD_VECTORS or (variable and (variable.storage == "parameter" or not variable.type.const)):
                return True
            if variable and variable.value and variable.storage != "constant":
                new = words_in(self.text[variable.value.start : variable.value.end]) - seen
                seen |= new
                pending += new
        return False

    def note_uses(self, node: Syntax) -> None:
        """Locals named inside a type still count as used there."""
        self.opaque(node.start_byte, node.end_byte)

    def number(self, node: Syntax) -> Expr:
        return Constant(node.start_byte, node.end_byte, integer(self.source(node).replace(" ", "")))

    def parenthesized(self, node: Syntax) -> Expr:
        if node.named_child_count != 1:
            return self.unmodelled(node)
        inner = self.expression(node.named_children[0])
        inner.parenthesized = True
        return inner

    def operator(self, node: Syntax) -> str:
        token = node.child_by_field_name("operator")
        text = self.source(token) if token else ","
        return _SPELLED_OUT.get(text, text)

    def binary(self, node: Syntax) -> Expr:
        left, right = self.part(node, "left"), self.part(node, "right")
        operator = self.operator(node)
        if operator == ">" and right.parenthesized and (call := self.misread_call(node, left, right)):
            return call
        return Binary(node.start_byte, node.end_byte, operator, left, right)

    def misread_call(self, node: Syntax, left: Expr, argument: Expr) -> Call | None:
        """`cg::tiled_partition<32>(block)`, taken for two comparisons."""
        if not isinstance(left, Binary) or left.operator != "<" or left.parenthesized:
            return None
        callee, open_ = left.left, node.children[-1].start_byte
        if not isinstance(callee, (Name, Member)) or (isinstance(callee, Name) and callee.variable):
            return None
        callee.template_arguments, callee.end = (self.text[left.right.start : left.right.end],), open_
        arguments = [argument]
        while isinstance(arguments[0], Binary) and arguments[0].operator == ",":
            arguments[:1] = arguments[0].left, arguments[0].right
        return Call(node.start_byte, node.end_byte, callee, arguments, open_)

    def unary(self, node: Syntax) -> Expr:
        return Unary(node.start_byte, node.end_byte, self.operator(node), self.part(node, "argument"))

    def assignment(self, node: Syntax) -> Expr:
        target, value = self.part(node, "left"), self.part(node, "right")
        return Assign(node.start_byte, node.end_byte, self.operator(node)[:-1], target, value)

    def update(self, node: Syntax) -> Expr:
        target, postfix = self.part(node, "argument"), node.children[0].is_named
        return Assign(node.start_byte, node.end_byte, self.operator(node)[0], target, None, postfix)

    def conditional(self, node: Syntax) -> Expr:
        condition, then, otherwise = (self.part(node, field) for field in ("condition", "consequence", "alternative"))
        return Conditional(node.start_byte, node.end_byte, condition, then, otherwise)

    def call(self, node: Syntax) -> Expr:
        function, listed = node.children[0], node.children[-1]
        start, end = node.start_byte, node.end_byte
        arguments = [self.expression(argument) for argument in listed.named_children]
        if function.type == "primitive_type" and len(arguments) == 1:
            return Cast(start, end, Type(self.source(function)), arguments[0])
        callee = self.expression(function)
        if isinstance(callee, Name) and not callee.variable and len(arguments) == 1:
            if callee.text in _CASTS and callee.template_arguments:
                return Cast(start, end, self.type_descriptor(function.children[-1].named_children[0]), arguments[0])
            if callee.text in SCALAR_BYTES or (callee.parenthesized and not callee.text.startswith("__")):
                return Cast(start, end, Type(callee.text), arguments[0])
        launch = None
        if node.child_count == 3 and node.children[1].type == "kernel_call_syntax":
            launch = [self.expression(item) for item in node.children[1].named_children]
        return Call(start, end, callee, arguments, listed.start_byte, launch)

    def subscript(self, node: Syntax) -> Expr:
        indices = node.children[-1].named_children
        if len(indices) != 1:
            return self.unmodelled(node)
        return Index(node.start_byte, node.end_byte, self.part(node, "argument"), self.expression(indices[0]))

    def member(self, node: Syntax) -> Expr:
        if self.operator(node) == ".*":
            return self.unmodelled(node)
        field = node.children[-1]
        text, arguments = self.templated(field.named_children[-1] if field.type == "dependent_name" else field)
        base, arrow = self.part(node, "argument"), self.operator(node) == "->"
        qualifier, _, text = text.rpartition("::")
        return Member(node.start_byte, node.end_byte, base, text, arrow, arguments, qualifier)

    def cast(self, node: Syntax) -> Expr:
        described = required(node, "type")
        if self.lookup(self.source(described)):  # `(n) - 1`
            self.corrections |= {node.start_byte: " ", node.children[2].start_byte: " "}
        return Cast(node.start_byte, node.end_byte, self.type_descriptor(described), self.part(node, "value"))

    def braces(self, node: Syntax) -> Braces:
        items = [self.expression(item) for item in node.named_children]
        is_designated = any(item.type == "initializer_pair" for item in node.named_children)
        return Braces(node.start_byte, node.end_byte, items, None, is_designated)

    def compound_literal(self, node: Syntax) -> Expr:
        braces = self.braces(node.children[-1])
        braces.start, braces.type = node.start_byte, Type.read(self.source(node.named_children[0]))
        return braces

    def designated(self, node: Syntax) -> Expr:
        return self.part(node, "value")

    def size_of(self, node: Syntax) -> Expr:
        start, end = node.start_byte, node.end_byte
        operand = self.source(node).removeprefix("sizeof").strip("() ")
        return SizeOf(start, end, Type.read(operand), self.opaque(start, end).mentions)

    def asm(self, node: Syntax) -> Expr:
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
            "".join(self.text[start:end] for start, end in strings),
            [self.part(operand, "value") for operand in outputs],
            [self.part(operand, "value") for operand in inputs],
            any('"+' in self.source(operand) for operand in outputs),
            [group.start_byte for group in lists],
        )

    def base_type(self, node: Syntax) -> Type:
        """The type that a declaration's specifiers name."""
        specifier = node.child_by_field_name("type")
        qualifiers = {self.source(child) for child in node.children if child.type == "type_qualifier"}
        if specifier and specifier.child_count:
            self.note_uses(specifier)
            if specifier.child_by_field_name("body") and SYNCHRONIZES.search(self.source(specifier)):
                self.note_damage(node)
        base = " ".join(self.source(specifier).split()) if specifier else ""
        if specifier and "typename" in self.text[self.start_of(specifier) : specifier.start_byte]:
            base = f"typename {base}"
        return Type(base, const=not qualifiers.isdisjoint(("const", "constexpr")), volatile="volatile" in qualifiers)

    def type_descriptor(self, node: Syntax) -> Type:
        return self.declared(self.base_type(node), node.child_by_field_name("declarator"))[0]

    def declared(self, type_: Type, node: Syntax | None) -> tuple[Type, Syntax | None]:
        """Apply a declarator to a base type, and find the name in it."""
        while node and node.type not in _NAMES:
            kind = node.type
            if "pointer" in kind:
                to_array = bool(type_.extents) or self.lost_its_grouping(node)
                type_ = type_._replace(pointers=type_.pointers + 1, points_to_array=to_array)
            elif "reference" in kind:
                type_ = type_._replace(reference=True)
            elif "array" in kind:
                size = node.child_by_field_name("size")
                type_ = type_._replace(extents=(size and self.expression(size), *type_.extents))
            inner = node.child_by_field_name("declarator")
            if not inner and ("reference" in kind or "parenthesized" in kind or "variadic" in kind):
                inner = node.named_children[-1] if node.named_child_count else None
            node = inner
        return type_, node

    def lost_its_grouping(self, pointer: Syntax) -> bool:
        """The parser saw `*rows[32]`, where the text has `(*rows)[32]`."""
        before = self.text[max(0, pointer.start_byte - 8) : pointer.start_byte]
        return before.rstrip().endswith("(") and "[" in self.source(pointer)

    def parameters(self, node: Syntax | None) -> list[Variable]:
        found = []
        for child in node.named_children if node else ():
            if self.source(child) == "void":
                continue
            declarator, default = child.child_by_field_name("declarator"), child.child_by_field_name("default_value")
            type_, name = self.declared(self.base_type(child), declarator)
            variable = self.bring_in(child, name, type_, (declarator or child).end_byte, "parameter")
            variable.value = self.expression(default) if default else None
            found.append(variable)
        return found
