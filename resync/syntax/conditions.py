"""The value of a `#if` condition."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from resync.syntax.arithmetic import BINARY, PRECEDENCE, UNARY
from resync.syntax.expander import expand_text
from resync.syntax.lexing import TOKEN, integer
from resync.syntax.limits import Unreadable
from resync.syntax.macros import Macro
from resync.syntax.vocabulary import SPELLED_OUT

_DEFINED = re.compile(r"\bdefined\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_HAS_INCLUDE = re.compile(r'\b__has_include(?:_next)?\s*\(\s*("[^"]*"|<[^<>]*>)\s*\)')
_HALF_RANGE = 2**64  # wide enough for both signed and unsigned 64-bit values


def holds(condition: str, macros: Mapping[str, Macro], has_include: Callable[[str], bool]) -> bool:
    """A condition that makes no sense is false, as is an unknown name."""

    def resolve_queries(text: str) -> str:
        text = _HAS_INCLUDE.sub(lambda match: str(int(has_include(match[1]))), text)
        return _DEFINED.sub(lambda match: str(int((match[1] or match[2]) in macros)), text)

    try:
        text = resolve_queries(expand_text(resolve_queries(condition), macros))
        return bool(_conditional([SPELLED_OUT.get(match[0], match[0]) for match in TOKEN.finditer(text)][::-1]))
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
        left = (left + _HALF_RANGE) % (2 * _HALF_RANGE) - _HALF_RANGE
    return left


def _operand(tokens: list[str]) -> int:
    token = tokens.pop()
    if token in UNARY:
        return UNARY[token](_operand(tokens))
    if token == "(":
        value = _conditional(tokens)
        tokens.pop()
        return value
    if tokens[-1:] == ["("]:  # `__has_feature(...)` and the like
        _skip_arguments(tokens)
    if len(token) == 3 and token[0] == "'":
        return ord(token[1])
    return integer(token) or int(token == "true")


def _skip_arguments(tokens: list[str]) -> None:
    tokens.pop()
    depth = 1
    while depth:
        token = tokens.pop()
        depth += (token == "(") - (token == ")")
