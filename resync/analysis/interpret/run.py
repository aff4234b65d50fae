"""The objects that one run is made of. The functions of this package work on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from resync.analysis.events import Decision, Event, Frame, Guard, GuardKind, Unfollowed
from resync.analysis.interpret.butterflies import Butterflies
from resync.analysis.interpret.copies import Copies
from resync.analysis.interpret.flow import Flow
from resync.analysis.interpret.memory import Memory
from resync.analysis.interpret.variables import Variables
from resync.analysis.symbolic.places import Place, Pointer
from resync.analysis.symbolic.terms import Term, Terms
from resync.model.nodes import Expr, Node, Statement
from resync.semantics import operations as op
from resync.semantics.program import Semantics
from resync.semantics.scopes import Closure
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration

MAX_STEPS = 300_000


class Visits:
    """What the runs of one analysis have done, so that a library of templates is not walked again and again."""

    def __init__(self) -> None:
        # The calls that have been followed: the events of that run, and the first of them with its index.
        self.calls: dict[object, tuple[list[Event], int, Event]] = {}
        self.steps = 0


class Mode(Enum):
    TRUSTING = auto()  # takes what is not understood for what it most likely is: the run that findings rest on
    STRICT = auto()  # takes it for the worst: the run that fixes rest on
    UNROLLED = auto()  # trusting, and round by round, to find two threads at one cell
    THOROUGH = auto()  # unrolled, with more that threads may touch: the run that checks a repair of lock step


class Handlers(NamedTuple):
    """Expressions, calls and statements run each other, so each finds the others here."""

    values: Mapping[type[op.Operation], Callable[[Run, Any], Term]]
    places: Mapping[type[op.Operation], Callable[[Run, Any], Place]]
    statements: Mapping[type[Statement], Callable[[Run, Any], None]]


class Run:
    def __init__(self, semantics: Semantics, terms: Terms, frame: Frame, mode: Mode, handlers: Handlers) -> None:
        self.semantics, self.survey, self.terms, self.frame = semantics, semantics.survey, terms, frame
        self.is_strict, self.is_thorough = mode is Mode.STRICT, mode is Mode.THOROUGH
        self.is_unrolled = self.is_thorough or mode is Mode.UNROLLED
        self.is_kernel = frame.function.head.is_kernel
        self.variables = Variables(terms)
        self.flow = Flow(terms, self.variables)
        self.memory = Memory(terms, self.variables, self.flow, self.is_strict, self.is_unrolled, self.is_kernel)
        self.copies = Copies(self.flow)
        self.unread: dict[Declaration, str] = {}
        self.unfollowed: set[Unfollowed] = set()
        self.uncalled: dict[Closure, tuple[Term, Frame] | None] = {}  # each lambda that was made, until it is called
        self.visits = Visits()
        self.horizon: int | None = None  # the offset in the entry past which nothing is of interest
        self.to_follow: set[Declaration] = set()  # whatever they are given
        self.searches_all = False  # that constants rule out, and not just what may synchronize
        self.butterflies = Butterflies()
        self.steps, self.entries = 0, Counter[Declaration]()
        self._values, self._places, self._statements = handlers

    def evaluate(self, operation: op.Operation) -> Term:
        value = self.frame.seen[operation.node] = self._values[type(operation)](self, operation)
        return value

    def locate(self, place: op.Place) -> Place:
        return self._places[type(place)](self, place)

    def accessed(self, place: op.Place) -> Place:
        found = self.locate(place)
        return found._replace(volatile=True) if place.type.volatile and isinstance(found, Pointer) else found

    def perform(self, operation: op.Operation) -> None:
        """For its effects alone."""
        if isinstance(operation, op.Place):
            self.locate(operation)
        else:
            self.evaluate(operation)

    def full(self, operation: op.Operation) -> Term:
        """A full expression, after which its temporaries are destroyed."""
        due = len(self.frame.cleanups)
        value = (
            self.terms.zero if isinstance(operation, op.Place) and self.locate(operation) else self.evaluate(operation)
        )
        if len(self.frame.cleanups) > due:
            self.clean_up(due, lambda scope: scope is None)
        return value

    def clean_up(self, since: int, has_ended: Callable[[Node | None], bool], forgets: bool = True) -> None:
        cleanups = self.frame.cleanups
        ended = [each for each in cleanups[since:] if has_ended(each[0])]
        if forgets:
            cleanups[since:] = [each for each in cleanups[since:] if each not in ended]
        for _, destructor in reversed(ended) if self.flow.alive else ():
            self.perform(destructor)

    def execute(self, statement: Statement) -> None:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise Unreadable(f"with its calls, it passes the limit of {MAX_STEPS:,} analysed statements")
        if handler := self._statements.get(type(statement)):
            handler(self, statement)

    def guard(self, node: Node, condition: Expr | None, term: Term, kind: GuardKind = "branch") -> Guard:
        if condition:
            self.note(condition, term)
        return Guard(term, kind, node, self.frame, condition)

    def note(self, node: Node, term: Term) -> None:
        if not self.is_unrolled:
            self.flow.emit(Decision(node, self.frame, term))

    def fork(self, guard: Guard, *arms: tuple[Node | None, Callable[[], object]]) -> None:
        """Run two arms. One that a constant rules out is still searched if it may synchronize."""
        if guard.term.value is None:
            self.flow.branch(guard, arms[0][1], arms[1][1])
            return
        (_, taken), (skipped, run) = arms if guard.term.value else arms[::-1]
        if skipped and self.matters_when_dead(skipped):
            self.flow.search_dead(guard.node, self.frame, run)
        taken()

    def matters_when_dead(self, node: Node) -> bool:
        return self.searches_all or (not self.is_unrolled and self.survey.may_synchronize(self.frame.function, node))
