"""What rules ask for, and what planners give back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import ClassVar, Self

from resync.analysis.program import Analysis
from resync.model.functions import Function
from resync.rewrite.draft import Draft, InsideMacro, Obstacle
from resync.rewrite.expanding import write_out
from resync.source import Edit
from resync.syntax.limits import Unreadable


class Phase(IntEnum):
    """Repairs run in this order, each on the result of the one before."""

    LOCAL = 0
    BARRIERS = 1
    LOCK_STEP = 2
    MASKS = 3


@dataclass(eq=False)
class Intent:
    """A repair that a rule asks for in a function."""

    function: Function
    phase: ClassVar[Phase] = Phase.LOCAL

    @classmethod
    def plan(cls, planner: Planner, intents: Sequence[Self]) -> None:
        raise NotImplementedError


@dataclass(eq=False)
class Change(Intent):
    """A repair that needs no planning: it edits the function's draft."""

    apply: Callable[[Draft], None]

    @classmethod
    def plan(cls, planner: Planner, intents: Sequence[Self]) -> None:
        for intent in intents:
            planner.attempt(intent.function, lambda: intent.apply(planner.draft(intent.function)))  # noqa: B023


@dataclass
class History:
    """What earlier rounds of one repair did, by the identity of each function."""

    unexited: set[object] = field(default_factory=set)  # kernels in which threads that used to return now stay
    gated: dict[object, str] = field(default_factory=dict)  # given a parameter that says who is active


class Planner:
    """One round of changes to one group of functions."""

    def __init__(self, analysis: Analysis, history: History) -> None:
        self.analysis, self.history = analysis, history
        self.survey, self.project = analysis.survey, analysis.project
        self.drafts: dict[Function, Draft] = {}
        self.obstacles: dict[Function, str] = {}
        self.needs: dict[Function, set[Function]] = {}  # the functions that change for another's sake
        self.current: Function | None = None

    def draft(self, function: Function) -> Draft:
        if function.declaration.unit.path not in self.project.files:
            raise Obstacle(f"`{function.name}` would have to change, and it is outside the given paths")
        if self.current:
            self.needs.setdefault(self.current, set()).add(function)
        if function not in self.drafts:
            self.drafts[function] = Draft(function)
        return self.drafts[function]

    def attempt(self, function: Function, work: Callable[[], None]) -> bool:
        """Plan for a function. On an obstacle the round's edits are void, and the engine plans again without it."""
        self.current = function
        try:
            try:
                work()
                return True
            except InsideMacro as inside:
                self.drafts.pop(inside.function, None)
                write_out(self.draft(inside.function), inside.invocation)
        except (Obstacle, Unreadable) as obstacle:
            self.obstacles[function] = str(obstacle)
        return False

    def edits(self) -> dict[Function, list[Edit]]:
        return {function: edits for function, draft in self.drafts.items() if (edits := draft.edits())}
