"""What code may read, write or keep the address of.

A local is touched in an understood way where it is read or written in place, or lent to a function that does no more
than that. Any other use of its address *keeps* it: from then on, any code that is not understood may change it. So
nothing here lists the ways in which C++ can alias.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from resync.model.nodes import (
    Expr,
    Label,
    Lambda,
    Loop,
    Node,
    Statement,
    Variable,
)
from resync.semantics import operations as op
from resync.semantics.calls import lambda_called
from resync.semantics.code import Code
from resync.semantics.declarations import (
    body_of,
    default_argument,
    epilogue,
    operations_in,
    parameters,
    prologue,
)
from resync.semantics.faulting import always_returns, is_safe_divisor, may_be_absent, may_be_out_of_range, may_fault
from resync.semantics.lookup import bodies_of
from resync.semantics.operations import Operation
from resync.semantics.rivals import open_rivals, scalar_types
from resync.semantics.scopes import Closure, Instance
from resync.semantics.signatures import doubt_about, is_member, parameter_types, stand_in
from resync.semantics.types import VOID, Doubt, Pointer, Reference, Unknown
from resync.syntax.lexing import words_in
from resync.syntax.limits import Unreadable
from resync.syntax.primitives import Memory, Primitive, Result
from resync.syntax.vocabulary import USES_THREAD

_MAX_DEPTH = 40  # of calls
_CARRY = re.compile(r"\.cc\b|^(?:add|sub|mad)c\b")


class Through(NamedTuple):
    """Whatever a pointer or a reference points to. With no variable, the pointer is `this`."""

    pointer: Variable | None


class Elsewhere(Enum):
    MEMORY = auto()  # any that is no local, and any local that is kept
    TEMPORARY = auto()


Cell = Variable | Through | Elsewhere


@dataclass(eq=False, repr=False)
class Effects:
    reads: set[Cell] = field(default_factory=set)
    writes: set[Cell] = field(default_factory=set)
    keeps: set[Cell] = field(default_factory=set)
    shows: set[Cell] = field(default_factory=set)  # kept by a lambda that only reads them
    returns: set[Cell] = field(default_factory=set)  # their addresses are in its result
    primitives: set[Primitive] = field(default_factory=set)  # those that synchronize, group lanes, or act outside
    names_thread: bool = False
    may_fault: bool = False
    unknown: Node | None = None  # some of it that is not understood, and may do anything
    unknown_call: Node | None = None  # some that is written as a call

    @property
    def reads_memory(self) -> bool:
        return bool(self.unknown) or any(map(_is_memory, self.reads))

    @property
    def writes_memory(self) -> bool:
        return bool(self.unknown) or any(map(_is_memory, self.writes))

    @property
    def synchronizes(self) -> bool:
        return any(each.synchronizes for each in self.primitives)

    @property
    def is_pure(self) -> bool:
        """Running it twice, or not at all, changes nothing."""
        return not (self.unknown or self.primitives or self.writes - {Elsewhere.TEMPORARY})

    def add(self, other: Effects) -> Effects:
        for name in ("reads", "writes", "keeps", "shows", "returns", "primitives"):
            getattr(self, name).update(getattr(other, name))
        self.names_thread, self.may_fault = self.names_thread or other.names_thread, self.may_fault or other.may_fault
        self.unknown, self.unknown_call = self.unknown or other.unknown, self.unknown_call or other.unknown_call
        return self


def _is_memory(cell: Cell) -> bool:
    return cell is Elsewhere.MEMORY or isinstance(cell, Through)


class Depth(Enum):
    FULL = auto()
    SHALLOW = auto()  # takes every call to do its worst with what it is lent, and so reads no other function
    TRUSTING = auto()  # as shallow, but an operator on unknown types is the built-in one: for findings alone


class _Walk:
    def __init__(self, code: Code, depth: Depth) -> None:
        self.code, self.depth, self.is_shallow, self.found = code, depth, depth is not Depth.FULL, Effects()

    def value(self, operation: Operation) -> None:
        """Evaluate it where any address in its result gets out of sight."""
        self.found.keeps |= self.pointer(operation)

    def pointer(self, operation: Operation) -> set[Cell]:
        """Evaluate it, and give the cells whose addresses it may be."""
        found = self.found
        match operation:
            case op.Place():
                self.place(operation)
            case op.Read(place=place):
                found.reads |= self.accessed(place)
                return self.held_by(place)
            case op.Address(place=place) | op.Decay(place=place):
                found.may_fault |= isinstance(operation, op.Address) and operation.is_binding and may_be_absent(place)
                return self.place(place) | ({Elsewhere.MEMORY} if isinstance(place.type, Unknown) else set())
            case op.This():
                return {Through(None)}
            case op.Write() | op.Initialize():
                return self.store(operation)
            case op.Invoke() | op.Choice() | op.PrimitiveCall() | op.Assembly() | op.Presumed() | op.Unknown():
                return self.call(operation)
            case op.Builtin():
                found.names_thread |= operation.name == "threadIdx"
            case _:
                return self.computed(operation)
        return set()

    def held_by(self, place: op.Place) -> set[Cell]:
        if not isinstance(place.type, Pointer):
            return set()
        return {Through(place.variable) if isinstance(place, op.Local) else Elsewhere.MEMORY}

    def computed(self, operation: Operation) -> set[Cell]:
        match operation:
            case op.Arithmetic(type=Pointer(), left=left) if not _is_of_lone_object(left):
                self.value(operation.right)
                return self.pointer(left)
            case op.Arithmetic(operator="/" | "%") if not is_safe_divisor(self.code, operation.right):
                self.found.may_fault = True
            case op.Convert(type=Pointer() as wanted, value=value) if (
                getattr(value.type, "to", wanted).bare is wanted.to.bare
            ):
                return self.pointer(value)
            case op.Aggregate(type=Closure() as closure):
                self.capture(operation, closure)
                return set()
        for operand in operation.operands():
            self.value(operand)
        return {Elsewhere.MEMORY} if isinstance(operation.type, Pointer) else set()

    def capture(self, made: op.Aggregate, closure: Closure) -> None:
        inside = None if self.is_shallow else summary(self.code.of(lambda_called(self.code, closure, [])))
        for item in made.items:
            cells = self.pointer(item)
            changed = inside.writes | inside.keeps | inside.returns if inside else set()
            is_by_reference = isinstance(item, op.Address) and item.is_binding
            harmless = (
                {each for each in cells if isinstance(each, Variable)} - changed
                if inside and is_by_reference
                else set()
            )
            self.found.shows |= harmless
            self.found.keeps |= cells - harmless

    def place(self, place: op.Place) -> set[Cell]:
        """Find it, and give the cells that it may lie in."""
        match place:
            case op.Local() | op.Captured(variable=Variable()) if place.variable:
                is_own_field = isinstance(place, op.Captured) and not place.is_reference
                is_behind_reference = (
                    isinstance(place, op.Captured) and not is_own_field and place.variable.type.is_reference
                )
                return {Through(place.variable)} if is_behind_reference else {place.variable}
            case op.Pointee():
                if place.index:
                    self.value(place.index)
                return self.pointer(place.pointer) or {Elsewhere.MEMORY}
            case op.Field():  # one of unknown type may be a reference
                return self.place(place.holder) | ({Elsewhere.MEMORY} if isinstance(place.type, Unknown) else set())
            case op.Temporary():
                for operand in place.operands():
                    self.value(operand)
                return {Elsewhere.TEMPORARY}
            case op.Static() if not place.type.const:
                return {Elsewhere.MEMORY}
        return {Elsewhere.TEMPORARY}

    def accessed(self, place: op.Place) -> set[Cell]:
        self.found.may_fault |= may_fault(place)
        return self.place(place)

    def store(self, store: op.Write | op.Initialize) -> set[Cell]:
        self.value(store.value)
        cells = self.accessed(store.place)
        self.found.writes |= cells
        if isinstance(store, op.Write) and store.operator:
            self.found.reads |= cells
            self.found.may_fault |= store.operator in "/%" and not is_safe_divisor(self.code, store.value)
        if isinstance(store, op.Initialize) and keeps_itself(self.code, store.value, self.is_shallow):
            self.found.keeps |= cells
        if isinstance(store, op.Initialize) and store.destructor:
            self.value(store.destructor)
        return (
            self.held_by(store.place) if isinstance(store, op.Write) and isinstance(store.node.parent, Expr) else set()
        )

    def call(self, call: Operation) -> set[Cell]:
        match call:
            case op.Invoke():
                lent: list[set[Cell]] = [
                    self.pointer(each) if each else {Elsewhere.TEMPORARY} for each in (call.receiver, *call.arguments)
                ]
                self.found.may_fault |= any(map(may_be_out_of_range, (call.receiver, *call.arguments)))
                return self.enter(call.node, call.callee, lent)
            case op.Choice():
                if not call.is_whole:
                    self.anything(call, [each for option in call.options[:1] for each in option.operands()])
                return set().union(*map(self.call, call.options))
            case op.PrimitiveCall():
                self.primitive(call.primitive, call.arguments)
            case op.Assembly():
                self.assembly(call)
            case op.Presumed():
                return self.presumed(call)
            case op.Unknown():
                self.anything(call, call.operands())
        return {Elsewhere.MEMORY}

    def enter(self, node: Node, callee: Instance, lent: list[set[Cell]]) -> set[Cell]:
        """`lent` has the cells behind its object and behind each argument."""
        found = self.found
        if self.is_shallow:
            found.keeps.update(*lent)
            found.writes.update(*lent)
            return set()
        code = self.code.of(stand_in(callee))
        inside, own = summary(code), parameter_variables(code)
        behind: dict[Cell, set[Cell]] = {
            Through(variable): cells for variable, cells in zip((None, *own), lent, strict=False)
        }
        if inside.unknown and not own:
            found.keeps.update(*lent)

        def here(cells: Iterable[Cell]) -> set[Cell]:
            return {each for cell in cells for each in behind.get(cell, {cell}) or {Elsewhere.MEMORY}}

        for name in ("reads", "writes", "keeps"):
            getattr(found, name).update(here(getattr(inside, name)))
        found.primitives |= inside.primitives
        found.names_thread |= inside.names_thread
        found.may_fault |= inside.may_fault or any(_is_memory(each) for each in here(inside.reads | inside.writes))
        found.unknown, found.unknown_call = found.unknown or (inside.unknown and node), found.unknown_call or (
            inside.unknown_call and node
        )
        for index in range(len(lent) - 1, len(own)):
            self.default(node, code, index)
        return here(inside.returns)

    def default(self, node: Node, code: Code, index: int) -> None:
        given = of_operation(code, default_argument(code, index))
        self.found.add(
            Effects(
                given.reads,
                given.writes,
                primitives=given.primitives,
                names_thread=given.names_thread,
                may_fault=given.may_fault,
                unknown=given.unknown and node,
            )
        )

    def primitive(self, row: Primitive, arguments: list[Operation]) -> None:
        found = self.found
        cells = set().union(*map(self.pointer, arguments))
        if row.synchronizes or row.memory is Memory.OUTSIDE or row.result is Result.SOME_GROUP:
            found.primitives.add(row)
        found.names_thread |= row.names_thread
        if row.memory not in (Memory.NONE, Memory.FENCE):
            found.reads |= cells or {Elsewhere.MEMORY}
            found.may_fault = True
        if row.writes:
            found.writes |= cells or {Elsewhere.MEMORY}

    def assembly(self, assembly: op.Assembly) -> None:
        for each in assembly.inputs:
            self.value(each)
        for output in assembly.outputs:
            self.found.writes |= (cells := self.accessed(output))
            self.found.reads |= cells if assembly.updates else set()
        for instruction in assembly.instructions:
            self.found.names_thread |= bool(instruction.registers)
            if instruction.primitive:
                self.primitive(instruction.primitive, [])
            if _CARRY.search(instruction.opcode):  # a flag that lasts from one statement to the next
                self.found.writes.add(Elsewhere.MEMORY)

    def presumed(self, presumed: op.Presumed) -> set[Cell]:
        cells = self.pointer(presumed.guess)
        if self.depth is Depth.TRUSTING:
            return cells
        rivals = rival_effects(self.code, presumed)
        if rivals is None:
            self.anything(presumed, presumed.given)
            self.found.keeps |= cells
            return {Elsewhere.MEMORY}
        self.found.add(replace(rivals.effects, unknown=rivals.effects.unknown and presumed.node, unknown_call=None))
        for index, given in enumerate(presumed.given):
            if isinstance(given, op.Place) and (isinstance(given.type, Unknown) or index in rivals.bound):
                lent = (self.place(given) | self.held_by(given)) - {Elsewhere.TEMPORARY}
                self.found.writes |= lent if index in rivals.written else set()
                self.found.keeps |= lent if index in rivals.written | rivals.kept else set()
        return cells

    def anything(self, operation: Operation, given: list[Operation]) -> None:
        found = self.found
        for each in given:
            cells = self.place(each) | self.held_by(each) if isinstance(each, op.Place) else self.pointer(each)
            found.reads |= cells
            found.keeps |= cells
            found.writes |= {
                cell for cell in cells if not (isinstance(cell, Variable) and is_constant(self.code, cell))
            }
        found.unknown, found.may_fault = found.unknown or operation.node, True
        if (
            isinstance(operation, op.Choice)
            or getattr(operation, "is_call", False)
            or isinstance(getattr(operation, "guess", None), op.Assembly)
        ):
            found.unknown_call = found.unknown_call or operation.node


def is_constant(code: Code, variable: Variable) -> bool:
    """Changing it would be undefined, which is not so for a class's `mutable` field."""
    while code.instance and code.instance.closure and not code.instance.closure.node.contains(variable):
        code = code.of(code.instance.closure.home)
    type_ = code.variable_type(variable)
    return isinstance(type_, Reference) or (
        type_.const
        and not any("mutable" in m.head_words for body in getattr(type_, "bodies", ()) for m in body.scope.members)
    )


