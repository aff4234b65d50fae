"""Orders the accesses of lanes that trusted lock step, with as few `__syncwarp` calls as the hazards need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from resync.analysis.hazards import Hazard
from resync.model.functions import Function
from resync.rewrite.lock_step.placement import Placement
from resync.rewrite.lock_step.writing import Writer
from resync.rewrite.plan import Intent, Phase, Planner


@dataclass(eq=False)
class OrderLanes(Intent):
    phase: ClassVar[Phase] = Phase.LOCK_STEP

    @classmethod
    def plan(cls, planner: Planner, intents: Sequence[Self]) -> None:
        hazards: dict[Function, list[Hazard]] = defaultdict(list)
        for hazard in planner.analysis.hazards:
            hazards[hazard.frame.function].append(hazard)

        def order(function: Function) -> None:
            Writer(planner, function, Placement(planner.analysis, hazards[function])).write(function.body)

        for function in dict.fromkeys(intent.function for intent in intents):
            planner.attempt(function, order, function)
