"""C's integer operators. Each is total: what C leaves undefined gives 0."""

from __future__ import annotations

import operator
from collections.abc import Callable


def _divide(a: int, b: int) -> int:
    return b and (a // b if (a < 0) == (b < 0) else -(-a // b))


BINARY: dict[str, Callable[[int, int], int]] = {
    "*": operator.mul,
    "/": _divide,
    "%": lambda a, b: b and a - _divide(a, b) * b,
    "+": operator.add,
    "-": operator.sub,
    "<<": lambda a, b: a << b if 0 <= b < 64 else 0,
    ">>": lambda a, b: a >> b if b >= 0 else 0,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&": operator.and_,
    "^": operator.xor,
    "|": operator.or_,
    "&&": lambda a, b: bool(a and b),
    "||": lambda a, b: bool(a or b),
}
UNARY: dict[str, Callable[[int], int]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "!": operator.not_,
}

_LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"]
PRECEDENCE = {name: level for level, names in enumerate(_LEVELS, 1) for name in names.split()}
