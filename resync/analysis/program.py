"""Analyses a group of functions that call each other, and joins what each context says of a function."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeVar

from resync.analysis.events import Access, Decision, Entered, Event, Frame, Trace, WarpCall, reaching
from resync.analysis.interpret.interpreter import interpret
from resync.analysis.interpret.run import Mode, Visits
from resync.analysis.launch.contexts import contexts
from resync.analysis.launch.guessing import guess_block
from resync.analysis.launch.launches import Launch, launch_bound, launches_of
from resync.analysis.launch.rounding import common_divisors
from resync.analysis.races.hazards import Hazard
from resync.analysis.races.search import find_hazards
from resync.analysis.races.suspects import suspect_accesses, unproved_accesses
from resync.analysis.races.turns import unordered_turns
from resync.analysis.races.workspace import workspaces
from resync.analysis.symbolic.geometry import MAX_THREADS, Geometry
from resync.analysis.symbolic.terms import BLOCK, Term, Terms
from resync.model.functions import Function
from resync.model.nodes import Block, Lambda, Node
from resync.semantics.meaning import Meaning
from resync.semantics.program import Semantics
from resync.semantics.scopes import Instance
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration

E = TypeVar("E", bound=Event)


class Outcome(NamedTuple):
    """A condition in one context."""

    term: Term
    frame: Frame


class Analysis:
    """Findings rest on a trusting one. Fixes rest on its `proof`, which takes whatever is unknown for the worst."""

    def __init__(self, semantics: Semantics, group: list[Declaration], mode: Mode = Mode.TRUSTING) -> None:
        self.semantics, self.survey, self.project = semantics, semantics.survey, semantics.project
        self.group, self.mode = group, mode
        self.traces: list[Trace] = []
        self.unread: dict[Declaration, str] = {}
        self.derived: dict[object, Any] = {}  # what others have worked out from it, by the function that does so
        self.entered: set[Declaration] = set()
        self._terms: dict[Geometry, Terms] = {}
        self._visits = Visits()
        # Kernels go first, then callers before their callees: a function is an entry only if nothing has entered it.
        for definition in self._callers_first():
            if definition not in self.entered:
                with self._skipping(definition):
                    self._analyse(definition)

    @cached_property
    def proof(self) -> Analysis:
        return self if self.mode is Mode.STRICT else Analysis(self.semantics, self.group, Mode.STRICT)

    def around(self, functions: set[Declaration]) -> Analysis:
        """The part of it that leads to these functions, whose proof spares the rest of a large group."""
        leading = self.survey.with_callers(functions)
        if leading.issuperset(self.group):
            return self
        part = Analysis(self.semantics, [], self.mode)
        part.group, part.unread = [each for each in self.group if each in leading], self.unread
        part.traces = [trace for trace in self.traces if trace.entry.declaration in leading]
        part.entered, part._terms, part._visits = self.entered, self._terms, self._visits
        return part

    @contextmanager
    def _skipping(self, definition: Declaration) -> Iterator[None]:
        """Whatever goes wrong in one function is reported for it, and does not cost the user the rest of a tree."""
        try:
            yield
        except Unreadable as problem:
            self.unread[definition] = str(problem)
        except RecursionError:
            self.unread[definition] = "its statements and calls nest too deeply"
        except Exception as bug:
            self.unread[definition] = f"internal error ({type(bug).__name__}: {bug})"

    def _callers_first(self) -> list[Declaration]:
        ordered: dict[Declaration, None] = {d: None for d in self.group if d.head and d.head.is_kernel}
        waiting = set(self.group) - ordered.keys()
        for start in self.group:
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

    def launches(self, kernel: Instance) -> list[Launch]:
        return launches_of(self.semantics, kernel.declaration) if kernel.head.is_kernel else []

    def _run(
        self, entry: Instance, geometry: Geometry, mode: Mode, until: int | None = None, watched: Collection[str] = ()
    ) -> Trace:
        if geometry not in self._terms:
            self._terms[geometry] = Terms(geometry, self.mode is Mode.STRICT)
        divisors = common_divisors([launch.divisors for launch in self.launches(entry)])
        trace, unread = interpret(
            self.semantics, entry, self._terms[geometry], mode, self._visits, until, divisors, watched
        )
        self.unread |= unread
        return trace

    def _analyse(self, definition: Declaration) -> None:
        self.survey.readable(definition)
        generic = self.semantics.generic(definition).instance
        assert generic
        for entry, geometry in contexts(self.survey, generic, self.launches(generic), self.mode is Mode.STRICT):
            self.traces.append(trace := self._run(entry, geometry, self.mode))
            entries = (e for e in trace.events if isinstance(e, Entered) and not e.is_dead and not e.callee.uncertain)
            self.entered.update(
                each.callee.function.declaration
                for each in entries
                if not each.is_uncertain and not each.callee.closure
            )

    def unrolled(self, trace: Trace, until: int | None = None) -> Trace:
        """The entry run round by round in a definite block, up to an offset."""
        if (Mode.UNROLLED, until) not in trace.derived:
            geometry = guess_block(trace, launch_bound(trace.entry) or MAX_THREADS)
            unrolled, end = Trace(trace.root, trace.terms, []), until or trace.entry.function.body.end
            with self._skipping(trace.entry.declaration):
                unrolled = self._run(trace.entry, geometry, Mode.UNROLLED, end, workspaces(trace))
            trace.derived[Mode.UNROLLED, until] = unrolled
        found: Trace = trace.derived[Mode.UNROLLED, until]
        return found

    def _thorough(self, trace: Trace, suspects: list[Access], names: set[str]) -> Iterator[Trace]:
        """A guess at the block must not rule out an access, so the largest is tried too if it does."""
        guessed, unmet = guess_block(trace, launch_bound(trace.entry) or MAX_THREADS), {each.node for each in suspects}
        for geometry in dict.fromkeys((guessed, replace(guessed, extents=trace.terms.geometry.sample))):
            if unmet:
                yield (run := self._run(trace.entry, geometry, Mode.THOROUGH, trace.entry.function.body.end, names))
                unmet -= {e.node for e in run.events if isinstance(e, Access) and reaching(run.terms, e.guards).may}

    def events(self, kind: type[E]) -> Iterator[tuple[Trace, E]]:
        return ((trace, event) for trace in self.traces for event in trace.events if isinstance(event, kind))

    @cached_property
    def warp_calls(self) -> list[tuple[Trace, WarpCall]]:
        return list(self.events(WarpCall))

    @cached_property
    def hazards(self) -> list[Hazard]:
        return self.hazards_in(self.traces, keeps_doubts=False)

    def hazards_in(self, traces: Iterable[Trace], keeps_doubts: bool) -> list[Hazard]:
        """Doubts are always kept for a trace that shows an exchange between lanes."""
        return [hazard for trace in traces for hazard in self._hazards_of(trace, keeps_doubts)]

    def _hazards_of(self, trace: Trace, keeps_doubts: bool) -> list[Hazard]:
        if (Hazard, keeps_doubts) not in trace.derived:
            found = trace.derived[Hazard, keeps_doubts] = list[Hazard]()
            with self._skipping(trace.entry.declaration):
                found += unordered_turns(trace)
                if suspects := (unproved_accesses if keeps_doubts else suspect_accesses)(trace):
                    regions = {access.pointer.region for access in suspects}
                    names = {each.name for region in regions for each in (region, *region.may_be)}
                    until = max(access.site(0).end for access in suspects)
                    for run in (
                        self._thorough(trace, suspects, names) if keeps_doubts else [self.unrolled(trace, until)]
                    ):
                        found += find_hazards(trace, run, names, keeps_doubts)
        hazards: list[Hazard] = trace.derived[Hazard, keeps_doubts]
        return hazards

    @cached_property
    def outcomes(self) -> dict[Node, list[Outcome]]:
        """Each condition and jump in each context. Contexts in which it is dead count only if all are."""
        live: dict[Node, list[Outcome]] = defaultdict(list)
        dead: dict[Node, list[Outcome]] = defaultdict(list)
        for _, decision in self.events(Decision):
            (dead if decision.is_dead else live)[decision.node].append(Outcome(decision.term, decision.frame))
        return {**dead, **live}

    def likely(self, condition: Node) -> int:
        return min((outcome.term.likely for outcome in self.outcomes.get(condition, ())), default=BLOCK)

    def proven(self, condition: Node) -> int:
        return min((outcome.term.proven for outcome in self.proof.outcomes.get(condition, ())), default=1)

    @cached_property
    def calls(self) -> dict[Node, dict[Function | Lambda, None]]:
        """What each call that is written out was seen to enter."""
        found: dict[Node, dict[Function | Lambda, None]] = defaultdict(dict)
        for _, entered in self.events(Entered):
            if entered.callee.how != "implicit":
                found[entered.node][entered.callee.closure or entered.callee.function] = None
        return dict(found)

    @cached_property
    def frames(self) -> dict[Block, list[Frame]]:
        """The calls that ran each body."""
        found: dict[Block, list[Frame]] = defaultdict(list)
        for frame in (*(trace.root for trace in self.traces), *(entered.callee for _, entered in self.events(Entered))):
            found[frame.body].append(frame)
        return dict(found)

    def traces_through(self, body: Block) -> list[Trace]:
        roots = dict.fromkeys(frame.chain()[0] for frame in self.frames.get(body, ()))
        return [self._by_root[root] for root in roots]

    @cached_property
    def _by_root(self) -> dict[Frame, Trace]:
        return {trace.root: trace for trace in self.traces}

    def meaning(self, function: Function) -> Meaning:
        """What a function means in each of the instances that a proof has run."""

        def instances(body: Block) -> list[Instance]:
            return list(dict.fromkeys(frame.instance for frame in self.proof.frames.get(body, ())))

        if (Meaning, function) not in self.derived:
            self.derived[Meaning, function] = Meaning(self.semantics, function, cache(instances))
        found: Meaning = self.derived[Meaning, function]
        return found

    def sites(self, kind: type[E]) -> dict[Function, list[tuple[Node, Trace, E]]]:
        """Each event of a kind under every function on the way to it, with the node there that leads to it."""
        found = defaultdict(list)
        for trace, event in self.events(kind):
            for frame, node in event.sites():
                found[frame.function].append((node, trace, event))
        return found
