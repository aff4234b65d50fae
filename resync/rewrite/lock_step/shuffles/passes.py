"""An exact run, cut up by the statements that it executed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import repeat, takewhile
from typing import NamedTuple, TypeVar

from resync.analysis.events import Barrier, Event, Frame, Guard, Trace, reaching
from resync.analysis.interpret.exact import Boundary, Repeats
from resync.analysis.symbolic.geometry import members
from resync.analysis.symbolic.places import Pointer, Region
from resync.analysis.symbolic.polynomials import values_of
from resync.model.nodes import Node

E = TypeVar("E", bound=Event)


class Layout(NamedTuple):
    """Equal for pointers whose offsets can be compared."""

    region: Region
    fields: tuple[object, ...]
    units: tuple[int | None, int | None]


Cell = tuple[Layout, tuple[int, ...]]


class Recording:
    def __init__(self, trace: Trace, is_in_order: bool) -> None:
        """`is_in_order` says that, but for loops, no event happens after one that follows it."""
        self.terms, self.is_in_order = trace.terms, is_in_order
        self.events: list[Event] = []
        self.ruled_out: dict[int, list[Event]] = defaultdict(list)  # by a constant, ahead of the event with each index
        for event in trace.events:
            (self.ruled_out[len(self.events)] if event.is_dead else self.events).append(event)
        self.passes: dict[Node, list[Pass]] = defaultdict(list)
        begun: list[int] = []
        for index, event in enumerate(self.events):
            if isinstance(event, Boundary) and event.is_end:
                self.passes[event.node].append(Pass(self, begun.pop(), index))
            elif isinstance(event, Boundary):
                begun.append(index)

    def threads(self, event: Event) -> list[int]:
        """Those that may come to it."""
        return members(reaching(self.terms, event.guards).may)


class Pass(NamedTuple):
    """One execution of a statement, or of a run of them."""

    recording: Recording
    first: int
    last: int

    @property
    def start(self) -> Event:
        return self.recording.events[self.first]

    @property
    def frame(self) -> Frame:
        return self.start.frame

    @property
    def guards(self) -> tuple[Guard, ...]:
        return self.start.guards

    @property
    def events(self) -> list[Event]:
        return self.recording.events[self.first : self.last + 1]

    def find(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    def concurrent(self) -> list[Event]:
        """What other warps may do meanwhile: the events between the barriers around it."""
        events, found = self.recording.events, self.events
        for side in (reversed(events[: self.first]), events[self.last + 1 :]):
            found += takewhile(lambda each: not self.is_sure_barrier(each), side)
        is_in_order = self.recording.is_in_order and not any(isinstance(each, Repeats) for each in found)
        return found if is_in_order else events

    def is_sure_barrier(self, event: Event) -> bool:
        return isinstance(event, Barrier) and event.kind != "unaligned" and set(event.guards) <= set(self.guards)

    def inner(self, statement: Node) -> Iterator[Pass]:
        passes = self.recording.passes.get(statement, ())
        return (each for each in passes if self.first <= each.first <= self.last and each.frame is self.frame)


def layout(pointer: Pointer) -> Layout:
    return Layout(pointer.region, pointer.path[1::2], (pointer.unit, pointer.outer_unit))


def is_known(pointer: Pointer) -> bool:
    return all(offset.known and offset.exact for offset in pointer.offsets)


def is_same(first: Pointer, second: Pointer) -> bool:
    return layout(first) == layout(second) and first.path == second.path


def cells(pointer: Pointer) -> list[Cell]:
    """For each thread."""
    known = pointer.offset.home.derived
    if (cells, pointer) not in known:
        known[cells, pointer] = list(zip(repeat(layout(pointer)), zip(*map(values_of, pointer.offsets), strict=True)))
    found: list[Cell] = known[cells, pointer]
    return found
