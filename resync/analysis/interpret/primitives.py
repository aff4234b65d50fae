"""Does what the table of primitives says of a call."""

from __future__ import annotations

from collections.abc import Sequence

from resync.analysis.events import (
    Access,
    ActiveLanes,
    Ballot,
    Barrier,
    BarrierKind,
    CallResult,
    CountedBarrier,
    Fence,
    Gap,
    GlobalAtomic,
    Lent,
    PendingMask,
    WarpCall,
)
from resync.analysis.interpret.expressions import builtin_vector
from resync.analysis.interpret.flow import conjunction
from resync.analysis.interpret.lane_sets import present
from resync.analysis.interpret.numbers import convert, exactly
from resync.analysis.interpret.pointers import unit_of
from resync.analysis.interpret.run import Run
from resync.analysis.symbolic.algebra import binary, in_both, truth
from resync.analysis.symbolic.geometry import FULL_MASK, WARP
from resync.analysis.symbolic.lanes import is_same_in_all_warps
from resync.analysis.symbolic.multiples import take_for_granted
from resync.analysis.symbolic.places import Local, Pointer, pointer_in
from resync.analysis.symbolic.polynomials import add, block_size, function, multiply, operation, rank, values_of
from resync.analysis.symbolic.records import field_of, record
from resync.analysis.symbolic.terms import BLOCK, GridValue, Maximum, Minimum, Term, Ticket, Undefined, spread_of
from resync.model.nodes import Evaluate, Node
from resync.semantics import operations as op
from resync.semantics.types import Array, Library, Type, Vector, as_number
from resync.syntax.primitives import GROUPS, LIBCU, STORAGE, Arrival, Memory, Primitive, Result

WHOLE_BLOCK, SOME_LANES, WHOLE_GRID = 0, -1, -2  # sizes of a cooperative group that are no tile's
_SIZES = {"thread_block": WHOLE_BLOCK, "grid_group": WHOLE_GRID, "cluster_group": WHOLE_GRID}
_WARP_GROUP = 128
_MATRIX_ROWS = 4  # every shape of fragment has at least so many
ASYNCHRONOUS = (Memory.COPIES, Memory.COMMITS, Memory.AWAITS)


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
    return _SIZES.get(type_.name, type_.lanes or SOME_LANES)


def barrier(run: Run, node: Node, kind: BarrierKind, resource: int = 0) -> None:
    run.flow.emit(Barrier(node, run.frame, kind, resource))
    run.copies.outlast_barrier()
    run.memory.version += 1


def named_barrier(run: Run, node: Node, row: Primitive, resource: int | None, counts: Sequence[Term]) -> None:
    """With no count it waits for the whole block, whose warps may come to it from different places."""
    if counts or resource is None:
        run.flow.emit(CountedBarrier(node, run.frame, resource, counts[0].value if counts else None))
        run.memory.version += 1
    else:
        barrier(run, node, "plain" if row.arrives is Arrival.BLOCK and not resource else "unaligned", resource)


def primitive_call(run: Run, call: op.PrimitiveCall) -> Term:
    row, terms = call.primitive, run.terms
    arguments = [run.evaluate(each) for each in call.arguments]
    size = _group_size(arguments[0], call.arguments[0].type) if arguments else None
    if row.writes:
        _lend_arguments(run, call, arguments)
    if row.arrives in (Arrival.CONVERGED, Arrival.MASK):
        result = _warp_call(run, call, arguments)
    elif row.arrives is Arrival.GROUP:
        result = _group_call(run, call, size, arguments[1:])
    elif row.arrives is Arrival.NOBODY:
        result = _group_property(run, row.result, size) or _computed(run, call, arguments)
    elif row.library:
        return _collective(run, call, arguments)
    elif row.arrives is Arrival.BLOCK:
        barrier(run, call.node, "vote" if row.result is Result.AGREED else "plain")
        result = terms.symbol(BLOCK, BLOCK)
    else:
        named_barrier(run, call.node, row, arguments[0].value if arguments else None, arguments[1:])
        result = terms.zero
    _touch_memory(run, call, arguments, result)
    return result


