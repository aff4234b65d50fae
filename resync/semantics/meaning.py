"""What planners ask about a function. An edit serves all of its instances, so each answer holds for all of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

from resync.model.functions import Function
from resync.model.nodes import Block, Call, Expr, Jump, Lambda, Name, Node, Variable, enclosing_lambda
from resync.model.survey import owner_name
from resync.model.unsettled import Unsettled
from resync.semantics import operations as op
from resync.semantics.code import Code, walk
from resync.semantics.declarations import body_of, is_discarded, operations_in
from resync.semantics.effects import Effects, is_constant, of_function, of_node, of_operation
from resync.semantics.escape import full_expression, is_pointed_at, may_change_unseen
from resync.semantics.instances import code_at, code_of_lambda
from resync.semantics.library import declares
from resync.semantics.lifetimes import ends_with_effects
from resync.semantics.lookup import namespace_named, qualified
from resync.semantics.names import resolve, text_type
from resync.semantics.program import Semantics
from resync.semantics.scopes import Context, Instance, Missing, Object
from resync.semantics.types import (
    Enumerated,
    Pointer,
    Reference,
    Type,
    innermost,
    is_scalar,
    spelling,
    without_reference,
)
from resync.semantics.values import place_of, read
from resync.source import Span
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration
from resync.syntax.primitives import Primitive
from resync.syntax.spellings import Segment, Using

_MOST_CALLEES = 50  # that are followed from one expression


class Meaning:
    def __init__(self, semantics: Semantics, function: Function, instances: Callable[[Block], list[Instance]]) -> None:
        self.semantics, self.function, self._instances = semantics, function, instances
        self._effects: dict[Node, Effects] = {}
        self._twins: dict[object, list[Meaning]] = {}  # for each set of other builds
        self.unsettled = Unsettled(semantics.project, function)

    def codes_of(self, closure: Lambda | None = None) -> list[Code]:
        """Of the function, or of a lambda in it."""
        if instances := self._instances((closure or self.function).body):
            return [self.semantics.code(each) for each in instances]
        return (
            [code_of_lambda(each, closure) for each in self.codes_of()]
            if closure
            else [self.semantics.generic(self.function.declaration)]
        )

    def codes_at(self, node: Node) -> list[Code]:
        codes = self.codes_of(enclosing_lambda(node))
        return [code for code in codes if not is_discarded(code, node)] or codes

    def operations(self, node: Node) -> list[op.Operation]:
        return [code.meaning(node) for code in self.codes_at(node)]

    def as_used(self, node: Expr) -> Iterator[tuple[Code, op.Operation]]:
        """With the conversion that its place demands."""
        for code in self.codes_at(node):
            full_expression(code, node)
            yield code, code.used.get(node) or read(code.meaning(node))

    def types(self, node: Expr | Variable) -> list[Type]:
        if isinstance(node, Variable):
            return [code.variable_type(node) for code in self.codes_at(node)]
        return [each.type for each in self.operations(node)]

    def is_always(self, node: Expr | Variable, holds: Callable[[Type], object]) -> bool:
        return all(map(holds, self.types(node)))

    def returns(self, closure: Lambda | None = None) -> list[Type]:
        return [code.returns for code in self.codes_of(closure)]

    def effects(self, node: Node) -> Effects:
        if node not in self._effects:
            found = self._effects[node] = Effects()
            for code, operation in self.as_used(node) if isinstance(node, Expr) else ():
                found.add(of_operation(code, operation))
            for code in () if isinstance(node, Expr) else self.codes_at(node):
                found.add(of_node(code, node))
        return self._effects[node]

    def effects_of_finding(self, place: Expr) -> Effects:
        """Of working out its address, with no load."""
        found = Effects()
        for code in self.codes_at(place):
            meaning = code.meaning(place)
            found.add(of_operation(code, place_of(meaning) or meaning))
        return found

    def may_fault_if_read(self, node: Expr) -> bool:
        """As a function may, that takes it by reference."""
        return any(of_operation(code, read(code.meaning(node))).may_fault for code in self.codes_at(node))

    def effects_of_body(self, closure: Lambda | None = None) -> Effects:
        found = Effects()
        for code in self.codes_of(closure):
            found.add(of_function(code))
        return found

    def has_alias(self, variable: Variable) -> bool:
        """Its value may change through a pointer, a reference or a lambda."""
        codes = self.codes_at(variable)
        if variable.name in self.exposed() and not all(is_constant(code, variable) for code in codes):
            return True
        return any(may_change_unseen(code, variable) for code in codes) and not self._is_only_read_elsewhere(variable)

    def _is_only_read_elsewhere(self, variable: Variable) -> bool:
        """It counts as kept only because other builds' arms name it, and `exposed` has read each of those."""
        if not self.twins() or (variable.name, None) in self._changes or not self.is_always(variable, is_scalar):
            return False
        arms = self.semantics.project.open_arms(self.function.declaration.span)
        codes = [each.function.declaration.unit.code for each in self.twins()]
        return all(arm.is_live or any(code[arm.start : arm.end].strip() for code in codes) for arm in arms)

    def is_pointed_at(self, variable: Variable) -> bool:
        codes = self.codes_at(variable)
        return variable.name in self.exposed() or any(is_pointed_at(code, variable) for code in codes)

    def twins(self) -> list[Meaning]:
        """The function, with any template arguments, in each other build that may read it differently."""
        semantics, declaration = self.semantics, self.function.declaration
        if not semantics.other_builds:
            return []
        if semantics.other_builds not in self._twins:
            found = self._twins[semantics.other_builds] = []
            is_instance = self.codes_of() != [semantics.generic(declaration)]  # its callers choose what it does
            bearing = semantics.survey.with_callers({declaration}) if is_instance else {declaration}
            for other in semantics.other_builds(set(map(semantics.project.identity, bearing))):
                with suppress(Unreadable):  # a round in that build reports it
                    if twin := other.project.by_identity.get(semantics.project.identity(declaration)):
                        found.append(Meaning(other, other.project.function(twin), lambda body: []))
        return self._twins[semantics.other_builds]

    def exposed(self) -> set[str]:
        """The locals that another build may name, write or keep in a place where this one does not."""
        return self.unsettled.named_unseen | {
            name for each in self.twins() for name, _ in each._changes - self._changes
        }

    @cached_property
    def _changes(self) -> set[tuple[str, Span | None]]:
        """Each local with a place that may write it, or with None if its address is kept."""
        found = set[tuple[str, Span | None]]()
        for code, whole in self._full_expressions():
            effects, place = of_operation(code, whole), self.function.span(whole.node)
            for cells, where in ((effects.writes, place), (effects.keeps | effects.shows, None)):
                locals_ = (each for each in cells if isinstance(each, Variable) and each is not whole.node)
                found.update((each.name, where) for each in locals_)
        return found

    def _full_expressions(self) -> Iterator[tuple[Code, op.Operation]]:
        for closure in (None, *self.function.body.find(Lambda)):
            for code in self.codes_of(closure):
                yield from ((code, each) for each in operations_in(code, (closure or self.function).body))

    def may_vary(self, code: Code, type_: Type) -> bool:
        """Another build may have another type here, since it may have come through an alias under an `#if`."""
        type_ = innermost(without_reference(type_))
        if isinstance(type_, Pointer):
            return self.may_vary(code, type_.to)
        return any(text_type(code.context, text).bare is type_.bare for text in self._varying_types)

    @cached_property
    def _varying_types(self) -> list[str]:
        survey, types = self.semantics.survey, self.unsettled.types
        words = self.function.declaration.all_words | {owner_name(self.function.declaration)}
        callees = (each for each in self.all_callees() if each) if types else ()
        words = words.union(*(each.all_words for each in callees))
        return [text for name, text in types.items() if not words.isdisjoint(survey.carriers(name))]

    def is_settled(self, node: Expr) -> bool:
        """It has the same type in every build."""
        may_vary = any(self.may_vary(code, code.meaning(node).type) for code in self.codes_at(node))
        return not may_vary and not self._is_retyped(node)

    def ends_with_effects(self, variable: Variable) -> bool:
        objects = (each for each in map(innermost, self.types(variable)) if isinstance(each, Object))
        return any(each.family.name in self.unsettled.destroyed for each in objects) or any(
            ends_with_effects(code, variable) for code in self.codes_at(variable)
        )

    def may_differ(self, node: Node) -> bool:
        """Another build may run other code for it, with other effects or from another definition."""
        if any(not _marks(each.effects(other)) <= _marks(self.effects(node)) for each, other in self._elsewhere(node)):
            return True
        if not self.semantics.project.open_groups:
            return False
        callees = self.reached_from(node)
        return callees is None or any(map(self._is_unsettled, callees)) or bool(self.unsettled.macros_in(node))

    def _elsewhere(self, node: Node) -> Iterator[tuple[Meaning, Expr | Variable]]:
        """What is written in the same place, in each other build."""
        for twin in self.twins():
            if other := twin._by_place.get(self.function.span(node)):
                yield twin, other

    @cached_property
    def _by_place(self) -> dict[Span, Expr | Variable]:
        nodes = (each for each in reversed(self.function.body.walk()) if isinstance(each, (Expr, Variable)))
        return {self.function.span(each): each for each in nodes}

    def _is_retyped(self, node: Node) -> bool:
        """Another build gives it a type that it never has in this one."""
        value = node.value if isinstance(node, Jump) else node
        if not isinstance(value, (Expr, Variable)):
            return False
        others = {_label(type_) for twin, other in self._elsewhere(value) for type_ in twin.types(other)}
        return bool(others and others.difference(map(_label, self.types(value))))

    def reached_from(self, node: Node) -> set[Instance] | None:
        """The functions that it calls, directly or not, unless they are too many to follow."""
        pending, seen = [(code, node) for code in self.codes_at(node)], set[Instance]()
        for code, part in pending:
            wholes = [code.meaning(part)] if isinstance(part, Expr) else operations_in(code, part)
            new = {e.callee for whole in wholes for e in walk(whole) if isinstance(e, op.Invoke)} - seen
            seen |= new
            if len(seen) > _MOST_CALLEES:
                return None
            codes = (self.semantics.code(each) for each in new if each.declaration.has_body)
            pending += [(each, body_of(each)) for each in codes]
        return seen

    def _is_unsettled(self, callee: Instance) -> bool:
        declaration = callee.declaration
        has_macro = not self.unsettled.definitions.keys().isdisjoint(declaration.all_words)
        return self.unsettled.has_twin(declaration, declaration.name) or (
            has_macro and bool(Unsettled(self.semantics.project, callee.function).uses)
        )

    def callees(self, call: Call) -> list[Instance] | None:
        """All that a call may mean, unless it may mean something that is not in view or is called through a pointer."""
        found: list[Instance] = []
        for each in self.operations(call):
            if (own := _options_of(each)) is None:
                return None
            found += (one.callee for one in own)
        return list(dict.fromkeys(found))

    def all_callees(self) -> Counter[Declaration | None]:
        """How many places may call each function, constructors and destructors aside. None is for unknown calls."""
        calls = {
            (each.node, each.callee.declaration if isinstance(each, op.Invoke) else None)
            for _, whole in self._full_expressions()
            for each in walk(whole)
            if _is_written_call(each)
        }
        return Counter(callee for _, callee in calls)

    def may_be_macro(self, call: Node) -> bool:
        """Nothing in view declares it, so it may evaluate its arguments in some lanes only, or not at all."""
        if not isinstance(call, Call) or not isinstance(call.callee, Name) or call.callee.variable or call.callee.path:
            return False
        found = (resolve(code.context, (Segment(call.name),), call.start) for code in self.codes_at(call))
        is_reserved = call.name.startswith("__")  # for the toolkit
        return not is_reserved and any(isinstance(each, Missing) and not declares(each) for each in found)

    def primitive(self, call: Node) -> Primitive | None:
        """The one that it is certain to call."""
        rows = {
            each.primitive if isinstance(each, op.PrimitiveCall) and each.is_certain else None
            for each in self.operations(call)
        }
        return rows.pop() if len(rows) == 1 else None

    def means_the_same(self, word: str, call: Call, callee: Instance) -> bool:
        """At a call as in its callee, in the instances whose call means that one."""
        path, codes = (Segment(word),), self.codes_at(call)
        options = ((code, each) for code in codes for each in _options_of(code.meaning(call)) or ())
        pairs = [(code, each.as_written or callee) for code, each in options if each.callee is callee]
        found = (
            (resolve(code.context, path, call.start), resolve(instance, path))
            for code, instance in pairs or [(code, callee) for code in codes]
        )
        return all(here == there or (isinstance(here, Missing) and isinstance(there, Missing)) for here, there in found)

    def is_brought_in(self, word: str, directive: Using) -> bool:
        contexts = (code.context for code in self.codes_of())
        return any(
            qualified(each.view, namespace_named(each.view, each.namespace, directive.target), word, False) is not None
            for each in contexts
        )

    def spelled(self, node: Node, type_in: Callable[[Code], Type], *wishes: str) -> str | None:
        """One way to write, at a node, what a type is in every instance. It is one of the wishes if that will do."""

        is_retyped = self._is_retyped(node)

        def ways(code: Code) -> list[str]:
            type_ = type_in(code)
            is_settled = not self.may_vary(code, type_) and not is_retyped
            texts = (*wishes, *_spellings(code, type_, is_settled))
            return [text for text in texts if text != "auto" and text_type(code.context, text, node.start) is type_]

        options = [ways(code) for code in self.codes_at(node)]
        common = [each for each in options[0] if all(each in others for others in options)]
        if not common[1:] and not is_retyped:
            return common[0] if common else None
        lasting = ways(code_at(self.semantics.generic(self.function.declaration), node))
        return next((each for each in lasting if each in common), None if is_retyped else common[0])


