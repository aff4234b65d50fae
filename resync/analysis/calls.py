"""Decides which definitions a call is followed into, so that a helper is analysed in each of its contexts."""

from __future__ import annotations

from functools import partial

from resync.analysis.closures import Closures
from resync.analysis.events import Barrier, Entered, Event, Frame, Gap, Guard
from resync.analysis.frames import Argument
from resync.analysis.geometry import WARP
from resync.analysis.terms import BLOCK, Term
from resync.analysis.values import Local, Place, Pointer
from resync.model.calls import fitting
from resync.model.functions import Function
from resync.model.nodes import Call, Expr, Member, Name, Node, Type
from resync.syntax.outline import Declaration
from resync.syntax.vocabulary import BARRIERS

_MAX_CANDIDATES = 12
# A function that is followed for its value alone has at most so many bytes, or more if it reads the thread's index.
_SMALL, _SMALL_WITH_INDEX, _SHALLOW = 700, 5600, 8


class Calls(Closures):
    def call(self, node: Call) -> Place | Term:
        callee = node.callee
        if node.launch is not None:
            return self.values.zero
        if isinstance(callee, Name) and (callee.variable or callee.text in self.frame.settings):
            value = self.evaluate(callee)
            if value.op == "lambda":
                return self.call_lambda(value, self.arguments(node.arguments), node)
            if value.op == "callable":
                return self.call_indirectly(value.args[0], node)
        candidates = [] if node.name in BARRIERS else self.resolve(node)
        if not candidates or (len(candidates) > 1 and node.name in ("min", "max")):
            return self.call_undefined(node)
        if self.survey.relevant.isdisjoint(candidates) and not self.is_worth_following(candidates, node):
            return self.unseen(node)
        this, holder = self.frame.this, None
        if isinstance(callee, Member):
            holder = callee.base
            this = self.pointee(self.evaluate(holder)) if callee.arrow else self.materialize(holder)
        elif candidates[0].name == "operator()":
            this, holder = self.materialize(callee), callee
        return self.call_any(candidates, this, holder, self.arguments(node.arguments), node)

    def call_indirectly(self, name: str, node: Call) -> Place | Term:
        frame = self.frame
        candidates = fitting(frame.names, frame.names.functions(name), node.arguments, frame.function, frame.types)
        first = len(self.events)
        result = self.call_any(candidates, None, None, self.arguments(node.arguments), node)
        for event in self.events[first:]:
            if isinstance(event, Entered) and event.node is node:
                event.callee.is_indirect = True
        return result

    def call_undefined(self, node: Call) -> Place | Term:
        callee, frame = node.callee, self.frame
        if isinstance(callee, Name) and not callee.variable:
            if (result := self.intrinsic(node)) is not None:
                return result
            named = self.type_of(node)
            if named and frame.names.classes(named.name) and not frame.names.variable(callee, frame.function):
                return self.construct(named, node.arguments, node)
        return self.unseen(node)

    def is_worth_following(self, candidates: list[Declaration], node: Call) -> bool:
        """For a callee that neither synchronizes nor names shared memory."""
        callee = candidates[0]
        is_member, reads_index = callee.scope.parent is not None, callee in self.survey.using_threads
        given = [self.get((name.variable, self.frame.scope)) for name in node.find(Name) if name.variable]
        passes_shared = any(map(_leads_to_shared, given))
        if not (reads_index or is_member or passes_shared) and any(map(_is_plain_data, given)):
            return False  # its result can only be more per-thread data
        most = _SMALL_WITH_INDEX if reads_index else _SMALL if self.frame.depth < _SHALLOW else 0
        if len(candidates) == 1 and callee.end - callee.start < most:
            return True
        types = (parameter.type for signature in self.signatures(node) for parameter in signature.parameters)
        return passes_shared and (is_member or any(not t.is_value or (t.reference and not t.const) for t in types))

    def materialize(self, node: Expr) -> Place:
        place = self.locate(node)
        if isinstance(place, Term):
            self.set((node, self.frame.depth), place)
            return Local((node, self.frame.depth))
        return place

    def call_any(
        self,
        candidates: list[Declaration],
        this: Place | None,
        holder: Expr | None,
        arguments: list[Argument],
        node: Node,
    ) -> Place | Term:
        chosen = sorted(candidates, key=lambda candidate: candidate not in self.survey.relevant)[:_MAX_CANDIDATES]
        functions = list(filter(None, map(self.readable, chosen)))
        is_settled = len(candidates) == 1 or self.survey.synchronizing.isdisjoint(candidates)
        if not functions or (not is_settled and self.has_visited(node)):
            self.emit(Gap(node, self.frame))
            for place, _ in arguments:
                if isinstance(place, Local):
                    self.clobber(place, [], node)
            return self.values.symbol(1, BLOCK)
        if not is_settled:
            return self.call_each(functions, candidates, (this, holder, arguments, node))
        result = self.enter(functions[0], this, holder, arguments, node)
        if len(candidates) > 1 and isinstance(result, Term) and result.op != "pointer":
            return self.values.blend([result], proven=1)  # one stands for all, which proves nothing
        return result

    def call_each(
        self,
        functions: list[Function],
        candidates: list[Declaration],
        call: tuple[Place | None, Expr | None, list[Argument], Node],
    ) -> Term:
        """Run each definition that fits, as if an unknown constant chose between them."""
        node, are_all = call[-1], len(functions) == len(candidates)
        results: list[Term] = []
        waits: dict[Frame, bool] = {}
        outputs = {place: 1 for place, _ in call[2] if isinstance(place, Local)}  # the most uniform that any leaves it

        def run(function: Function) -> None:
            first = len(self.events)
            results.append(self.value_of(self.enter(function, *call), node))
            outputs.update({place: max(likely, self.read(place).likely) for place, likely in outputs.items()})
            if frame := self.frame.callees.get(node):
                waits[frame] = any(isinstance(event, Barrier) for event in self.events[first:])

        def choose(first: Function, *others: Function) -> None:
            if not others:
                return run(first)
            guard = Guard(self.values.truth(self.values.symbol(BLOCK, BLOCK)), "branch", node, self.frame)
            self.branch(guard, partial(run, first), partial(choose, *others))

        choose(*functions)
        for place, likely in outputs.items():
            if (value := self.read(place)).likely < likely and value.op != "record":
                self.store(place, self.values.symbol(value.proven, likely), node)
        meant = self.specialization(functions, node) if are_all else None
        for frame in waits:
            frame.rivals = candidates
            frame.uncertain = not (are_all and all(waits.values())) and frame.function is not meant
        if len(set(results)) == 1:
            return results[0]
        return self.values.symbol(min(each.proven for each in results), max(each.likely for each in results))

    def specialization(self, functions: list[Function], node: Node) -> Function | None:
        """Of a template and its specializations for constants, the one that a call's own constants select."""
        general = [function for function in functions if not function.declaration.specialized_for]
        if len(general) != 1 or not isinstance(node, Call) or not isinstance(node.callee, Name):
            return None
        is_member = general[0].declaration.scope.parent is not None
        written = Type(node.callee.qualifier).arguments if is_member else node.callee.template_arguments
        given = [self.template_value(text).value for text in written]
        for function in functions:
            if function is not general[0]:
                expected = [self.template_value(text).value for text in function.declaration.specialized_for]
                pairs = list(zip(given, expected, strict=False))
                if given == expected and None not in given:
                    return function
                if not any(None not in pair and pair[0] != pair[1] for pair in pairs):
                    return None
        return general[0]

    def has_visited(self, node: Node) -> bool:
        """An ambiguous call is followed once for each kind of context. Always to follow it takes exponential time."""
        kinds = {(g.frame is self.frame, g.term.proven < WARP, g.term.likely < BLOCK) for g in self.guards()}
        key = (node, self.concrete, self.dead, frozenset(kind for kind in kinds if any(kind[1:])))
        if visit := self.visits.get(key):
            events, index, marker = visit
            if events[index : index + 1] == [marker]:  # a loop's later pass discards the events of the earlier
                return True
        self.visits[key] = self.events, len(self.events), self.emit(Event(node, self.frame))
        return False


def _leads_to_shared(value: Term) -> bool:
    if value.op == "record":
        return any(_leads_to_shared(field) for _, field in value.args[1])
    place = value.place if value.op in ("pointer", "reference") else None
    return isinstance(place, Pointer) and place.region.space in ("shared", "unknown")


def _is_plain_data(value: Term) -> bool:
    value = value.origin
    return value.likely == 1 and not value.known and (value.op in ("symbol", "load", "unseen") or value.depth > 3)
