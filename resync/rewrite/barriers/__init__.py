"""Makes every barrier of a function one that the whole block reaches.

The function is walked from the outside in, carrying the guard under which a statement used to run. Work stays under its
guard, and barriers come out from under it. A jump that would take only some threads past a barrier clears a flag.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from resync.analysis.events import Access, Barrier, Lent
from resync.analysis.symbolic.terms import BLOCK
from resync.model.functions import Function
from resync.model.nodes import Block, Jump, Lambda, Node
from resync.rewrite.barriers.arms import Exchanges
from resync.rewrite.barriers.extent import Sites, spared_tests
from resync.rewrite.barriers.flattening import Flattener
from resync.rewrite.barriers.gating import gate, gate_lambda
from resync.rewrite.barriers.handshakes import check_handshakes
from resync.rewrite.barriers.other_builds import check_unread_barriers
from resync.rewrite.barriers.state import State
from resync.rewrite.barriers.stayers import check_collectives, check_destructors
from resync.rewrite.barriers.turns import check_turns
from resync.rewrite.moves.signatures import check_instances_are_known, kin_of
from resync.rewrite.plan import Intent, Phase, Planner
from resync.rewrite.text.draft import Obstacle


@dataclass(eq=False, repr=False)
class UniformBarriers(Intent):
    site: Node | None = None  # the barrier, or the call that holds it
    phase: ClassVar[Phase] = Phase.BARRIERS

    @classmethod
    def plan(cls, planner: Planner, intents: Sequence[Self]) -> None:
        repair = _Round(planner, [intent.site for intent in intents if intent.site])
        # A helper waits for the next round if a caller is changing it in this one.
        for function in sorted(dict.fromkeys(intent.function for intent in intents), key=repair.depths.__getitem__):
            if function not in repair.gated:
                planner.attempt(function, repair.flatten, function)


class _Round:
    def __init__(self, planner: Planner, asked: list[Node]) -> None:
        self.planner, self.asked = planner, asked
        self.accesses, self.lent = planner.analysis.sites(Access), planner.analysis.sites(Lent)
        self.gated: set[Function | Lambda] = set()
        self.flattened: set[Function] = set()
        self.sites: dict[Block, Sites] = defaultdict(dict)  # by the body of each function and lambda
        self.parting: dict[Function, set[Block]] = defaultdict(set)  # the bodies in which threads part
        self.depths: dict[Function, int] = defaultdict(int)
        for _, barrier in planner.proof.events(Barrier):
            for frame, node in barrier.sites():
                self.sites[frame.body].setdefault(node, []).append(barrier)
                self.depths[frame.function] = max(self.depths[frame.function], frame.depth)
            for guard in barrier.guards:
                is_taken = guard.term.likely < BLOCK or (
                    guard.term.proven < BLOCK and barrier.site(min(guard.frame.depth, barrier.frame.depth)) in asked
                )
                if is_taken and not barrier.is_dead and barrier.kind != "unaligned":
                    self.parting[guard.frame.function].add(guard.frame.body)

    def flatten(self, function: Function) -> None:
        planner = self.planner
        if function.damage:
            raise Obstacle(
                "part of the function does not parse", "define its macros with `-D`, or add their header with `-I`"
            )
        if reason := planner.proof.unread.get(function.declaration):
            raise Obstacle(f"`{function.name}` could not be analysed: {reason}")
        # One body in a round, callers first: a lambda can only be called by what ends after it.
        body = max(self.parting[function], key=lambda body: body.end, default=function.body)
        exchanges = Exchanges(planner.analysis, function, [*self.accesses[function], *self.lent[function]])
        captured, spared = set[Node](), spared_tests(body, self.sites[body], self.asked)
        known = -1
        while known < len(captured):  # a jump found late in a loop changes how its start has to be written
            known = len(captured)
            planner.drafts.pop(function, None)
            state = State(planner, function, body, self.sites[body], exchanges, captured, spared)
            Flattener(state).run()
        if not state.draft.changes:
            raise Obstacle(
                "the threads part in a way that cannot be undone here",
                "move the barrier to where the whole block passes",
            )
        if not self.flattened.isdisjoint(home for home, _ in state.gates):
            del planner.drafts[function]  # the text that it has to change has moved, so it waits for the next round
            return
        self.flattened.add(function)
        check_turns(state)
        check_destructors(state)
        check_unread_barriers(state)
        check_instances_are_known(planner, function)
        planner.news.spared.update((planner.identity(function), function.text(node)) for node in spared)
        if not state.unaligned or any(site not in state.unaligned for site in self.asked if site in state.barriers):
            check_handshakes(state)  # a barrier that is only renamed holds up nobody new
            planner.news.flattened.add(planner.identity(function))
        returns = [jump for jump in captured if isinstance(jump, Jump) and jump.kind == "return"]
        if returns and function.head.is_kernel and body is function.body:
            check_collectives(state, min(jump.start for jump in returns))
            planner.news.unexited.add(planner.identity(function))
        self.let_in(function, state)

    def let_in(self, caller: Function, state: State) -> None:
        planner = self.planner
        for home, closure in state.gates:
            planner.link(caller, home)
            if closure and closure not in self.gated:
                self.gated |= {home, closure}
                gate_lambda(planner, home, closure)
        for helper in (kin for home, closure in state.gates if not closure for kin in kin_of(planner, home)):
            planner.link(caller, helper)
            if helper not in self.gated:
                self.gated.add(helper)
                gate(planner, helper)
                if self.is_uniform(helper):
                    planner.news.were_uniform.add(planner.identity(helper))

    def is_uniform(self, helper: Function) -> bool:
        guards = (guard for barriers in self.sites[helper.body].values() for each in barriers for guard in each.guards)
        return all(guard.term.proven == BLOCK for guard in guards if guard.frame.function is helper)
