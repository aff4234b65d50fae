"""The strings of a C++ file."""

from __future__ import annotations

import re
from collections.abc import Iterator

from resync.embedded.literals import Literal, Quoting, String
from resync.syntax.lexing import LITERAL, blank_comments

_LITERAL = re.compile(LITERAL)
_PREFIX = re.compile(r"(?<!\w)(?:u8|[LuU])?R?\Z")
_SIDE_BY_SIDE = re.compile(r"(?:\s|\\\r?\n)*+(?:(?:\+|<<)\s*+)?")
_OPERAND = r"(?:[\w:.\s]|->|\((?:[^();]|\([^();]*+\))*+\)|\[[^\];]*+\])++"
_AROUND_HOLE = re.compile(rf"\s*+(?:(?:(?:\+|<<)(?!\s*+\Z){_OPERAND})++(?:\+|<<)|\w++(?:\([^();]*+\))?)\s*+")


def strings_in(source: str) -> Iterator[String]:
    code = blank_comments(source)
    literals: list[Literal] = []
    position = 0
    for match in _LITERAL.finditer(code):
        if match[0][0] != '"' or len(match[0]) < 2:
            continue
        found = _PREFIX.search(code, max(match.start() - 3, 0), match.start())
        prefix = found[0] if found else ""
        if (fence := match["fence"]) is None:
            quoting = Quoting(f'{prefix}"', '"', also_escapes="?")
        else:
            quoting = Quoting(f'{prefix}"{fence}(', f'){fence}"', is_raw=True)
        start = match.start() - len(prefix)
        is_adjacent = bool(_SIDE_BY_SIDE.fullmatch(code, position, start))
        if literals and not is_adjacent and not _AROUND_HOLE.fullmatch(code, position, start):
            yield String(literals)
            literals = []
        content = start + len(quoting.opening), match.end() - len(quoting.closing)
        literals.append(Literal(content[0], max(content), quoting, bool(literals) and not is_adjacent))
        position = match.end()
    if literals:
        yield String(literals)
