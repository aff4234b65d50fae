"""Does what the table of primitives says of a call or a PTX instruction."""

from __future__ import annotations

from collections.abc import Sequence

from resync.analysis.events import (
    Access,
    ActiveLanes,
    Ballot,
    Barrier,
    BarrierKind,
    CallResult,
    Fence,
    Gap,
    PendingMask,
    WarpCall,
)
from resync.analysis.interpret.expressions import builtin_vector
from resync.analysis.interpret.flow import conjunction
from resync.analysis.interpret.lane_sets import present
from resync.analysis.interpret.numbers import convert, exactly
from resync.analysis.interpret.pointers import unit_of
from resync.analysis.interpret.run import Run
from resync.analysis.symbolic.algebra import binary, both, truth
from resync.analysis.symbolic.geometry import FULL_MASK, WARP
from resync.analysis.symbolic.lanes import is_same_in_all_warps
from resync.analysis.symbolic.places import pointer_in
from resync.analysis.symbolic.polynomials import block_size, function, multiply, operation, rank, values_of
from resync.analysis.symbolic.records import record
from resync.analysis.symbolic.terms import BLOCK, Maximum, Minimum, Term, Ticket, spread_of
from resync.model.nodes import Node
from resync.semantics import operations as op
from resync.semantics.types import Library, Type, Vector, as_number
from resync.syntax.primitives import Arrival, Memory, Primitive, Result
from resync.syntax.ptx import Instruction, immediate, operand_number

WHOLE_BLOCK, SOME_LANES, WHOLE_GRID = 0, -1, -2  # sizes of a cooperative group that are no tile's
_SIZES = {"thread_block": WHOLE_BLOCK, "grid_group": WHOLE_GRID}
_WARP_GROUP = 128


class Group(Term):
    """A cooperative group."""

    __slots__ = ()

    @property
    def size(self) -> int:
        return int(self.about)


def _group_size(value: Term, type_: Type) -> int | None:
    if isinstance(value, Group):
        return value.size
    if not isinstance(type_, Library) or type_.name == "thread_group":
        return None
    return _SIZES.get(type_.name, type_.first if isinstance(type_.first, int) else SOME_LANES)


def barrier(run: Run, node: Node, kind: BarrierKind) -> None:
    run.flow.emit(Barrier(node, run.frame, kind))
    run.memory.version += 1


def primitive_call(run: Run, call: op.PrimitiveCall) -> Term:
    row, terms = call.primitive, run.terms
    arguments = [run.evaluate(each) for each in call.arguments]
    size = _group_size(arguments[0], call.arguments[0].type) if arguments else None
    if row.arrives in (Arrival.CONVERGED, Arrival.MASK):
        result = _warp_call(run, call, arguments)
    elif row.arrives is Arrival.GROUP:
        result = _group_call(run, call, size, arguments[1:])
    elif row.arrives is Arrival.NOBODY:
        result = _group_property(run, row.result, size) or _computed(run, call, arguments)
    else:
        _wait(run, call.node, row, "library" if row.library else "vote" if row.result is Result.AGREED else "plain")
        result = terms.symbol(BLOCK, BLOCK) if row.result is Result.AGREED else terms.blend(arguments, proven=1)
    _touch_memory(run, call, arguments, result)
    return result


def _wait(run: Run, node: Node, row: Primitive, kind: BarrierKind) -> None:
    match row.arrives:
        case Arrival.BLOCK:
            barrier(run, node, kind)
        case Arrival.BLOCK_ANYWHERE:
            barrier(run, node, "unaligned")
        case Arrival.SOME:
            run.flow.emit(Gap(node, run.frame))
        case _:
            run.flow.emit(WarpCall(node, run.frame, row))


def _touch_memory(run: Run, call: op.PrimitiveCall, arguments: list[Term], result: Term) -> None:
    kind, memory = call.primitive.memory, run.memory
    if kind is Memory.FENCE:
        run.flow.emit(Fence(call.node, run.frame))
    elif kind in (Memory.ATOMIC, Memory.FLAG) and arguments:
        cell = pointer_in(arguments[0])
        if cell and cell.region.space == "shared":
            stored = (
                arguments[-1] if kind is Memory.FLAG and arguments[-1].value is not None else run.terms.symbol(1, 1)
            )
            run.flow.emit(Access(call.node, run.frame, cell, stored, run.flow.rounds, is_atomic=True))
        memory.version += 1
    elif kind is Memory.WRITES:
        inputs = [result, *arguments, *filter(None, map(memory.behind, arguments))]
        for value, given in zip(arguments, call.arguments, strict=True):
            if hasattr(given.type, "to") and not given.type.to.const:
                memory.mix_in(memory.pointee(value), [*inputs, run.terms.symbol(1, BLOCK)])