def lend(run: Run, node: Node, start: Pointer | None, row: Primitive) -> None:
    if not (run.is_strict or run.is_unrolled):
        run.flow.emit(Lent(node, run.frame, start, row))


def _lend_arguments(run: Run, call: op.PrimitiveCall, arguments: list[Term]) -> None:
    pairs = zip(arguments, call.arguments, strict=True)
    places = [run.memory.pointee(value) for value, given in pairs if hasattr(given.type, "to")]
    for place in (each for each in places if isinstance(each, Pointer)):
        lend(run, call.node, place, call.primitive)
    if call.primitive.arrives is Arrival.NOBODY and not places:  # as through a surface's handle
        lend(run, call.node, None, call.primitive)


def _collective(run: Run, call: op.PrimitiveCall, arguments: list[Term]) -> Term:
    """A library's function for a whole block or warp."""
    row, terms, holder = call.primitive, run.terms, call.arguments[0].type if call.arguments else None
    if row.arrives is Arrival.BLOCK:
        spread = BLOCK
        storage = _storage(run, arguments[0], holder) if arguments and not run.is_strict else None
        _use_storage(run, call.node, storage, terms.symbol(1, 1))
        barrier(run, call.node, "library")
        _use_storage(run, call.node, storage, None)
    else:
        width = holder.lanes if isinstance(holder, Library) else WARP
        spread = width if width and width.bit_count() == 1 else WARP
        run.flow.emit(WarpCall(call.node, run.frame, row, width=width if width == spread else None))
        if row.matrix_at is not None and arguments[2:] and not run.is_strict:
            _use_matrix(run, call.node, arguments[row.matrix_at], arguments[2], is_store=not row.matrix_at)
    result = terms.symbol(1, spread) if row.result is Result.AGREED else terms.blend(arguments, proven=1)
    if run.is_strict or not row.owner:
        _touch_memory(run, call, arguments, result)
    else:
        _set_outputs(run, call, arguments, spread)
    return result


def _storage(run: Run, collective: Term, type_: Type | None) -> Pointer | None:
    """One that was given none shares a private one with all others of its class."""
    if collective is run.terms.zero and isinstance(type_, Library):
        key = (type_.name, type_.arguments, run.frame.instance)
        return run.memory.start_of(key, f"{type_.name}::TempStorage", "shared")
    return pointer_in(field_of(collective, STORAGE))


def _use_storage(run: Run, node: Node, storage: Pointer | None, stored: Term | None) -> None:
    """A collective fills its storage before its own barrier, and reads it afterwards."""
    if storage and storage.region.space != "local":
        run.flow.emit(Access(node, run.frame, storage, stored, run.flow.rounds, is_scratch=True))


def _use_matrix(run: Run, node: Node, start: Term, stride: Term, is_store: bool) -> None:
    """Which lane touches which cell is not specified, so the warp's lanes stand for the starts of its rows."""
    if (matrix := pointer_in(start)) and matrix.region.space == "shared":
        row = binary("%", run.terms.lane, run.terms.constant(_MATRIX_ROWS))
        cell = matrix.at(add(matrix.offset, multiply(row, stride)))
        _use_storage(run, node, cell, run.terms.symbol(1, 1) if is_store else None)


def _set_outputs(run: Run, call: op.PrimitiveCall, arguments: list[Term], spread: int) -> None:
    """That a number is passed by reference is no evidence that it is set: it may be a count of valid items."""
    memory, terms, is_scan = run.memory, run.terms, call.primitive.result is Result.SCAN
    inputs = [terms.symbol(1, BLOCK), *arguments[1:], *filter(None, map(memory.behind, arguments))]
    for position, (value, given) in enumerate(zip(arguments, call.arguments, strict=True)):
        if not hasattr(given.type, "to") or given.type.to.const:
            continue
        place, held = memory.pointee(value), memory.behind(value)
        is_number = isinstance(place, Local) and not isinstance(given.type.to, Array)
        if is_scan and position == 2:
            memory.mix_in(place, [terms.symbol(1, 1)])
        elif is_scan and position > 2 and isinstance(place, Local):
            memory.write(place, terms.symbol(1, spread if position == len(arguments) - 1 else BLOCK))
        elif not is_number or isinstance(held, Undefined):
            memory.mix_in(place, inputs)


