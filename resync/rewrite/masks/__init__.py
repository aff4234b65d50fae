"""Gives warp calls their true masks: a constant where that is true, a ballot where it is not."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from resync.model.functions import Function
from resync.model.nodes import Node
from resync.rewrite.plan import Intent, Phase, Planner


@dataclass(eq=False, repr=False)
class GiveMask(Intent):
    call: Node
    narrows: bool = False  # its own mask may name a subgroup, so only the lanes that are not there are taken out
    phase: ClassVar[Phase] = Phase.MASKS

    @classmethod
    def plan(cls, planner: Planner, intents: Sequence[Self]) -> None:
        # Every run names this intent, and few need its planner.
        from resync.rewrite.masks.demand import Demand
        from resync.rewrite.masks.exits import Exits
        from resync.rewrite.masks.sites import MaskSites
        from resync.rewrite.masks.statements import Statements

        demand = Demand(planner, [(intent.function, intent.call) for intent in intents])
        exits = {function: Exits(planner.analysis, function, calls) for function, calls in demand.calls.items()}
        sites = MaskSites(planner, demand, {intent.call for intent in intents if intent.narrows})

        def give_masks(function: Function) -> None:
            exits[function].check_form()
            Statements(planner, exits[function], sites).run()
            planner.news.masked.add(planner.identity(function))

        for function in exits:
            planner.attempt(function, give_masks, function)
        # A macro's form depends on the masks of all its uses.
        for function, uses in sites.macros.uses.items():
            planner.attempt(function, sites.macros.check, function, uses)
        for function, uses in sites.macros.uses.items():
            planner.attempt(function, sites.write_in_macros, function, uses)