def _computed(run: Run, call: op.PrimitiveCall, arguments: list[Term]) -> Term:
    terms, row, number = run.terms, call.primitive, as_number(call.type)
    match row.result:
        case Result.MINIMUM | Result.MAXIMUM if len(arguments) == 2 and (
            not number.is_floating if number else not run.is_strict
        ):
            pairs = zip(arguments, call.arguments, strict=True)
            operands = [
                exactly(run, convert(run, value, given.type, number), number) if number else value
                for value, given in pairs
            ]
            return operation(Minimum if row.result is Result.MINIMUM else Maximum, *operands)
        case Result.PRODUCT if len(arguments) == 2 and not run.is_strict:  # of 24 bits each
            return multiply(*arguments)
        case Result.VECTOR if isinstance(type_ := call.type, Vector):
            triples = zip(type_.fields, arguments, call.arguments, strict=False)
            return record(
                terms.zero, {name: convert(run, value, given.type, type_.element) for name, value, given in triples}
            )
        case Result.POINTEE if arguments:
            return run.memory.load(run.memory.pointee(arguments[0], unit=unit_of(call.type)), call.node, run.frame)
        case Result.TILE:
            size = arguments[1].value if arguments[1:] else _group_size(terms.zero, call.type)
            return terms.make(Group, (), size or SOME_LANES)
    return _of_thread(run, row.result) or function(
        terms, (row.name, run.memory.version if row.memory is not Memory.NONE else None), *arguments
    )


def _of_thread(run: Run, result: Result) -> Term | None:
    terms = run.terms
    match result:
        case Result.OWN | Result.RANK:
            return terms.symbol(1, 1 if result is Result.OWN else BLOCK)
        case Result.TICKET:
            return Ticket(terms, 1, 1)
        case Result.LANE:
            return terms.lane
        case Result.WARP_INDEX | Result.WARP_GROUP_INDEX:
            index = binary("/", rank(terms), terms.constant(WARP if result is Result.WARP_INDEX else _WARP_GROUP))
            return index if index.proven >= WARP else terms.symbol(WARP, index.likely)
        case Result.THREAD_INDEX:
            return builtin_vector(run, "threadIdx")
        case Result.BLOCK_GROUP | Result.GRID_GROUP | Result.SOME_GROUP:
            return terms.make(
                Group, (), {Result.BLOCK_GROUP: WHOLE_BLOCK, Result.GRID_GROUP: WHOLE_GRID}.get(result, SOME_LANES)
            )
        case Result.SIZE | Result.TILE_INDEX:
            return terms.symbol(1, BLOCK)
    return None


def _group_property(run: Run, result: Result, size: int | None) -> Term | None:
    terms = run.terms
    if size is None or result not in (Result.RANK, Result.SIZE, Result.TILE_INDEX):
        return None
    if size == WHOLE_BLOCK:
        return rank(terms) if result is Result.RANK else block_size(terms)
    if size < 0:
        return terms.symbol(1, 1) if result is Result.RANK else None
    return (
        terms.constant(size)
        if result is Result.SIZE
        else binary("%" if result is Result.RANK else "/", rank(terms), terms.constant(size))
    )


def _group_call(run: Run, call: op.PrimitiveCall, size: int | None, arguments: list[Term]) -> Term:
    row, terms = call.primitive, run.terms
    if row.orders and size in (WHOLE_BLOCK, WHOLE_GRID):
        barrier(run, call.node, "plain" if size == WHOLE_BLOCK else "library")
    elif row.orders and (size is None or size > WARP):  # a wide tile's barrier, say, which only its own warps reach
        run.flow.emit(Gap(call.node, run.frame))
    else:
        run.flow.emit(WarpCall(call.node, run.frame, row))
        run.memory.version += row.orders
    if row.result is Result.AGREED or (row.result is Result.FROM_LANE and arguments and arguments[-1].likely >= WARP):
        return terms.symbol(1, size if size and size > 0 else WARP)
    return terms.make(Group, (), SOME_LANES) if row.result is Result.SOME_GROUP else terms.blend(arguments, proven=1)


def _warp_call(run: Run, call: op.PrimitiveCall, operands: list[Term]) -> Term:
    row, terms = call.primitive, run.terms
    mask = None if row.arrives is Arrival.CONVERGED else operands[0] if operands else terms.constant(FULL_MASK)
    event = run.flow.emit(
        WarpCall(call.node, run.frame, row, mask, tuple(operands[mask is not None :]), call.is_certain)
    )
    run.memory.version += row.orders
    return _warp_result(run, event)


