"""`v += __shfl_xor_sync(mask, v, d)` is a step to one total for all lanes, so no evidence that they differ."""

from __future__ import annotations

from resync.analysis.events import CallResult
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.places import Local
from resync.analysis.symbolic.terms import Term, parts


class Butterflies:
    def __init__(self) -> None:
        self.last: CallResult | None = None  # exchange with a partner lane
        self.totals: list[Local] = []  # where each step has put its result
        self._folded: dict[Term, int] = {}  # the bits of the lane's number that a partial total does not depend on

    def step(self, place: Local, old: Term, value: Term, is_repeated: bool) -> Term:
        """What a variable holds once its old value is replaced. A step in a loop is taken to be one of all five."""
        last = self.last
        if not last or value is last or last.call.operands[:1] != (old,) or not last.call.operands[1:]:
            return value
        if last not in parts(value, lambda term: term.operands if term.serial > last.serial else ()):
            return value
        distance = last.call.operands[1].value
        bits = WARP - 1 if distance is None or is_repeated else self._folded.get(old, old.likely - 1) | distance
        total = value.home.symbol(value.proven, min(WARP, (bits + 1) & ~bits), value.by_warp)
        self._folded[total] = bits
        self.totals.append(place)
        return total
