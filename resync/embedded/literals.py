"""String literals of Python, C++ and JSON, decoded."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from resync.embedded.layers import HoleNames, Layer, Piece

_UNICODE = r"u(?:[dD][89abAB][0-9a-fA-F]{2}\\u)?[0-9a-fA-F]{4}"  # with the other half of a surrogate pair
_ESCAPE = r"\\(?:\r?\n|" + _UNICODE + r"|x[0-9a-fA-F]{2}|[0-7]{1,3}|[\\'\"abfnrtv%s])"
_FIELD = r"\{\{|\}\}|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_SEAM = re.compile(r"""[\s\\,+<]*+""")


class Quoting(NamedTuple):
    opening: str  # with its prefix
    closing: str
    is_raw: bool = False
    has_fields: bool = False  # an f-string
    also_escapes: str = ""  # the `/` of JSON, or the `?` of C++

    def escape(self, text: str) -> str:
        if self.has_fields:
            text = text.replace("{", "{{").replace("}", "}}")
        if self.is_raw:
            return text
        text = text.replace("\\", "\\\\")
        if len(self.closing) > 1:
            return text
        return text.translate(str.maketrans({self.closing: "\\" + self.closing, "\n": "\\n", "\r": "\\r", "\t": "\\t"}))

    @property
    def specials(self) -> re.Pattern[str]:
        patterns = [_ESCAPE % self.also_escapes] * (not self.is_raw) + [_FIELD] * self.has_fields
        return re.compile("|".join(patterns) or r"\A(?!)")


class Literal(NamedTuple):
    start: int  # of what is between the quotes
    end: int
    quoting: Quoting
    follows_hole: bool = False  # as the second literal in `"a" + name + "b"`


class String(NamedTuple):
    """Literals that the host joins into one text."""

    literals: Sequence[Literal]
    is_percent_format: bool = False  # the host is seen to apply `%` to it

    @property
    def start(self) -> int:
        return self.literals[0].start

    @property
    def end(self) -> int:
        return self.literals[-1].end


def decode(outer: str, literals: Sequence[Literal]) -> Layer:
    pieces: list[Piece] = []
    names = HoleNames()
    for before, literal in zip([None, *literals], literals, strict=False):
        if before:
            seam = outer[before.end + len(before.quoting.closing) : literal.start - len(literal.quoting.opening)]
            if literal.follows_hole:
                pieces.append(Piece(before.end, literal.start, names(seam.strip(), "(" in seam), before.quoting))
            elif before.quoting == literal.quoting and _SEAM.fullmatch(seam):
                _extend_line_end(pieces, before.end, literal.start)
        for piece in _pieces(outer, literal, names):
            if piece.text:
                pieces.append(piece)
            elif piece.start < piece.end:
                _extend_line_end(pieces, piece.start, piece.end)
    return Layer(outer, pieces)


def _extend_line_end(pieces: list[Piece], start: int, end: int) -> None:
    """Where the host starts a new line after each `\\n`, that is how it spells a line's end."""
    if pieces and (last := pieces[-1]).text == "\n" and not last.is_verbatim and last.end == start:
        pieces[-1] = last._replace(end=end)


def _pieces(outer: str, literal: Literal, names: HoleNames) -> Iterator[Piece]:
    position, quoting = literal.start, literal.quoting
    for match in quoting.specials.finditer(outer, literal.start, literal.end):
        yield Piece(position, match.start(), outer[position : match.start()], quoting, True)
        if (written := match[0]) in ("{{", "}}"):
            text = written[0]
        else:  # a call may give another value each time
            text = names(written, "(" in written) if written[0] == "{" else _unescaped(written[1:])
        yield Piece(*match.span(), text, quoting)
        position = match.end()
    yield Piece(position, literal.end, outer[position : literal.end], quoting, True)


def _unescaped(code: str) -> str:
    if code[0] == "u":
        character: str = json.loads(f'"\\{code}"')
        return character.encode(errors="replace").decode("latin-1")
    if code[0] == "x" or code[0].isdigit():
        return chr((int(code[1:], 16) if code[0] == "x" else int(code, 8)) % 256)
    return "" if code.endswith("\n") else _CONTROLS.get(code, code)
