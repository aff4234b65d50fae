"""Does what the table of primitives says of the instructions of an `asm` statement."""

from __future__ import annotations

from collections.abc import Sequence

from resync.analysis.events import Access, CountedBarrier, Fence, Gap, WarpCall
from resync.analysis.interpret.primitives import ASYNCHRONOUS, barrier, copy_step, lend, named_barrier, warp_result
from resync.analysis.interpret.run import Run
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.places import pointer_in
from resync.analysis.symbolic.terms import BLOCK, Term
from resync.semantics import operations as op
from resync.syntax.primitives import Arrival, Memory, Primitive, Result
from resync.syntax.ptx import Instruction, immediate, operand_number

# Of the loads and atomics that flags and locks are made of.
_WATCHING = {"acquire", "relaxed", "volatile", "cas", "exch"}
_MOVES = ("ld", "st", "ldmatrix", "stmatrix")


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
    if not run.is_strict and (agreed := _last_agreed(statement.instructions)) is not None:
        result = results[agreed] if len(results) == 1 else terms.symbol(1, results[agreed].likely)
    if any(each.primitive and each.primitive.writes for each in statement.instructions) and run.is_strict:
        memory.clobber_kept()
    for place in places:
        memory.store(place, result if len(places) == 1 else terms.blend([result]), node, run.frame)
    return result


def _last_agreed(listed: Sequence[Instruction]) -> int | None:
    """In `setp; vote; selp`, the inputs reach the output only through the instruction that threads agree on."""
    for index, each in reversed(list(enumerate(listed))):
        if each.primitive and each.primitive.result in (Result.AGREED, Result.BALLOT):
            return index
        if each.registers or any(operand_number(text) is not None for text in each.operands[1:]):
            break
    return None


def _instruction(run: Run, statement: op.Assembly, instruction: Instruction, numbered: Sequence[Term]) -> Term:
    row, terms, node = instruction.primitive, run.terms, statement.node
    if not row:
        return terms.blend(numbered, proven=1)
    if row.memory is Memory.FENCE:
        run.flow.emit(Fence(node, run.frame))
    elif row.writes or row.memory is Memory.READS:
        lend(run, node, None, row)
    if row.arrives in (Arrival.CONVERGED, Arrival.MASK):
        return _warp_instruction(run, statement, instruction, row, numbered)
    if row.memory in ASYNCHRONOUS:
        copy_step(run, node, row, next((_operand(run, each, numbered) for each in instruction.operands), None))
    elif row.arrives is Arrival.WARP:
        run.flow.emit(WarpCall(node, run.frame, row, width=WARP if _always_runs(statement, instruction) else None))
    elif row.arrives is not Arrival.NOBODY:
        _barrier_instruction(run, statement, instruction, row, numbered)
    if _WATCHING.intersection(instruction.opcode.split(".")):
        run.memory.watch(None, is_exchange=row.name == "atom")
    elif row.name in _MOVES and "release" not in instruction.opcode and not run.is_strict:
        _access(run, statement, instruction, row, numbered)
    if row.result is Result.AGREED:
        return terms.symbol(1, BLOCK)
    is_own = row.result is Result.OWN or row.memory is Memory.READS
    return _register(run, instruction) or terms.blend(
        numbered, 1 if is_own else BLOCK, 1 if row.name == "atom" else BLOCK
    )


def _access(
    run: Run, statement: op.Assembly, instruction: Instruction, row: Primitive, numbered: Sequence[Term]
) -> None:
    """A plain load or store of shared memory. Which lane gets a matrix's row is not followed."""
    addresses = [text for text in instruction.operands if text.startswith("[")]
    if len(addresses) != 1 or not _always_runs(statement, instruction):
        return
    cell = pointer_in(_operand(run, addresses[0], numbered))
    if cell and cell.region.space == "shared":
        stored = run.terms.symbol(1, 1) if row.writes else None
        is_matrix = row.arrives is Arrival.WARP
        run.flow.emit(Access(statement.node, run.frame, cell, stored, run.flow.rounds, is_scratch=is_matrix))


def _operand(run: Run, text: str, numbered: Sequence[Term]) -> Term:
    index, value = operand_number(text.strip("[] ")), immediate(text)
    if index is not None and index < len(numbered):
        return numbered[index]
    return run.terms.symbol(1, BLOCK) if value is None else run.terms.constant(value)


def _always_runs(statement: op.Assembly, instruction: Instruction) -> bool:
    """It has no predicate, and no branch leads around it."""
    return not instruction.is_predicated and not any(each.opcode.startswith("bra") for each in statement.instructions)


def _barrier_instruction(
    run: Run, statement: op.Assembly, instruction: Instruction, row: Primitive, numbered: Sequence[Term]
) -> None:
    operands = [_operand(run, each, numbered) for each in instruction.operands]
    if row.arrives is Arrival.SOME or not operands or not _always_runs(statement, instruction):
        run.flow.emit(Gap(statement.node, run.frame))
    elif statement.instructions[1:] and operands == [run.terms.zero] and row.arrives is Arrival.BLOCK:
        barrier(run, statement.node, "library")
    elif statement.instructions[1:]:
        run.flow.emit(CountedBarrier(statement.node, run.frame, operands[0].value, None))
    else:
        named_barrier(run, statement.node, row, operands[0].value, operands[1:])


def _warp_instruction(
    run: Run, statement: op.Assembly, instruction: Instruction, row: Primitive, numbered: Sequence[Term]
) -> Term:
    terms, last = run.terms, instruction.operands[-1] if instruction.operands else ""
    mask = _operand(run, last, numbered) if row.arrives is Arrival.MASK else None
    is_butterfly = row.result is Result.FROM_PARTNER and not run.is_strict
    operands = tuple(_operand(run, each, numbered) for each in instruction.operands[1:3]) if is_butterfly else ()
    call = WarpCall(statement.node, run.frame, row, mask, operands, _always_runs(statement, instruction))
    run.flow.emit(call)
    if operands and not statement.instructions[1:]:
        return warp_result(run, call)
    is_agreed = row.result in (Result.AGREED, Result.BALLOT, Result.FROM_LANE)
    if row.result is Result.OWN:
        return terms.symbol(1, 1)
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
