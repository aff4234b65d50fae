"""Analyses a group of functions that call each other, and joins what each context says of a function."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from resync.analysis.events import Decision, Entered, Event, Frame, Trace, WarpCall
from resync.analysis.geometry import MAX_THREADS, Geometry
from resync.analysis.guessing import guess_block
from resync.analysis.hazards import Hazard, find_hazards, suspect_accesses
from resync.analysis.interpreter import run
from resync.analysis.launches import launch_bound, launches_of
from resync.analysis.state import Visits
from resync.analysis.terms import BLOCK, Term
from resync.analysis.values import Values
from resync.model.functions import Function
from resync.model.nodes import Node, Type
from resync.model.survey import Survey
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration

_MAX_CONTEXTS = 3  # launches of a kernel that are told apart

E = TypeVar("E", bound=Event)


class Outcome(NamedTuple):
    """A condition in one context."""

    term: Term
    values: Values
    frame: Frame


def groups(survey: Survey) -> list[list[Declaration]]:
    """The functions that may hold findings, split so that no call joins two groups."""
    leader = {definition: definition for definition in survey.definitions if definition in survey.relevant}

    def find(definition: Declaration) -> Declaration:
        while leader[definition] is not definition:
            leader[definition] = definition = leader[leader[definition]]
        return definition

    for callee in leader:
        if callee.head and not callee.head.is_kernel:
            for caller in survey.callers(callee):
                if caller in leader:
                    leader[find(caller)] = find(callee)
    found = defaultdict(list)
    for definition in leader:
        found[find(definition)].append(definition)
    return [group for group in found.values() if any(d.unit.path in survey.project.files for d in group)]


class Analysis:
    def __init__(self, survey: Survey, group: list[Declaration]) -> None:
        self.survey, self.project = survey, survey.project
        self.traces: list[Trace] = []
        self.unread: dict[Declaration, str] = {}
        self.settings: dict[Trace, dict[str, int]] = {}
        self.algebras: dict[Geometry, Values] = {}
        self.unrolled_traces: dict[tuple[Trace, int | None], tuple[Trace, bool]] = {}
        self.visits: Visits = {}
        self.derived: dict[object, Any] = {}  # what others have worked out from it, by the function that does so
        self.entered: set[Declaration] = set()
        # Kernels go first, then callers before their callees: a function is an entry only if nothing has entered it.
        for definition in self.callers_first(group):
            if definition not in self.entered:
                with self.skipping(definition):
                    self.analyse(survey.readable(definition))

    @contextmanager
    def skipping(self, definition: Declaration) -> Iterator[None]:
        """Whatever goes wrong in one function is reported for it, and does not cost the user the rest of a tree."""
        try:
            yield
        except Unreadable as problem:
            self.unread[definition] = str(problem)
        except RecursionError:
            self.unread[definition] = "its statements and calls nest too deeply"
        except Exception as bug:
            self.unread[definition] = f"internal error ({type(bug).__name__}: {bug})"

    def callers_first(self, group: list[Declaration]) -> list[Declaration]:
        ordered: dict[Declaration, None] = {d: None for d in group if d.head and d.head.is_kernel}
        waiting = set(group) - ordered.keys()
        for start in group:
            stack = [start] if start in waiting else []
            waiting.discard(start)
            while stack:
                caller = next((c for c in self.survey.callers(stack[-1]) if c in waiting), None)
                if caller:
                    waiting.remove(caller)
                    stack.append(caller)
                else:
                    ordered[stack.pop()] = None
        return list(ordered)

    def contexts(self, function: Function) -> list[tuple[Geometry, dict[str, int]]]:
        definition = function.declaration
        rows = None if definition in self.survey.using_rows else 1
        layers = None if definition in self.survey.using_layers else 1
        if not function.head.is_kernel:
            return [(Geometry((None, rows, layers), assumed=True), {})]
        found: dict[object, tuple[Geometry, dict[str, int]]] = {}
        for launch in launches_of(self.survey, definition):
            x, y, z = launch.block
            settings = {
                n: v for n, v in zip(function.template_parameters, launch.settings, strict=False) if v is not None
            }
            geometry = Geometry((x, y or rows, z or layers))
            found[geometry, *settings.items()] = geometry, settings
        if len(found) > _MAX_CONTEXTS:
            geometries = [geometry for geometry, _ in found.values()]
            x, y, z = (
                extents[0] if len(set(extents)) == 1 else None
                for extents in zip(*(g.extents for g in geometries), strict=True)
            )
            common = set.intersection(*(set(settings.items()) for _, settings in found.values()))
            return [(Geometry((x, y, z)), dict(common))]
        return list(found.values()) or [(Geometry((None, rows, layers)), {})]

    def run(
        self, function: Function, geometry: Geometry, settings: dict[str, int], unroll_until: int | None = None
    ) -> Trace:
        if geometry not in self.algebras:
            self.algebras[geometry] = Values(geometry)
        trace, unread = run(self.survey, function, self.algebras[geometry], settings, unroll_until, self.visits)
        self.unread |= unread
        return trace

    def analyse(self, function: Function) -> None:
        for geometry, settings in self.contexts(function):
            trace = self.run(function, geometry, settings)
            self.traces.append(trace)
            self.settings[trace] = settings
            entries = (e for e in trace.events if isinstance(e, Entered) and not e.is_dead and not e.callee.uncertain)
            self.entered.update(entry.callee.function.declaration for entry in entries if not entry.is_uncertain)

    def unrolled(self, trace: Trace, until: int | None = None) -> tuple[Trace, bool]:
        """The entry run round by round in a definite block, up to an offset, and whether that block has evidence."""
        if (trace, until) not in self.unrolled_traces:
            geometry, is_bounded = guess_block(trace, launch_bound(self.survey, trace.entry) or MAX_THREADS)
            unrolled = Trace(trace.entry, trace.values, [])
            with self.skipping(trace.entry.declaration):
                unrolled = self.run(trace.entry, geometry, self.settings[trace], until or trace.entry.body.end)
            self.unrolled_traces[trace, until] = unrolled, is_bounded
        return self.unrolled_traces[trace, until]

    def events(self, kind: type[E]) -> Iterator[tuple[Trace, E]]:
        return ((trace, event) for trace in self.traces for event in trace.events if isinstance(event, kind))

    @cached_property
    def warp_calls(self) -> list[tuple[Trace, WarpCall]]:
        return list(self.events(WarpCall))

    @cached_property
    def hazards(self) -> list[Hazard]:
        found = []
        for trace in self.traces:
            with self.skipping(trace.entry.declaration):
                if suspects := suspect_accesses(trace):
                    unrolled, is_bounded = self.unrolled(trace, until=max(access.site(0).end for access in suspects))
                    names = {access.pointer.region.name for access in suspects}
                    found += find_hazards(trace, unrolled, names, is_bounded and trace.entry.head.is_kernel)
        return found

    @cached_property
    def outcomes(self) -> dict[Node, list[Outcome]]:
        """Each condition and jump in each context. Contexts in which it is dead count only if all are."""
        live: dict[Node, list[Outcome]] = defaultdict(list)
        dead: dict[Node, list[Outcome]] = defaultdict(list)
        for trace, decision in self.events(Decision):
            (dead if decision.is_dead else live)[decision.node].append(
                Outcome(decision.term, trace.values, decision.frame)
            )
        return {**dead, **live}

    def likely(self, condition: Node) -> int:
        return min((outcome.term.likely for outcome in self.outcomes.get(condition, ())), default=BLOCK)

    def proven(self, condition: Node) -> int:
        return min((outcome.term.proven for outcome in self.outcomes.get(condition, ())), default=1)

    @cached_property
    def calls(self) -> dict[Node, dict[Function, None]]:
        """The functions that each call was seen to enter."""
        found: dict[Node, dict[Function, None]] = defaultdict(dict)
        for _, entered in self.events(Entered):
            if not entered.callee.closure:
                found[entered.node][entered.callee.function] = None
        return found

    @cached_property
    def bindings(self) -> dict[Function, list[dict[str, Type]]]:
        """What the type parameters of each template were seen to stand for."""
        found: dict[Function, list[dict[str, Type]]] = defaultdict(list)
        for _, entered in self.events(Entered):
            types, known = entered.callee.types, found[entered.callee.function]
            if types and types not in known:
                known.append(types)
        return found

    def sites(self, kind: type[E]) -> dict[Function, list[tuple[Node, Trace, E]]]:
        """Each event of a kind under every function on the way to it, with the node there that leads to it."""
        found = defaultdict(list)
        for trace, event in self.events(kind):
            for frame, node in event.sites():
                found[frame.function].append((node, trace, event))
        return found