def copy_step(run: Run, node: Node, row: Primitive, operand: Term | None) -> None:
    """Of an asynchronous copy: its issue, given its target, its commit, or a wait, given how many it spares."""
    run.memory.version += 1
    if run.is_strict:
        return
    if row.memory is Memory.COMMITS:
        run.copies.commit()
    elif row.memory is Memory.AWAITS:
        run.copies.wait(node, run.frame, operand.value if operand else 0)
    elif operand and (cell := pointer_in(operand)):
        run.copies.issue(Access(node, run.frame, cell, run.terms.symbol(1, 1), run.flow.rounds))


def _copy_by_group(run: Run, call: op.PrimitiveCall, arguments: list[Term]) -> None:
    """Which thread of a block copies which cell is not specified, so each stands for the cell of its rank."""
    run.memory.version += 1
    target = pointer_in(arguments[1]) if arguments[3:] else None
    if target and _group_size(arguments[0], call.arguments[0].type) == WHOLE_BLOCK and not run.is_strict:
        cell, stored = target.at(add(target.offset, rank(run.terms))), run.terms.symbol(1, 1)
        run.copies.issue(Access(call.node, run.frame, cell, stored, run.flow.rounds, is_scratch=True))


def _move_bytes(run: Run, node: Node, target: Term, source: Term) -> None:
    """The first cell on each side stands for all."""
    for cell, stored in ((pointer_in(source), None), (pointer_in(target), run.terms.blend([source]))):
        if cell and cell.region.space == "shared":
            run.flow.emit(Access(node, run.frame, cell, stored, run.flow.rounds))


def _atomic(run: Run, call: op.PrimitiveCall, arguments: list[Term]) -> None:
    kind, memory = call.primitive.memory, run.memory
    cell = pointer_in(arguments[0])
    if cell and cell.region.space == "shared":
        stored = arguments[-1] if kind is Memory.FLAG and arguments[-1].value is not None else run.terms.symbol(1, 1)
        run.flow.emit(Access(call.node, run.frame, cell, stored, run.flow.rounds, is_atomic=True))
    elif not (run.is_strict or run.is_unrolled):
        run.flow.emit(GlobalAtomic(call.node, run.frame, cell))
    is_flag = arguments[-1].likely == BLOCK  # as opposed to a share of a sum, or an update that is retried
    if is_flag and not isinstance(call.node.parent, Evaluate) and (call.primitive.may_lock or memory.is_polling):
        memory.watch(cell.region if cell else None, call.primitive.may_lock)
    memory.version += 1


def _touch_memory(run: Run, call: op.PrimitiveCall, arguments: list[Term], result: Term) -> None:
    kind, memory = call.primitive.memory, run.memory
    if kind is Memory.FENCE:
        run.flow.emit(Fence(call.node, run.frame))
    elif kind in (Memory.ATOMIC, Memory.FLAG) and arguments:
        _atomic(run, call, arguments)
    elif kind is Memory.COPIES and call.primitive.library == GROUPS:
        _copy_by_group(run, call, arguments)
    elif kind is Memory.AWAITS and call.primitive.library == LIBCU:  # as if for all, which claims the least
        copy_step(run, call.node, call.primitive, None)
    elif kind in ASYNCHRONOUS:
        copy_step(run, call.node, call.primitive, arguments[0] if arguments else None)
    elif kind is Memory.WRITES:
        if call.primitive.name in ("memcpy", "memset") and arguments[2:] and not run.is_strict:
            _move_bytes(run, call.node, *arguments[:2])
        inputs = [result, *arguments, *filter(None, map(memory.behind, arguments))]
        for value, given in zip(arguments, call.arguments, strict=True):
            if hasattr(given.type, "to") and not given.type.to.const:
                memory.mix_in(memory.pointee(value), [*inputs, run.terms.symbol(1, BLOCK)])


