"""Whether a local can be set up by threads that used to skip it, or declared first and assigned later."""

from __future__ import annotations

import re
from collections.abc import Sequence

from resync.analysis.effects import is_pure, reads_memory
from resync.model.calls import callees, fitting
from resync.model.functions import Function
from resync.model.names import Bindings, Names, is_scalar
from resync.model.nodes import Binary, Braces, Call, Expr, Index, Member, Name, Type, Unary, Variable
from resync.rewrite.draft import Obstacle
from resync.syntax.outline import Declaration
from resync.syntax.vocabulary import VECTOR_BYTES

_EMPTY_BODY = re.compile(r"(\{\s*\}|default\s*;)\s*$")
_ALIAS = re.compile(r"\w+_t|[A-Z]\w*|\w*(?:[Ii]nt|[Ff]loat|half)\w*")
_FIELD_BY_FIELD = re.compile(r"\s*(?:(?:this->)?(\w+)\s*=\s*\w+\.\1\s*;\s*)*(?:return\s*\*this\s*;\s*)?\}\s*")
_MAX_MEMBER_DEPTH = 4


class Setups:
    def __init__(self, names: Names, function: Function, bindings: Sequence[Bindings]) -> None:
        self.names, self.function, self.bindings = names, function, bindings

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
        values = self.names.project.function(constructor).initializers.values() if constructor.has_body else ()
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

    def is_copied_with_effects(self, type_: Type) -> bool:
        constructors = self.names.functions(type_.name) if type_.is_value and self.names.classes(type_.name) else []
        copying = (d for d in constructors if d.has_body and re.search(rf"\(\s*const\s+{type_.name}\s*&", d.code))
        return self.has_destructor(type_) or not all(map(self.only_copies, copying))

    def check_destructor(self, variable: Variable) -> None:
        value = variable.value if variable.type.base == "auto" else None
        if self.has_destructor((value and self.names.type_of(value, self.function)) or variable.type):
            raise Obstacle(f"`{variable.name}` has a destructor, which would run at a different time")

    def check_assignable(self, variable: Variable) -> None:
        type_ = self.names.canonical(variable.type, self.function)
        if variable.value and (self.has_hidden_form(variable) or self.selects_by_const(variable)):
            raise Obstacle(f"`{variable.name}` cannot be declared first and assigned later")
        if type_.pointers or is_scalar(Type(type_.base)) or type_.name in VECTOR_BYTES or type_.base == "auto":
            return
        is_parameter = any(self.names.is_template_parameter(word, self.function) for word in type_.words[:1])
        if is_parameter or type_.base.startswith("typename "):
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

    def has_hidden_form(self, variable: Variable) -> bool:
        """An alias, a template's argument or a `decltype` makes it constant, or an array."""
        written = Type(variable.type.base)
        types = [self.names.canonical(written, self.function, each) for each in self.bindings or [{}]]
        if written.base.startswith("decltype"):
            name = written.base.removeprefix("decltype").strip("() ")
            locals_ = (*self.function.parameters, *self.function.body.find(Variable))
            types += (each.type for each in locals_ if each.name == name)
        return not variable.type.pointers and any(t.is_array or (t.const and not t.pointers) for t in types)

    def selects_by_const(self, variable: Variable) -> bool:
        """Without its `const`, it would reach an overload that does something else."""
        for use in variable.uses if variable.type.const and variable.type.is_value else ():
            call = use.parent.parent if isinstance(use.parent, Member) else use.parent
            found = callees(self.names, call, self.function, {}) if isinstance(call, Call) else []
            twins = {
                (re.sub(r"\bconst\b|\s", "", head), "".join(body.split()))
                for head, _, body in (d.code.partition("{") for d in found)
            }
            if len({head for head, _ in twins}) < len(twins):
                return True
        return False

    def fills(self, type_: Type, item: Expr) -> bool:
        """One item in braces sets a whole element. With braces left out, it may set only the first field."""
        wanted, given = self.names.canonical(type_, self.function), self.names.type_of(item, self.function)
        has_fields = wanted.name in VECTOR_BYTES or bool(self.names.classes(wanted.name))
        return not has_fields or isinstance(item, Braces) or not (given and is_scalar(given) and not wanted.pointers)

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
            and all(_copies_fields(d) for scope in classes for d in scope.functions if d.name == "operator=")
            and not any(map(self.points_to_itself, constructors))
            and not any("delete" in d.code for scope in classes for d in scope.functions)
        )

    def points_to_itself(self, constructor: Declaration) -> bool:
        values = self.names.project.function(constructor).initializers.values() if constructor.has_body else ()
        addresses = (node.operand for value in values for node in value.find(Unary) if node.operator == "&")
        return any(isinstance(place, Name) and not place.variable for place in addresses)


def _copies_fields(assignment: Declaration) -> bool:
    """It does what the compiler's own would."""
    return not assignment.has_body or bool(_FIELD_BY_FIELD.fullmatch(assignment.code.partition("{")[2]))


def _is_harmless(value: Expr) -> bool:
    divides = any(node.operator in "/%" for node in value.find(Binary))
    return not divides and is_pure(value) and not reads_memory(value)
