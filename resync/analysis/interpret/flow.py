"""Which threads are here: the guards that they have met, and the jumps that others have taken."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, TypeVar

from resync.analysis.events import Event, Frame, Guard, Round
from resync.analysis.interpret.variables import Changes, Variables
from resync.analysis.symbolic.algebra import in_both, negate
from resync.analysis.symbolic.records import choose
from resync.analysis.symbolic.terms import Term, Terms
from resync.model.nodes import Jump, Node

E = TypeVar("E", bound=Event)


@dataclass(eq=False, repr=False, slots=True)
class Exit:
    """Threads that have jumped, and wait for the others at the jump's target."""

    jump: Jump
    frame: Frame
    taken: Term
    changes: Changes  # since the target's construct began
    value: Term | None
    guard: Guard | None  # on those that stay; None once a wider one covers it


class Mark(NamedTuple):
    """The start of a construct that jumps can leave."""

    journals: int
    branches: int


def conjunction(terms: Terms, guards: Iterable[Guard]) -> Term:
    return reduce(in_both, (guard.term for guard in guards), terms.one)


class Flow:
    def __init__(self, terms: Terms, variables: Variables) -> None:
        self._terms, self._variables = terms, variables
        self.branches: list[Guard] = []
        self.exits: list[Exit] = []
        self.rounds: tuple[Round, ...] = ()
        self.events: list[Event] = []
        self.alive = True  # some thread may get here
        self.dead = False  # a constant rules this out, and it is searched all the same
        self._marks: dict[tuple[Node, bool, int], Mark] = {}

    def guards(self) -> tuple[Guard, ...]:
        if not self.exits:
            return tuple(self.branches)
        return (*self.branches, *[exit_.guard for exit_ in self.exits if exit_.guard])

    def emit(self, event: E) -> E:
        event.guards, event.is_dead = self.guards(), self.dead
        self.events.append(event)
        return event

    def mark_of(self, jump: Jump, frame: Frame) -> Mark:
        assert jump.target
        target = frame.body if jump.kind == "goto" else jump.target
        here = Mark(len(self._variables.journals) - 1, len(self.branches))
        return self._marks.get((target, jump.kind == "continue", frame.depth), here)

    def staying(self, jump: Jump, frame: Frame, tests: list[Guard]) -> Guard:
        return Guard(negate(conjunction(self._terms, tests)), jump.kind, jump, frame, tests=tuple(tests))

    def leave(self, jump: Jump, frame: Frame, value: Term | None) -> None:
        mark = self.mark_of(jump, frame)
        guard = self.staying(jump, frame, self.branches[mark.branches :])
        self.exits.append(
            Exit(jump, frame, negate(guard.term), self._variables.changed_since(mark.journals), value, guard)
        )
        self.alive = False

    def open(self, target: Node, frame: Frame, continues: bool = False) -> None:
        self._marks[target, continues, frame.depth] = Mark(len(self._variables.journals), len(self.branches))
        self._variables.journals.append({})

    def close(self, target: Node, frame: Frame, continues: bool = False) -> list[Exit]:
        arrived = []
        if self.exits:
            own = [
                e
                for e in self.exits
                if e.frame is frame and e.jump.target is target and (e.jump.kind == "continue") == continues
            ]
            arrived = self._rejoin(own, self._variables.journals[-1])
        self._variables.fold_journal()
        return arrived

    def arrive(self, label: Node, frame: Frame) -> None:
        before = self._variables.as_they_were(self._marks[frame.body, False, frame.depth].journals)
        self._rejoin([each for each in self.exits if each.frame is frame and each.jump.target is label], before)

    def _rejoin(self, arrived: list[Exit], before: Changes) -> list[Exit]:
        """Merge the threads that jumped here. `before` has the values from when their construct began."""
        variables = self._variables
        self.exits = [exit_ for exit_ in self.exits if exit_ not in arrived]
        for exit_ in reversed(arrived):
            for key in before | exit_.changes:
                then = exit_.changes.get(key) or before[key]
                variables.set(key, choose(exit_.taken, then, variables.get(key)) if self.alive else then)
            self.alive = True
        return arrived

    def arm(self, guard: Guard, run: Callable[[], object]) -> tuple[Changes | None, list[Exit]]:
        """Run one arm of a branch. Gives its changes unless it always jumps, and its exits."""
        first = len(self.exits)
        self.branches.append(guard)
        changes = self._variables.rolled_back(run)
        exits, self.exits = self.exits[first:], self.exits[:first]
        if not self.alive and len(exits) > 1 and len({(e.jump.target, e.jump.kind) for e in exits}) == 1:
            # All who enter the arm leave, whatever it tests on the way.
            for exit_ in exits:
                exit_.guard = None
            last = exits[-1]
            last.guard = self.staying(
                last.jump, last.frame, self.branches[self.mark_of(last.jump, last.frame).branches :]
            )
        self.branches.pop()
        alive, self.alive = self.alive, True
        return changes if alive else None, exits

    def branch(self, guard: Guard, then: Callable[[], object], otherwise: Callable[[], object]) -> None:
        opposite = Guard(negate(guard.term), guard.kind, guard.node, guard.frame, guard.condition)
        (first, exits), (second, more) = self.arm(guard, then), self.arm(opposite, otherwise)
        self.exits += exits + more
        if first is not None and second is not None:
            self._variables.merge(guard.term, first, second)
            return
        self.alive = first is not None or second is not None
        for key, value in (first or second or {}).items():
            self._variables.set(key, value)

    def search_dead(self, node: Node, frame: Frame, run: Callable[[], object]) -> None:
        """What a constant rules out here may run elsewhere, and its warp calls must compile."""
        dead, alive, exits = self.dead, self.alive, self.exits
        self.dead, self.alive, self.exits = True, True, [exit_ for exit_ in exits if exit_.taken.value is None]
        self.arm(Guard(self._terms.one, "branch", node, frame), run)
        self.dead, self.alive, self.exits = dead, alive, exits
