"""What a run of the interpreter records."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from resync.analysis.terms import Term
from resync.analysis.values import Key, Place, Pointer, Values
from resync.model.functions import Function
from resync.model.names import Names
from resync.model.nodes import Expr, Lambda, Loop, Node, Type, Variable
from resync.syntax.outline import Declaration

BarrierKind = Literal["plain", "vote", "unaligned", "library", "recursive"]
GuardKind = Literal["branch", "loop", "return", "break", "continue", "goto"]


@dataclass(eq=False, repr=False, slots=True)
class LoopMemory:
    """What earlier passes over a loop have learnt."""

    # For each variable that it changes, and each part of that, the proven and the likely spread of the change.
    drifts: dict[Key, dict[tuple[object, ...], tuple[int, int]]] = field(default_factory=dict)
    leavers: dict[Node, Guard] = field(default_factory=dict)  # the ways in which only some threads leave it


@dataclass(eq=False, repr=False, slots=True)
class Frame:
    """One call of a function or lambda."""

    function: Function
    names: Names
    caller: Frame | None = None
    call: Node | None = None  # in the caller
    depth: int = 0
    scope: int = 0  # the depth whose variables it uses, which for a lambda is that of its function
    closure: Lambda | None = None
    this: Place | None = None
    is_indirect: bool = False  # called through a pointer or a template argument, so its signature is fixed
    uncertain: bool = False  # the call may well reach another overload
    rivals: Sequence[Declaration] = ()  # all that the call may mean, if that is more than one
    always_waits: bool = False  # whoever enters it comes to a block barrier
    settings: dict[str, Term] = field(default_factory=dict)  # template parameters
    types: dict[str, Type] = field(default_factory=dict)
    memo: dict[object, Any] = field(default_factory=dict)  # what follows from its function and `types` alone
    seen: dict[Node, Term] = field(default_factory=dict)  # the last value of each name, load and call
    causes: dict[Variable, list[tuple[Node, Term, tuple[Guard, ...]]]] = field(default_factory=dict)  # assignments
    callees: dict[Node, Frame] = field(default_factory=dict)
    labels: dict[Node, int] = field(default_factory=dict)  # how many events came before each
    loops: dict[Loop, LoopMemory] = field(default_factory=dict)

    calls: tuple[Node, ...] = field(init=False)  # from the entry down to here

    def __post_init__(self) -> None:
        self.calls = (*self.caller.calls, self.call) if self.caller and self.call else ()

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


@dataclass(eq=False, repr=False, slots=True)
class WarpCall(Event):
    """A shuffle, vote or other call that lanes make together."""

    name: str  # an intrinsic, "asm", or "library" for one whose mask is out of reach
    mask: Term | None = None
    operands: tuple[Term, ...] = ()
    orders_memory: bool = False


@dataclass(eq=False, repr=False, slots=True)
class Access(Event):
    """A load or store of memory."""

    pointer: Pointer
    stored: Term | None  # None for a load
    rounds: tuple[Round, ...] = ()
    is_atomic: bool = False


@dataclass(eq=False, repr=False, slots=True)
class Subscript(Event):
    """An index into a shared array of known extent."""

    index: Term
    extent: int


class Fence(Event):
    """A memory fence, which makes no lane wait."""


class Gap(Event):
    """Code that was not seen, and may hold a barrier."""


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

    entry: Function
    values: Values
    events: list[Event]
    arms: set[tuple[object, ...]] | None = None  # a cache for `is_matched_in_other_arm`
