"""The holes that `%`, `.format`, `string.Template`, CMake, Jinja and Mako fill in."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from resync.embedded.layers import HOLE, HoleNames, Layer, Piece
from resync.syntax.lexing import IDENTIFIER, LITERAL, blank_comments
from resync.syntax.vocabulary import SYNCHRONIZES

_FIELD = re.compile(r"""\{\{|\}\}|\{[\w.\[\]'"]*+(?:![rsa])?(?::[^{}\n;]*+)?\}""")
_CONVERSION = re.compile(r"%%|%(?:\(\w+\))?[-+#0]*+[\d*]*+(?:\.[\d*]*+)?(?:ll|[hlLz])?[diouxXeEfFgGcrs]")
_PLACEHOLDER = re.compile(
    r"\$\$|\$\w+|\$\{[^{}]*+\}|@\w+@"
    r"""|\{\{[-+]?\s*+[\w("'](?:[^{},;()]|\((?:[^{};()]|\([^{};()]*+\))*+\))*+\}\}"""
    r"|(?P<inline>\{%[-+]?\s*+if\b(?:(?!\{%[-+]?\s*+(?:end)?if\b).){0,2000}+\{%[-+]?\s*+endif[\s+-]*+%\})"
    r"|(?P<tag>\{%[-+]?\s*+(?P<keyword>\w++)(?:[^%]|%(?![}])){0,2000}+%\}|\{#(?=[\s-])(?:[^#]|#(?![}])){0,5000}+#\}"
    r"|(?m:^[ \t]*+%[ \t]*+(?P<mako>if|elif|else|for|end(?:if|for))\b[^\r\n]*+))"
)
_UPDATE = re.compile(rf"(?<=\] ){HOLE.pattern}(?==[^=])")  # `cells[i] ${op}= value`
_DIRECTIVES = {"if": "#if {}", "elif": "#elif {}", "else": "#else // {}", "endif": "#endif // {}"}


class Doubling(NamedTuple):
    """Escaping by writing a character twice."""

    characters: str = ""

    def escape(self, text: str) -> str:
        return text.translate({ord(each): each * 2 for each in self.characters})


def unfilled(text: str, is_string: bool, is_percent_format: bool = False) -> Iterator[Layer]:
    """A layer for each time that the text is filled in. Its own spelling shows how, wherever that is done."""
    while is_string and _is_brace_format(text):
        yield (layer := _layer(text, _FIELD, Doubling("{}"), _field))
        text = layer.text
    if is_string and "%" not in _CONVERSION.sub("", text) and (is_percent_format or _has_conversion(text)):
        yield (layer := _layer(text, _CONVERSION, Doubling("%"), _conversion))
        text = layer.text
    if _PLACEHOLDER.search(text):
        yield (layer := _layer(text, _PLACEHOLDER, Doubling(), _placeholders(text)))
        text = layer.text
    if _UPDATE.search(text):
        yield _layer(text, _UPDATE, Doubling(), lambda match, _: f"/*{match[0]}=*/+")


def excerpt(text: str, start: int, prefix: str = "") -> Layer:
    """The text from an offset on, behind some that is not the host's."""
    return Layer(
        text, [Piece(start, start, prefix, Doubling()), Piece(start, len(text), text[start:], Doubling(), True)]
    )


def _layer(
    text: str, marks: re.Pattern[str], escaping: Doubling, read: Callable[[re.Match[str], HoleNames], str]
) -> Layer:
    pieces, position, names = [], 0, HoleNames()
    for match in marks.finditer(text):
        pieces.append(Piece(position, match.start(), text[position : match.start()], escaping, True))
        pieces.append(Piece(*match.span(), read(match, names), escaping))
        position = match.end()
    return Layer(text, [*pieces, Piece(position, len(text), text[position:], escaping, True)])


def _is_brace_format(text: str) -> bool:
    """Every brace of the code is doubled."""
    return bool(re.search(r"\{\{(?![^{};]*+\}\})", text)) and not re.search("[{}]", _FIELD.sub("", text))


def _field(match: re.Match[str], names: HoleNames) -> str:
    return match[0][0] if match[0] in ("{{", "}}") else names(match[0], is_ordered=match[0][1] in "}:!")


def _has_conversion(text: str) -> bool:
    """Some `%` cannot be C's remainder: it has no left operand, or its right one is declared nowhere."""
    code = re.sub(LITERAL, '""', blank_comments(text))
    declared = set(re.findall(r"(?<![\w%])\w+", code))
    for match in _CONVERSION.finditer(code):
        before, operand = code[max(match.start() - 200, 0) : match.start()], IDENTIFIER.match(code, match.start() + 1)
        if match[0] == "%%" or match[0][1] == "(" or not re.match(r"[\w)\]]", before.rstrip()[-1:]):
            return True
        if operand and operand[0] not in declared:
            return True
    return False


def _conversion(match: re.Match[str], names: HoleNames) -> str:
    return "%" if match[0] == "%%" else names(match[0], is_ordered=match[0][1] != "(")


def _placeholders(text: str) -> Callable[[re.Match[str], HoleNames], str]:
    """A template's `if` reads as `#if` on an unknown macro, provided that each such tag has a line to itself."""
    tags = [match for match in _PLACEHOLDER.finditer(text) if match["tag"]]
    choices = [match for match in tags if (match["keyword"] or match["mako"]) in _DIRECTIVES]
    are_directives = all(map(_stands_alone, choices))

    def read(match: re.Match[str], names: HoleNames) -> str:
        if match["inline"] and SYNCHRONIZES.search(match[0]):
            return f"__sync{names(match[0])}"  # reported as a barrier that a hole hides
        if not match["tag"]:
            return names(match[0])
        keyword = match["keyword"] or match["mako"]
        if keyword is None:
            return f"/* {names(match[0])} */"
        form = _DIRECTIVES[keyword] if are_directives and keyword in _DIRECTIVES else "/*{}*/"
        return form.format(names(match[0], is_ordered=True))

    return read


def _stands_alone(match: re.Match[str]) -> bool:
    text = match.string
    before, after = text[text.rfind("\n", 0, match.start()) + 1 : match.start()], text[match.end() :].partition("\n")[0]
    return not before.strip() and not after.strip()
