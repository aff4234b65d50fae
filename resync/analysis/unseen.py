"""Calls into code that is out of view, or not worth following. Libraries that synchronize are known by name."""

from __future__ import annotations

import re

from resync.analysis.events import Gap, WarpCall
from resync.analysis.geometry import WARP
from resync.analysis.intrinsics import SOME_LANES, WHOLE_BLOCK, WHOLE_GRID, Intrinsics
from resync.analysis.terms import Term
from resync.analysis.values import Local, Pointer
from resync.model.calls import callees
from resync.model.functions import Function
from resync.model.nodes import Call, Member, Node, Type, Variable
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration

_MAX_SIGNATURES = 4
_MAY_WAIT = re.compile(r"(?i)sync|barrier|wait|arrive")
_AGREEING = {"any", "all", "ballot", "reduce"}
_TILE_COLLECTIVES = _AGREEING | {"shfl", "shfl_up", "shfl_down", "shfl_xor", "match_any", "match_all"}
_TILE_COLLECTIVES |= {"inclusive_scan", "exclusive_scan"}
_WMMA = {"load_matrix_sync", "store_matrix_sync", "mma_sync"}
_DIRECT_TRANSFER = re.compile(r"Block(?:Load|Store)\s*<(?![^>]*TRANSPOSE)")


