"""What has to be proved of a repair's result. No rule may find fault, but rules take the unknown for innocent.

An obligation that is open asks for a further repair if one could meet it. Otherwise the fix is withdrawn.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from resync.analysis.divergence.hidden_calls import HiddenCalls
from resync.analysis.divergence.masks import is_authors, is_full, is_narrowed, is_proved
from resync.analysis.events import Barrier, Frame, PendingMask, Trace, WarpCall
from resync.analysis.partners import is_matched_in_other_arm, parting_guards, splitting_guards
from resync.analysis.program import Analysis
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.terms import BLOCK
from resync.model.nodes import Call, Constant, Node
from resync.model.project import Identity
from resync.rewrite.barriers import UniformBarriers
from resync.rewrite.lock_step import OrderLanes
from resync.rewrite.masks import GiveMask
from resync.rewrite.plan import History, Intent

MaskKey = tuple[Identity, str]  # a function, and a call in it as far as its mask


class Obligation(NamedTuple):
    frame: Frame
    node: Node
    message: str
    intent: Intent | None
    owed_by: list[Identity]  # the functions whose change may have brought it about


def _identity(frame: Frame) -> Identity:
    return frame.instance.view.project.identity(frame.function.declaration)


def open_barriers(proof: Analysis, history: History) -> Iterator[Obligation]:
    """The whole block must reach each barrier in a changed function, or in what that calls."""
    hidden_calls = HiddenCalls(proof)
    for _, barrier in proof.events(Barrier) if history.flattened else ():
        chain = barrier.frame.chain()
        changed = next((frame for frame in reversed(chain) if _is_changed(frame, history)), None)
        if not changed or barrier.is_dead or barrier.kind == "unaligned" or _is_spared(barrier, changed, history):
            continue
        owed_by = [_identity(frame) for frame in chain[: changed.depth + 1]]
        if reason := hidden_calls.leading_to(changed):
            yield Obligation(changed, barrier.site(changed.depth), reason, None, owed_by)
        for guard in barrier.guards:
            is_excused = guard.exits_kernel and _identity(guard.frame) not in history.flattened
            if guard.term.proven < BLOCK and guard.frame.depth <= changed.depth and not is_excused:
                message = f"the whole block is not proved to reach the barrier in `{barrier.frame.function.name}`"
                intent = UniformBarriers(guard.frame.function, barrier.site(guard.frame.depth))
                yield Obligation(guard.frame, guard.node, message, intent, owed_by)


def _is_changed(frame: Frame, history: History) -> bool:
    if _identity(frame) in history.were_uniform and isinstance(frame.call, Call) and not frame.closure:
        index = max(index for index, each in enumerate(frame.function.parameters) if each.type.base == "bool")
        return not all(isinstance(flag, Constant) and flag.value for flag in frame.call.arguments[index : index + 1])
    return _identity(frame) in history.flattened


def _is_spared(barrier: Barrier, frame: Frame, history: History) -> bool:
    """It stands under the guards that it had, and no others."""
    doubted = [each for each in barrier.guards if each.frame is frame and each.term.proven < BLOCK]
    texts = {(_identity(frame), frame.function.text(each.condition or each.node)) for each in doubted}
    return bool(texts) and texts <= history.spared and _identity(frame) not in history.gated


def open_hazards(analysis: Analysis, history: History) -> Iterator[Obligation]:
    """In a function that was ordered, no pair of accesses may be left at which two lanes could meet."""
    frames = (frame for called in analysis.frames.values() for frame in called) if history.ordered else ()
    roots = {frame.chain()[0] for frame in frames if _identity(frame) in history.ordered}
    yield from _parted_waits(analysis, history)
    for hazard in analysis.hazards_in((trace for trace in analysis.traces if trace.root in roots), keeps_doubts=True):
        # A caller may count on lock step with what a repaired helper has touched.
        homes = {
            _identity(frame)
            for each in (hazard.first, hazard.second)
            for frame in each.frame.chain()[hazard.frame.depth :]
        }
        homes &= history.ordered
        if hazard.kind in ("doubt", "lanes") and homes:
            message = f"two accesses of `{hazard.array}` are not proved to be ordered"
            yield Obligation(
                hazard.frame, hazard.sites[1], message, OrderLanes(hazard.frame.function, hazard), sorted(homes)
            )


def _parted_waits(analysis: Analysis, history: History) -> Iterator[Obligation]:
    """Lanes that skip a barrier, and come to a new wait for those that are held at it, would hang."""
    for _, barrier in analysis.events(Barrier) if history.ordered else ():
        is_parted = any(guard.term.likely < WARP and not guard.exits_kernel for guard in barrier.guards)
        for frame, site in barrier.sites() if is_parted and not barrier.is_dead else ():
            if _identity(frame) in history.ordered:
                yield Obligation(frame, site, "only some lanes of a warp reach this barrier", None, [])


class Masks:
    """The masks that are not proved right."""

    def __init__(self, proof: Analysis) -> None:
        self.unproved: dict[Node, list[tuple[Trace, WarpCall]]] = defaultdict(list)
        for trace, call in proof.warp_calls:
            if call.mask and (_is_pending(call) or not is_proved(trace, call)):
                self.unproved[call.node].append((trace, call))
        self.counts = Counter(_key(calls[0][1]) for calls in self.unproved.values())

    def open(self, history: History, before: Counter[MaskKey]) -> Iterator[Obligation]:
        """Those that a repair wrote or relies on. The others are as their author left them."""
        for node, calls in self.unproved.items():
            key, first = _key(calls[0][1]), calls[0][1]
            is_new = self.counts[key] > before[key]
            owed = [call for trace, call in calls if _is_owed(trace, call, history, is_new)]
            if owed:
                means_all = _is_pending(first) or first.primitive.orders or all(is_full(call.mask) for call in owed)
                narrows = not means_all and is_authors(first)
                is_hopeless = not _is_pending(first) and (
                    key[0] in history.masked or any(_is_matched(*each) for each in calls)
                )
                intent = None if is_hopeless else GiveMask(first.frame.function, node, narrows)
                owed_by = [_identity(frame) for call in owed for frame in call.frame.chain()]
                yield Obligation(first.frame, node, f"the mask of `{first.name}` is not proved right", intent, owed_by)


def _is_owed(trace: Trace, call: WarpCall, history: History, is_new: bool) -> bool:
    if _is_pending(call):
        return True
    has_stayers = any(_identity(guard.frame) in history.unexited for guard in parting_guards(call))
    if _is_matched(trace, call):
        return has_stayers
    if call.primitive.orders and any(_identity(frame) in history.ordered for frame in call.frame.chain()):
        return True
    return (is_new or has_stayers) and not is_narrowed(call)


def _is_pending(call: WarpCall) -> bool:
    return isinstance(call.mask, PendingMask)


def _is_matched(trace: Trace, call: WarpCall) -> bool:
    return bool(guards := splitting_guards(call)) and is_matched_in_other_arm(trace, call, guards)


def _key(call: WarpCall) -> MaskKey:
    node, function = call.node, call.frame.function
    mask = function.text(node.arguments[0]) if isinstance(node, Call) and node.arguments else ""
    return _identity(call.frame), f"{call.name}({mask}"