def _constructs(instance: Instance) -> bool:
    return instance.owner is not None and instance.head.name == instance.owner.scope.name


def keeps_itself(code: Code, made: Operation, is_shallow: bool = False) -> bool:
    """A constructor of what it makes keeps the object's address."""
    return any(is_shallow or Through(None) in summary(code.of(each.callee)).keeps for each in _constructions(made))


def _constructions(value: Operation) -> Iterator[op.Invoke]:
    """The constructors that run on the very object that is initialized."""
    if isinstance(value, op.Invoke) and value.constructs:
        yield value
    for each in value.operands() if isinstance(value, (op.Aggregate, op.Choice, op.Presumed)) else ():
        yield from _constructions(each)


def _is_of_lone_object(pointer: Operation) -> bool:
    """As in `&pair.first + 1`."""
    return isinstance(pointer, op.Address) and not isinstance(pointer.place, op.Pointee)


def parameter_variables(code: Code) -> list[Variable]:
    try:
        return (
            [each.variable for each in parameters(code)] if code.instance and code.instance.declaration.has_body else []
        )
    except Unreadable:
        return []


@dataclass(eq=False, repr=False)
class Rivals:
    """What any of the functions that a `Presumed` may stand for does. The sets are of its operands, by position."""

    effects: Effects = field(default_factory=Effects)
    bound: set[int] = field(default_factory=set)  # to a reference that a number could be changed through
    written: set[int] = field(default_factory=set)
    kept: set[int] = field(default_factory=set)

    def add(self, code: Code, rival: Instance) -> None:
        inside, own = summary(code), parameter_variables(code)
        operands = [*([None] if is_member(rival) and not _constructs(rival) else []), *own]
        types = dict(zip(own, parameter_types(rival), strict=False))
        for index, variable in enumerate(operands):
            type_ = types.get(variable) if variable else None
            self.bound.update(
                [index] if isinstance(type_, Reference) and not type_.to.const and not bodies_of(type_.to) else []
            )
            self.written.update([index] if Through(variable) in inside.writes else [])
            self.kept.update([index] if Through(variable) in inside.keeps else [])
        outside: set[Cell] = {Elsewhere.MEMORY}
        self.effects.add(
            replace(inside, reads=inside.reads & outside, writes=inside.writes & outside, keeps=set(), returns=set())
        )
        self.effects.names_thread |= rival.head.required < len(own) and rival.declaration.shows(USES_THREAD)


