"""Constructors, and the operators through which a class hands out memory."""

from __future__ import annotations

from itertools import zip_longest

from resync.analysis.calls import Calls
from resync.analysis.terms import BLOCK, Term
from resync.analysis.values import Local, Place
from resync.model.calls import fitting, methods
from resync.model.functions import Function
from resync.model.names import is_scalar
from resync.model.nodes import Braces, Expr, Node, Type, Variable
from resync.syntax.outline import Declaration
from resync.syntax.vocabulary import VECTOR_BYTES


class Objects(Calls):
    def constructors(self, type_: Type) -> list[Declaration]:
        names = self.frame.names
        classes = names.classes(type_.name) if type_.is_value else []
        return [each for each in names.functions(type_.name) if names.owner(each) in classes] if classes else []

    def construct(self, type_: Type, items: list[Expr], node: Node) -> Term:
        values, frame = self.values, self.frame
        classes, constructors = frame.names.classes(type_.name) if type_.is_value else [], self.constructors(type_)
        chosen = fitting(frame.names, constructors, items, frame.function, frame.types) if constructors else []
        if chosen and all(active.function.declaration not in chosen for active in frame.chain()):
            this = Local((node, frame.depth))
            self.set(this.key, values.symbol(1, BLOCK))
            self.call_any(chosen, this, None, self.arguments(items), node)
            return self.read(this)
        is_vector = type_.is_value and type_.name in VECTOR_BYTES
        if len(items) == 1 and (is_scalar(type_) or constructors or not (classes or is_vector)):
            return self.converted(items[0], type_)
        fields = frame.names.fields(classes[0]) if len(classes) == 1 and not constructors else []
        given = [self.listed(item, field) for item, field in zip_longest(items, fields[: len(items)])]
        is_in_order = not (isinstance(node, Braces) and node.is_designated)
        if is_vector and is_in_order:
            given += [values.one if type_.name == "dim3" else values.zero] * 3
            return values.record(values.zero, dict(zip("xyzw", given, strict=False)))
        is_plain = self.classes.is_plain(type_)
        if fields and is_in_order and not classes[0].bases and self.match_one_to_one(items, fields):
            rest = values.symbol(BLOCK if is_plain else 1, BLOCK)
            return values.record(rest, {field.name: value for field, value in zip(fields, given, strict=False)})
        for value in given:
            self.lose_track(value)
        return values.blend(given, proven=BLOCK if is_plain else 1) if given or not is_plain else values.zero

    def listed(self, item: Expr, field: Variable | None) -> Term:
        if field and field.type.reference:
            return self.values.reference(self.referred_to(item))
        value = self.evaluate(item)
        return self.convert(value, field.type) if field and not field.type.is_array else value

    def match_one_to_one(self, items: list[Expr], fields: list[Variable]) -> bool:
        """With its braces left out, a field that has parts takes several items."""
        for item, field in zip(items[:-1], fields, strict=False):
            wanted, given = self.canonical(field.type), self.type_of(item)
            is_object = wanted.is_value and (wanted.name in VECTOR_BYTES or self.frame.names.classes(wanted.name))
            takes_more = wanted.is_array or (is_object and not (given and given.name == wanted.name))
            if takes_more and not isinstance(item, Braces):
                return False
        return len(items) <= len(fields)

    def unset(self, type_: Type) -> Term:
        """What a local with no initializer holds, if it has no constructor of its own in view."""
        if is_scalar(type_) or type_.name in VECTOR_BYTES:
            return self.undefined
        if self.frame.names.classes(type_.name):
            return self.undefined if self.classes.is_plain(type_) else self.values.symbol(1, BLOCK)
        return self.values.symbol(1, BLOCK, "undefined")

    def initialize_members(self, constructor: Function, this: Local) -> None:
        frame = self.frame
        for name, listed in constructor.initializers.items():
            type_ = frame.names.field(Type(constructor.name), name, constructor, frame.types)
            if type_ and type_.reference and listed.items:
                value = self.values.reference(self.locate(listed.items[0]))
            elif type_:
                value = self.construct(type_, listed.items, listed)
            else:
                continue  # a base class
            self.store(Local(this.key, (*this.fields, name)), value, listed)

    def indexed(self, holder: Expr, index: Expr, node: Expr) -> Place | Term | None:
        type_ = self.type_of(holder)
        if not type_ or not type_.is_value or not self.frame.names.classes(type_.name):
            return None
        return self.call_operator(
            methods(self.frame.names, type_, "operator[]", self.frame.function), holder, [index], node
        )

    def synchronizing_operator(self, operator: str, operands: list[Expr], node: Expr) -> Place | Term | None:
        """Other overloaded operators are taken to be arithmetic."""
        frame = self.frame
        if (key := ("operator", node)) not in frame.memo:
            frame.memo[key] = self.overloads(operator, operands)
        members, free = frame.memo[key]
        if members:
            return self.call_operator(members, operands[0], operands[1:], node)
        return self.call_any(free, None, None, self.arguments(operands), node) if free else None

    def overloads(self, operator: str, operands: list[Expr]) -> tuple[list[Declaration], list[Declaration]]:
        """Those that synchronize: as members of the first operand, or else as free functions."""
        frame = self.frame
        found = [each for each in frame.names.functions(f"operator{operator}") if each in self.survey.synchronizing]
        types = [self.type_of(operand) for operand in operands]
        if not found or all(type_ and is_scalar(type_) for type_ in types):
            return [], []
        # Any class might be a type that is not known, but so might any number.
        is_of_known_class = types[0] is not None and types[0].is_value and bool(frame.names.classes(types[0].name))
        members = methods(frame.names, types[0], f"operator{operator}", frame.function) if is_of_known_class else []
        if chosen := [each for each in found if each in members]:
            return chosen, []
        free = [each for each in frame.names.functions(f"operator{operator}") if not frame.names.owner(each)]
        is_of_class = any(type_ and (type_.name in VECTOR_BYTES or frame.names.classes(type_.name)) for type_ in types)
        chosen = [each for each in fitting(frame.names, free, operands, frame.function, frame.types) if each in found]
        return [], chosen if is_of_class else []

    def destroy(self, variable: Variable, type_: Type) -> None:
        """A destructor runs in the threads that ran the declaration, so its waits are checked there."""
        found = self.frame.names.functions(f"~{type_.name}") if type_.is_value and not type_.reference else []
        if chosen := [each for each in found if each in self.survey.synchronizing]:
            self.call_any(chosen[:1], Local((variable, self.frame.scope)), None, [], variable)

    def as_pointer(self, holder: Expr) -> Place | Term | None:
        type_ = self.type_of(holder)
        classes = self.frame.names.classes(type_.name) if type_ and type_.is_value else []
        members = (member for scope in classes for member in scope.functions if member.name != "operator*")
        conversions = [member for member in members if member.name.startswith("operator") and member.name[-1] == "*"]
        return self.call_operator(conversions, holder, [], holder)

    def call_operator(
        self, found: list[Declaration], holder: Expr, operands: list[Expr], node: Expr
    ) -> Place | Term | None:
        defined = [each for each in found if each.has_body][:1]
        return (
            self.call_any(defined, self.materialize(holder), holder, self.arguments(operands), node)
            if defined
            else None
        )