def _label(type_: Type) -> object:
    """Equal for two types that are the same in their builds."""
    type_ = innermost(without_reference(type_)).bare
    if isinstance(type_, Pointer):
        return Pointer, _label(type_.to)
    if isinstance(type_, Object):
        return type_.family.name, *(_label(each) for each in type_.arguments if isinstance(each, Type))
    return spelling(type_) or type(type_)


def _marks(effects: Effects) -> set[object]:
    """In terms that are the same in every build."""
    risks = {"faults": effects.may_fault, "loads": effects.reads_memory, "stores": effects.writes_memory}
    cells = {
        (each.name, each in effects.writes) for each in effects.reads | effects.writes if isinstance(each, Variable)
    }
    return {*filter(risks.get, risks), *cells, *effects.primitives}


def _options_of(call: op.Operation) -> list[op.Invoke] | None:
    call = call.pointer if isinstance(call, op.Pointee) else call
    options = call.options if isinstance(call, op.Choice) and call.is_whole else [call]
    calls = [one for one in options if isinstance(one, op.Invoke) and one.how == "named"]
    is_whole = len(calls) == len(options) and all(one.callee.declaration.has_body for one in calls)
    return calls if is_whole else None


def _is_written_call(each: op.Operation) -> bool:
    if isinstance(each, op.Invoke):
        return not (each.constructs or each.callee.closure or each.callee.head.name.startswith("~"))
    return isinstance(each, op.Unknown) and isinstance(each.node, Call)


