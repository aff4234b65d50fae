"""A pair of shared-memory accesses that nothing orders."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from resync.analysis.events import Access, Frame
from resync.analysis.races.cells import Witness
from resync.model.nodes import Loop, Node

Kind = Literal["lanes", "warps", "update", "doubt"]


@dataclass(eq=False, repr=False)
class Hazard:
    """Two accesses that may meet at one cell, the first of which comes first in lock step."""

    first: Access
    second: Access
    kind: Kind  # between the lanes of a warp, between warps, or among the threads of one store
    witness: Witness | None
    interval: int  # how many barriers came before
    frame: Frame = field(init=False)  # the innermost call that holds both

    def __post_init__(self) -> None:
        theirs = self.first.frame.chain()
        self.frame = next(frame for frame in reversed(self.second.frame.chain()) if frame in theirs)

    @property
    def array(self) -> str:
        return self.second.pointer.region.name

    @property
    def sites(self) -> tuple[Node, Node]:
        return self.first.site(self.frame.depth), self.second.site(self.frame.depth)

    @property
    def loop(self) -> Loop | None:
        """The loop, if the two lie in different rounds of one."""
        for a, b in zip(self.first.rounds, self.second.rounds, strict=False):
            if a is not b:
                return a.loop if a.loop is b.loop and all(a.loop in site.ancestors() for site in self.sites) else None
        return None
