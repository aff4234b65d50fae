"""Moves a local's declaration out of a guard, so that it lives across a cut."""

from __future__ import annotations

import re

from resync.model.names import Names, is_scalar, size_of
from resync.model.nodes import (
    Binary,
    Braces,
    Call,
    Cast,
    Constant,
    Declare,
    Expr,
    Index,
    Lambda,
    Member,
    Name,
    Node,
    Type,
    Unary,
    Variable,
)
from resync.model.project import Project
from resync.rewrite.barriers.assigning import Setups
from resync.rewrite.barriers.hiding import Namesakes, scope_of
from resync.rewrite.barriers.idle import IdleThreads
from resync.rewrite.conditions import may_be_outer_variable, operand
from resync.rewrite.draft import Draft, Obstacle
from resync.rewrite.style import relative


class Lifter:
    def __init__(self, draft: Draft, project: Project, names: Names, idle: IdleThreads) -> None:
        self.draft, self.project, self.names, self.function = draft, project, names, draft.function
        self.idle, self.setups = idle, Setups(names, draft.function, idle.analysis.bindings.get(draft.function, ()))
        self.renamed: dict[Variable, str] = {}
        self.lifted_names: set[str] = set()
        self.namesakes = Namesakes(names, self.function)

    def is_free(self, declaration: Declare) -> bool:
        """The declaration can leave its guard as it is."""
        return all(self.is_free_variable(variable) for variable in declaration.variables)

    def is_free_variable(self, variable: Variable) -> bool:
        if variable.storage != "local":
            return True
        value = variable.value
        if isinstance(value, Lambda):
            return self.function.text(value).startswith(("[&]", "[]"))
        if value and not all(map(self.is_steady, value.find(Name))):
            return False
        if value and self.draft.aliases.is_reference(variable.type):
            return self.idle.has_safe_address(value)
        return not self.setups.constructs(variable) and (value is None or self.idle.is_safe(value))

    def is_steady(self, name: Name) -> bool:
        """The guarded statements that a declaration moves above cannot have changed it behind its name."""
        if name.variable:
            return not self.draft.aliases.has_alias(name.variable)
        found = self.names.variable(name, self.function)
        if not found:
            is_constant = bool(name.qualifier) or self.names.is_template_parameter(name.text, self.function)
            return is_constant or not may_be_outer_variable(self.draft, name)
        variable = found[0]
        return variable.storage == "constant" or variable.type.is_array or variable.type.const

    def widen_scope(self, variable: Variable, scope: Node) -> None:
        """Rename a variable if its name would clash in the scope that it moves to."""
        moves = scope_of(variable) is not scope
        if moves and (variable.name in self.lifted_names or self.namesakes.clash_with(variable, scope)):
            name = self.renamed[variable] = self.draft.fresh(variable.name)
            self.respell(variable, name)
            declared = self.draft.range_of(variable.name_start, variable.name_start + len(variable.name))
            self.draft.replace_range(*declared, name)
        self.lifted_names.add(variable.name)

    def respell(self, variable: Variable, text: str) -> None:
        for use in variable.uses:
            spelling = self.function.expansion.spelling(use.start, use.end)
            span = spelling.span if spelling and not spelling.macro else None
            if span and self.draft.source[span.start : span.end] == variable.name:
                self.draft.edit_at(span, text)
            else:
                self.draft.replace_range(*self.draft.range_of(use.start, use.start + 1), text)

    def split(self, declaration: Declare) -> tuple[list[str], list[str]]:
        """The declarations without their initializers, and the assignments that take their place."""
        draft, declared, assigned = self.draft, [], []
        specifiers = draft.text_of(draft.range(declaration)[0], draft.range(declaration.variables[0])[0])
        for variable in declaration.variables:
            name, value, type_ = self.renamed.get(variable, variable.name), variable.value, variable.type
            if not type_.reference and draft.aliases.is_reference(type_):
                raise Obstacle(f"the reference `{name}` cannot be declared first and bound later")
            declarator = draft.text_of(*draft.range_of(variable.start, variable.declarator_end))
            prefix = specifiers if type_.pointers or type_.reference else re.sub(r"\bconst\b\s*", "", specifiers)
            if type_.base == "auto":
                prefix, declarator = self.deduced(variable), ("&" if type_.reference else "") + name
            declarator = re.sub(r"\s*\bconst\b(?=\s*(__restrict__\s*)?\w+$)", "", declarator)
            if value and self.binds_temporary(type_, value):
                prefix, declarator = re.sub(r"\bconst\b\s*", "", prefix), re.sub(r"&\s*", "", declarator)
                prefix = prefix.rstrip() + " "
            elif value and type_.reference:
                if not _names_place(value) or type_.extents:
                    raise Obstacle(f"the reference `{name}` cannot be declared first and bound later")
                declared.append(f"{prefix}{declarator.replace('&', '*')};")
                assigned.append(f"{name} = &{operand(draft, value)};")
                self.respell(variable, f"(*{name})")
                continue
            self.setups.check_assignable(variable)
            if value and type_.is_array:
                declarator, elements = self.elements(variable, name, declarator, value)
                declared.append(f"{prefix}{declarator} = {{}};")
                assigned += elements
                continue
            declared.append(f"{prefix}{declarator};")
            if value:
                written = draft.text_of(
                    draft.range_of(variable.declarator_end - 1, variable.declarator_end)[1], draft.range(variable)[1]
                )
                if not written.lstrip().startswith("="):
                    is_copy = isinstance(value, Braces) and len(value.items) == 1 and is_scalar(type_)
                    written = f" = {written.strip()[1:-1]}" if is_copy else f" = {type_.base}{written.strip()}"
                assigned += relative(f"{name}{written};", draft.indent(declaration))
        return declared, assigned

    def binds_temporary(self, type_: Type, value: Expr) -> bool:
        if not type_.reference or not type_.const:
            return False
        if not _names_place(value):
            return isinstance(value, (Binary, Constant, Unary))
        wanted, given = self.names.canonical(type_, self.function), self.names.type_of(value, self.function)
        are_numbers = given is not None and is_scalar(given) and is_scalar(wanted)
        return are_numbers and given is not None and _kind_of_number(given) != _kind_of_number(wanted)

    def elements(self, variable: Variable, name: str, declarator: str, value: Expr) -> tuple[str, list[str]]:
        def assignments(target: str, node: Expr, depth: int) -> list[str]:
            if depth == 0 and self.setups.fills(Type(variable.type.base), node):
                return [f"{target} = {self.draft.text(node)};"]
            if depth == 0 or not isinstance(node, Braces) or node.is_designated:
                raise Obstacle(f"the array `{name}` cannot be declared first and filled later")
            return [
                line
                for index, item in enumerate(node.items)
                for line in assignments(f"{target}[{index}]", item, depth - 1)
            ]

        is_zeroed = all(isinstance(n, Braces) or (isinstance(n, Constant) and n.value == 0) for n in value.walk())
        lines = [] if is_zeroed else assignments(name, value, len(variable.type.extents))
        return declarator.replace("[]", f"[{len(value.children())}]", 1), lines

    def deduced(self, variable: Variable) -> str:
        """The type that `auto` stands for, with a space after it."""
        value = variable.value
        is_plain = isinstance(value, (Name, Index, Member, Cast)) or (
            isinstance(value, Call) and not value.name.startswith("__")
        )
        type_ = self.names.type_of(value, self.function) if value and is_plain else None
        if type_ and not type_.extents and type_.base != "auto":
            # A copy drops the qualifiers, which a pointer or a reference keeps.
            is_const = type_.const or (variable.type.const and variable.type.reference)
            qualifiers = "const " * is_const + "volatile " * type_.volatile
            kept = qualifiers if type_.pointers or variable.type.reference else ""
            return f"{kept}{type_.base}{'*' * type_.pointers} "
        start = self.draft.range_of(variable.name_start, variable.name_start + 1)[0]
        answer = self.project.clang(self.draft.unit).variable_type(
            self.draft.unit.path, start, self.function.declaration.start
        )
        if not answer or not (answer.is_plain_data or variable.type.reference):
            raise Obstacle(f"the type of `{variable.name}` is `auto`, and cannot be spelled out")
        spelling = answer.spelling.removesuffix("const").rstrip("& ").replace("unsigned int", "unsigned")
        return (spelling if "*" in spelling or variable.type.reference else spelling.removeprefix("const ")) + " "


def _names_place(value: Expr) -> bool:
    return isinstance(value, (Index, Member, Name)) or (isinstance(value, Unary) and value.operator == "*")


def _kind_of_number(type_: Type) -> tuple[object, ...]:
    is_unsigned = any(word.startswith(("u", "size_t")) for word in type_.words)
    return type_.pointers, size_of(type_), is_unsigned, type_.name in ("float", "double")