def _spellings(code: Code, type_: Type, is_settled: bool) -> list[str]:
    """Unless it `is_settled`, only a template's parameter is sure to follow it."""
    qualifiers = "const " * type_.const + "volatile " * type_.volatile
    if isinstance(type_, Pointer):
        return [f"{each}* {qualifiers}".rstrip() for each in _spellings(code, type_.to, is_settled)]
    if isinstance(type_, Reference):
        return []
    names: list[str] = []
    context: Context | None = code.context
    while context:
        names += (name for name, argument in context.bindings.items() if argument is type_.bare and name not in names)
        context = context.parent
    if not is_settled:
        return [qualifiers + name for name in names]
    if isinstance(type_, Object) and not type_.arguments and not type_.family.context.parent:
        names.append("::".join((*type_.family.context.namespace, type_.family.name)))
    if isinstance(type_, Enumerated):
        names.append(type_.name)
    return [qualifiers + name for name in (*names, spelling(type_.bare), *_as_declared(code)) if name]


def _as_declared(code: Code) -> list[str]:
    """The types that the function's own declarations name."""
    function = code.instance.function if code.instance else None
    variables = (*function.parameters, *function.body.find(Variable)) if function else ()
    return list(dict.fromkeys(each.type.base for each in variables if not each.type.base.startswith("decltype")))