def rival_effects(code: Code, presumed: op.Presumed) -> Rivals | None:
    """None if it may be code that is not in view."""
    if presumed.doubt is not Doubt.OPEN or not presumed.hidden:
        return None
    operands = (presumed.given or [presumed]) if presumed.hidden != "to" else [presumed]
    if all(each.type.bare in scalar_types(code) for each in operands if isinstance(each.type, Unknown)) and not any(
        bodies_of(each.type) for each in operands
    ):
        return Rivals()
    if code.view.project.is_vast:
        return None
    found: Rivals = code.view.remember((Rivals, presumed.hidden), Rivals)
    pending: list[Instance] = code.view.remember(
        (Rivals, presumed.hidden, list), lambda: list(open_rivals(code, presumed.hidden) or ())
    )
    while pending:  # a rival may use the same operator in turn
        rival = pending.pop()
        found.add(code.of(rival), rival)
    return found


def of_operation(code: Code, operation: Operation, depth: Depth = Depth.FULL) -> Effects:
    key = (operation, depth)
    if key not in code.known:
        walk = _Walk(code, depth)
        is_result = operation.node.parent is not None and getattr(operation.node.parent, "kind", "") == "return"
        (walk.found.returns if is_result else walk.found.keeps).update(walk.pointer(operation))
        code.known[key] = walk.found
    found: Effects = code.known[key]
    return found


