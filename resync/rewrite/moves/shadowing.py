"""What a declaration would hide, or collide with, in a wider scope."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property

from resync.model.functions import Function
from resync.model.nodes import Declare, Expr, Loop, Name, Node, Variable, variables_named
from resync.rewrite.text.draft import Obstacle
from resync.semantics.meaning import Meaning
from resync.syntax.lexing import words_in
from resync.syntax.spellings import Using

UNQUALIFIED = re.compile(r"(?:\.|->|::)\s*\w+|([A-Za-z_]\w*)")  # the group is set unless it is a member's name


class Namesakes:
    def __init__(self, meaning: Meaning) -> None:
        self.meaning, self.function = meaning, meaning.function
        self.nodes: dict[str, list[Name | Variable]] = defaultdict(list)
        for node in (*self.function.parameters, *self.function.body.walk()):
            if isinstance(node, (Name, Variable)):
                self.nodes[node.text if isinstance(node, Name) else node.name].append(node)

    @cached_property
    def offsets(self) -> dict[str, list[int]]:
        """Where each word stands. Types and template arguments are kept as text, so what they name has no node."""
        found = defaultdict(list)
        for word in UNQUALIFIED.finditer(self.function.expansion.text):
            found[word[1]].append(word.start())
        return found

    def clash_with(self, variable: Variable, scope: Node) -> bool:
        """At the start of the scope it would be declared twice, or hide a namesake that is used there."""
        explained, home = set(), scope_of(variable) or scope
        for other in self.nodes[variable.name]:
            if isinstance(other, Variable):
                is_beside = other.storage == "parameter" or scope_of(other) in (scope, scope.parent)
                if other is not variable and is_beside and home is not scope:
                    return True
                if scope.contains(other):
                    explained |= {other.name_start, *(use.start for use in other.uses)}
            elif scope.contains(other) and not (other.variable and scope.contains(other.variable)):
                return True
        if self.unread_uses(variable.name, scope) > self.unread_uses(variable.name, home):
            return True
        return not explained.issuperset(self.outside(variable.name, range(variable.name_start, home.end), scope))

    def unread_uses(self, name: str, scope: Node) -> int:
        """How many pieces of a scope that only other builds read have the name."""
        _, start, end = self.function.span(scope)
        return sum(name in each.words and start <= each.start < end for each in self.meaning.unsettled.unread)

    def outside(self, name: str, reach: range, scope: Node) -> list[int]:
        """Where a word stands in the scope that a declaration moves to, but beyond the reach that it had."""
        return [at for at in self.offsets[name] if scope.start <= at < scope.end and at not in reach]

    def check(self, declaration: Declare, scope: Node) -> None:
        """A type, an alias or a `using` cannot be renamed, so it must not come to hide anything."""
        function, reach = self.function, range(declaration.start, (declaration.parent or scope).end)
        text = function.text(declaration)
        alike = (each for each in scope.find(Declare) if function.text(each) == text)
        twins = [range(each.start, each.parent.end) for each in alike if each.parent]
        for name in self.brought_in(declaration, scope):
            if any(not any(at in twin for twin in twins) for at in self.outside(name, reach, scope)):
                raise Obstacle(f"outside its braces, the local `{name}` would hide another", "rename it")
        if twins[1:] and "{" in text:
            raise Obstacle("two arms define a type of one name", "rename one of them")

    def brought_in(self, declaration: Declare, scope: Node) -> list[str]:
        scoped = (each for named in self.function.names.values() for each in named)
        own = [each.declared for each in scoped if declaration.start <= each.start <= declaration.end]
        directives = [each for each in own if isinstance(each, Using) and not each.name]
        words = words_in(self.function.expansion.text[scope.start : scope.end]) if directives else ()
        opened = (word for word in words if any(self.meaning.is_brought_in(word, each) for each in directives))
        return sorted({*(each.name for each in own if each.name), *opened})


def hiding(function: Function, node: Expr, part: Node) -> list[str]:
    """The names in an expression that a part of its function declares anew."""
    words, read = filter(None, UNQUALIFIED.findall(function.text(node))), variables_named(node)
    namesakes = (
        each for word in words for each in function.names.get(word, ()) if part.start <= each.start <= part.end
    )
    return [each.name for _, _, each in namesakes if not (isinstance(each, Variable) and each in read)]


def check_can_end_body(meaning: Meaning, loop: Loop, clause: Expr) -> None:
    """A step or a test that moves to the end of a loop's body comes into the scope of its locals, before they end."""
    body, effects = loop.body, meaning.effects(clause)
    for name in hiding(meaning.function, clause, body)[:1]:
        raise Obstacle(f"the loop's body declares a `{name}` that would hide the one in its head", "rename it")
    is_exposed = (
        effects.reads_memory or effects.writes_memory or any(map(meaning.is_pointed_at, variables_named(clause)))
    )
    for variable in body.find(Variable) if is_exposed else ():
        if scope_of(variable) is body and meaning.ends_with_effects(variable):
            raise Obstacle(
                f"`{variable.name}` may have a destructor, which would run at a different time",
                "give it a block of its own, or add the header of its type with `-I`",
            )


def scope_of(variable: Variable) -> Node | None:
    return variable.parent.parent if variable.parent else None
