"""The code that a class runs where no call is written: constructors, operators and default members."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property

from resync.model.names import Names
from resync.model.nodes import Type
from resync.syntax.lexing import words_in
from resync.syntax.outline import Declaration, Scope

_DEFAULT_OR_BITS = re.compile(r"=|\{[^;]*\}\s*;|(?<!:):(?!:)")
_NO_FIELD = ("static", "enum", "friend", "typedef", "using", "template", "struct", "class", "union")


class Classes:
    """For one view. Like the survey, it goes by names and errs towards yes."""

    def __init__(self, names: Names, unnamed_using_threads: Iterable[Declaration]) -> None:
        self.names = names
        self._using_threads = [each for each in unnamed_using_threads if each.unit in names.visible]
        self._plain: dict[str, bool] = {}

    @cached_property
    def built_per_thread(self) -> set[str]:
        """Those that a lone value converts to, by a constructor that asks which thread runs it."""
        return {each.name for each in self._using_threads if each.takes(1) and self.names.classes(each.name)}

    @cached_property
    def acting_per_thread(self) -> set[str]:
        """Those with an operator or a copy constructor that asks which thread runs it, and their heirs."""
        found: set[str] = set()
        for each in self._using_threads:
            owner, operands = self.names.owner(each), _parameter_words(each)
            if each.name.startswith("operator") and each.name != "operator[]":
                found |= {owner.name} if owner else set(filter(self.names.classes, operands))
            elif owner and each.name == owner.name and each.takes(1) and owner.name in operands:
                found.add(owner.name)
        heirs = (scope for unit in self.names.visible if found for scope in self.names.project.outlines[unit].classes)
        return found | {heir.name for heir in heirs if any(base.name in found for base in self.names.with_bases(heir))}

    def is_plain(self, type_: Type) -> bool:
        """Making one runs no code, as far as its classes are in view, and each field holds all that it is given."""
        name = type_.name
        if type_.pointers or type_.reference:
            return True
        if name not in self._plain:
            self._plain[name] = True  # for a class that holds a namesake
            scopes = (each for scope in self.names.classes(name) for each in self.names.with_bases(scope))
            self._plain[name] = all(map(self._is_plain, scopes))
        return self._plain[name]

    def _is_plain(self, scope: Scope) -> bool:
        if any(each.name == scope.name and "=" not in each.code.rpartition(")")[2] for each in scope.functions):
            return False
        if any(_DEFAULT_OR_BITS.search(each.code) for each in scope.members if not each.code.startswith(_NO_FIELD)):
            return False
        return all(self.is_plain(field.type) for field in self.names.fields(scope))

    def has_destructor(self, type_: Type) -> bool:
        scopes = (each for scope in self.names.classes(type_.name) for each in self.names.with_bases(scope))
        return any(self.names.functions(f"~{scope.name}") for scope in scopes)


def is_called_unnamed(function: Declaration) -> bool:
    """It may run where neither its name nor a list of arguments is written."""
    owner = function.scope.name or (function.head.qualifier if function.head else "")
    is_operator = re.match(r"operator(?!\(\))", function.name) is not None
    return is_operator or function.name.removeprefix("~") == owner


def _parameter_words(function: Declaration) -> frozenset[str]:
    return words_in(function.code.partition("(")[2].partition(")")[0])
