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
from resync.analysis.geometry import WARP
from resync.model.functions import Function
from resync.model.nodes import Jump, Loop, Node
from resync.rewrite.barrier_calls import gate
from resync.rewrite.draft import Obstacle
from resync.rewrite.flattening import Flattener
from resync.rewrite.plan import Intent, Phase, Planner


@dataclass(eq=False)
class UniformBarriers(Intent):
    phase: ClassVar[Phase] = Phase.BARRIERS

    @classmethod
    def plan(cls, planner: Planner, intents: Sequence[Self]) -> None:
        barriers, accesses = planner.analysis.sites(Barrier), planner.analysis.sites(Access)
        functions = dict.fromkeys(intent.function for intent in intents)
        gated: set[Function] = set()

        def repair(function: Function) -> None:
            if function.damage:
                raise Obstacle("part of the function does not parse")
            sites: dict[Node, list[Barrier]] = defaultdict(list)
            for node, _, barrier in barriers[function]:
                if not any(
                    frame.closure and frame.function is function and site is node for frame, site in barrier.sites()
                ):
                    sites[node].append(barrier)
            captured: set[Node] = set()
            while True:  # a jump found late in a loop changes how its start has to be written
                planner.drafts.pop(function, None)
                known, gates = len(captured), dict[Function, None]()
                Flattener(planner, function, dict(sites), gates, accesses[function], captured).run()
                if len(captured) == known:
                    break
            if not planner.draft(function).changes:
                raise Obstacle("the threads part inside a lambda, or in a way that cannot be undone here")
            returns = [jump for jump in captured if isinstance(jump, Jump) and jump.kind == "return"]
            if returns and function.head.is_kernel:
                _check_library_calls(
                    planner, function, min(jump.start for jump in returns), max(site.start for site in sites)
                )
                planner.history.unexited.add(planner.project.identity(function.declaration))
            for helper in gates:
                planner.draft(helper)
                if helper not in gated:
                    gated.add(helper)
                    gate(planner, helper)

        # A helper waits for the next round if a caller is changing it in this one.
        for function in sorted(
            functions,
            key=lambda function: min(
                (
                    depth
                    for depth in (
                        frame.depth
                        for _, _, event in barriers[function]
                        for frame, _ in event.sites()
                        if frame.function is function
                    )
                ),
                default=0,
            ),
        ):
            if function not in gated:
                planner.attempt(function, lambda: repair(function))  # noqa: B023


def _check_library_calls(planner: Planner, kernel: Function, first_return: int, last_barrier: int) -> None:
    """Lanes that no longer return would hang a full mask that is out of reach."""
    for _, call in planner.analysis.warp_calls:
        site = call.site(0)
        if call.name == "library" and call.frame.chain()[0].function is kernel:
            is_between = first_return < site.start < last_barrier or any(
                isinstance(a, Loop) and a.end > first_return and a.start < last_barrier for a in site.ancestors()
            )
            if is_between and any(guard.exits_kernel and guard.term.proven < WARP for guard in call.guards):
                raise Obstacle("lanes that stayed would hang a warp collective whose mask is out of reach")
