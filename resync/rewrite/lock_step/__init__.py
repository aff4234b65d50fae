"""Orders the accesses of lanes that trusted lock step, with as few `__syncwarp` calls as the hazards need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from resync.analysis.hazards import Hazard
from resync.model.functions import Function
from resync.rewrite.plan import Intent, Phase, Planner


@dataclass(eq=False, repr=False)
class OrderLanes(Intent):
    phase: ClassVar[Phase] = Phase.LOCK_STEP

    @classmethod
    def plan(cls, planner: Planner, intents: Sequence[Self]) -> None:
        # Every run names this intent, and few need its planner.
        from resync.rewrite.lock_step.placement import Placement
        from resync.rewrite.lock_step.writing import Writer

        hazards: dict[Function, list[Hazard]] = defaultdict(list)
        for hazard in planner.analysis.hazards:
            hazards[hazard.frame.function].append(hazard)

        placements: dict[Function, Placement] = {}

        def place(function: Function) -> None:
            placements[function] = Placement(planner.analysis, hazards[function])
            for callee in placements[function].in_callees:
                planner.draft(callee)

        def write(function: Function) -> None:
            Writer(planner, function, placements[function]).write(function.body)

        for function in dict.fromkeys(intent.function for intent in intents):
            planner.attempt(function, place, function)
        for placement in list(placements.values()):
            for callee, statements in placement.in_callees.items():
                placements.setdefault(callee, Placement(planner.analysis, [])).before |= statements
        for function in placements:
            planner.attempt(function, write, function)
