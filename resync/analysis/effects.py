"""What a piece of code may change, judged from its form alone."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from resync.model.names import is_scalar
from resync.model.nodes import (
    Asm,
    Assign,
    Binary,
    Braces,
    Call,
    Evaluate,
    Expr,
    Index,
    Jump,
    Lambda,
    Loop,
    Member,
    Name,
    Node,
    Opaque,
    Unary,
    Variable,
    root_variable,
    root_variables,
    statements_in,
)
from resync.syntax.vocabulary import BARRIERS, LEGACY, MASKED, PURE, VECTOR_BYTES


def is_builtin(call: Call) -> bool:
    """A function of CUDA's that takes its arguments by value."""
    name = call.name
    return isinstance(call.callee, Name) and (
        name in LEGACY or name in MASKED or name in BARRIERS or name.startswith("atomic") or bool(PURE.fullmatch(name))
    )


def _targets(node: Node) -> list[Expr]:
    """What it assigns to. A loop's own set-up does not count."""
    parts = [part for part in node.children() if part is not node.setup] if isinstance(node, Loop) else [node]
    return [
        t
        for part in parts
        for n in part.walk()
        for t in ([n.target] if isinstance(n, Assign) else n.outputs if isinstance(n, Asm) else ())
    ]


@lru_cache(maxsize=4096)
def assigned_variables(node: Node) -> frozenset[Variable]:
    """The locals that it may assign by name, in whole or in part."""
    return frozenset(variable for target in _targets(node) for variable in root_variables(target))


@lru_cache(maxsize=4096)
def reassigned_variables(node: Node) -> tuple[Variable, ...]:
    """Those whose own value it assigns. `cells[i] = 0` leaves `cells` as it was, and `args.out[i] = 0` may `args`."""
    direct = (target for target in _targets(node) if not target.find(Index))
    return tuple(dict.fromkeys(filter(None, map(root_variable, direct))))


def exposed_variables(node: Node) -> Iterator[Variable]:
    """The locals that it may change some other way: through an address, a reference or a call."""
    for each in node.walk():
        places: list[Expr] = []
        if isinstance(each, Unary) and each.operator == "&":
            places = [each.operand]
        elif isinstance(each, Variable) and each.value and (each.type.reference and not each.type.const):
            places = [each.value]
        elif isinstance(each, Call) and not is_builtin(each):
            places = [*each.arguments, each.callee]
        elif isinstance(each, Braces) and _may_construct(each):
            places = each.items
        elif isinstance(each, Opaque):
            places = each.mentions
        elif isinstance(each, Evaluate):
            places = streamed(each)
        elif isinstance(each, Lambda):
            yield from assigned_variables(each)
        for variable in chain.from_iterable(map(root_variables, places)):
            if not (variable.type.const and not variable.type.pointers):
                yield variable


def _may_construct(listed: Braces) -> bool:
    type_ = listed.builds
    return type_ is not None and type_.is_value and not is_scalar(type_) and type_.name not in VECTOR_BYTES


def streamed(statement: Evaluate) -> list[Expr]:
    """What `in >> a >> b;` or `out << a;` writes to. A shift whose result is dropped is an overloaded one."""
    found, node = [], statement.expression
    while isinstance(node, Binary) and node.operator in ("<<", ">>"):
        found += [node.left, node.right] if node.operator == ">>" else [node.left]
        node = node.left
    return found


def is_pure(node: Node) -> bool:
    """Evaluating it twice, or not at all, changes nothing."""
    return not any(
        isinstance(each, (Assign, Asm, Opaque, Lambda)) or (isinstance(each, Call) and not PURE.fullmatch(each.name))
        for each in node.walk()
    )


def reads_memory(node: Node) -> bool:
    for each in node.walk():
        if (
            isinstance(each, Index)
            or (isinstance(each, Unary) and each.operator == "*")
            or (isinstance(each, Member) and each.arrow)
        ):
            return True
        if isinstance(each, Call) and each.name == "__ldg":
            return True
        if isinstance(each, Name) and each.variable:
            variable = each.variable
            if (variable.storage in ("shared", "static") and not variable.type.is_array) or variable.type.reference:
                return True
    return False


def variables_read(node: Node) -> set[Variable]:
    return {name.variable for name in node.find(Name) if name.variable}


def comma_operands(node: Expr | None) -> list[Expr]:
    if isinstance(node, Binary) and node.operator == ",":
        return [*comma_operands(node.left), *comma_operands(node.right)]
    return [node] if node else []


@lru_cache(maxsize=4096)
def counters(loop: Loop) -> dict[Variable, Assign]:
    """The variables that step by one fixed amount in every round, each with its update."""
    updates = comma_operands(loop.step)
    if not any(jump.kind == "continue" and jump.target is loop for jump in loop.body.find(Jump)):
        updates += [s.expression for s in statements_in(loop.body) if isinstance(s, Evaluate)]
    changed, found = assigned_variables(loop), {}
    for update in updates:
        if isinstance(update, Assign) and update.operator in ("+", "-") and isinstance(update.target, Name):
            variable, step = update.target.variable, update.value
            if not variable or loop.body.contains(variable) or variable.storage not in ("local", "parameter"):
                continue
            if step and not (
                is_pure(step)
                and not reads_memory(step)
                and not any(v in changed or loop.body.contains(v) for v in variables_read(step))
            ):
                continue
            others = (
                use
                for use in variable.uses
                if loop.contains(use) and use is not update.target and not (loop.setup and loop.setup.contains(use))
            )
            if not any(
                (isinstance(p := use.parent, Assign) and p.target is use)
                or (isinstance(p, Asm) and use in p.outputs)
                or (isinstance(p, Unary) and p.operator == "&")
                for use in others
            ):
                found[variable] = update
    return found
