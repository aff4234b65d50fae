"""Enters a function: binds its template parameters and arguments, and gathers what it returns."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from resync.analysis.events import Entered, Frame
from resync.analysis.geometry import WARP
from resync.analysis.terms import BLOCK, Term
from resync.analysis.unseen import UnseenCalls
from resync.analysis.values import Local, Place, Pointer
from resync.model.calls import is_prototype_of
from resync.model.functions import Function
from resync.model.names import element_of, is_scalar
from resync.model.nodes import Block, Call, Expr, Member, Name, Node, Statement, Type, Variable

MAX_CALL_DEPTH = 24
_TEMPLATE_RECURSIONS = 3  # steps of a template that calls itself with other constants

Argument = tuple[Place | Term, Expr | None]


class Frames(UnseenCalls):
    def execute(self, statement: Statement) -> None:
        raise NotImplementedError

    def initialize_members(self, constructor: Function, this: Local) -> None:
        raise NotImplementedError

    def arguments(self, nodes: list[Expr]) -> list[Argument]:
        return [(self.locate(node), node) for node in nodes]

    def enter(
        self, function: Function, this: Place | None, holder: Expr | None, arguments: list[Argument], node: Node
    ) -> Place | Term:
        caller = self.frame
        frame = Frame(function, caller.names, caller, node, caller.depth + 1, caller.depth + 1, this=this)
        self.bind_class_template(frame, holder, node)
        self.bind_function_template(frame, arguments, node)
        earlier = [f for f in caller.chain() if f.function is function and not f.closure]
        active = [f.settings for f in earlier]
        is_new_instance = frame.settings not in active and all(t.value is not None for t in frame.settings.values())
        # One step of a recursion that only some lanes make shows that its warp calls need a mask from their caller.
        is_partial = len(active) == 1 and any(
            g.frame.depth >= earlier[0].depth and g.term.proven < WARP for g in self.guards()
        )
        goes_on = not active or (is_new_instance and len(active) < _TEMPLATE_RECURSIONS)
        if caller.depth < MAX_CALL_DEPTH and (
            goes_on or (is_partial and function.declaration in self.survey.synchronizing)
        ):
            return self.run_frame(frame, function.parameters, function.body, arguments)
        is_template = function.template_parameters or function.declaration.scope.template_parameters
        if active and not is_template and "__syncthreads" in function.expansion.text:
            self.barrier(node, "recursive")
        return self.values.blend([self.value_of(place, node) for place, _ in arguments], proven=1)

    def bind_class_template(self, frame: Frame, holder: Expr | None, node: Node) -> None:
        caller, owner = self.frame, frame.names.owner(frame.function.declaration)
        if not owner:
            return
        type_ = None
        if holder:
            type_ = self.type_of(holder)
        elif isinstance(node, Call) and isinstance(node.callee, Name) and node.callee.qualifier:
            type_ = self.canonical(Type(node.callee.qualifier))
        elif isinstance(node, Expr) and frame.function.name == owner.name:
            type_ = self.type_of(node)
        if owner.is_nested or (not type_ and owner is frame.names.owner(caller.function.declaration)):
            frame.settings, frame.types = dict(caller.settings), dict(caller.types)
        if type_ and type_.name == owner.name and not owner.specialized_for:
            settings, types = self.bind_template(owner.template_parameters, type_.arguments)
            frame.settings |= settings
            frame.types |= types

    def bind_function_template(self, frame: Frame, arguments: list[Argument], node: Node) -> None:
        function = frame.function
        if not function.template_parameters:
            return
        for name in function.template_parameters:
            frame.settings.pop(name, None)
            frame.types.pop(name, None)
        callee = node.callee if isinstance(node, Call) else None
        written = callee.template_arguments if isinstance(callee, (Name, Member)) else ()
        defaults = (text.partition("=")[2].strip() for text in function.head.template_parameters[len(written) :])
        settings, types = self.bind_template(function.head.template_parameters, (*written, *takewhile(bool, defaults)))
        frame.settings |= settings
        frame.types |= types
        deducible = function.template_parameters[len(written) :]
        for parameter, (_, given) in zip(function.parameters, arguments, strict=False):
            if given and parameter.type.base in deducible and (type_ := self.type_of(given)):
                deduced = type_ if parameter.type.is_value else element_of(type_)
                if deduced and deduced.is_value:
                    is_const = deduced.const and not parameter.type.const and bool(parameter.type.pointers)
                    frame.types[parameter.type.base] = Type(deduced.base, const=is_const)

    def run_frame(
        self, frame: Frame, parameters: list[Variable], body: Block, arguments: Sequence[Argument]
    ) -> Place | Term:
        caller = self.frame
        given = [self.passed(*pair, frame) for pair in zip(parameters, arguments, strict=False)]
        if parameters and len(arguments) > len(parameters):
            given[-1] = self.pack(parameters[-1], arguments[len(parameters) - 1 :])
        if frame.call:
            # A call in a loop is run once in each pass, and what its own loops taught the last pass still holds.
            if earlier := caller.callees.get(frame.call):
                frame.loops, frame.callees = earlier.loops, earlier.callees
            caller.callees[frame.call] = frame
            self.emit(Entered(frame.call, caller, frame))
        self.frame = frame
        self.share_memo(frame)
        self.journals.append({})
        for index, parameter in enumerate(parameters):
            value = given[index] if index < len(given) else self.default(parameter, index)
            is_bound = value.op == "reference"
            self.set(
                (parameter, frame.scope), value if is_bound else self.convert(value, self.canonical(parameter.type))
            )
        if isinstance(frame.this, Local) and not frame.closure:
            self.initialize_members(frame.function, frame.this)
        self.open(body)
        self.execute(body)
        result: Term | None = None
        for exit_ in reversed(self.close(body)):
            if exit_.value:
                result = self.values.choose(exit_.taken, exit_.value, result) if result else exit_.value
        self.exits = [exit_ for exit_ in self.exits if exit_.frame is not frame]
        self.alive, self.frame = True, caller
        self.fold_journal(dropping=frame.depth if frame.caller else None)
        return (result.place if result.op == "reference" else result) if result else self.values.zero

    def pack(self, parameter: Variable, arguments: Sequence[Argument]) -> Term:
        """The first of a pack stands for all, which proves nothing."""
        for place, _ in arguments:
            if isinstance(place, Term):
                self.lose_track(place)
            elif parameter.type.reference and not parameter.type.const:
                self.lose_track(self.values.reference(place))
            elif isinstance(place, Local):
                self.lose_track(self.read(place))
        return self.values.doubted(self.value_of(arguments[0][0], parameter))

    def passed(self, parameter: Variable, argument: Argument, frame: Frame) -> Term:
        (place, node), type_ = argument, parameter.type
        if not type_.reference and not is_scalar(type_):
            type_ = frame.names.canonical(type_, frame.function, frame.types)
        if node and type_.reference and not type_.const:
            place = self.kept(place, node)
        if isinstance(place, Term) or not self.binds(type_, place, frame):
            value = self.value_of(place, node or parameter)
            value = self.as_built(self.as_its_class_gives(value, node), node, type_) if node else value
        else:
            is_volatile = isinstance(place, Pointer) and type_.volatile
            value = self.values.reference(
                place._replace(volatile=True) if is_volatile and isinstance(place, Pointer) else place
            )
        if node:
            self.frame.seen[node] = self.read(place) if isinstance(place, Local) else value
        return value

    def binds(self, type_: Type, place: Place, frame: Frame) -> bool:
        """A constant reference to a cell is as good as its value, which is then read at the call."""
        if not type_.reference or not type_.const or type_.volatile or isinstance(place, Local):
            return type_.reference
        return bool(frame.names.classes(frame.names.canonical(type_, frame.function, frame.types).name))

    def default(self, parameter: Variable, index: int) -> Term:
        function, value = self.frame.function, parameter.value
        for other in () if value else self.frame.names.functions(function.name):
            if is_prototype_of(other, function.declaration) and (
                prototype := self.readable(other, signature_only=True)
            ):
                value = value or next((declared.value for declared in prototype.parameters[index : index + 1]), None)
        return self.evaluate(value) if value else self.values.symbol(1, BLOCK)
