"""Moves a local's declaration out of a guard, so that it lives across a cut."""

from __future__ import annotations

import re

from resync.analysis.effects import is_pure, reads_memory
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
from resync.rewrite.barriers.idle import IdleThreads
from resync.rewrite.conditions import may_be_outer_variable, operand
from resync.rewrite.draft import Draft, Obstacle
from resync.rewrite.style import relative
from resync.syntax.outline import Declaration
from resync.syntax.vocabulary import VECTOR_BYTES

_EMPTY_BODY = re.compile(r"(\{\s*\}|default\s*;)\s*$")
_ALIAS = re.compile(r"\w+_t|[A-Z]\w*|\w*(?:[Ii]nt|[Ff]loat|half)\w*")
_MAX_MEMBER_DEPTH = 4


class Lifter:
    def __init__(self, draft: Draft, project: Project, names: Names, idle: IdleThreads) -> None:
        self.draft, self.project, self.names, self.function = draft, project, names, draft.function
        self.idle = idle
        self.renamed: dict[Variable, str] = {}
        self.lifted_names: set[str] = set()
        self.by_name: dict[str, list[Name | Variable]] = {}
        for node in (*self.function.parameters, *self.function.body.walk()):
            if isinstance(node, (Name, Variable)):
                self.by_name.setdefault(node.text if isinstance(node, Name) else node.name, []).append(node)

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
        return not self.constructs(variable) and (value is None or self.idle.is_safe(value))

    def is_steady(self, name: Name) -> bool:
        """The guarded statements that a declaration moves above cannot have changed it behind its name."""
        if name.variable:
            return not self.draft.aliases.has_alias(name.variable)
        found = self.names.variable(name, self.function)
        if not found:
            return not may_be_outer_variable(name) or bool(name.qualifier or self.is_template_parameter(name.text))
        variable = found[0]
        return variable.storage == "constant" or variable.type.is_array or variable.type.const

    def is_template_parameter(self, name: str) -> bool:
        return self.names.is_template_parameter(name, self.function)

    def constructs(self, variable: Variable) -> bool:
        """Declaring it runs a constructor that may have effects."""
        type_ = self.names.canonical(variable.type, self.function)
        if type_.pointers or not self.names.classes(type_.name):
            return False
        constructors = [d for d in self.names.functions(type_.name) if d.has_body]
        count = len(variable.value.items) if isinstance(variable.value, Braces) else int(variable.value is not None)
        matching = [d for d in constructors if d.takes(count)]
        return not all(map(self.only_copies, matching)) or self.builds_parts(type_.name)

    def builds_parts(self, name: str, depth: int = 0) -> bool:
        """Its bases or fields are set up by code that may have effects."""
        for scope in self.names.classes(name) if depth <= _MAX_MEMBER_DEPTH else ():
            fields = self.names.fields(scope)
            if not all(_is_harmless(field.value) for field in fields if field.value):
                return True
            held = (field.type.name for field in fields if not field.type.pointers and not field.type.reference)
            for part in (*scope.bases, *held):
                defaults = (d for d in self.names.functions(part) if d.has_body and d.takes(0))
                if not all(map(self.only_copies, defaults)) or self.builds_parts(part, depth + 1):
                    return True
        return False

    def only_copies(self, constructor: Declaration) -> bool:
        """It sets members from its arguments, in ways that have no effect and cannot fault."""
        if not _EMPTY_BODY.search(constructor.code):
            return False
        values = self.project.function(constructor).initializers.values() if constructor.has_body else ()
        return all(map(_is_harmless, values))

    def has_destructor(self, type_: Type, depth: int = 0) -> bool:
        type_ = self.names.canonical(type_, self.function)
        if type_.pointers or type_.reference or depth > _MAX_MEMBER_DEPTH:
            return False
        scopes = [each for scope in self.names.classes(type_.name) for each in self.names.with_bases(scope)]
        own = [d for scope in scopes for d in self.names.functions(f"~{scope.name}")]
        if not all(_EMPTY_BODY.search(d.code) for d in own):
            return True
        return any(self.has_destructor(field.type, depth + 1) for scope in scopes for field in self.names.fields(scope))

    def check_destructor(self, variable: Variable) -> None:
        value = variable.value if variable.type.base == "auto" else None
        if self.has_destructor((value and self.names.type_of(value, self.function)) or variable.type):
            raise Obstacle(f"`{variable.name}` has a destructor, which would run at a different time")

    def widen_scope(self, variable: Variable, scope: Node) -> None:
        """Rename a variable if its name would clash in the scope that it moves to."""
        if _scope_of(variable) is not scope and (variable.name in self.lifted_names or self.clashes(variable, scope)):
            name = self.renamed[variable] = self.draft.fresh(variable.name)
            self.respell(variable, name)
            declared = self.draft.range_of(variable.name_start, variable.name_start + len(variable.name))
            self.draft.replace_range(*declared, name)
        self.lifted_names.add(variable.name)

    def clashes(self, variable: Variable, scope: Node) -> bool:
        """In the scope it would be declared twice, or hide a namesake that is used there."""
        for other in self.by_name[variable.name]:
            if isinstance(other, Variable):
                is_beside = other.storage == "parameter" or _scope_of(other) in (scope, scope.parent)
                if other is not variable and is_beside:
                    return True
            elif scope.contains(other) and not (other.variable and scope.contains(other.variable)):
                return True
        return False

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
            if type_.reference and type_.const and isinstance(value, (Binary, Constant)):  # bound to a temporary
                prefix, declarator = re.sub(r"\bconst\b\s*", "", prefix), re.sub(r"&\s*", "", declarator)
                prefix = prefix.rstrip() + " "
            elif value and type_.reference:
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

    def check_assignable(self, variable: Variable) -> None:
        type_ = self.names.canonical(variable.type, self.function)
        if type_.pointers or is_scalar(Type(type_.base)) or type_.name in VECTOR_BYTES or type_.base == "auto":
            return
        if type_.base.startswith("typename ") or any(map(self.is_template_parameter, type_.words[:1])):
            return
        if self.names.classes(type_.name):
            is_assignable = self.is_plain_class(type_.name)
        else:  # it may be an alias or enumeration from a header that is not in view
            is_alias_template = type_.name.endswith("_t")  # like `typename Traits<T>::type`
            is_constructed = (type_.arguments and not is_alias_template) or isinstance(variable.value, Braces)
            is_stored = isinstance(variable.value, Index)  # what lies in arrays is plain data
            is_assignable = not is_constructed and (is_stored or bool(_ALIAS.fullmatch(type_.name)))
        if not is_assignable:
            raise Obstacle(f"`{variable.name}` cannot be declared first and assigned later")

    def is_plain_class(self, name: str) -> bool:
        """It can be constructed from nothing, with no effect, and then assigned."""
        classes, constructors = self.names.classes(name), self.names.functions(name)
        if constructors and not any(d.head and not d.head.required for d in constructors):
            return False
        types = [field.type for scope in classes for field in self.names.fields(scope)]
        return (
            all(map(self.only_copies, fitting(self.names, constructors, [], self.function, {})))
            and not self.builds_parts(name)
            and not any(type_.reference or (type_.const and not type_.pointers) for type_ in types)
            and not any("delete" in d.code for scope in classes for d in scope.functions)
        )


def _is_harmless(value: Expr) -> bool:
    divides = any(node.operator in "/%" for node in value.find(Binary))
    return not divides and is_pure(value) and not reads_memory(value)


def _scope_of(variable: Variable) -> Node | None:
    return variable.parent.parent if variable.parent else None
