"""All that has to change along with a warp call: the other uses of its macro, and the calls that lead to it."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property

from resync.analysis.divergence.hidden_calls import HiddenCalls
from resync.analysis.divergence.masks import is_full
from resync.analysis.events import Barrier, Entered, Event, Frame, Gap, WarpCall
from resync.analysis.partners import is_matched_in_other_arm, parting_depth, splitting_guards
from resync.analysis.symbolic.geometry import WARP
from resync.model.functions import Function
from resync.model.nodes import Asm, Call, Lambda, Node
from resync.rewrite.masks.macros import spelling_of
from resync.rewrite.masks.overloads import overloads_beside
from resync.rewrite.masks.tuning import lucky_depth
from resync.rewrite.moves.overloads import would_clash
from resync.rewrite.moves.rivals import check_has_no_rival
from resync.rewrite.moves.signatures import kin_of
from resync.rewrite.plan import Planner
from resync.rewrite.text.draft import Obstacle, blaming
from resync.semantics.types import UNSIGNED
from resync.syntax.ptx import instructions


class Demand:
    def __init__(self, planner: Planner, asked: list[tuple[Function, Node]]) -> None:
        self.planner, self.hidden_calls = planner, HiddenCalls(planner.proof)
        self.calls: dict[Function, set[Node]] = {}  # that need a mask
        self.takers: set[Function | Lambda] = set()  # that need a mask parameter
        self.users: set[Function | Lambda] = set()  # those of them that read it, so that every call must pass it
        self.renamed: dict[Function, str] = {}  # those that overload a legacy call, with their new names
        self.events: dict[Node, list[Event]] = defaultdict(list)
        self.entries: dict[Function | Lambda, list[Entered]] = defaultdict(list)
        for _, entered in planner.proof.events(Entered):
            self.entries[entered.callee.closure or entered.callee.function].append(entered)
            self.events[entered.node].append(entered)
        for _, call in planner.proof.warp_calls:
            self.events[call.node].append(call)
        self.alike: dict[object, list[tuple[Function, Node]]] = defaultdict(list)  # by their place in a macro
        for node, events in self.events.items():
            if place := spelling_of(events[0].frame.function, node):
                self.alike[place].append((events[0].frame.function, node))
        self.pending = asked[::-1]
        while self.pending:
            function, node = self.pending.pop()
            planner.attempt(function, self.add, function, node)

    @cached_property
    def boxed(self) -> set[str]:
        """The helpers that take their mask in a `uint1`, since a number could select a longer overload."""
        helpers = (taker for taker in self.takers if isinstance(taker, Function) and taker not in self.renamed)
        return {helper.name for helper in helpers if would_clash(self.planner, helper, UNSIGNED)}

    def add(self, function: Function, call: Node) -> None:
        if call in self.calls.setdefault(function, set()):
            return
        self.calls[function].add(call)
        for other, twin in self.alike.pop(spelling_of(function, call), ()):
            self.planner.link(function, other)
            self.pending.append((other, twin))
        with blaming(function, call):
            self.check(function, call)
            self.check_lanes(call)
            if includer := self.planner.project.hip_includer(function.span(call)):
                raise Obstacle(
                    f"{includer.path.name} compiles it as HIP, where a warp may have 64 lanes",
                    "give each platform its own call under an `#if`",
                )
        for event in self.events[call]:
            depths = [
                each for each in (parting_depth(event), lucky_depth(self.planner.analysis, event)) if each is not None
            ]
            for frame, _ in event.sites():
                if depths and frame.depth > min(depths):
                    self.add_user(frame.closure or frame.function, frame.function)

    def check(self, function: Function, call: Node) -> None:
        events, meaning = self.events[call], self.planner.analysis.meaning(function)
        if any(parameter.contains(call) for parameter in function.parameters) or (
            events and not _is_written_in(function, call)
        ):
            raise Obstacle(
                "a default argument or a member's initializer has no way to learn which lanes evaluate it",
                "move the call into the function's body",
            )
        if not events:
            raise Obstacle(
                self.hidden_calls.of(function.declaration) or "nothing says which lanes reach it",
                "call it by name, or give it a mask parameter by hand",
            )
        if reason := next(filter(None, (self.hidden_calls.leading_to(event.frame) for event in events)), None):
            raise Obstacle(reason, "call it by name, or give it a mask parameter by hand")
        own = [event for event in events if isinstance(event, WarpCall)]
        is_certain = all(event.is_certain for event in own)
        if own and is_certain and (overloads := overloads_beside(meaning, call)):
            for overload in overloads:
                self.renamed[overload] = own[0].primitive.successor
                self.add_user(overload, overload)
        elif own and not (is_certain and (own[0].is_ptx or meaning.primitive(call))):
            raise Obstacle(
                "it may be one of the project's own overloads, or an instruction that only some lanes run",
                "call the `_sync` form with the lanes that reach it",
            )

    def check_lanes(self, call: Node) -> None:
        """The lanes that reach it are those that the source shows, and it waits for no others."""
        if any(map(_may_be_jumped_over, self.events[call])):
            raise Obstacle("a PTX branch leaves its `asm` statement, and may take lanes past it", "write it as an `if`")
        if call in self.matched:
            raise Obstacle(
                "for another caller, lanes make this call together from two arms of a branch",
                "give each caller its own mask by hand",
            )
        guards = (guard for event in self.events[call] for guard in event.guards)
        if any(each.exits_kernel and each.term.proven < WARP and each.frame in self.ending_late for each in guards):
            raise Obstacle("lanes that return may wait for the others in a destructor", "write the `return` as an `if`")

    @cached_property
    def matched(self) -> set[Node]:
        calls = (each for each in self.planner.analysis.warp_calls if is_full(each[1].mask))
        split = ((trace, call, splitting_guards(call)) for trace, call in calls)
        return {call.node for trace, call, guards in split if guards and is_matched_in_other_arm(trace, call, guards)}

    @cached_property
    def ending_late(self) -> set[Frame]:
        """The entries with a destructor that may wait for other threads. Nothing else runs after their `return`."""
        events = (event for trace in self.planner.proof.traces for event in trace.events)
        chains = (event.frame.chain() for event in events if isinstance(event, (WarpCall, Barrier, Gap)))
        return {chain[0] for chain in chains if chain[1:] and chain[1].function.name.startswith("~")}

    def add_callees(self, function: Function, call: Node) -> None:
        """A call may mean any of several functions, so all must take the argument."""
        callees = self.planner.analysis.meaning(function).callees(call) if isinstance(call, Call) else None
        if not callees:
            return  # that is an obstacle only where the lanes have parted
        for callee in callees:
            self.add_taker(callee.closure.node if callee.closure else callee.function, callee.function)

    def add_taker(self, taker: Function | Lambda, home: Function) -> None:
        if taker in self.takers:
            return
        self.takers.add(taker)
        self.calls.setdefault(home, set()).update([taker] if isinstance(taker, Lambda) else [])
        if current := self.planner.current:
            self.planner.link(current, home)
        if isinstance(taker, Function):
            check_has_no_rival(self.planner, taker)
            for kin in kin_of(self.planner, taker):
                self.add_taker(kin, kin)
        if any(entered.callee.how == "indirect" for entered in self.entries[taker]):
            raise Obstacle(
                f"`{home.name}` is called through a pointer, so it cannot take another parameter",
                "call it by name, or from whole warps",
            )

    def add_user(self, user: Function | Lambda, home: Function) -> None:
        if user in self.users:
            return
        self.users.add(user)
        self.add_taker(user, home)
        for entered in self.entries[user]:
            self.planner.link(home, entered.frame.function)
            self.pending.append((entered.frame.function, entered.node))
            self.add_callees(entered.frame.function, entered.node)


def _may_be_jumped_over(event: Event) -> bool:
    templates = (each.template for frame, _ in event.sites() for each in frame.body.find(Asm))
    branches = ((text, each) for text in templates for each in instructions(text) if each.opcode.startswith("bra"))
    return any(not re.search(rf"{re.escape(''.join(each.operands[-1:]))}\s*:", text) for text, each in branches)


def _is_written_in(function: Function, node: Node) -> bool:
    return node is not function.body and (
        function.body.contains(node) or any(each.contains(node) for each in function.initializers.values())
    )
