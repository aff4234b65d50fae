"""Follows calls, so that a helper is analysed once for each context that it is called in."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile

from resync.analysis.events import Barrier, Entered, Event, Frame, Gap, Guard
from resync.analysis.geometry import WARP
from resync.analysis.intrinsics import SOME_LANES, WHOLE_BLOCK, Intrinsics
from resync.analysis.terms import BLOCK, Term
from resync.analysis.values import Local, Place, Pointer
from resync.model.calls import callees, fitting, is_prototype_of, methods
from resync.model.functions import Function
from resync.model.names import element_of, is_scalar
from resync.model.nodes import Block, Call, Expr, Lambda, Member, Name, Statement, Type, Variable
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration
from resync.syntax.vocabulary import BARRIERS, VECTOR_BYTES

_MAX_CALL_DEPTH = 24
_MAX_CANDIDATES = 4
_SMALL = 700  # bytes of a function that is followed for its value alone

Argument = tuple[Place | Term, Expr | None]


class Calls(Intrinsics):
    def execute(self, statement: Statement) -> None:
        raise NotImplementedError

    def resolve(self, node: Call) -> list[Declaration]:
        frame = self.frame
        key = (node, frame.names, *frame.types.values())
        found = self.survey.resolved.get(key)
        if found is None:
            found = self.survey.resolved[key] = callees(frame.names, node, frame.function, frame.types)
        return found

    def writable_arguments(self, node: Call) -> dict[int, bool]:
        signatures = self.signatures(node)
        if not signatures:
            return {} if node.name in ("printf", "assert") else dict.fromkeys(range(len(node.arguments)), False)
        return {
            index: len(signatures) == 1 and _assigns(signature, parameter)
            for signature in signatures
            for index, parameter in enumerate(signature.parameters)
            if parameter.type.reference and not parameter.type.const
        }

    def readable(self, declaration: Declaration, signature_only: bool = False) -> Function | None:
        try:
            return self.survey.readable(declaration, signature_only)
        except Unreadable as problem:
            if not signature_only:
                self.unread[declaration] = str(problem)
            return None

    def call(self, node: Call) -> Place | Term:
        callee = node.callee
        if node.launch is not None:
            return self.values.zero
        if isinstance(callee, Name) and callee.variable:
            value = self.evaluate(callee)
            if value.op == "lambda":
                return self.call_lambda(value, self.arguments(node.arguments), node)
        candidates = [] if node.name in BARRIERS else self.resolve(node)
        if not candidates:
            if isinstance(callee, Name) and not callee.variable:
                if (result := self.intrinsic(node)) is not None:
                    return result
                named = self.type_of(node)
                if (
                    named
                    and self.frame.names.classes(named.name)
                    and not self.frame.names.variable(callee, self.frame.function)
                ):
                    return self.construct(named, node.arguments, node)
            return self.unseen(node)
        if node.name in ("min", "max") and len(candidates) > 1 and (result := self.intrinsic(node)) is not None:
            return result
        holder = (
            callee.base
            if isinstance(callee, Member)
            else callee if candidates[0].head and candidates[0].head.name == "operator()" else None
        )
        if not any(candidate in self.survey.relevant for candidate in candidates):
            if not self.is_worth_following(candidates, node):
                return self.unseen(node)
        this: Place | None = self.frame.this
        if holder:
            this = (
                self.pointee(self.evaluate(holder))
                if isinstance(callee, Member) and callee.arrow
                else self.materialize(holder)
            )
        return self.call_any(candidates, this, holder, self.arguments(node.arguments), node)

    def passes_shared(self, node: Call) -> bool:
        """Whether an operand may lead to memory that threads share. Nothing is evaluated."""
        stack = [self.get((name.variable, self.frame.scope)) for name in node.find(Name) if name.variable]
        while stack:
            value = stack.pop()
            if value.op == "record":
                stack += [field for _, field in value.args[1]]
            elif value.op in ("pointer", "reference"):
                place = value.args[0]
                if isinstance(place, Pointer) and place.region.space in ("shared", "unknown"):
                    return True
        return False

    def is_worth_following(self, candidates: list[Declaration], node: Call) -> bool:
        """For a callee that neither synchronizes nor names shared memory."""
        callee = candidates[0]
        size = callee.end - callee.start
        if callee not in self.survey.using_threads and not callee.scope.parent and self.takes_only_data(node):
            return False
        if len(candidates) == 1 and size < _SMALL * (
            8 if callee in self.survey.using_threads else self.frame.depth < 8
        ):
            return True
        takes_address = any(
            not p.type.is_value or p.type.reference and not p.type.const
            for f in self.signatures(node)
            for p in f.parameters
        )
        return (takes_address or callee.scope.parent is not None) and self.passes_shared(node)

    def takes_only_data(self, node: Call) -> bool:
        """It is handed per-thread data and no memory, so its result can only be more of the same."""
        variables = [name.variable for name in node.find(Name) if name.variable]
        given = [self.get((variable, self.frame.scope)) for variable in variables]
        has_data = any(
            value.likely == 1 and (value.op in ("symbol", "load") or value.depth > 3 and not value.known)
            for value in given
        )
        return has_data and not self.passes_shared(node)

    def signatures(self, node: Call) -> list[Function]:
        return [f for d in self.resolve(node)[:_MAX_CANDIDATES] if (f := self.readable(d, signature_only=True))]

    def materialize(self, node: Expr) -> Place:
        place = self.locate(node)
        if isinstance(place, Term):
            self.set((node, self.frame.depth), place)
            return Local((node, self.frame.depth))
        return place

    def arguments(self, nodes: list[Expr]) -> list[Argument]:
        return [(self.locate(node), node) for node in nodes]

    def call_any(
        self,
        candidates: list[Declaration],
        this: Place | None,
        holder: Expr | None,
        arguments: list[Argument],
        node: Expr,
    ) -> Place | Term:
        """Where several definitions fit, run each as if an unknown constant chose between them."""
        functions = [
            f
            for d in sorted(candidates, key=lambda d: d not in self.survey.relevant)[:_MAX_CANDIDATES]
            if (f := self.readable(d))
        ]
        if not functions:
            self.emit(Gap(node, self.frame))
            return self.values.blend([p for p, _ in arguments if isinstance(p, Term)], proven=1)
        if len(candidates) == 1 or self.survey.synchronizing.isdisjoint(candidates):
            result = self.enter(functions[0], this, holder, arguments, node)
            if len(candidates) > 1 and isinstance(result, Term) and result.op != "pointer":
                return self.values.blend([result], proven=1)  # one stands for all, which proves nothing
            return result
        if self.has_visited(node):
            self.emit(Gap(node, self.frame))
            for place, _ in arguments:
                if isinstance(place, Local):
                    self.clobber(place, [], node)
            return self.values.symbol(1, BLOCK)
        results: list[Term] = []
        frames: list[tuple[Frame, bool]] = []

        def run(index: int) -> None:
            def this_one() -> None:
                first = len(self.events)
                result = self.enter(functions[index], this, holder, arguments, node)
                results.append(result if isinstance(result, Term) else self.load(result, node))
                if node in self.frame.callees:
                    frames.append((self.frame.callees[node], any(isinstance(e, Barrier) for e in self.events[first:])))

            if index == len(functions) - 1:
                this_one()
            else:
                chosen = Guard(self.values.truth(self.values.symbol(BLOCK, BLOCK)), "branch", node, self.frame)
                self.branch(chosen, this_one, lambda: run(index + 1))

        run(0)
        for frame, _ in frames:
            frame.uncertain = len(frames) < len(candidates) or not all(waits for _, waits in frames)
        if all(result is results[0] for result in results):
            return results[0]
        return self.values.symbol(min(r.proven for r in results), max(r.likely for r in results))

    def has_visited(self, node: Expr) -> bool:
        """An ambiguous call is followed once for each kind of context. Following it always would take exponential time."""
        guards = self.guards()
        own, above = ([g.term for g in guards if (g.frame is self.frame) == is_own] for is_own in (True, False))
        spreads = [min(((t.proven, t.likely) for t in terms), default=None) for terms in (own, above)]
        key = (node, self.concrete, self.dead, *((s[0] < WARP, s[1] < BLOCK) if s else (False, False) for s in spreads))
        if visit := self.visits.get(key):
            events, index, marker = visit
            if events[index : index + 1] == [marker]:  # a loop's later pass discards the events of the earlier
                return True
        self.visits[key] = self.events, len(self.events), self.emit(Event(node, self.frame))
        return False

    def enter(
        self, function: Function, this: Place | None, holder: Expr | None, arguments: list[Argument], node: Expr
    ) -> Place | Term:
        caller = self.frame
        frame = Frame(function, caller.names, caller, node, caller.depth + 1, caller.depth + 1, this=this)
        self.bind_templates(frame, holder, arguments, node)
        same = [f for f in caller.chain() if f.function is function and not f.closure]
        is_unrolling = (
            frame.settings
            and all(t.value is not None for t in frame.settings.values())
            and all(f.settings != frame.settings for f in same)
        )
        if (same and not (is_unrolling and len(same) < 3)) or caller.depth >= _MAX_CALL_DEPTH:
            return self.recurse(function, same, arguments, node)
        return self.run_frame(frame, function.parameters, function.body, arguments)

    def recurse(self, function: Function, active: list[Frame], arguments: list[Argument], node: Expr) -> Term:
        is_template = function.template_parameters or function.declaration.scope.template_parameters
        if (
            active
            and not is_template
            and self.survey.may_synchronize(function, function.body)
            and "__syncthreads" in function.expansion.text
        ):
            self.barrier(node, "recursive")
        return self.values.blend([p if isinstance(p, Term) else self.load(p, node) for p, _ in arguments], proven=1)

    def bind_templates(self, frame: Frame, holder: Expr | None, arguments: list[Argument], node: Expr) -> None:
        function, caller = frame.function, self.frame
        callee = node.callee if isinstance(node, Call) else None
        if owner := frame.names.owner(function.declaration):
            type_ = self.type_of(holder) if holder else self.type_of(node) if function.name == owner.name else None
            if not holder and isinstance(callee, Name) and callee.qualifier:
                type_ = self.canonical(Type(callee.qualifier))
            if owner.parent and (
                (owner is frame.names.owner(caller.function.declaration) and not type_) or owner.parent.parent
            ):
                frame.settings, frame.types = dict(caller.settings), dict(caller.types)
            if type_ and type_.name == owner.name and not owner.is_specialization:
                settings, types = self.bind_template(owner.template_parameters, type_.arguments)
                frame.settings |= settings
                frame.types |= types
        for name in function.template_parameters:
            frame.settings.pop(name, None)
            frame.types.pop(name, None)
        for parameter, (_, given) in zip(function.parameters, arguments, strict=False):
            if given and parameter.type.base in function.template_parameters and (type_ := self.type_of(given)):
                deduced = type_ if parameter.type.is_value else element_of(type_)
                if deduced and deduced.is_value:
                    frame.types[parameter.type.base] = Type(deduced.base)
        if isinstance(callee, (Name, Member)) and function.template_parameters:
            given = callee.template_arguments
            defaults = (text.partition("=")[2].strip() for text in function.head.template_parameters[len(given) :])
            given += tuple(takewhile(bool, defaults))
            settings, types = self.bind_template(function.head.template_parameters, given)
            types = {
                name: type_ for name, type_ in types.items() if name not in frame.types or callee.template_arguments
            }
            frame.settings |= settings
            frame.types |= types

    def run_frame(
        self, frame: Frame, parameters: list[Variable], body: Block, arguments: Sequence[Argument]
    ) -> Place | Term:
        caller, function = self.frame, frame.function
        given: list[Term] = []
        for parameter, (place, node) in zip(parameters, arguments, strict=False):
            by_reference = not isinstance(place, Term) and self.binds(parameter, place, frame)
            value = (
                place
                if isinstance(place, Term)
                else (
                    self.values.make("reference", (place,), ()) if by_reference else self.load(place, node or parameter)
                )
            )
            if node:
                caller.seen[node] = self.read(place) if isinstance(place, Local) else value
            given.append(value)
        if frame.call:
            # A call in a loop is run once in each pass, and what its own loops taught the last pass still holds.
            frame.loops = caller.callees[frame.call].loops if frame.call in caller.callees else frame.loops
            frame.callees = caller.callees[frame.call].callees if frame.call in caller.callees else frame.callees
            caller.callees[frame.call] = frame
            self.emit(Entered(frame.call, caller, frame))
        self.frame = frame
        self.journals.append({})
        for index, parameter in enumerate(parameters):
            value = given[index] if index < len(given) else self.default(function, parameter, index)
            if value.op == "reference" and parameter.type.volatile and isinstance(value.args[0], Pointer):
                value = self.values.make("reference", (value.args[0]._replace(volatile=True),), ())
            self.set(
                (parameter, frame.scope),
                value if value.op == "reference" else self.convert(value, self.canonical(parameter.type)),
            )
        if frame.this and not frame.closure:
            self.initialize_members(function, frame.this)
        self.open(body)
        self.execute(body)
        result: Term | None = None
        for exit_ in reversed(self.close(body)):
            if exit_.value:
                result = self.values.choose(exit_.taken, exit_.value, result) if result else exit_.value
        self.exits = [exit_ for exit_ in self.exits if exit_.frame is not frame]
        self.alive, self.frame = True, caller
        self.fold_journal(dropping=frame.depth if frame.caller else None)
        if result and result.op == "reference":
            return result.args[0]  # type: ignore[no-any-return]
        return result or self.values.zero

    def binds(self, parameter: Variable, place: Place, frame: Frame) -> bool:
        """A constant reference to a cell is as good as its value, which is then read at the call."""
        type_ = parameter.type
        if not type_.const or isinstance(place, Local) or type_.volatile:
            return type_.reference
        return type_.reference and bool(
            frame.names.classes(frame.names.canonical(type_, frame.function, frame.types).name)
        )

    def default(self, function: Function, parameter: Variable, index: int) -> Term:
        value = parameter.value
        for prototype in () if value else self.frame.names.functions(function.name):
            if is_prototype_of(prototype, function.declaration) and (
                declared := self.readable(prototype, signature_only=True)
            ):
                value = value or next((p.value for p in declared.parameters[index : index + 1]), None)
        return self.evaluate(value) if value else self.values.symbol(1, BLOCK)

    def initialize_members(self, function: Function, this: Place) -> None:
        owner = self.frame.names.owner(function.declaration)
        for name, listed in function.initializers.items():
            type_ = self.frame.names.field(Type(owner.name) if owner else None, name, function, self.frame.types)
            if type_ and isinstance(this, Local):
                if type_.reference and listed.items:
                    place = self.locate(listed.items[0])
                    value = place if isinstance(place, Term) else self.values.make("reference", (place,), ())
                else:
                    value = self.construct(type_, listed.items, listed)
                self.store(Local(this.key, (*this.fields, name)), value, listed)

    def construct(self, type_: Type, items: list[Expr], node: Expr) -> Term:
        values, names, function = self.values, self.frame.names, self.frame.function
        classes = names.classes(type_.name) if type_.is_value else []
        constructors = [d for d in names.functions(type_.name) if names.owner(d) in classes] if classes else []
        chosen = fitting(names, constructors, items, function, self.frame.types) if constructors else []
        key = (node, self.frame.depth)
        if chosen and all(f.function.declaration not in chosen for f in self.frame.chain()):
            self.set(key, values.symbol(1, BLOCK))
            self.call_any(chosen, Local(key), None, self.arguments(items), node)
            return self.get(key)
        if len(items) == 1 and (is_scalar(type_) or constructors or (not classes and type_.name not in VECTOR_BYTES)):
            return self.converted(items[0], type_)
        given = [self.evaluate(item) for item in items]
        if type_.name in VECTOR_BYTES and type_.is_value:
            return values.record(
                values.zero,
                dict(zip("xyzw", [*given, *[values.one if type_.name == "dim3" else values.zero] * 3], strict=False)),
            )
        if len(classes) == 1 and not constructors:
            fields = zip(names.fields(classes[0]), given, strict=False)
            return values.record(
                values.symbol(BLOCK, BLOCK),
                {f.name: v if f.type.is_array else self.convert(v, f.type) for f, v in fields},
            )
        return values.blend(given) if given else values.zero

    def overloaded(self, operator: str, holder: Expr, operands: list[Expr], node: Expr) -> Place | Term | None:
        names, type_ = self.frame.names, self.type_of(holder)
        if not type_ or not type_.is_value or not (classes := names.classes(type_.name)):
            return None
        if operator == "operator*cast":
            found = [
                d
                for scope in classes
                for d in scope.functions
                if d.has_body
                and d.head
                and d.head.name.startswith("operator")
                and d.head.name.endswith("*")
                and d.head.name != "operator*"
            ]
        else:
            found = [d for d in methods(names, type_, operator, self.frame.function) if d.has_body]
        return (
            self.call_any(found[:1], self.materialize(holder), holder, self.arguments(operands), node)
            if found
            else None
        )

    def lambda_(self, node: Lambda) -> Term:
        return self.values.make("lambda", (node, self.frame), ())

    def call_lambda(self, value: Term, arguments: Sequence[Argument], node: Expr) -> Place | Term:
        closure, home = value.args
        if any(frame.closure is closure for frame in self.frame.chain()):
            return self.values.symbol(1, BLOCK)
        frame = Frame(home.function, home.names, self.frame, node, self.frame.depth + 1, home.scope, closure, home.this)
        frame.settings, frame.types, frame.causes = home.settings, home.types, home.causes
        return self.run_frame(frame, closure.parameters, closure.body, arguments)

    def call_unseen_lambda(self, value: Term, node: Call) -> None:
        """Nothing says which threads the unseen code calls it in."""
        guard = Guard(self.values.truth(self.values.symbol(1, BLOCK)), "branch", node, self.frame)
        self.branch(guard, lambda: self.call_lambda(value, (), node), lambda: None)

    def unknown_argument(self, parameter: Variable, is_kernel: bool) -> Place | Term:
        """What an entry is called with."""
        type_ = self.canonical(parameter.type)
        if type_.name in ("thread_block", "thread_group", "thread_block_tile", "coalesced_group"):
            size = self.template_value(type_.arguments[0]).value if type_.arguments else None
            return self.group(WHOLE_BLOCK if type_.name == "thread_block" else size or SOME_LANES)
        value = self.values.symbol(BLOCK if is_kernel else 1, BLOCK, "parameter")
        if type_.is_value and (not type_.reference or (is_scalar(type_) and not type_.volatile) or type_.const):
            return value
        place = self.pointee(value, parameter.name)
        return place if type_.is_value else self.values.address(place)


def _assigns(function: Function, parameter: Variable) -> bool:
    """Judged from the text, since the body has not been parsed."""
    assignment = rf"\b{parameter.name}\b[.\w]*\s*(?:[-+*/%&|^]?=(?!=)|<<=|>>=|\+\+|--)"
    return re.search(assignment, function.declaration.code.partition("{")[2]) is not None
