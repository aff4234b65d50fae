"""What rules ask for, and what planners give back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from typing import ClassVar, Self, TypeVarTuple

from resync.analysis.program import Analysis
from resync.model.functions import Function
from resync.rewrite.text.draft import Draft, InsideMacro, Obstacle, Unprepared
from resync.rewrite.text.expanding import write_out
from resync.source import Edit
from resync.syntax.limits import Unreadable

Arguments = TypeVarTuple("Arguments")


class Phase(IntEnum):
    """Repairs run in this order, each on the result of the one before."""

    LOCAL = 0
    BARRIERS = 1
    LOCK_STEP = 2
    MASKS = 3


@dataclass(eq=False, repr=False)
class Intent:
    """A repair that a rule asks for in a function."""

    function: Function
    phase: ClassVar[Phase] = Phase.LOCAL

    @classmethod
    def plan(cls, planner: Planner, intents: Sequence[Self]) -> None:
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class Change(Intent):
    """A repair that needs no planning: it edits the function's draft."""

    apply: Callable[[Draft], None]

    @classmethod
    def plan(cls, planner: Planner, intents: Sequence[Self]) -> None:
        for intent in intents:
            planner.attempt(intent.function, intent.make, planner)

    def make(self, planner: Planner) -> None:
        self.apply(planner.draft(self.function))


@dataclass(eq=False, repr=False)
class History:
    """What earlier rounds of one repair did, by the identity of each function."""

    flattened: set[object] = field(default_factory=set)  # its barriers were moved, or more threads now enter it
    spared: set[object] = field(default_factory=set)  # each of those, with a test whose barriers were left alone
    gated: set[object] = field(default_factory=set)  # given a parameter that says who is active
    were_uniform: set[object] = field(default_factory=set)  # those of them that are as before if it is left out
    unexited: set[object] = field(default_factory=set)  # kernels in which threads that used to return now stay
    ordered: set[object] = field(default_factory=set)  # given waits, which count on those that it had
    shuffled: set[object] = field(default_factory=set)  # a reduction or a scan in it now uses shuffles
    unshuffled: set[object] = field(default_factory=set)  # that failed in an earlier attempt, so it gets waits
    masked: set[object] = field(default_factory=set)  # given masks, and not changed since
    takers: set[object] = field(default_factory=set)  # each helper or macro, with its new mask parameter
    loop_masks: set[object] = field(default_factory=set)  # each function, with a new mask that a loop updates
    varying: set[object] = field(default_factory=set)  # some build reads it differently, or something that it calls
    tunable: set[object] = field(default_factory=set)  # likewise, once a default under `#ifndef` is overridden

    def update(self, other: History) -> None:
        self.masked -= other.flattened | other.ordered
        for name, functions in vars(other).items():
            vars(self)[name] |= functions


class Planner:
    """One round of changes to one group of functions.

    If any function has to be prepared first, the preparations are the round's only changes: the rest may depend on it.
    """

    def __init__(self, analysis: Analysis, history: History) -> None:
        self.analysis, self.history = analysis, history
        self.survey, self.project = analysis.survey, analysis.project
        self.news = History()  # what this round adds to the history
        self.drafts: dict[Function, Draft] = {}
        self.preparations: dict[Function, Draft] = {}
        self.obstacles: dict[Function, str] = {}
        self.needs: dict[Function, dict[Function, None]] = {}  # the functions that change for another's sake
        self.current: Function | None = None

    @property
    def proof(self) -> Analysis:
        return self.analysis.proof

    def identity(self, function: Function) -> object:
        return self.project.identity(function.declaration)

    def varies(self, function: Function) -> bool:
        """What was proved of its values in this build may not hold in another."""
        callers = self.survey.with_callers({function.declaration}) if self.history.varying else ()
        return not self.history.varying.isdisjoint(map(self.project.identity, callers))

    def mask_parameter(self, function: Function) -> str | None:
        """The one that an earlier round has given it."""
        last = function.parameters[-1].name if function.parameters else None
        return last if (function.declaration.unit.path, function.name, last) in self.history.takers else None

    def link(self, function: Function, other: Function) -> None:
        self.needs.setdefault(function, {})[other] = None

    def draft(self, function: Function) -> Draft:
        if (path := function.declaration.unit.path) not in self.project.files:
            raise Obstacle(
                f"`{function.name}` in {path.name} would have to change, and it is outside the given paths",
                "name that file too",
            )
        if self.current:
            self.link(self.current, function)
        if function not in self.drafts:
            self.drafts[function] = self.blank_draft(function)
        return self.drafts[function]

    def blank_draft(self, function: Function) -> Draft:
        return Draft(self.analysis.meaning(function))

    def attempt(self, function: Function, work: Callable[[*Arguments], None], *arguments: *Arguments) -> None:
        """Plan for a function. On an obstacle the round's edits are void, and the engine plans again without it."""
        self.current = function
        try:
            self.work_or_prepare(function, partial(work, *arguments))
        except Obstacle as obstacle:
            self.obstacles[function] = obstacle.reason
        except Unreadable as problem:
            self.obstacles[function] = str(problem)
        except Exception as error:  # a fault of resync's own must not cost a whole tree its other fixes
            self.obstacles[function] = f"internal error ({type(error).__name__}: {error})"

    def work_or_prepare(self, function: Function, work: Callable[[], None]) -> None:
        try:
            try:
                work()
            except Unprepared as unprepared:
                self.prepare(function, unprepared.prepare)
        except InsideMacro as inside:
            self.prepare(inside.function, partial(write_out, inside.invocation))

    def prepare(self, function: Function, change: Callable[[Draft], None]) -> None:
        self.draft(function)
        self.preparations[function] = draft = self.blank_draft(function)
        change(draft)

    def obstacle_to(self, function: Function) -> str | None:
        """Its own, or that of a function which would have to change with it."""
        needed = [function]
        for each in needed:
            needed += (other for other in self.needs.get(each, ()) if other not in needed)
        return next((self.obstacles[each] for each in needed if each in self.obstacles), None)

    def edits(self) -> dict[Function, list[Edit]]:
        drafts = self.preparations or self.drafts
        return {function: edits for function, draft in drafts.items() if (edits := draft.edits())}
