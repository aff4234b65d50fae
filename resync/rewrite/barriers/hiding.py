"""What a declaration would hide, or collide with, in a wider scope."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property

from resync.model.functions import Function
from resync.model.names import Names
from resync.model.nodes import Declare, Name, Node, Variable
from resync.rewrite.draft import Obstacle
from resync.syntax.lexing import words_in

_WORD = re.compile(r"(?:\.|->|::)\s*\w+|([A-Za-z_]\w*)")  # the group is set unless it is a member's name
_BROUGHT_IN = re.compile(r"(\w+) ?(?=[={:\[](?!:)|[;,](?![^<{]*[>}]))")


class Namesakes:
    def __init__(self, names: Names, function: Function) -> None:
        self.names, self.function = names, function
        self.nodes: dict[str, list[Name | Variable]] = defaultdict(list)
        for node in (*function.parameters, *function.body.walk()):
            if isinstance(node, (Name, Variable)):
                self.nodes[node.text if isinstance(node, Name) else node.name].append(node)

    @cached_property
    def offsets(self) -> dict[str, list[int]]:
        """Where each word stands. Types and template arguments are kept as text, so what they name has no node."""
        found = defaultdict(list)
        for word in _WORD.finditer(self.function.expansion.text):
            found[word[1]].append(word.start())
        return found

    def clash_with(self, variable: Variable, scope: Node) -> bool:
        """In the scope it would be declared twice, or hide a namesake that is used there."""
        explained = set()
        for other in self.nodes[variable.name]:
            if isinstance(other, Variable):
                is_beside = other.storage == "parameter" or scope_of(other) in (scope, scope.parent)
                if other is not variable and is_beside:
                    return True
                explained |= {other.name_start, *(use.start for use in other.uses)}
            elif scope.contains(other) and not (other.variable and scope.contains(other.variable)):
                return True
        return not explained.issuperset(self.outside(variable.name, scope_of(variable) or scope, scope))

    def outside(self, name: str, home: Node, scope: Node) -> list[int]:
        """Where a word stands in the scope that a declaration moves to, but not in the one that it leaves."""
        return [at for at in self.offsets[name] if scope.start <= at < scope.end and not home.start <= at < home.end]

    def check(self, declaration: Declare, scope: Node) -> None:
        """A type, an alias or a `using` cannot be renamed, so it must not come to hide anything."""
        text = self.function.text(declaration)
        if opened := re.match(r"using namespace .*?(\w+) ?;", text):
            words = words_in(self.function.expansion.text[declaration.end : scope.end])
            named = [word for word in words if any(opened[1] in d.namespaces for d in self.names.functions(word))]
        else:
            named = [word for word in _BROUGHT_IN.findall(text) if self.means_something(word)]
        for name in sorted(named):
            if self.outside(name, declaration.parent or scope, scope):
                raise Obstacle(f"outside its braces, the local `{name}` would hide another")

    def means_something(self, name: str) -> bool:
        names, owner = self.names, self.names.owner(self.function.declaration)
        is_declared = names.lookup(owner, name, self.function) or names.classes(name) or names.functions(name)
        return bool(is_declared or self.nodes[name]) or names.is_template_parameter(name, self.function)


def scope_of(variable: Variable) -> Node | None:
    return variable.parent.parent if variable.parent else None
