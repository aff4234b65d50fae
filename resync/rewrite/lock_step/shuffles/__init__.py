"""Keeps a warp's reduction or scan in registers, where that leaves the same bits in every cell that is read again.

A *fold* is a run of statements in which each lane stores only to its *own* cell of an array, and loads from that or
from a *neighbour's*, a fixed distance away. The own cell becomes a variable, which is loaded before the run and stored
after it, and a neighbour's becomes a shuffle. No arithmetic changes, nor its order.

    v[t] += v[t + 16];        total += __shfl_down_sync(mask, total, 16);

Lanes 16 to 31 used to read the next warp's cells, and now get something else. Such lanes, and all that they pass their
values to, are *spoilt*. The rewrite stands only if nothing uses what a spoilt lane leaves in its cell or its locals.
Whatever is not understood makes a run no fold, and it is then given waits.
"""

from __future__ import annotations

from collections.abc import Iterator

from resync.analysis.events import Access, Entered, Poll
from resync.analysis.interpret.interpreter import interpret_exactly
from resync.analysis.races.hazards import Hazard
from resync.analysis.symbolic.terms import Terms
from resync.model.functions import Function
from resync.model.nodes import Assign, Block, Label, Name, Statement
from resync.model.survey import may_run_on_device
from resync.rewrite.lock_step.shuffles.folds import Fold, NoFold, find_fold
from resync.rewrite.lock_step.shuffles.guards import with_optional_guards
from resync.rewrite.lock_step.shuffles.lanes import Lanes
from resync.rewrite.lock_step.shuffles.liveness import leaves_no_trace
from resync.rewrite.lock_step.shuffles.passes import Recording
from resync.rewrite.lock_step.shuffles.registers import choose_register
from resync.rewrite.lock_step.shuffles.writing import write_fold
from resync.rewrite.plan import Planner


class Shuffles:
    def __init__(self, planner: Planner) -> None:
        self.planner = planner
        self.recordings: dict[Function, list[Recording]] = {}
        self.tried: set[Statement] = set()
        self.written: set[Function] = set()

    def write(self, hazards: list[Hazard]) -> None:
        """One fold in a function, since the proof of the next has to see this one."""
        for function, seed in (each for hazard in hazards if _is_step(hazard) for each in _places(hazard)):
            if seed in self.tried or function in self.written or not self.may_change(function):
                continue
            self.tried.add(seed)
            try:
                fold = find_fold(self.planner.analysis, function, self.recordings_of(function), seed)
                self.tried.update(fold.statements)
                self.prove_and_write(fold)
            except NoFold:
                continue

    def prove_and_write(self, fold: Fold) -> None:
        lanes = Lanes(fold)
        register = choose_register(fold)
        is_stored = not register.mirror or not leaves_no_trace(fold, lanes, is_stored=False)
        if is_stored and not leaves_no_trace(fold, lanes, is_stored=True):
            raise NoFold
        for team in lanes.teams if is_stored else ():
            team.check_bystanders()
        lanes.unguarded = with_optional_guards(lanes)
        if lanes.unguarded and not leaves_no_trace(fold, lanes, is_stored):
            lanes.unguarded = set()
        write_fold(self.planner.draft(fold.function), fold, lanes, register, is_stored)
        self.written.add(fold.function)

    def may_change(self, function: Function) -> bool:
        """Other builds check the waits and masks that they are given, but not where values go."""
        planner, history = self.planner, self.planner.history
        callers = set(map(planner.project.identity, planner.survey.with_callers({function.declaration})))
        is_settled = callers.isdisjoint(history.varying | history.tunable)
        is_editable = function.declaration.unit.path in planner.project.files
        return is_settled and is_editable and planner.identity(function) not in history.unshuffled

    def recordings_of(self, function: Function) -> list[Recording]:
        if function not in self.recordings:
            recordings = list(self.record(function))
            # The shuffles would also serve a caller that passes other memory, and so was never analysed.
            met = {e.frame.function.declaration for each in recordings for e in each.events}
            callers = filter(may_run_on_device, self.planner.survey.with_callers({function.declaration}))
            self.recordings[function] = recordings if met.issuperset(callers) else []
        return self.recordings[function]

    def record(self, function: Function) -> Iterator[Recording]:
        analysis = self.planner.analysis
        polling = {trace.root.function for trace, _ in analysis.events(Poll)}
        traces = analysis.proof.traces_through(function.body)
        if not all(each.root.function.head.is_kernel and each.terms.geometry.is_trusted for each in traces):
            return
        for trace in traces:
            geometry, root = trace.terms.geometry, trace.root
            # With a flag or a `goto`, code that stands earlier may run later.
            bodies = (root.body, *(each.callee.body for each in trace.events if isinstance(each, Entered)))
            is_in_order = root.function not in polling and not any(body.find(Label) for body in bodies)
            exact = interpret_exactly(analysis.semantics, trace.entry, Terms(geometry, is_strict=True), function)
            yield Recording(exact, is_in_order)


def _is_step(hazard: Hazard) -> bool:
    """A load and a store at cells that follow from the thread's index."""
    first, second = hazard.first.pointer, hazard.second.pointer
    is_exchange = hazard.kind == "lanes" and (hazard.first.stored is None) != (hazard.second.stored is None)
    return (
        is_exchange
        and first.region.space == "shared"
        and all(e.offset.known and e.offset.likely == 1 for e in (first, second))
    )


def _places(hazard: Hazard) -> Iterator[tuple[Function, Statement]]:
    """The statements that hold its store, the outermost first."""
    store: Access = hazard.first if hazard.first.stored is not None else hazard.second
    is_lent = isinstance(store.node, Assign) and isinstance(store.node.target, Name)  # so the caller names the cell
    for frame, node in reversed(list(store.sites())[: 1 + is_lent]):
        holders = [
            each
            for each in node.ancestors()
            if isinstance(each, Statement) and each.parent and not isinstance(each, Block)
        ]
        yield from ((frame.function, each) for each in reversed(holders) if not frame.closure)
