"""Orders the accesses of lanes that trusted lock step, with as few `__syncwarp` calls as the hazards need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from resync.analysis.events import Poll
from resync.analysis.partners import may_take_turns
from resync.analysis.races.hazards import Hazard
from resync.model.functions import Function
from resync.rewrite.plan import Intent, Phase, Planner
from resync.rewrite.text.draft import Obstacle, blaming


@dataclass(eq=False, repr=False)
class OrderLanes(Intent):
    doubt: Hazard | None = None  # one that an earlier round has left
    phase: ClassVar[Phase] = Phase.LOCK_STEP

    @classmethod
    def plan(cls, planner: Planner, intents: Sequence[Self]) -> None:
        # Every run names this intent, and few need its planner.
        from resync.rewrite.lock_step.placement import Placement
        from resync.rewrite.lock_step.pruning import prune
        from resync.rewrite.lock_step.shuffles import Shuffles
        from resync.rewrite.lock_step.writing import Writer

        hazards: dict[Function, list[Hazard]] = defaultdict(list)
        for hazard in (*planner.analysis.hazards, *(intent.doubt for intent in intents if intent.doubt)):
            hazards[hazard.frame.function].append(hazard)
        asked, shuffles = dict.fromkeys(intent.function for intent in intents), Shuffles(planner)
        for function in asked:
            own = hazards[function]
            planner.attempt(function, _check, planner, function, own)
            if function not in planner.obstacles:
                planner.attempt(function, shuffles.write, own)
        if shuffles.written or planner.preparations or planner.obstacles:
            # The next round sees which waits are still needed.
            _link_to_helpers(planner, [hazard for function in asked for hazard in hazards[function]], shuffles.written)
            planner.news.shuffled.update(map(planner.identity, shuffles.written))
            planner.news.ordered.update(map(planner.identity, (*asked, *shuffles.written)))
            return
        placements: dict[Function, Placement] = {}

        def place(function: Function) -> None:
            placements[function] = Placement(
                planner.analysis, [each for each in hazards[function] if each.kind != "warps"]
            )
            for callee in placements[function].in_callees:
                planner.draft(callee)

        def write(function: Function) -> None:
            Writer(planner, function, placements[function]).write(function.body)
            planner.news.ordered.add(planner.identity(function))

        for function in asked:
            planner.attempt(function, place, function)
        prune(planner, placements)
        for placement in list(placements.values()):
            for callee, statements in placement.in_callees.items():
                placements.setdefault(callee, Placement(planner.analysis, [])).before |= statements
        for function in placements:
            planner.attempt(function, write, function)


def _link_to_helpers(planner: Planner, hazards: list[Hazard], shuffled: set[Function]) -> None:
    """A helper's shuffles may be all the repair that its caller needs."""
    for hazard in hazards:
        homes = {frame.function for access in (hazard.first, hazard.second) for frame, _ in access.sites()}
        for helper in homes & shuffled:
            planner.link(hazard.frame.function, helper)


def _check(planner: Planner, function: Function, own: list[Hazard]) -> None:
    if any(each.kind == "update" for each in own):
        raise Obstacle(
            "lanes also race to write one cell here, which a `__syncwarp` would only hide",
            "make that update atomic first",
        )
    if function.damage:
        raise Obstacle(
            "part of the function does not parse", "define its macros with `-D`, or add their header with `-I`"
        )
    roots = {frame.chain()[0] for frame in planner.analysis.frames.get(function.body, ())}
    for trace, poll in planner.analysis.events(Poll):
        if trace.root in roots and may_take_turns(trace, poll):
            with blaming(poll.frame.function, poll.node):
                raise Obstacle(
                    "lanes of one warp may wait for each other in a loop, and a `__syncwarp` could then hang",
                    "add the waits by hand",
                )
