"""The variables that a loop steps by one fixed amount in every round."""

from __future__ import annotations

from resync.model.nodes import Assign, Evaluate, Jump, Loop, Name, Node, Variable, comma_operands, statements_in
from resync.semantics import operations as op
from resync.semantics.code import Code, walk
from resync.semantics.effects import Depth
from resync.semantics.escape import changes_of, full_expression
from resync.semantics.types import as_number
from resync.syntax.primitives import Result

_PLAIN = (op.Constant, op.Builtin, op.Arithmetic, op.Convert, op.Read, op.Local, op.Field, op.Presumed)


def counters(code: Code, loop: Loop) -> dict[Variable, op.Write]:
    if (counters, loop) not in code.known:
        updates: list[Node] = [*comma_operands(loop.step)]
        if not any(jump.kind == "continue" and jump.target is loop for jump in loop.body.find(Jump)):
            updates += [each.expression for each in statements_in(loop.body) if isinstance(each, Evaluate)]
        writes = (each.guess if isinstance(each, op.Presumed) else each for each in map(code.meaning, updates))
        steps = (each for each in writes if isinstance(each, op.Write) and each.operator in ("+", "-"))
        code.known[counters, loop] = {v: step for step in steps if (v := _counter(code, loop, step))}
    found: dict[Variable, op.Write] = code.known[counters, loop]
    return found


def _counter(code: Code, loop: Loop, step: op.Write) -> Variable | None:
    numbers = [as_number(each.type) for each in (step.place, step.value)]
    if not isinstance(step.place, op.Local) or any(each and each.is_floating for each in numbers):
        return None
    variable, whole = step.place.variable, full_expression(code, step.node)
    if _is_made_in(loop, variable) or not whole or _changes_in(code, loop, variable) != [whole]:
        return None
    parts = walk(step.value)
    is_once = (
        sum(isinstance(each, op.Write) and getattr(each.place, "variable", None) is variable for each in walk(whole))
        == 1
    )
    if not is_once or not all(map(_is_plain, parts)):
        return None
    read = (each.variable for each in parts if isinstance(each, op.Local))
    is_fixed = all(
        not _is_made_in(loop, each) and (each.type.const or _changes_in(code, loop, each) == []) for each in read
    )
    return variable if is_fixed else None


def _is_plain(part: op.Operation) -> bool:
    return part.primitive.result is Result.SIZE if isinstance(part, op.PrimitiveCall) else isinstance(part, _PLAIN)


def _is_made_in(loop: Loop, variable: Variable) -> bool:
    return loop.body.contains(variable) or (loop.element is not None and variable in loop.element.variables)


def _changes_in(code: Code, loop: Loop, variable: Variable) -> list[op.Operation] | None:
    """In its rounds."""
    changes = changes_of(code, variable, Depth.TRUSTING, loop)
    return changes and [each for each in changes if not (loop.setup and loop.setup in each.node.ancestors())]


def written_by_name(code: Code, loop: Loop) -> list[Variable]:
    """The outer locals that its rounds plainly assign. It may change others too."""
    if (written_by_name, loop) not in code.known:
        parts = (part for part in loop.children() if part is not loop.setup)
        targets = (each.target for part in parts for each in part.find(Assign))
        named = (each.variable for each in targets if isinstance(each, Name) and each.variable)
        code.known[written_by_name, loop] = [
            v
            for v in dict.fromkeys(named)
            if not _is_made_in(loop, v) and v.storage in ("local", "parameter") and not v.type.is_reference
        ]
    found: list[Variable] = code.known[written_by_name, loop]
    return found
