"""Takes out each placed wait that others make needless, as those in a helper often do for its caller.

A wait *serves* a hazard if both lanes are sure to make it on the way from the first access to the second. That is read
off the statements, so it costs no analysis, and a way that is not understood has no waits on it. The next round checks
the result like any other.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from resync.analysis.events import Access, Frame
from resync.analysis.races.hazards import Hazard
from resync.model.functions import Function
from resync.model.nodes import (
    Block,
    Call,
    Constant,
    Declare,
    Evaluate,
    If,
    Jump,
    Label,
    Loop,
    Node,
    Statement,
    Switch,
    statement_of,
)
from resync.rewrite.lock_step.placement import Placement, common_node, position
from resync.rewrite.moves.conditions import tests_above
from resync.rewrite.moves.jumps import escaping
from resync.rewrite.plan import Planner


class _Wait(NamedTuple):
    function: Function
    statement: Statement
    side: Literal["before", "inside", "after"]

    def may_serve(self, hazard: Hazard) -> bool:
        """Its placement may have counted on it, for reasons that are not followed here."""
        if hazard.frame.function is not self.function:
            return False
        if hazard.loop:
            return hazard.loop.contains(self.statement)
        first, second = hazard.sites
        at = self.statement.start if self.side == "before" else self.statement.end
        return first.start >= second.start or first.start <= at <= second.start


def prune(planner: Planner, placements: dict[Function, Placement]) -> None:
    ways = _Ways(planner, placements)
    serving = {hazard: ways.serving(hazard) for each in placements.values() for hazard in each.hazards}
    # A wait in a helper serves all of its callers, so theirs go first.
    depths = {function: min((h.frame.depth for h in each.hazards), default=0) for function, each in placements.items()}
    for function in sorted(placements, key=depths.__getitem__):
        placement = placements[function]
        waits = [_Wait(function, each, "before") for each in placement.before]
        waits += [_Wait(function, each, "after") for each in placement.after]
        for wait in sorted(waits, key=lambda each: (each.statement.start, each.statement.end, each.side)):
            others = [own for hazard, own in serving.items() if wait in own or wait.may_serve(hazard)]
            if not others or not all(own - {wait} for own in others):
                continue
            (placement.before if wait.side == "before" else placement.after).remove(wait.statement)
            for own in others:
                own.discard(wait)
                for kept in own:
                    planner.link(function, kept.function)


class _Ways:
    """The placed waits that all lanes make, along parts of the code."""

    def __init__(self, planner: Planner, placements: dict[Function, Placement]) -> None:
        self.calls, self.placements = planner.proof.calls, placements
        self.blank = Placement(planner.analysis, [])
        self.in_calls: dict[Function, list[_Wait]] = {}
        self.is_left = cache(lambda statement: any(escaping(statement)))
        self.has_label = cache(lambda body: bool(body.find(Label)))

    def runs_as_written(self, frame: Frame) -> bool:
        """A destructor runs elsewhere than at its site, and a label can be reached whatever is above it."""
        return frame.how == "named" and not frame.closure and not self.has_label(frame.body)

    def serving(self, hazard: Hazard) -> set[_Wait]:
        (first, second), depth, blank = hazard.sites, hazard.frame.depth, self.blank
        if not all(
            map(self.runs_as_written, (*hazard.first.frame.chain()[depth:], *hazard.second.frame.chain()[depth:]))
        ):
            return set()
        if loop := hazard.loop:
            all_stay = not blank.splits_lanes(loop.condition) and not blank.parts_lanes(loop.body)
            earlier = self.ahead_of(hazard.second, depth, loop.body) if all_stay else ()
            return {*self.behind(hazard.first, depth, loop.body), *earlier}
        block = common_node(first, second)
        statements = block.statements if isinstance(block, Block) else []
        way = statements[position(statements, first) : position(statements, second) + 1]
        if len(way) < 2 or any(map(blank.parts_lanes, way)):
            return set()
        return {
            *self.behind(hazard.first, depth, way[0]),
            *(wait for each in way[1:-1] for wait in self.along(hazard.frame.function, [each])),
            *self.ahead_of(hazard.second, depth, way[-1]),
        }

    def behind(self, access: Access, depth: int, outer: Statement) -> Iterator[_Wait]:
        """Between an access and the end of a statement that leads to it."""
        for function, statement, site in self.holders(access, depth, outer):
            placement = self.placements.get(function, self.blank)
            if (store := placement.splits.get(statement)) and store.value and store.value.contains(site):
                yield _Wait(function, statement, "inside")
            if not self.is_left(statement):
                yield from [_Wait(function, statement, "after")] * (statement in placement.after)
                yield from self.along(function, _siblings(statement, outer)[1])

    def ahead_of(self, access: Access, depth: int, outer: Statement) -> Iterator[_Wait]:
        for function, statement, site in self.holders(access, depth, outer):
            placement = self.placements.get(function, self.blank)
            yield from [_Wait(function, statement, "before")] * (statement in placement.before)
            yield from [_Wait(function, statement, "inside")] * (placement.splits.get(statement) is site)
            for each in _siblings(statement, outer)[0]:
                yield from self.along(function, [each])

    def holders(self, access: Access, depth: int, outer: Statement) -> Iterator[tuple[Function, Statement, Node]]:
        """The statements from `outer` down to an access, as far as the lanes keep together. Each has its site."""
        for frame in access.frame.chain()[depth:]:
            site, top = access.site(frame.depth), outer if frame.depth == depth else frame.body
            chain = [site, *site.ancestors()]
            if top not in chain:
                return
            for statement in (each for each in chain[chain.index(top) :: -1] if isinstance(each, Statement)):
                yield frame.function, statement, site
                condition = statement.condition if isinstance(statement, (If, Loop, Switch)) else None
                if self.blank.splits_lanes(condition) or self.blank.parts_lanes(statement):
                    return
            if tests_above(site):
                return

    def along(self, function: Function, statements: Sequence[Statement]) -> Iterator[_Wait]:
        """From the first of some statements up to the first jump out of them."""
        placement = self.placements.get(function, self.blank)
        for statement in statements:
            yield from [_Wait(function, statement, "before")] * (statement in placement.before)
            if statement in placement.splits or statement in placement.captures:
                yield _Wait(function, statement, "inside")
            if isinstance(statement, Block):
                yield from self.along(function, statement.statements)
            elif isinstance(statement, Loop) and (statement.kind == "do" or _is_endless(statement)):
                yield from self.along(function, [statement.body])
            for call in statement.find(Call) if isinstance(statement, (Evaluate, Declare, Jump)) else ():
                if statement_of(call) is statement and not tests_above(call):
                    yield from self.in_call(call)
            if self.is_left(statement):
                return
            yield from [_Wait(function, statement, "after")] * (statement in placement.after)

    def in_call(self, call: Call) -> list[_Wait]:
        callee, *others = self.calls.get(call) or [None]
        if others or not isinstance(callee, Function):
            return []
        if callee not in self.in_calls:
            self.in_calls[callee] = []  # for a recursive call
            self.in_calls[callee] = list(dict.fromkeys(self.along(callee, callee.body.statements)))
        return self.in_calls[callee]


def _is_endless(loop: Loop) -> bool:
    return not loop.condition or (isinstance(loop.condition, Constant) and bool(loop.condition.value))


def _siblings(statement: Statement, outer: Statement) -> tuple[list[Statement], list[Statement]]:
    """Those before it and those after it, within `outer`."""
    block = statement.parent
    if statement is outer or not isinstance(block, Block):
        return [], []
    at = position(block.statements, statement)
    return block.statements[:at], block.statements[at + 1 :]
