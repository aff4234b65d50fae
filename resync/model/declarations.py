"""Lowers tree-sitter's declarations to the model."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node as Syntax

from resync.model.expressions import ExpressionLowering, required
from resync.model.nodes import Braces, Declare, Expr, Storage, Type, Variable
from resync.syntax.lexing import words_in
from resync.syntax.vocabulary import SYNCHRONIZES


class DeclarationLowering(ExpressionLowering):
    def __init__(self, text: str, parsed: str) -> None:
        super().__init__(text, parsed)
        self.aliases: dict[str, Type] = {}

    def declare(self, node: Syntax) -> Declare:
        base = self.base_type(node)
        declarators = node.children_by_field_name("declarator")
        if not declarators:
            return Declare(self.start_of(node), node.end_byte, [])
        if self.lookup(base.base):  # `a * b;`
            self.note_damage(node)
        storage = _storage(words_in(self.text[node.start_byte : declarators[0].start_byte]))
        variables = [variable for whole in declarators for variable in self.variables(node, whole, base, storage)]
        return Declare(self.start_of(node), node.end_byte, variables)

    def variables(self, declaration: Syntax, whole: Syntax, base: Type, storage: Storage) -> list[Variable]:
        """The one that a declarator brings in, or the several of a structured binding."""
        is_initialized = whole.type == "init_declarator"
        declarator = required(whole, "declarator") if is_initialized else whole
        initializer = (whole if is_initialized else declaration).child_by_field_name("value")
        value: Expr | None = None
        end, inner = declarator.end_byte, declarator
        while inner.type in ("pointer_declarator", "reference_declarator"):
            inner = inner.children[-1]
        is_named = inner.type == "function_declarator" and inner.children[0].type == "identifier"
        is_pointer = inner.type == "function_declarator" and self.source(inner).lstrip("( ").startswith("*")
        if is_named or (declarator.type == "function_declarator" and not is_pointer):  # `Visit visit(a, b);`
            end, listed = inner.children[0].end_byte, inner.children[1]
            value = Braces(listed.start_byte, listed.end_byte, [self.argument(item) for item in listed.named_children])
            is_prototype = "__device__" in self.text[self.start_of(declaration) : whole.start_byte]
            if is_prototype or SYNCHRONIZES.search(self.source(whole)):  # or `TRACE __syncthreads();`
                self.note_damage(declaration)
        type_, name = self.declared(base, declarator)
        found: list[Variable] = []
        for bound in [name] if name else _descendants(declarator, "identifier"):
            variable = self.bring_in(whole, bound, type_, end, storage)
            if initializer and (found or (type_.reference and not name)):  # each name of a binding is some part
                value = self.opaque(initializer.start_byte, initializer.end_byte)
            elif initializer:
                value = self.expression(initializer)
            variable.value = value
            found.append(variable)
        return found

    def argument(self, node: Syntax) -> Expr:
        """Of a constructor, which the grammar took for a parameter."""
        text = self.source(node)
        if text.isidentifier():
            return self.use(node.start_byte, node.end_byte, text)
        return self.opaque(node.start_byte, node.end_byte)

    def enumeration(self, node: Syntax) -> Declare:
        variables = []
        for item in _descendants(node, "enumerator"):
            name, written = item.children[0], item.child_by_field_name("value")
            value = self.expression(written) if written else None
            variables.append(self.bring_in(item, name, Type("int", const=True), name.end_byte, "constant"))
            variables[-1].value = value
        return self.declaration_of(node, variables)

    def declaration_of(self, specifier: Syntax, variables: list[Variable]) -> Declare:
        """The grammar leaves the semicolon out of a class or enumeration."""
        after = specifier.next_sibling
        return Declare(
            self.start_of(specifier), (after if after and after.type == ";" else specifier).end_byte, variables
        )

    def alias(self, node: Syntax) -> Declare:
        if node.type == "alias_declaration":
            self.add_alias(self.source(node.named_children[0]), self.type_descriptor(node.named_children[-1]))
        for declarator in node.children_by_field_name("declarator"):
            type_, name = self.declared(self.base_type(node), declarator)
            if name:
                self.add_alias(self.source(name), type_)
        return Declare(self.start_of(node), node.end_byte, [])

    def add_alias(self, name: str, type_: Type) -> None:
        """Aliases have no scopes, so one with two meanings stands for itself."""
        earlier = self.aliases.setdefault(name, type_)
        if earlier[:3] != type_[:3]:
            self.aliases[name] = Type(name)


def _storage(specifiers: frozenset[str]) -> Storage:
    if "__shared__" in specifiers:
        return "shared"
    if "constexpr" in specifiers or {"static", "const"} <= specifiers:
        return "constant"
    return "static" if specifiers & {"static", "extern"} else "local"


def _descendants(node: Syntax, kind: str) -> Iterator[Syntax]:
    stack = [node]
    while stack:
        node = stack.pop()
        if node.type == kind:
            yield node
        stack += reversed(node.named_children)