def of_node(code: Code, node: Node) -> Effects:
    found = Effects()
    for operation in operations_in(code, node):
        found.add(of_operation(code, operation))
    return found


def of_function(code: Code) -> Effects:
    """With its own locals among the cells."""
    if of_function not in code.known:
        found = of_node(code, body_of(code))
        for operation in (*prologue(code), *epilogue(code)):
            found.add(of_operation(code, operation))
        found.may_fault |= any(isinstance(each, (Loop, Label)) for each in body_of(code).walk())  # or never end
        found.may_fault |= code.returns is not VOID and not always_returns(body_of(code))
        code.known[of_function] = found.add(_of_unread_arms(code))
    effects: Effects = code.known[of_function]
    return effects


def _of_unread_arms(code: Code) -> Effects:
    """An `#if` arm that only other builds take may do anything with the locals that it names."""
    assert code.instance
    function = code.instance.function
    text, arms = function.declaration.unit.file.uncommented, code.view.project.open_arms(function.declaration.span)
    words = words_in(" ".join(text[arm.start : arm.end] for arm in arms if not arm.is_live))
    if not words:
        return Effects()
    named = [each for each in (*function.parameters, *function.body.find(Variable)) if each.name in words]
    return Effects(writes={*named, *map(Through, named), Through(None), Elsewhere.MEMORY}, keeps=set(named))


