"""What a launcher has rounded or checked, which spares a kernel findings, and what it has left ragged."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import gcd

from resync.analysis.symbolic.lanes import least_of
from resync.analysis.symbolic.multiples import Divisors, alignment, seems_multiple
from resync.analysis.symbolic.places import Load
from resync.analysis.symbolic.records import Field, Record
from resync.analysis.symbolic.terms import Parameter, Term
from resync.model.functions import Function
from resync.model.nodes import Assign, Binary, Call, Evaluate, If, statement_of

_ROUNDED = 8  # the least factor that shows a number was rounded, and not just scaled


def remainder_tests(host: Function, launch: Call) -> Iterator[Binary]:
    """Each `a % b` or `a & (b - 1)` that an assertion or an early way out tests ahead of a launch."""
    for node in host.body.find(Binary):
        if node.operator in ("%", "&") and node.end < launch.start and not statement_of(node).contains(launch):
            holder = statement_of(node)
            is_check = isinstance(holder, (Evaluate, If)) and not holder.find(Assign)
            if is_check and not any(call.launch for call in holder.find(Call)):
                yield node


def divisors_of(argument: Term, width: Term) -> Divisors:
    if isinstance(argument, Record):
        return Divisors(fields=tuple((name, divisors_of(value, width)) for name, value in argument.fields.items()))
    is_whole = not argument.known or width.value is not None
    return Divisors(alignment(argument, guess=True), is_whole and seems_multiple(argument, width))


def common_divisors(launches: Sequence[Sequence[Divisors]]) -> list[Divisors]:
    """Of each argument, in all launches."""
    return [_in_common(column) for column in zip(*launches, strict=False)]


def _in_common(column: Sequence[Divisors]) -> Divisors:
    parts = [dict(each.fields) for each in column]
    fields = tuple((name, _in_common([each.get(name, Divisors()) for each in parts])) for name in parts[0])
    return Divisors(gcd(*(each.number for each in column)), all(each.block_width for each in column), fields)


def follows_data(width: Term) -> bool:
    """As `min(columns, 1024)` does, with nothing to round it up to whole warps."""
    sides = least_of(width)
    is_rounded = any(alignment(side, guess=True) >= _ROUNDED for side in sides if side.value is None)
    return any(isinstance(side, (Parameter, Load, Field)) for side in sides) and not is_rounded
