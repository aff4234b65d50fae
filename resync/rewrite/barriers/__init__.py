"""Makes every barrier of a function one that the whole block reaches.

The function is walked from the outside in, carrying the guard under which a statement used to run. Work stays under its
guard, and barriers come out from under it. A jump that would take only some threads past a barrier clears a flag.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from resync.analysis.events import Access, Barrier
from resync.analysis.symbolic.terms import BLOCK
from resync.model.functions import Function
from resync.model.nodes import Block, Jump, Node
from resync.rewrite.barriers.arms import Exchanges
from resync.rewrite.barriers.flattening import Flattener
from resync.rewrite.barriers.gating import gate
from resync.rewrite.barriers.state import Sites, State
from resync.rewrite.barriers.stayers import check_collectives, check_destructors
from resync.rewrite.moves.signatures import kin_of
from resync.rewrite.plan import Intent, Phase, Planner
from resync.rewrite.text.draft import Obstacle


@dataclass(eq=False, repr=False)
class UniformBarriers(Intent):
    phase: ClassVar[Phase] = Phase.BARRIERS

    @classmethod
    def plan(cls, planner: Planner, intents: Sequence[Self]) -> None:
        repair = _Round(planner)
        # A helper waits for the next round if a caller is changing it in this one.
        for function in sorted(dict.fromkeys(intent.function for intent in intents), key=repair.depths.__getitem__):
            if function not in repair.gated:
                planner.attempt(function, repair.flatten, function)


class _Round:
    def __init__(self, planner: Planner) -> None:
        self.planner = planner
        self.accesses = planner.analysis.sites(Access)
        self.gated: set[Function] = set()
        self.sites: dict[Block, Sites] = defaultdict(dict)  # by the body of each function and lambda
        self.parting: dict[Function, set[Block]] = defaultdict(set)  # the bodies in which threads part
        self.depths: dict[Function, int] = defaultdict(int)
        for _, barrier in planner.proof.events(Barrier):
            for frame, node in barrier.sites():
                self.sites[frame.body].setdefault(node, []).append(barrier)
                self.depths[frame.function] = max(self.depths[frame.function], frame.depth)
            for guard in barrier.guards:
                if guard.term.proven < BLOCK and not barrier.is_dead and barrier.kind != "unaligned":
                    self.parting[guard.frame.function].add(guard.frame.body)

    def flatten(self, function: Function) -> None:
        planner = self.planner
        if function.damage:
            raise Obstacle("part of the function does not parse")
        if reason := planner.proof.unread.get(function.declaration):
            raise Obstacle(f"`{function.name}` could not be analysed: {reason}")
        # One body in a round, callers first: a lambda can only be called by what ends after it.
        body = max(self.parting[function], key=lambda body: body.end, default=function.body)
        exchanges = Exchanges(planner.analysis, function, self.accesses[function])
        captured: set[Node] = set()
        known = -1
        while known < len(captured):  # a jump found late in a loop changes how its start has to be written
            known = len(captured)
            planner.drafts.pop(function, None)
            state = State(planner, function, body, self.sites[body], exchanges, captured)
            Flattener(state).run()
        if not state.draft.changes:
            raise Obstacle("the threads part in a way that cannot be undone here")
        check_destructors(state)
        planner.news.flattened.add(planner.identity(function))
        returns = [jump for jump in captured if isinstance(jump, Jump) and jump.kind == "return"]
        if returns and function.head.is_kernel and body is function.body:
            check_collectives(state, min(jump.start for jump in returns))
            planner.news.unexited.add(planner.identity(function))
        for helper in (kin for each in state.gates for kin in kin_of(planner, each)):
            planner.link(function, helper)
            if helper not in self.gated:
                self.gated.add(helper)
                gate(planner, helper)
