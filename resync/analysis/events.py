"""What a run of the interpreter records."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, cast

from resync.analysis.symbolic.lanes import Collective, Lanes, meeting_all
from resync.analysis.symbolic.places import Key, Pointer
from resync.analysis.symbolic.records import Path
from resync.analysis.symbolic.terms import Term, Terms
from resync.model.functions import Function
from resync.model.nodes import Block, Expr, Lambda, Loop, Node, Variable
from resync.semantics.code import Code
from resync.semantics.operations import Operation
from resync.semantics.scopes import Instance
from resync.syntax.outline import Declaration
from resync.syntax.primitives import PTX, Primitive

BarrierKind = Literal["plain", "vote", "unaligned", "library", "recursive"]
Unfollowed = tuple[str, int | None]  # what may have been called, unknown to a run, and with how many arguments
GuardKind = Literal["branch", "loop", "return", "break", "continue", "goto"]
Drifts = dict[Path, tuple[int, int, bool]]  # for each part of a value: its change's spreads, and whether warps differ


@dataclass(eq=False, repr=False, slots=True)
class LoopMemory:
    """What earlier passes over a loop have learnt."""

    drifts: dict[Key, Drifts] = field(default_factory=dict)  # of each variable that it changes
    lost: dict[Key, Term] = field(default_factory=dict)  # the variables that may hold anything at its head
    leavers: dict[Node, Guard] = field(default_factory=dict)  # the ways in which only some threads leave it
    stale_masks: set[Key] = field(default_factory=set)  # they start as the lanes that run it, and do not stay so


class Frame:
    """One call of a function or lambda."""

    def __init__(self, instance: Instance, code: Code, caller: Frame | None = None, call: Node | None = None) -> None:
        self.instance, self.code, self.caller, self.call = instance, code, caller, call
        self.function: Function = instance.function
        self.closure: Lambda | None = instance.closure.node if instance.closure else None
        self.depth: int = caller.depth + 1 if caller else 0
        self.calls: tuple[Node, ...] = (*caller.calls, call) if caller and call else ()  # from the entry down to here
        self.is_hypothetical: bool = caller.is_hypothetical if caller else False  # nothing instantiates its entry
        self.this: Term | None = None
        self.how = "named"  # as for an `Invoke`
        self.uncertain = False  # the call may well reach another overload
        self.rivals: Sequence[Declaration] = ()  # all that the call may mean, if that is more than one
        self.seen: dict[Node, Term] = {}  # the last value of each expression
        self.causes: dict[Variable, list[tuple[Node, Term, tuple[Guard, ...]]]] = {}  # assignments
        self.callees: dict[tuple[Node, Instance], Frame] = {}
        self.labels: dict[Node, int] = {}  # how many events came before each
        self.loops: dict[Loop, LoopMemory] = {}
        self.cleanups: list[tuple[Node | None, Operation]] = []  # each destructor that is due, with its scope

    @property
    def body(self) -> Block:
        return (self.closure or self.function).body

    def chain(self) -> list[Frame]:
        """From the entry down to this call."""
        return [*self.caller.chain(), self] if self.caller else [self]


@dataclass(eq=False, repr=False, slots=True)
class Guard:
    """A condition that a thread has met in order to get here."""

    term: Term
    kind: GuardKind
    node: Node  # the branching construct, or the jump that was not taken
    frame: Frame
    condition: Expr | None = None
    tests: tuple[Guard, ...] = ()  # for a jump, the guards that lead to it

    @property
    def exits_kernel(self) -> bool:
        return self.kind == "return" and self.frame.caller is None and self.frame.function.head.is_kernel


def reaching(terms: Terms, guards: Iterable[Guard]) -> Lanes:
    return meeting_all(terms, (guard.term for guard in guards))


@dataclass(eq=False, repr=False, slots=True)
class Round:
    """One pass through a loop's body. It is a sample if the loop has rounds that were not run."""

    loop: Loop
    number: int
    is_sample: bool = False
    is_symbolic: bool = False  # its number is unknown


