"""What a name or a member stands for: a place, a constant, or a template's argument."""

from __future__ import annotations

from resync.analysis.events import Frame
from resync.analysis.geometry import WARP
from resync.analysis.memory import Memory
from resync.analysis.terms import BLOCK, Term
from resync.analysis.values import Local, Place, Pointer, Region, Values
from resync.model.functions import lower_expression
from resync.model.names import Found
from resync.model.nodes import (
    Braces,
    Expr,
    Name,
    Type,
    Variable,
)
from resync.model.survey import Survey
from resync.syntax.heads import parameter_name
from resync.syntax.lexing import words_in
from resync.syntax.vocabulary import PENDING_MASK, VECTOR_BYTES

_AXES = "xyz"


class Naming(Memory):
    def __init__(self, survey: Survey, values: Values, frame: Frame, concrete: bool) -> None:
        super().__init__(survey, values, frame, concrete)
        unit = values.symbol(BLOCK, BLOCK)
        self.builtin_names = {
            "threadIdx": values.record(unit, dict(zip(_AXES, values.thread_idx, strict=True))),
            "blockDim": values.record(unit, dict(zip(_AXES, values.block_dim, strict=True))),
            "blockIdx": values.make("blockIdx", (), ()),
            "gridDim": values.make("gridDim", (), ()),
            "warpSize": values.constant(WARP),
            "NULL": values.zero,
            PENDING_MASK: values.make("pending", (), ()),
        }
        self.constants: dict[object, Term] = {}
        self.resolving: set[Variable] = set()

    def type_of(self, node: Expr) -> Type | None:
        frame = self.frame
        if node not in frame.memo:
            frame.memo[node] = frame.names.type_of(node, frame.function, frame.types)
        found: Type | None = frame.memo[node]
        return found

    def share_memo(self, frame: Frame) -> None:
        frame.memo = self.survey.memos[frame.function, frame.names, *frame.types.items()]

    def name(self, node: Name) -> Place | Term:
        frame = self.frame
        if variable := node.variable:
            key = (variable, frame.scope)
            if value := self.variables.get(key):
                return value.place if value.op == "reference" else Local(key)
            return (
                self.nonlocal_value(variable) if variable.type.const or variable.storage == "constant" else Local(key)
            )
        if not node.qualifier and not (node.text == "warpSize" and self.is_member(node)):
            if known := self.builtin_names.get(node.text) or frame.settings.get(node.text):
                return known
            if node.text == "this" and frame.this:
                return self.values.address(frame.this)
        if (key_ := ("variable", node)) not in frame.memo:
            frame.memo[key_] = self.look_up(node)
        found, type_ = frame.memo[key_]
        if found:
            return self.declared(found, type_, node)
        if not self.survey.synchronizing.isdisjoint(frame.names.functions(node.text)):
            return self.values.make("callable", (node.text,), ())
        return self.setting(node.qualifier, node.text)

    def is_member(self, node: Name) -> bool:
        found = self.look_up(node)[0]
        return found is not None and found.scope.parent is not None

    def look_up(self, node: Name) -> tuple[Found, Type] | tuple[None, None]:
        frame = self.frame
        found = frame.names.variable(node, frame.function, frame.types)
        if not found:
            return None, None
        scope = found.scope if found.scope.parent else None
        return found, frame.names.canonical(found.variable.type, frame.function, frame.types, scope)

    def setting(self, *name: object) -> Term:
        """A constant whose value is not in view."""
        return self.values.make("setting", name, ())

    def declared(self, found: Found, type_: Type, node: Name) -> Place | Term:
        variable = found.variable
        if found.scope.parent and variable.storage == "local" and self.frame.this:
            return self.field(self.frame.this, variable.name, type_)
        if (type_.const or variable.storage == "constant") and type_.is_value and variable.storage != "shared":
            if node.qualifier and found.scope.template_parameters:
                return self.class_constant(found, self.canonical(Type(node.qualifier)))
            return self.nonlocal_value(variable)
        start = self.allocation(variable, type_)
        return self.array(start, type_) if type_.is_array else start

    def class_constant(self, found: Found, owner: Type) -> Term:
        """`Shape<64>::ROWS`."""
        frame = self.frame
        outer = frame.settings, frame.types, frame.memo
        frame.settings, frame.types = self.bind_template(found.scope.template_parameters, owner.arguments)
        self.share_memo(frame)
        value = found.variable.value
        simple = value and all(name.variable or name.text in frame.settings for name in value.find(Name))
        result = self.nonlocal_value(found.variable) if simple else self.setting(owner.base, found.variable.name)
        frame.settings, frame.types, frame.memo = outer
        return result

    def nonlocal_value(self, variable: Variable) -> Term:
        key = (variable, id(self.frame.memo), *self.frame.settings.items())
        if key not in self.constants:
            self.constants[key] = self.initial_value(variable)
        return self.constants[key]

    def initial_value(self, variable: Variable) -> Term:
        if not variable.value or variable in self.resolving or len(self.resolving) > 12:
            return self.setting(variable)
        self.resolving.add(variable)
        first = len(self.events)
        initializer = variable.value
        value = self.evaluate(
            initializer.items[0] if isinstance(initializer, Braces) and initializer.items else initializer
        )
        del self.events[first:]
        self.resolving.remove(variable)
        return self.convert(value, variable.type) if value.value is not None else self.setting(variable)

    def bind_template(
        self, parameters: tuple[str, ...], arguments: tuple[str, ...]
    ) -> tuple[dict[str, Term], dict[str, Type]]:
        settings, types = {}, {}
        for index, parameter in enumerate(parameters):
            name = parameter_name(parameter)
            if index >= len(arguments):
                continue
            if parameter.startswith(("typename", "class", "template")):
                types[name] = self.canonical(Type.read(arguments[index]))
            else:
                settings[name] = self.template_value(arguments[index])
        return settings, types

    def template_value(self, text: str) -> Term:
        """Template arguments are kept as text, so the locals in one are found by name."""
        frame = self.frame
        if (key := ("constants", text)) not in frame.memo:
            words = words_in(text)
            frame.memo[key] = [variable for variable in frame.function.constants if variable.name in words]
        constants = {variable.name: self.get((variable, frame.scope)) for variable in frame.memo[key]}
        settings, frame.settings = frame.settings, frame.settings | constants
        value = self.evaluate(lower_expression(text))
        frame.settings = settings
        return value if value.value is not None or value.op == "callable" else self.setting(text, frame.function)

    def field(self, holder: Place, name: str, type_: Type | None) -> Place | Term:
        if isinstance(holder, Pointer):
            place = Pointer(holder.region, (*holder.path, name, self.values.zero), volatile=holder.volatile)
            if type_ and type_.is_array:
                return self.array(place, type_)
            if type_ and type_.reference:
                return self.pointee(self.values.make("field", (self.values.address(holder), name), ()), name)
            return place._replace(volatile=True) if type_ and type_.volatile and not type_.pointers else place
        local = Local(holder.key, (*holder.fields, name))
        value = self.read(local)
        if value.op == "reference":
            return value.place
        if type_ and type_.is_array:  # its elements are merged into one value, like those of any local array
            if local not in self.regions:
                self.regions[local] = Region(name, "local", escaped=True, holder=local)
            return self.array(Pointer(self.regions[local], (self.values.zero,)), type_)
        return self.pointee(value, name) if type_ and type_.reference else local

    def member_type(self, holder: Local, name: str) -> Type | None:
        """Going by the object's own declaration, where a helper knows it only by a dependent type."""
        variable, depth = holder.key
        if not isinstance(variable, Variable) or depth >= self.frame.scope:
            return None
        home = self.frame.chain()[depth]
        if (key := (variable, *holder.fields, name)) not in home.memo:
            type_: Type | None = home.names.canonical(variable.type, home.function, home.types)
            for field in (*holder.fields, name):
                type_ = home.names.field(type_, field, home.function, home.types)
            home.memo[key] = type_
        found: Type | None = home.memo[key]
        return found

    def is_union(self, type_: Type | None) -> bool:
        if not type_ or type_.name in VECTOR_BYTES:
            return False
        return type_.base.startswith("union") or any(scope.is_union for scope in self.frame.names.classes(type_.name))
