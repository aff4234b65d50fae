"""The jumps that change which lanes reach a warp call.

Masks can follow one form of jump: `if (c) jump;`, directly in the body that it leaves. Others are brought to it first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from resync.analysis.program import Analysis
from resync.analysis.symbolic.geometry import WARP
from resync.model.functions import Function
from resync.model.nodes import Block, Case, If, Jump, Loop, Node, Statement, Switch
from resync.rewrite.masks.tuning import Tuning
from resync.rewrite.moves.jumps import always_jumps, defer, defer_in_body, escaping, loops_left
from resync.rewrite.text.draft import Draft, Unprepared


class Exits:
    def __init__(self, analysis: Analysis, function: Function, calls: set[Node]) -> None:
        self.analysis, self.function, self.calls = analysis, function, calls
        self.holders = {holder for call in calls for holder in (call, *call.ancestors())}
        self.partial: dict[Jump, bool] = {}

    def splits(self, condition: Node | None) -> bool:
        tuning = Tuning.of(self.analysis, self.function)
        return condition is not None and (self.analysis.proven(condition) < WARP or tuning.is_lucky(condition))

    def matters(self, jump: Jump) -> bool:
        """It takes some lanes past a call that needs a mask. Those that leave a kernel are excused from masks."""
        target = jump.target
        assert target
        if (target is self.function.body and self.function.head.is_kernel) or not self.is_partial(jump):
            return False
        if isinstance(target, Switch) and any(always_jumps(case) is jump for case in target.cases):
            return False
        if any(loop in self.holders for loop in loops_left(jump)):
            return True
        if jump.kind == "goto":
            first, last = sorted((jump.start, target.start))
            return any(first < call.start < last for call in self.calls)
        if isinstance(target, Loop) and jump.kind == "continue":
            # A later `break` takes a ballot, which is such a call too.
            breaks = (other for other in escaping(target.body) if other.kind == "break" and other.start > jump.start)
            if any(map(self.matters, breaks)):
                return True
        return self.skips_call(jump, target)

    def skips_call(self, jump: Jump, target: Node) -> bool:
        other_arms = [
            each.otherwise
            for each in jump.ancestors()
            if isinstance(each, If) and each.then.contains(jump) and each.otherwise
        ]
        later = (
            call for call in self.calls if call.start > jump.start and target.contains(call) and not jump.contains(call)
        )
        return any(not any(arm.contains(call) for arm in other_arms) for call in later)

    def is_partial(self, jump: Jump) -> bool:
        """Only some of the lanes that are in its target take it."""
        if jump not in self.partial:
            self.partial[jump] = False
            self.partial[jump] = self.splits(jump) and any(self.parts_lanes(node, jump) for node in _way_out(jump))
        return self.partial[jump]

    def parts_lanes(self, construct: Node, jump: Jump) -> bool:
        """Some of the lanes that enter a construct may not get to a jump inside it."""
        if not isinstance(construct, (If, Switch, Loop)):
            return False
        others = [other for other in construct.find(Jump) if other.target is construct and other is not jump]
        if construct is jump.target:
            earlier = (other for other in others if other.kind == "continue" and other.start < jump.start)
            return jump.kind == "break" and any(map(self.is_partial, earlier))
        return self.splits(construct.condition) or any(map(self.is_partial, others))

    def leaving(self, statement: Node) -> list[Jump]:
        return [jump for jump in escaping(statement) if self.matters(jump)]

    def simple_exit(self, statement: Statement) -> tuple[Jump, bool] | None:
        """For an `if` whose only jump that matters ends an arm: that jump, and whether the arm is the first."""
        if isinstance(statement, If) and not statement.setup and len(jumps := self.leaving(statement)) == 1:
            for arm in (statement.then, statement.otherwise):
                if always_jumps(arm) is jumps[0]:
                    return jumps[0], arm is statement.then
        return None

    def check_form(self) -> None:
        changes = list(self.changes_of_form(self.function.body))

        def prepare(draft: Draft) -> None:
            for change in changes:
                change(draft)

        if changes:
            raise Unprepared(prepare)

    def changes_of_form(self, node: Node) -> Iterator[Callable[[Draft], None]]:
        if node not in self.holders and not any(map(self.matters, node.find(Jump))):
            return
        if isinstance(node, Loop) and self.loses_track(node):
            own = [jump for jump in escaping(node.body) if jump.target is node]
            yield partial(defer_in_body, loop=node, jumps=own, between=[])
            return
        for child in node.children():
            jumps = self.leaving(child) if _is_in_body(node, child) else []
            at_home = [_is_home(jump, node) for jump in jumps]
            if isinstance(child, Statement) and any(at_home) and not (all(at_home) and self.simple_exit(child)):
                yield partial(_defer_to_end, child, jumps)
            else:
                yield from self.changes_of_form(child)

    def loses_track(self, loop: Loop) -> bool:
        """Lanes that `continue` would not learn who leaves the loop later in the round."""
        jumps = [jump for jump in self.leaving(loop.body) if jump.target is loop]
        continues = [jump for jump in escaping(loop.body) if jump.kind == "continue"]
        if continues and loop.kind == "do" and self.splits(loop.condition) and loop in self.holders:
            return True  # the test moves into the body, where any `continue` would skip it
        first = next((jump for jump in jumps if jump.kind == "continue"), None)
        return first is not None and any(jump.kind == "break" and jump.start > first.start for jump in jumps)


def _defer_to_end(statement: Statement, jumps: list[Jump], draft: Draft) -> None:
    draft.surround(statement, *defer(draft, statement, jumps, []))


def _way_out(jump: Jump) -> Iterator[Node]:
    """The constructs around a jump, up to its target."""
    for node in jump.ancestors():
        if jump.kind == "goto" and jump.target and node.contains(jump.target):
            return
        yield node
        if node is jump.target:
            return


def _is_in_body(parent: Node, child: Node) -> bool:
    is_bare_body = isinstance(parent, Loop) and child is parent.body and not isinstance(child, Block)
    return is_bare_body or isinstance(parent, Block)


def _is_home(jump: Jump, body: Node) -> bool:
    """This is the body that the jump leaves."""
    target = jump.target
    if isinstance(target, Loop):
        return body is target.body or body is target
    if isinstance(target, Switch):
        return isinstance(body, Case) and body.parent is target
    return body is target or (jump.kind == "goto" and target is not None and body is target.parent)
