"""The value of a `#if` condition."""

from __future__ import annotations

import re
from collections.abc import Mapping

from resync.syntax.arithmetic import BINARY, PRECEDENCE, UNARY
from resync.syntax.lexing import TOKEN, closing, integer
from resync.syntax.limits import Unreadable
from resync.syntax.macros import Macro, expand_text

_DEFINED = re.compile(r"\bdefined\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_UNKNOWN_CALL = re.compile(r"\b[A-Za-z_]\w*\s*\(")


def holds(condition: str, macros: Mapping[str, Macro]) -> bool:
    """A condition that makes no sense is false, as is an unknown name."""

    def resolve_defined(text: str) -> str:
        return _DEFINED.sub(lambda match: str(int((match[1] or match[2]) in macros)), text)

    try:
        text = resolve_defined(expand_text(resolve_defined(condition), lambda name, _: macros.get(name)))
        while call := _UNKNOWN_CALL.search(text):
            text = f"{text[: call.start()]}0{text[closing(text, call.end() - 1) + 1 :]}"
        return bool(_conditional([match[0] for match in TOKEN.finditer(text)][::-1]))
    except (IndexError, RecursionError, Unreadable):
        return False


def _conditional(tokens: list[str]) -> int:
    test = _binary(tokens, 0)
    if tokens[-1:] != ["?"]:
        return test
    tokens.pop()
    first = _conditional(tokens)
    tokens.pop()
    second = _conditional(tokens)
    return first if test else second


def _binary(tokens: list[str], floor: int) -> int:
    left = _operand(tokens)
    while tokens and PRECEDENCE.get(tokens[-1], 0) > floor:
        operator = tokens.pop()
        left = BINARY[operator](left, _binary(tokens, PRECEDENCE[operator]))
    return left


def _operand(tokens: list[str]) -> int:
    token = tokens.pop()
    if token in UNARY:
        return UNARY[token](_operand(tokens))
    if token == "(":
        value = _conditional(tokens)
        tokens.pop()
        return value
    return integer(token) or int(token == "true")
