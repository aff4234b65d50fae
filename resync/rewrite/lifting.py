"""Moves a local's declaration out of a guard, so that it lives across a cut."""

from __future__ import annotations

import re

from resync.analysis.effects import is_pure
from resync.model.calls import fitting
from resync.model.names import Names, is_scalar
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
from resync.rewrite.conditions import operand
from resync.rewrite.draft import Draft, Obstacle
from resync.rewrite.style import relative
from resync.syntax.vocabulary import VECTOR_BYTES

_HANDLES = {"this_thread_block", "tiled_partition", "this_grid"}


class Lifter:
    def __init__(self, draft: Draft, project: Project, names: Names) -> None:
        self.draft, self.project, self.names, self.function = draft, project, names, draft.function
        self.private: set[Variable] = set()  # have no meaningful value in idle threads
        self.renamed: dict[Variable, str] = {}
        self.lifted_names: set[str] = set()
        self.by_name: dict[str, list[Node]] = {}
        for node in (*self.function.parameters, *self.function.body.walk()):
            if isinstance(node, (Name, Variable)):
                self.by_name.setdefault(node.text if isinstance(node, Name) else node.name, []).append(node)

    def is_safe(self, node: Node) -> bool:
        """Idle threads can evaluate it too: it has no effect, cannot fault, and reads only what they have."""
        if isinstance(node, Unary) and node.operator == "&":
            return self.has_safe_address(node.operand)
        if isinstance(node, Index):
            type_ = self.names.type_of(node, self.function)
            return type_ is not None and type_.is_array and self.has_safe_address(node)
        if isinstance(node, Name):
            variable = node.variable
            return not variable or not (
                variable in self.private
                or variable.type.reference
                or (variable.storage in ("shared", "static") and not variable.type.is_array)
            )
        if isinstance(node, Call):
            return (node.name in _HANDLES or (is_pure(node) and node.name != "__ldg")) and all(
                map(self.is_safe, node.arguments)
            )
        if isinstance(node, Binary) and node.operator in ("/", "%") and not self.is_nonzero(node.right):
            return False
        if (isinstance(node, Unary) and node.operator == "*") or (isinstance(node, Member) and node.arrow):
            return False
        return (
            not isinstance(node, Expr)
            or is_pure(node)
            or (any(node.find(Call)) and isinstance(node, (Binary, Cast, Unary, Braces)))
        ) and all(map(self.is_safe, node.children()))

    def is_nonzero(self, node: Expr) -> bool:
        if isinstance(node, Name):
            variable = node.variable
            return not variable or (
                variable.type.const and variable.value is not None and self.is_nonzero(variable.value)
            )
        return (isinstance(node, Constant) and node.value != 0) or (
            isinstance(node, Member) and self.function.text(node.base) in ("blockDim", "gridDim")
        )

    def has_safe_address(self, place: Expr) -> bool:
        if isinstance(place, Index):
            return self.is_safe(place.base) and self.is_safe(place.index)
        if isinstance(place, Member):
            return self.is_safe(place.base) if place.arrow else self.has_safe_address(place.base)
        if isinstance(place, Unary) and place.operator == "*":
            return self.is_safe(place.operand)
        return isinstance(place, Name) and not (
            place.variable and place.variable in self.private and place.variable.type.reference
        )

    def is_free(self, declaration: Declare) -> bool:
        """The declaration can leave its guard as it is."""
        return all(self.is_free_variable(variable) for variable in declaration.variables)

    def is_free_variable(self, variable: Variable) -> bool:
        if variable.storage != "local":
            return True
        if variable.type.reference and variable.value:
            return self.has_safe_address(variable.value)
        if isinstance(variable.value, Lambda):
            return self.function.text(variable.value).startswith(("[&]", "[]"))
        return not self.constructs(variable) and (variable.value is None or self.is_safe(variable.value))

    def constructs(self, variable: Variable) -> bool:
        """Declaring it runs a constructor that may have effects."""
        type_ = self.names.canonical(variable.type, self.function)
        if type_.pointers or not self.names.classes(type_.name):
            return False
        constructors = [d for d in self.names.functions(type_.name) if d.has_body]
        count = len(variable.value.items) if isinstance(variable.value, Braces) else int(variable.value is not None)
        return any(
            d.head and d.head.required <= count <= d.head.accepted and not re.search(r"\{\s*\}\s*$", d.code)
            for d in constructors
        )

    def has_destructor(self, type_: Type, depth: int = 0) -> bool:
        type_ = self.names.canonical(type_, self.function)
        if type_.pointers or type_.reference or depth > 4:
            return False
        scopes = [each for scope in self.names.classes(type_.name) for each in self.names.with_bases(scope)]
        own = [d for scope in scopes for d in self.names.functions(f"~{scope.name}")]
        if any(not re.search(r"(\{\s*\}|default\s*;)\s*$", d.code) for d in own):
            return True
        return any(self.has_destructor(field.type, depth + 1) for scope in scopes for field in self.names.fields(scope))

    def check_destructor(self, variable: Variable) -> None:
        if self.has_destructor(variable.type) or (
            variable.value
            and variable.type.base == "auto"
            and (type_ := self.names.type_of(variable.value, self.function))
            and self.has_destructor(type_)
        ):
            raise Obstacle(f"`{variable.name}` has a destructor, which would run at a different time")

    def widen_scope(self, variable: Variable, scope: Node) -> None:
        """Rename a variable if its name would clash in the scope that it moves to."""
        others = [
            n
            for n in self.by_name.get(variable.name, ())
            if n is not variable and getattr(n, "variable", None) is not variable
        ]
        outer = [
            n
            for n in others
            if isinstance(n, Name)
            and scope.contains(n)
            and not (
                n.variable
                and scope.contains(n.variable)
                and n.variable.parent
                and n.variable.parent.parent is not scope
            )
        ]
        declared = [
            n
            for n in others
            if isinstance(n, Variable)
            and (n.storage == "parameter" or (n.parent and n.parent.parent in (scope, scope.parent)))
        ]
        is_home = variable.parent is not None and variable.parent.parent is scope
        if not is_home and (outer or declared or variable.name in self.lifted_names):
            name = self.renamed[variable] = self.draft.fresh(variable.name)
            self.respell(variable, name)
            self.draft.replace_range(
                *self.draft.range_of(variable.name_start, variable.name_start + len(variable.name)), name
            )
        self.lifted_names.add(variable.name)

    def respell(self, variable: Variable, text: str) -> None:
        for use in variable.uses:
            spelling = self.function.expansion.spelling(use.start, use.end)
            span = (
                spelling.span
                if spelling
                and not spelling.macro
                and self.draft.source[spelling.span.start : spelling.span.end] == variable.name
                else None
            )
            if span:
                self.draft.edit_at(span, text)
            else:
                self.draft.replace_range(*self.draft.range_of(use.start, use.start + 1), text)

    def split(self, declaration: Declare) -> tuple[list[str], list[str]]:
        """The declarations without their initializers, and the assignments that take their place."""
        draft, declared, assigned = self.draft, [], []
        specifiers = draft.text_of(draft.range(declaration)[0], draft.range(declaration.variables[0])[0])
        for variable in declaration.variables:
            name, value, type_ = self.renamed.get(variable, variable.name), variable.value, variable.type
            declarator = draft.text_of(*draft.range_of(variable.start, variable.declarator_end))
            prefix = specifiers if type_.pointers or type_.reference else re.sub(r"\bconst\b\s*", "", specifiers)
            if type_.base == "auto":
                prefix, declarator = self.deduced(variable), ("&" if type_.reference else "") + name
            declarator = re.sub(r"\s*\bconst\b(?=\s*(__restrict__\s*)?\w+$)", "", declarator)
            if value and type_.reference:
                if not isinstance(value, (Index, Member, Name, Unary)) or type_.extents:
                    raise Obstacle(f"the reference `{name}` cannot be declared first and bound later")
                declared.append(f"{prefix}{declarator.replace('&', '*')};")
                assigned.append(f"{name} = &{operand(draft, value)};")
                self.respell(variable, f"(*{name})")
                continue
            self.check_assignable(variable)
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

    def elements(self, variable: Variable, name: str, declarator: str, value: Expr) -> tuple[str, list[str]]:
        def assignments(target: str, node: Expr, depth: int) -> list[str]:
            if depth == 0:
                return [f"{target} = {self.draft.text(node)};"]
            if not isinstance(node, Braces):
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
            keeps = type_.pointers or variable.type.reference
            qualifiers = "const " * bool(
                keeps and (type_.const or (variable.type.const and variable.type.reference))
            ) + "volatile " * bool(keeps and type_.volatile)
            return f"{qualifiers}{type_.base}{'*' * type_.pointers} "
        start = self.draft.range_of(variable.name_start, variable.name_start + 1)[0]
        answer = self.project.clang(self.draft.unit).variable_type(
            self.draft.unit.path, start, self.function.declaration.start
        )
        if not answer or not (answer.is_plain_data or variable.type.reference):
            raise Obstacle(f"the type of `{variable.name}` is `auto`, and cannot be spelled out")
        spelling = answer.spelling.removesuffix("const").rstrip("& ").replace("unsigned int", "unsigned")
        return (spelling if "*" in spelling or variable.type.reference else spelling.removeprefix("const ")) + " "

    def check_assignable(self, variable: Variable) -> None:
        type_ = self.names.canonical(variable.type, self.function)
        if type_.pointers or is_scalar(Type(type_.base)) or type_.name in VECTOR_BYTES or type_.base == "auto":
            return
        if any(self.names.is_template_parameter(word, self.function) for word in type_.words[:1]):
            return
        classes, constructors = self.names.classes(type_.name), self.names.functions(type_.name)
        if classes:
            has_default = not constructors or any(
                d.head and not d.head.required and "delete" not in d.code for d in constructors
            )
            is_rigid = any(
                f.type.reference or (f.type.const and not f.type.pointers)
                for scope in classes
                for f in self.names.fields(scope)
            )
            is_quiet = all(
                re.search(r"\{\s*\}\s*$", d.code) for d in fitting(self.names, constructors, [], self.function, {})
            )
            if (
                has_default
                and is_quiet
                and not is_rigid
                and not any("delete" in d.code for scope in classes for d in scope.functions)
            ):
                return
        elif (
            not type_.arguments
            and re.fullmatch(r"\w+_t|[A-Z]\w*|\w*(?:[Ii]nt|[Ff]loat|half)\w*", type_.name)
            and not isinstance(variable.value, Braces)
        ):
            return  # an alias or enumeration from a header that is not in view
        raise Obstacle(f"`{variable.name}` cannot be declared first and assigned later")
