"""Lowers a lambda, with what it captures."""

from __future__ import annotations

from abc import abstractmethod

from tree_sitter import Node as Syntax

from resync.model.declarations import DeclarationLowering
from resync.model.expressions import required
from resync.model.nodes import Block, Expr, Lambda, Name, Type, Variable
from resync.syntax.heads import trailing_result
from resync.syntax.lexing import words_in

_CAPTURED = ("local", "parameter")


class LambdaLowering(DeclarationLowering):
    @abstractmethod
    def block(self, node: Syntax) -> Block:
        """Its body."""

    def lambda_(self, node: Syntax) -> Expr:
        listed = node.children[0].named_children
        declared = [item for item in listed if item.type == "lambda_capture_initializer"]
        values = [self.part(item, "right") for item in declared]
        named = [item for item in listed if item.type == "identifier"]
        for item in named:
            self.note_uses(item)
        self.scopes.append({})
        captures = list(map(self.capture, declared, values))
        declarator, body = node.child_by_field_name("declarator"), required(node, "body")
        parameters = self.parameters(declarator.child_by_field_name("parameters") if declarator else None)
        block = self.block(body)
        self.scopes.pop()
        by_value = {self.source(item): not self.follows_ampersand(item) for item in named}
        by_default = any(self.source(item) == "=" for item in listed)
        used = (name.variable for name in block.find(Name) if name.variable and name.variable.start < node.start_byte)
        copies = [v for v in dict.fromkeys(used) if by_value.get(v.name, by_default) and v.storage in _CAPTURED]
        specifiers = self.text[(declarator or body).start_byte : body.start_byte]
        returns = trailing_result(specifiers) or "auto"
        is_mutable = "mutable" in words_in(specifiers)
        return Lambda(node.start_byte, node.end_byte, parameters, block, captures, copies, is_mutable, returns)

    def capture(self, node: Syntax, value: Expr) -> Variable:
        name = required(node, "left")
        type_ = Type("auto", reference=self.follows_ampersand(name))
        variable = self.bring_in(node, name, type_, name.end_byte, "parameter")
        variable.value = value
        return variable

    def follows_ampersand(self, name: Syntax) -> bool:
        return name.prev_sibling is not None and name.prev_sibling.type == "&"