class UnseenCalls(Intrinsics):
    def call_unseen_lambda(self, value: Term, node: Node) -> None:
        raise NotImplementedError

    def resolve(self, node: Call) -> list[Declaration]:
        frame = self.frame
        if (key := ("callees", node)) not in frame.memo:
            frame.memo[key] = callees(frame.names, node, frame.function, frame.types)
        found: list[Declaration] = frame.memo[key]
        return found

    def readable(self, declaration: Declaration, signature_only: bool = False) -> Function | None:
        try:
            return self.survey.readable(declaration, signature_only)
        except Unreadable as problem:
            if not signature_only:
                self.unread[declaration] = str(problem)
            return None

    def signatures(self, node: Call) -> list[Function]:
        return [f for d in self.resolve(node)[:_MAX_SIGNATURES] if (f := self.readable(d, signature_only=True))]

    def unseen(self, node: Call) -> Term:
        callee = node.callee
        operands = [callee.base if isinstance(callee, Member) else callee, *node.arguments]
        places = [self.locate(operand) for operand in operands]
        if isinstance(callee, Member) and not callee.arrow and isinstance(whole := places[0], Pointer):
            places[0] = self.values.address(whole) if whole.region.space == "shared" else whole  # not a load of it all
        inputs = list(map(self.value_of, places, operands))
        self.frame.seen.update(zip(operands, inputs, strict=True))
        group, *rest = inputs if isinstance(callee, Member) or not node.arguments else inputs[1:]
        if group.op == "group":
            return self.group_call(node, group.args[0], rest)
        self.library_collective(node)
        pointers = [value.place for value in inputs if value.op == "pointer" and isinstance(value.place, Pointer)]
        takes_shared = any(pointer.region.space == "shared" for pointer in pointers) and not self.resolve(node)
        if takes_shared or _MAY_WAIT.search(node.name):
            self.emit(Gap(node, self.frame))
        writable = self.writable_operands(node)
        for index, (place, value) in enumerate(zip(places, inputs, strict=True)):
            if value.op in ("record", "address"):
                self.lose_track(value if value.op == "record" else self.value_of(value.place, node))
            if isinstance(place, Term) and index in writable and value.op not in ("address", "pointer"):
                self.let_go(operands[index])
            if value.op == "lambda":
                self.call_unseen_lambda(value, node)
            elif value.op in ("address", "pointer"):
                self.clobber(value.place, inputs, node)
            elif isinstance(place, Local) and index in writable and not _is_constant(place):
                self.clobber(place, inputs if writable[index] or value.op == "undefined" else [], node)
            elif isinstance(place, Pointer) and place.region.space == "local" and index in writable:
                if writable[index]:
                    self.clobber(place, inputs, node)
                self.doubt(place)
        contents = [self.contents(pointer.region) for pointer in pointers if pointer.region.space == "local"]
        result = self.values.blend([*inputs, *contents], proven=1)
        # So that an update through a functor shows as one, even if the cell is converted first.
        sources = (value.args[1] if value.op == "unseen" and len(value.args) == 2 else value for value in inputs)
        loads = [value for value in sources if value.op == "load"]
        return self.values.make("unseen", (result, *loads), (result,)) if loads else result

    def writable_operands(self, node: Call) -> dict[int, bool]:
        """The operands that a call may write to, each with whether it is seen to. The first is its object."""
        found = {0: False} if isinstance(node.callee, Member) else {}
        signatures = self.signatures(node)
        if not signatures and node.name not in ("printf", "assert"):
            found |= dict.fromkeys(range(1, len(node.arguments) + 1), False)
        for signature in signatures:
            for index, parameter in enumerate(signature.parameters, 1):
                if parameter.type.reference and not parameter.type.const:
                    found[index] = len(signatures) == 1 and _assigns(signature, parameter)
        return found

    def library_collective(self, node: Call) -> None:
        if node.name in _WMMA:
            self.emit(WarpCall(node, self.frame, "library"))
        if not isinstance(node.callee, Member):
            return
        holder = node.callee.base
        type_ = self.type_of(holder)
        if type_ is None and isinstance(holder, Call):
            type_ = self.canonical(Type(self.frame.function.text(holder.callee)))
        if type_ and "cub" in type_.words and not self.resolve(node):
            if type_.name.startswith("Block") and not _DIRECT_TRANSFER.search(type_.base):
                self.barrier(node, "library")
            elif type_.name.startswith("Warp"):
                self.emit(WarpCall(node, self.frame, "library"))

    def group_call(self, node: Call, size: int, arguments: list[Term]) -> Term:
        """A member of a cooperative group, or a function that takes one first."""
        values, name = self.values, node.name
        if name == "sync" and size in (WHOLE_BLOCK, WHOLE_GRID):
            self.barrier(node, "plain" if size == WHOLE_BLOCK else "library")
        elif name == "sync" and size <= WARP:
            self.emit(WarpCall(node, self.frame, "library", orders_memory=True))
        elif name in _TILE_COLLECTIVES:
            self.emit(WarpCall(node, self.frame, "library"))
            if name in _AGREEING or (name == "shfl" and arguments and arguments[-1].likely >= WARP):
                return values.symbol(1, size if size > 0 else WARP)
        elif name.endswith("partition"):
            return self.group(SOME_LANES)
        elif _MAY_WAIT.search(name):  # a wide tile's barrier, say, which only its own warps reach
            self.emit(Gap(node, self.frame))
        return self.group_property(name, size) or values.blend(arguments, proven=1)

    def group_property(self, name: str, size: int) -> Term | None:
        values = self.values
        if name == "thread_index":
            return self.builtin_names["threadIdx"]
        if size == WHOLE_BLOCK:
            return {"thread_rank": values.rank, "size": values.block_size, "num_threads": values.block_size}.get(name)
        if size < 0:
            return values.symbol(1, 1) if name == "thread_rank" else None
        operator = {"thread_rank": "%", "meta_group_rank": "/"}.get(name)
        if operator:
            return values.binary(operator, values.rank, values.constant(size))
        return values.constant(size) if name in ("size", "num_threads") else None


def _is_constant(place: Local) -> bool:
    return isinstance(place.key[0], Variable) and place.key[0].type.const


def _assigns(function: Function, parameter: Variable) -> bool:
    """Judged from the text, since the body has not been parsed."""
    assignment = rf"\b{parameter.name}\b[.\w]*\s*(?:[-+*/%&|^]?=(?!=)|<<=|>>=|\+\+|--)"
    return re.search(assignment, function.declaration.code.partition("{")[2]) is not None
