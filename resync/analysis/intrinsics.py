"""What CUDA's own functions and inline PTX do."""

from __future__ import annotations

import re

from resync.analysis.events import Access, Barrier, BarrierKind, Fence, Gap, WarpCall
from resync.analysis.expressions import Expressions
from resync.analysis.geometry import FULL_MASK, WARP
from resync.analysis.terms import BLOCK, Term, operands_of, spread_of
from resync.analysis.values import Place, Pointer
from resync.model.nodes import Asm, Call, Member, Name, Node
from resync.syntax.vocabulary import BARRIERS, FENCES, LEGACY, MASKED, PURE, UNALIGNED_BARRIERS

LEGACY_PTX = re.compile(r"\b(shfl|vote)(?=\.(?:up|down|bfly|idx|all|any|uni|ballot)\b)(?![.\w]*\.sync)")
_BLOCK_BARRIER_PTX = re.compile(r"\b(bar|barrier)(?:\.cta)?\.sync(\.aligned)?\s+0\s*;")
# Functions of CUB and CUTLASS that name a thread's group, and that group's size.
_GROUP_INDEX = {
    "canonical_warp_group_idx": 128,
    "canonical_warp_idx": WARP,
    "canonical_warp_idx_sync": WARP,
    "WarpId": WARP,
}
_LANE_INDEX = {"LaneId", "canonical_lane_idx", "__lane_id"}

WHOLE_BLOCK, SOME_LANES, WHOLE_GRID = 0, -1, -2  # sizes of a cooperative group that are no tile's