def _computed(run: Run, call: op.PrimitiveCall, arguments: list[Term]) -> Term:
    terms, row = run.terms, call.primitive
    match row.result:
        case Result.MINIMUM | Result.MAXIMUM if extreme := _extreme(run, call, arguments):
            return extreme
        case Result.PRODUCT if len(arguments) == 2 and not run.is_strict:  # of 24 bits each
            return multiply(*arguments)
        case Result.VECTOR if isinstance(type_ := call.type, Vector):
            triples = zip(type_.fields, arguments, call.arguments, strict=False)
            return record(
                terms.zero, {name: convert(run, value, given.type, type_.element) for name, value, given in triples}
            )
        case Result.CLAIM if arguments and not run.is_strict:
            take_for_granted(truth(arguments[0]))
        case Result.SAME_ADDRESS if arguments and not run.is_strict:
            return arguments[0]
        case Result.POINTEE if arguments:
            return run.memory.load(run.memory.pointee(arguments[0], unit=unit_of(call.type)), call.node, run.frame)
        case Result.TILE:
            size = arguments[1].value if arguments[1:] else _group_size(terms.zero, call.type)
            return terms.make(Group, (), size or SOME_LANES)
    return _of_thread(run, row.result) or function(
        terms, (row.name, run.memory.version if row.memory is not Memory.NONE else None), *arguments
    )


def _extreme(run: Run, call: op.PrimitiveCall, arguments: list[Term]) -> Term | None:
    """The lesser or greater of two integers."""
    number = as_number(call.type)
    if len(arguments) != 2 or (number.is_floating if number else run.is_strict):
        return None
    pairs = zip(arguments, call.arguments, strict=True)
    operands = [
        exactly(run, convert(run, value, given.type, number), number) if number else value for value, given in pairs
    ]
    return operation(Minimum if call.primitive.result is Result.MINIMUM else Maximum, *operands)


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
    if size == WHOLE_GRID and not run.is_strict and result is not Result.TILE_INDEX:
        whole_blocks = multiply(terms.make(GridValue, (), result), block_size(terms))
        return add(whole_blocks, rank(terms)) if result is Result.RANK else whole_blocks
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
        if row.memory is Memory.AWAITS:
            run.copies.wait(call.node, run.frame, None)
        barrier(run, call.node, "plain" if size == WHOLE_BLOCK and not row.writes else "library")
    elif row.orders and (size is None or size > WARP):  # a wide tile's barrier, say, which only its own warps reach
        run.flow.emit(Gap(call.node, run.frame))
    else:
        run.flow.emit(WarpCall(call.node, run.frame, row, width=size if size and 0 < size <= WARP else None))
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
    return warp_result(run, event)


def warp_result(run: Run, call: WarpCall) -> Term:
    terms, operands, (proven, likely) = run.terms, call.operands, _agreement(call.mask)
    is_alike = bool(operands) and all(map(is_same_in_all_warps, operands))
    match call.primitive.result:
        case Result.ACTIVE_LANES:
            return ActiveLanes(terms, 1, BLOCK, (), call)
        case Result.BALLOT:
            likely = BLOCK if is_alike and likely == WARP else likely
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
    if likely == WARP and is_alike:
        return terms.symbol(proven, BLOCK)
    result = CallResult(terms, proven, likely, (), call)
    result.by_warp &= not is_alike
    if call.primitive.result is Result.FROM_PARTNER:
        run.butterflies.last = result
    return result


def _voters(ballot: WarpCall) -> Term | None:
    terms = ballot.operands[0].home
    lanes = present(ballot.mask, ballot.guards) if ballot.mask else conjunction(terms, ballot.guards)
    return lanes and in_both(lanes, truth(ballot.operands[0]))


def _agreement(mask: Term | None) -> tuple[int, int]:
    """Across how many lanes a vote under this mask gives one answer."""
    if mask is None or mask.value is not None or isinstance(mask, PendingMask):
        return WARP, WARP
    if mask.known:
        spread = min(WARP, spread_of(values_of(mask)))
        return spread if mask.exact else 1, spread
    return min(mask.proven, WARP), min(mask.likely, WARP)
