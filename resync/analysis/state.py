"""The interpreter's variables, guards and pending jumps."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from resync.analysis.events import Event, Frame, Guard, Round
from resync.analysis.terms import BLOCK, Term
from resync.analysis.values import Key, Values
from resync.model.nodes import Jump, Node
from resync.model.survey import Survey
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration

MAX_STEPS = 300_000

E = TypeVar("E", bound=Event)
Changes = dict[Key, Term]
# The ambiguous calls that have been followed: the events of that run, and the first of them with its index.
Visits = dict[object, tuple[list[Event], int, Event]]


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


class State:
    def __init__(self, survey: Survey, values: Values, frame: Frame, concrete: bool) -> None:
        self.survey, self.values, self.frame = survey, values, frame
        self.concrete = concrete  # unroll loops, to find witnesses, rather than generalize them
        self.undefined = values.symbol(BLOCK, BLOCK, "undefined")
        self.variables: dict[Key, Term] = {}
        self.journals: list[Changes] = [{}]  # the earlier values of what each open construct has changed
        self.branches: list[Guard] = []
        self.exits: list[Exit] = []
        self.marks: dict[tuple[Node, bool, int], Mark] = {}
        self.rounds: tuple[Round, ...] = ()
        self.events: list[Event] = []
        self.unread: dict[Declaration, str] = {}
        self.visits: Visits = {}
        self.alive = True
        self.dead = False
        self.steps = 0
        self.memory_version = 0

    def tick(self) -> None:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise Unreadable(f"with its calls, it passes the limit of {MAX_STEPS:,} analysed statements")

    def get(self, key: Key) -> Term:
        return self.variables.get(key, self.undefined)

    def set(self, key: Key, value: Term) -> None:
        if key not in (journal := self.journals[-1]):
            journal[key] = self.variables.get(key, self.undefined)
        self.variables[key] = value

    def rolled_back(self, run: Callable[[], object]) -> Changes:
        """Run something, undo it, and give what it would have changed."""
        self.journals.append({})
        run()
        journal = self.journals.pop()
        changes = {key: self.variables[key] for key in journal}
        self.variables.update(journal)
        return changes

    def merge(self, test: Term, taken: Changes, otherwise: Changes) -> None:
        for key in taken.keys() | otherwise.keys():
            before = self.get(key)
            self.set(key, self.values.choose(test, taken.get(key, before), otherwise.get(key, before)))

    def guards(self) -> tuple[Guard, ...]:
        if not self.exits:
            return tuple(self.branches)
        return (*self.branches, *[exit_.guard for exit_ in self.exits if exit_.guard])

    def emit(self, event: E) -> E:
        event.guards, event.is_dead = self.guards(), self.dead
        self.events.append(event)
        return event

    def mark_of(self, jump: Jump) -> Mark:
        assert jump.target
        target = self.frame.function.body if jump.kind == "goto" else jump.target
        return self.marks.get((target, jump.kind == "continue", self.frame.depth)) or Mark(
            len(self.journals) - 1, len(self.branches)
        )

    def staying(self, jump: Jump, tests: list[Guard]) -> tuple[Term, Guard]:
        taken = self.values.one
        for test in tests:
            taken = self.values.both(taken, test.term)
        return taken, Guard(self.values.negate(taken), jump.kind, jump, self.frame, tests=tuple(tests))

    def leave(self, jump: Jump, value: Term | None) -> None:
        mark = self.mark_of(jump)
        taken, guard = self.staying(jump, self.branches[mark.branches :])
        changes = {key: self.variables[key] for journal in self.journals[mark.journals :] for key in journal}
        self.exits.append(Exit(jump, self.frame, taken, changes, value, guard))
        self.alive = False

    def open(self, target: Node, continues: bool = False) -> None:
        self.marks[target, continues, self.frame.depth] = Mark(len(self.journals), len(self.branches))
        self.journals.append({})

    def rejoin(self, arrives: Callable[[Jump], bool], before: Changes) -> list[Exit]:
        """Merge the threads that jumped here. `before` has the values from when their construct began."""
        if not self.exits:
            return []
        arrived = [exit_ for exit_ in self.exits if exit_.frame is self.frame and arrives(exit_.jump)]
        if arrived:
            self.exits = [exit_ for exit_ in self.exits if exit_ not in arrived]
        for exit_ in reversed(arrived):
            for key in before.keys() | exit_.changes.keys():
                then = exit_.changes.get(key) or before[key]
                self.set(key, self.values.choose(exit_.taken, then, self.get(key)) if self.alive else then)
            self.alive = True
        return arrived

    def close(self, target: Node, continues: bool = False) -> list[Exit]:
        arrived = self.rejoin(
            lambda jump: jump.target is target and (jump.kind == "continue") == continues, self.journals[-1]
        )
        self.fold_journal()
        return arrived

    def fold_journal(self, dropping: int | None = None) -> None:
        """Keep what the innermost construct changed, as changes of the one around it, less the locals of a call."""
        journal = self.journals.pop()
        for key, value in journal.items():
            if key[1] != dropping:
                self.journals[-1].setdefault(key, value)

    def arm(self, guard: Guard, run: Callable[[], object]) -> tuple[Changes | None, list[Exit]]:
        """Run one arm of a branch. Gives its changes unless it always jumps, and its exits."""
        first = len(self.exits)
        self.branches.append(guard)
        changes = self.rolled_back(run)
        exits, self.exits = self.exits[first:], self.exits[:first]
        if not self.alive and len(exits) > 1 and len({(e.jump.target, e.jump.kind) for e in exits}) == 1:
            # All who enter the arm leave, whatever it tests on the way.
            for exit_ in exits:
                exit_.guard = None
            exits[-1].guard = self.staying(exits[-1].jump, self.branches[self.mark_of(exits[-1].jump).branches :])[1]
        self.branches.pop()
        alive, self.alive = self.alive, True
        return changes if alive else None, exits

    def branch(self, guard: Guard, then: Callable[[], object], otherwise: Callable[[], object]) -> None:
        opposite = Guard(self.values.negate(guard.term), guard.kind, guard.node, guard.frame, guard.condition)
        (first, exits), (second, more) = self.arm(guard, then), self.arm(opposite, otherwise)
        self.exits += exits + more
        if first is not None and second is not None:
            self.merge(guard.term, first, second)
        else:
            self.alive = first is not None or second is not None
            for key, value in (first or second or {}).items():
                self.set(key, value)