class Intrinsics(Expressions):
    def group(self, size: int) -> Term:
        return self.values.make("group", (size,), ())

    def barrier(self, node: Node, kind: BarrierKind) -> None:
        barrier = self.emit(Barrier(node, self.frame, kind))
        if kind in ("plain", "vote") and not self.dead:
            guarded = max((guard.frame.depth for guard in barrier.guards), default=-1)
            for frame in self.frame.chain()[guarded + 1 :]:
                frame.always_waits = True
        self.memory_version += 1

    def intrinsic(self, node: Call) -> Place | Term | None:
        """A call of a function that is not defined in view. None if it is none of CUDA's."""
        name, values = node.name, self.values
        if isinstance(node.callee, Member):
            return None
        if name in BARRIERS or name in UNALIGNED_BARRIERS:
            for argument in node.arguments:
                self.evaluate(argument)
            self.barrier(node, "unaligned" if name in UNALIGNED_BARRIERS else "vote" if node.arguments else "plain")
            return values.symbol(BLOCK, BLOCK)
        if name in LEGACY or name in MASKED:
            return self.warp_call(node)
        if name in FENCES:
            self.emit(Fence(node, self.frame))
            return values.zero
        if name == "__activemask":
            result = values.make("activemask", (self.emit(WarpCall(node, self.frame, name)),), ())
            result.proven = 1
            return result
        if name in _LANE_INDEX:
            return values.lane
        if name in _GROUP_INDEX:
            return values.binary("/", values.rank, values.constant(_GROUP_INDEX[name]))
        if name in ("this_thread_block", "this_grid", "coalesced_threads"):
            return self.group({"this_thread_block": WHOLE_BLOCK, "this_grid": WHOLE_GRID}.get(name, SOME_LANES))
        if name == "tiled_partition" and isinstance(node.callee, Name) and node.arguments:
            texts = node.callee.template_arguments
            size = self.template_value(texts[0]) if texts else self.evaluate(node.arguments[-1])
            return self.group(size.value or SOME_LANES)
        if name.startswith("atomic"):
            return self.atomic(node)
        if name in ("clock", "clock64"):
            return values.symbol(1, 1)
        if PURE.fullmatch(name):
            return self.pure(node, [self.evaluate(argument) for argument in node.arguments])
        return None

    def atomic(self, node: Call) -> Term:
        operands = [self.evaluate(argument) for argument in node.arguments]
        cell = operands[0].place if operands and operands[0].op == "pointer" else None
        if isinstance(cell, Pointer) and cell.region.space == "shared":
            is_flag = node.name.startswith(("atomicExch", "atomicOr")) and operands[-1].value is not None
            stored = operands[-1] if is_flag else self.values.symbol(1, 1)
            self.emit(Access(node, self.frame, cell, stored, self.rounds, is_atomic=True))
        self.memory_version += 1
        # A counter hands each thread a number of its own.
        return self.values.symbol(1, 1, "ticket" if node.name.startswith(("atomicAdd", "atomicInc")) else "symbol")

    def pure(self, node: Call, arguments: list[Term]) -> Place | Term:
        name, values = node.name, self.values
        if name in ("min", "max") and len(arguments) == 2:
            return values.operation(name, *arguments)
        if name in ("__mul24", "__umul24") and len(arguments) == 2:
            return values.multiply(*arguments)
        if name == "__ldg" and arguments:
            return self.pointee(arguments[0])
        if name.startswith("make_") and len(arguments) <= 4:
            return values.record(values.zero, dict(zip("xyzw", arguments, strict=False)))
        return values.make("function", (name, *arguments), arguments)

    def warp_call(self, node: Call) -> Term:
        name, values = node.name, self.values
        operands = [self.evaluate(argument) for argument in node.arguments]
        for operand in operands if name == "__match_all_sync" else ():
            self.lose_track(operand)
        mask = None if name in LEGACY else operands.pop(0) if operands else values.constant(FULL_MASK)
        event = self.emit(WarpCall(node, self.frame, name, mask, tuple(operands), name == "__syncwarp"))
        self.memory_version += event.orders_memory
        proven, likely = self.agreement(mask)
        data = operands[0] if operands else values.zero
        if name in ("__shfl", "__shfl_sync") and len(operands) > 1:
            width = operands[2] if len(operands) > 2 else values.constant(WARP)
            proven, likely = min(proven, width.value or 1, operands[1].proven), min(
                likely, width.value or WARP, operands[1].likely
            )
        elif "shfl" in name or "match_any" in name:
            proven = likely = 1
        result = values.make("ballot" if "ballot" in name else "collective", (event,), ())
        result.proven, result.likely = proven, likely
        if "shfl" in name:
            result.proven, result.likely = max(proven, min(data.proven, WARP)), max(likely, data.likely)
            if data.proven >= WARP:
                result = data
        if likely == WARP and result.likely == WARP and all(self.is_same_in_all_warps(each) for each in operands):
            result = values.symbol(result.proven, BLOCK) if "ballot" not in name else result
        return result

    def is_same_in_all_warps(self, term: Term) -> bool:
        """It depends on the lane alone, as `totals[tid % 32]` does."""
        if term.likely == BLOCK:
            return True
        if term.known:
            values = self.values.values(term)
            return values[WARP:] == values[:-WARP]
        inputs = term.args[0].offsets if term.op == "pointer" else operands_of(term)
        return bool(inputs) and term.depth < 8 and all(map(self.is_same_in_all_warps, inputs))

    def agreement(self, mask: Term | None) -> tuple[int, int]:
        """Across how many lanes a vote under this mask gives one answer."""
        if mask is None or mask.value is not None or mask.op == "pending":
            return WARP, WARP
        if mask.known:
            spread = min(WARP, spread_of(self.values.values(mask)))
            return spread if mask.exact else 1, spread
        return min(mask.proven, WARP), min(mask.likely, WARP)

    def asm(self, node: Asm) -> Term:
        values, template = self.values, node.template
        inputs = [self.evaluate(operand) for operand in (*node.inputs, *(node.outputs if node.updates else ()))]
        result = values.blend(inputs, proven=1)
        for operand in inputs:
            self.lose_track(operand)
        if barrier := _BLOCK_BARRIER_PTX.search(template):
            alone = not template.replace(barrier[0], "").replace("\\n", "").replace("\\t", "").strip()
            self.barrier(
                node, "unaligned" if barrier[1] == "barrier" and not barrier[2] else "plain" if alone else "library"
            )
        elif "bar.warp.sync" in template or "activemask" in template:
            self.emit(WarpCall(node, self.frame, "library", orders_memory="bar." in template))
        elif re.search(r"\b(?:m?bar(?:rier)?\.|wait)", template) and "membar" not in template:
            self.emit(Gap(node, self.frame))
        elif "membar" in template or "fence" in template:
            self.emit(Fence(node, self.frame))
        elif "shfl." in template or "vote." in template:
            self.emit(WarpCall(node, self.frame, "asm" if LEGACY_PTX.search(template) else "library"))
            result = values.symbol(1, WARP) if "vote." in template or ".idx" in template else result
        elif register := re.search(r"%(laneid|warpid|tid\.[xyz]|lanemask|clock)|\batom\.", template):
            is_copy = re.fullmatch(r"\s*mov\.\w+\s+%0\s*,\s*%+[\w.]+\s*;?\s*", template)
            if register[1] == "warpid":
                result = values.symbol(WARP, WARP)
            elif is_copy and register[1] == "laneid":
                result = values.lane
            elif is_copy and register[1].startswith("tid"):
                result = values.thread_idx["xyz".index(register[1][-1])]
            else:
                result = values.symbol(1, 1)
        for output in node.outputs:
            place = self.locate(output)
            if not isinstance(place, Term):
                self.store(place, result if len(node.outputs) == 1 else values.blend([result]), node)
        self.frame.seen[node] = result
        return result