_active: list[Code] = []


def summary(code: Code) -> Effects:
    """What a call of it does, as a caller sees that."""
    if summary not in code.known:
        instance = code.instance
        assert instance
        own = parameter_variables(code)
        lent: set[Cell] = {Through(each) for each in (None, *own)}
        worst = Effects(set(lent), set(lent), set(lent), may_fault=True, unknown=_NOWHERE, unknown_call=_NOWHERE)
        is_endless = (
            doubt_about(instance)
            and sum(each.instance is not None and each.instance.declaration is instance.declaration for each in _active)
            > 1
        )
        if code in _active or len(_active) > _MAX_DEPTH or is_endless or not instance.declaration.has_body:
            return worst
        _active.append(code)
        try:
            code.known[summary] = _outward(of_function(code), own, instance.closure.node if instance.closure else None)
        except Unreadable:
            code.known[summary] = worst
        finally:
            _active.pop()
    found: Effects = code.known[summary]
    return found


_NOWHERE = Statement(0, 0)


def _outward(inside: Effects, own: list[Variable], closure: Lambda | None) -> Effects:
    def is_outer(variable: Variable) -> bool:
        return closure is not None and (variable in closure.by_reference or variable in closure.captures)

    def seen(cells: set[Cell]) -> set[Cell]:
        found: set[Cell] = set()
        for cell in cells:
            if isinstance(cell, Through):
                is_lent = cell.pointer is None or cell.pointer in own
                found.update(
                    [cell] if is_lent else [],
                    [Elsewhere.MEMORY] if not is_lent or cell.pointer in inside.writes else [],
                )
            elif isinstance(cell, Variable):
                found.update(
                    ([cell] if closure and closure.by_reference.get(cell) else [Through(None)])
                    if is_outer(cell)
                    else []
                )
            elif cell is Elsewhere.MEMORY:
                found.add(cell)
        return found

    # What a kept parameter points to can be reached through it.
    keeps = inside.keeps | {Through(each) for each in own if each in inside.keeps}
    found = Effects(
        seen(inside.reads), seen(inside.writes), seen(keeps), set(), seen(inside.returns), inside.primitives
    )
    found.names_thread, found.may_fault, found.unknown, found.unknown_call = (
        inside.names_thread,
        inside.may_fault,
        inside.unknown,
        inside.unknown_call,
    )
    return found