@dataclass(eq=False, repr=False, slots=True)
class Event:
    """Something that a run came to, with the guards that threads have met to get there."""

    node: Node
    frame: Frame
    guards: tuple[Guard, ...] = field(default=(), init=False)
    is_dead: bool = field(default=False, init=False)  # behind a constant that is false in this context

    def site(self, depth: int) -> Node:
        """The node that leads to this event in the frame at a depth."""
        return self.node if depth == self.frame.depth else self.frame.calls[depth]

    def sites(self) -> Iterator[tuple[Frame, Node]]:
        """The event itself, then each call above it."""
        frame = self.frame
        yield frame, self.node
        while frame.caller and frame.call:
            yield frame.caller, frame.call
            frame = frame.caller

    @property
    def is_uncertain(self) -> bool:
        return any(frame.uncertain for frame, _ in self.sites())


@dataclass(eq=False, repr=False, slots=True)
class Barrier(Event):
    """A wait for the whole block."""

    kind: BarrierKind = "plain"
    resource: int = 0  # which of the block's sixteen barriers
    repeats: Function | None = None  # what a recursive call enters again


@dataclass(eq=False, repr=False, slots=True)
class WarpCall(Event):
    """A shuffle, vote or other call that lanes make together."""

    primitive: Primitive
    mask: Term | None = None
    operands: tuple[Term, ...] = ()
    is_certain: bool = True  # that it is CUDA's own, and that every thread which comes to it runs it
    width: int | None = None  # of the aligned groups of lanes that must make it together, if it takes no mask

    @property
    def name(self) -> str:
        return self.primitive.name

    @property
    def is_ptx(self) -> bool:
        return self.primitive.library == PTX


class CallResult(Collective):
    __slots__ = ()

    @property
    def call(self) -> WarpCall:
        return cast("WarpCall", self.about)


class Ballot(Term):
    """A set of lanes."""

    __slots__ = ()

    @property
    def call(self) -> WarpCall | None:
        """None for what a loop's mask holds at the start of a round."""
        return cast("WarpCall | None", self.about[0])

    @property
    def members(self) -> Term | None:
        """The condition that holds in just those lanes, if one is known."""
        return cast("Term | None", self.about[1])


class ActiveLanes(CallResult):
    __slots__ = ()


class PendingMask(Term):
    """Stands for a mask that a later phase of a repair will work out."""

    __slots__ = ()


@dataclass(eq=False, repr=False, slots=True)
class Access(Event):
    """A load or store of memory."""

    pointer: Pointer
    stored: Term | None  # None for a load
    rounds: tuple[Round, ...] = ()
    is_atomic: bool = False
    is_scratch: bool = False  # made inside a library's collective, by lanes that it does not name

    def at(self, pointer: Pointer) -> Access:
        """The same threads make it at other cells."""
        moved = replace(self, pointer=pointer)
        moved.guards = self.guards
        return moved


@dataclass(eq=False, repr=False, slots=True)
class GlobalAtomic(Event):
    """An atomic outside shared memory. No race is sought there, but it may end another thread's wait."""

    pointer: Pointer | None


@dataclass(eq=False, repr=False, slots=True)
class Lent(Event):
    """A primitive reads or writes any number of cells behind a pointer. With none, they may be anywhere."""

    pointer: Pointer | None
    primitive: Primitive


@dataclass(eq=False, repr=False, slots=True)
class Subscript(Event):
    """An index into a shared array."""

    index: Term
    extent: int | None


class Fence(Event):
    """A memory fence, which makes no lane wait."""


class Gap(Event):
    """Code that was not seen, and may hold a barrier."""


@dataclass(eq=False, repr=False, slots=True)
class Poll(Gap):
    """The start or the end of a loop that waits for another thread to change a cell."""

    takes_lock: bool = False


@dataclass(eq=False, repr=False, slots=True)
class CountedBarrier(Gap):
    """An arrival at a barrier for so many threads. Either number may be unknown."""

    resource: int | None
    count: int | None


@dataclass(eq=False, repr=False, slots=True)
class Decision(Event):
    """A condition was evaluated, or a jump reached: the term then is as uniform as the way there."""

    term: Term


@dataclass(eq=False, repr=False, slots=True)
class Entered(Event):
    """A call that was followed."""

    callee: Frame


@dataclass(eq=False, repr=False)
class Trace:
    """The events of one run, in order."""

    root: Frame
    terms: Terms
    events: list[Event]
    unfollowed: set[Unfollowed] = field(default_factory=set)
    derived: dict[object, Any] = field(default_factory=dict)  # what others have worked out from it

    @property
    def entry(self) -> Instance:
        return self.root.instance