def _warp_result(run: Run, call: WarpCall) -> Term:
    terms, operands, (proven, likely) = run.terms, call.operands, _agreement(call.mask)
    match call.primitive.result:
        case Result.ACTIVE_LANES:
            return ActiveLanes(terms, 1, BLOCK, (), call)
        case Result.BALLOT:
            return Ballot(terms, proven, likely, (), (call, _voters(call) if run.is_strict and operands else None))
        case Result.FROM_LANE if len(operands) > 1:
            width = operands[2].value if operands[2:] else WARP
            proven, likely = min(proven, width or 1, operands[1].proven), min(likely, width or WARP, operands[1].likely)
        case Result.FROM_LANE | Result.FROM_BELOW | Result.FROM_ABOVE | Result.FROM_PARTNER | Result.OWN:
            proven = likely = 1
    if call.primitive.is_shuffle and operands:
        if operands[0].proven >= WARP:
            return operands[0]
        likely = max(likely, operands[0].likely)
    if likely == WARP and operands and all(map(is_same_in_all_warps, operands)):
        return terms.symbol(proven, BLOCK)
    result = CallResult(terms, proven, likely, (), call)
    run.last_exchange = result if call.primitive.result is Result.FROM_PARTNER else run.last_exchange
    return result


def _voters(ballot: WarpCall) -> Term | None:
    terms = ballot.operands[0].home
    lanes = present(ballot.mask, ballot.guards) if ballot.mask else conjunction(terms, ballot.guards)
    return lanes and both(lanes, truth(ballot.operands[0]))


def _agreement(mask: Term | None) -> tuple[int, int]:
    """Across how many lanes a vote under this mask gives one answer."""
    if mask is None or mask.value is not None or isinstance(mask, PendingMask):
        return WARP, WARP
    if mask.known:
        spread = min(WARP, spread_of(values_of(mask)))
        return spread if mask.exact else 1, spread
    return min(mask.proven, WARP), min(mask.likely, WARP)


def assembly(run: Run, statement: op.Assembly) -> Term:
    terms, memory, node = run.terms, run.memory, statement.node
    inputs, places = [run.evaluate(each) for each in statement.inputs], [run.locate(each) for each in statement.outputs]
    numbered = [
        *(memory.load(place, node, run.frame) if statement.updates else terms.zero for place in places),
        *inputs,
    ]
    results = [_instruction(run, statement, each, numbered) for each in statement.instructions]
    result = (
        results[0]
        if len(results) == 1 == len(places)
        else terms.blend([*results, *numbered] if run.is_strict else results)
    )
    if (
        any(each.primitive and each.primitive.memory is Memory.WRITES for each in statement.instructions)
        and run.is_strict
    ):
        memory.clobber_kept()
    for place in places:
        memory.store(place, result if len(places) == 1 else terms.blend([result]), node, run.frame)
    return result


def _instruction(run: Run, statement: op.Assembly, instruction: Instruction, numbered: Sequence[Term]) -> Term:
    row, terms, node = instruction.primitive, run.terms, statement.node
    if not row:
        return terms.blend(numbered, proven=1)
    if row.memory is Memory.FENCE:
        run.flow.emit(Fence(node, run.frame))
    if row.arrives in (Arrival.CONVERGED, Arrival.MASK):
        return _warp_instruction(run, node, instruction, row, numbered)
    if row.arrives in (Arrival.BLOCK, Arrival.BLOCK_ANYWHERE) and (
        instruction.is_predicated or instruction.operands != ("0",)
    ):
        run.flow.emit(Gap(node, run.frame))
    elif row.arrives is not Arrival.NOBODY:
        _wait(run, node, row, "library" if statement.instructions[1:] else "plain")
    is_own = row.result is Result.OWN or row.memory is Memory.READS
    return _register(run, instruction) or terms.blend(
        numbered, 1 if is_own else BLOCK, 1 if row.name == "atom" else BLOCK
    )


def _warp_instruction(run: Run, node: Node, instruction: Instruction, row: Primitive, numbered: Sequence[Term]) -> Term:
    terms, last = run.terms, instruction.operands[-1] if instruction.operands else ""
    index, value = operand_number(last), immediate(last)
    given = (
        numbered[index]
        if index is not None and index < len(numbered)
        else terms.symbol(1, BLOCK) if value is None else terms.constant(value)
    )
    run.flow.emit(
        WarpCall(
            node, run.frame, row, given if row.arrives is Arrival.MASK else None, (), not instruction.is_predicated
        )
    )
    is_agreed = row.result in (Result.AGREED, Result.BALLOT, Result.FROM_LANE)
    return terms.symbol(1, WARP) if is_agreed else terms.blend(numbered, proven=1)


def _register(run: Run, instruction: Instruction) -> Term | None:
    terms, registers = run.terms, instruction.registers
    if not registers:
        return None
    copied = registers[0] if instruction.opcode.startswith("mov.") and not instruction.is_predicated else ""
    coordinates = dict(zip(("tid.x", "tid.y", "tid.z"), terms.thread_idx, strict=True))
    is_per_thread = registers[0].startswith(("lane", "tid", "clock"))
    return {"laneid": terms.lane, **coordinates}.get(copied) or (
        terms.symbol(WARP, WARP) if registers == ["warpid"] else terms.symbol(1, 1 if is_per_thread else BLOCK)
    )
