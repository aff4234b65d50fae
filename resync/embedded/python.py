"""The strings of a Python or Cython file, found by Python's tokenizer."""

from __future__ import annotations

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from resync.embedded.literals import Literal, Quoting, String
from resync.syntax.lexing import BOM
from resync.syntax.limits import Unreadable

_OPENING = re.compile(r"""(\w*)("{3}|'{3}|"|')""")
_STATEMENT_EDGES = (tokenize.NEWLINE, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)
_BRACKETS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_NOT_AN_OPERAND = {"if", "else", "for", "in", "and", "or", "lambda"}


class _Token(NamedTuple):
    kind: int
    text: str
    start: int


def strings_in(source: str) -> Iterator[String]:
    """All that may be handed to a compiler: not a docstring, and not what is searched for or compared."""
    edge = _Token(tokenize.NEWLINE, "", 0)
    tokens = [edge, edge, edge, *_tokens(source), edge, edge]
    formatted = {before.text for before, token in pairwise(tokens) if token.text in ("%", "%=")}
    position = 0
    while position < len(tokens):
        if tokens[position].kind != tokenize.STRING:
            position += 1
            continue
        literals, end = _joined(tokens, position)
        before, after = tokens[position - 1], tokens[end]
        is_docstring = before.kind in _STATEMENT_EDGES and after.kind in _STATEMENT_EDGES
        if not is_docstring and after.text not in ("in", "not", "==", "!="):
            yield String(literals, _takes_percent(tokens, end) or _assigned_name(tokens, position) in formatted)
        position = end


def parses(source: bytes) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
    return True


def _tokens(source: str) -> Iterator[_Token]:
    """Each f-string is one token, as it was before Python 3.12."""
    # A form feed takes no room in an indentation.
    plain = re.sub("[\x80-\xff]", "_", "\f" * len(BOM) + source[len(BOM) :] if source.startswith(BOM) else source)
    lines = io.StringIO(plain, newline="\n").readlines()
    starts = [0, *accumulate(map(len, lines)), len(plain)]
    opened: list[int] = []
    try:
        for token in tokenize.generate_tokens(iter(lines).__next__):
            start, end = starts[token.start[0] - 1] + token.start[1], starts[token.end[0] - 1] + token.end[1]
            name, kind = tokenize.tok_name[token.type], token.type
            if name.endswith("STRING_START"):
                opened.append(start)
            elif name.endswith("STRING_END"):
                start, kind = opened.pop(), tokenize.STRING
            if not opened and kind not in (tokenize.COMMENT, tokenize.NL):
                yield _Token(kind, plain[start:end], start)
    except (tokenize.TokenError, SyntaxError) as error:
        raise Unreadable(f"it is not valid Python: {error.args[0]}") from error


def _joined(tokens: list[_Token], position: int) -> tuple[list[Literal], int]:
    """The literals that stand side by side, or that `+` or `+=` joins, and where they end."""
    literals, follows_hole = [], False
    variable = _variable_set_by(tokens, position)
    while True:
        while tokens[position].kind == tokenize.STRING:
            literals.append(_literal(tokens[position], follows_hole))
            position, follows_hole = position + 1, False
        if following := _next_summand(tokens, position):
            position, follows_hole = following, following > position + 1
        elif _is_appended_to(variable, tokens, position):
            position += 3
        else:
            return literals, position


def _variable_set_by(tokens: list[_Token], position: int) -> str | None:
    """In a statement that has its line to itself."""
    edge, name, operator = tokens[position - 3 : position]
    return name.text if edge.kind in _STATEMENT_EDGES and operator.text in ("=", "+=") else None


def _is_appended_to(variable: str | None, tokens: list[_Token], position: int) -> bool:
    """The very next statement is `variable += "literal"`."""
    following = tokens[position : position + 5]
    kinds = [tokenize.NEWLINE, tokenize.NAME, tokenize.OP, tokenize.STRING, tokenize.NEWLINE]
    return [each.kind for each in following] == kinds and (following[1].text, following[2].text) == (variable, "+=")


def _next_summand(tokens: list[_Token], position: int) -> int | None:
    """The next literal of a sum, unless that is formatted on its own."""
    if tokens[position].text != "+":
        return None
    depth = 0
    for index in range(position + 1, len(tokens)):
        token = tokens[index]
        if not depth and token.kind == tokenize.STRING and tokens[index - 1].text == "+":
            end = next(at for at in range(index, len(tokens)) if tokens[at].kind != tokenize.STRING)
            return None if tokens[end].text in ("%", ".", "*", "[") else index
        depth += _BRACKETS.get(token.text, 0)
        is_operand = token.kind in (tokenize.NAME, tokenize.NUMBER) and token.text not in _NOT_AN_OPERAND
        if depth < 0 or not (depth or is_operand or token.text in (*_BRACKETS, ".", "+")):
            break
    return None


def _literal(token: _Token, follows_hole: bool) -> Literal:
    opening = _OPENING.match(token.text)
    assert opening
    prefix, quote = opening[1].lower(), opening[2]
    quoting = Quoting(opening[0], quote, is_raw="r" in prefix, has_fields="f" in prefix or "t" in prefix)
    return Literal(token.start + opening.end(), token.start + len(token.text) - len(quote), quoting, follows_hole)


def _takes_percent(tokens: list[_Token], position: int) -> bool:
    while tokens[position].text == ")":
        position += 1
    return tokens[position].text == "%"


def _assigned_name(tokens: list[_Token], position: int) -> str | None:
    position -= tokens[position - 1].text == "("
    return tokens[position - 2].text if tokens[position - 1].text == "=" else None
