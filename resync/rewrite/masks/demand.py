"""All that has to change along with a warp call: the other uses of its macro, and the calls that lead to it."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from resync.analysis.events import Entered, Event
from resync.analysis.hidden_calls import HiddenCalls
from resync.analysis.partners import parting_depth
from resync.model.calls import callees
from resync.model.functions import Function
from resync.model.nodes import Call, Lambda, Node
from resync.rewrite.masks.macros import spelling_of
from resync.rewrite.overloads import would_clash
from resync.rewrite.plan import Planner


class Demand:
    def __init__(self, planner: Planner, asked: list[tuple[Function, Node]]) -> None:
        self.planner, self.hidden_calls = planner, HiddenCalls(planner.analysis)
        self.calls: dict[Function, set[Node]] = {}  # that need a mask
        self.takers: set[Function | Lambda] = set()  # that need a mask parameter
        self.events: dict[Node, list[Event]] = defaultdict(list)
        self.entries: dict[Function | Lambda, list[Entered]] = defaultdict(list)
        for _, entered in planner.analysis.events(Entered):
            self.entries[entered.callee.closure or entered.callee.function].append(entered)
            self.events[entered.node].append(entered)
        for _, call in planner.analysis.warp_calls:
            self.events[call.node].append(call)
        self.alike: dict[object, list[tuple[Function, Node]]] = defaultdict(list)  # by their place in a macro
        for node, events in self.events.items():
            if place := spelling_of(events[0].frame.function, node):
                self.alike[place].append((events[0].frame.function, node))
        self.followed = {callee.declaration: callee for callee in self.entries if isinstance(callee, Function)}
        self.checked: set[Call] = set()
        self.pending = asked[::-1]
        while self.pending:
            self.add(*self.pending.pop())

    @cached_property
    def boxed(self) -> set[str]:
        """The helpers that take their mask in a `uint1`, since a number could select a longer overload."""
        helpers = (taker for taker in self.takers if isinstance(taker, Function))
        return {helper.name for helper in helpers if would_clash(self.planner, helper, "unsigned")}

    def add(self, function: Function, call: Node) -> None:
        if call in self.calls.setdefault(function, set()):
            return
        self.calls[function].add(call)
        for other, twin in self.alike.pop(spelling_of(function, call), ()):
            self.planner.link(function, other)
            self.pending.append((other, twin))
        if any(parameter.contains(call) for parameter in function.parameters):
            self.planner.obstacles[function] = "a default argument has no way to learn which lanes evaluate it"
        for event in self.events[call]:
            if reason := self.hidden_calls.leading_to(event.frame):
                self.planner.obstacles[function] = reason
            depth = parting_depth(event)
            for frame, _ in event.sites():
                if depth is not None and frame.depth > depth:
                    self.add_taker(frame.closure or frame.function)

    def add_taker(self, taker: Function | Lambda) -> None:
        if taker in self.takers:
            return
        self.takers.add(taker)
        for entered in self.entries[taker]:
            self.calls.setdefault(entered.callee.function, set())
            self.planner.link(entered.callee.function, entered.frame.function)
            self.pending.append((entered.frame.function, entered.node))
            # A call may mean any of its overloads, so all must take the argument.
            for overload in self.planner.analysis.calls.get(entered.node, ()):
                self.add_taker(overload)
            self.check_other_instances(entered)
            for rival in entered.callee.rivals:
                if rival in self.followed:
                    self.planner.link(entered.frame.function, self.followed[rival])
                    self.add_taker(self.followed[rival])
                else:
                    reason = f"`{rival.name}` has too many overloads to pass a mask through"
                    self.planner.obstacles[entered.frame.function] = reason

    def check_other_instances(self, entered: Entered) -> None:
        """In another instance of a template, the call may mean something that takes no mask."""
        call, caller, analysis = entered.node, entered.frame, self.planner.analysis
        seen = {function.declaration for function in analysis.calls.get(call, ())}
        if not seen or not isinstance(call, Call) or call in self.checked:
            return
        self.checked.add(call)
        others = (types for types in analysis.bindings.get(caller.function, ()) if types != caller.types)
        meanings = (callees(caller.names, call, caller.function, types) for types in others)
        if call in self.planner.lambda_calls or any(map(seen.isdisjoint, meanings)):
            reason = f"in other instances of `{caller.function.name}`, a call means code that takes no mask"
            self.planner.obstacles[caller.function] = reason
