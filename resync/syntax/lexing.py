"""Comments, tokens and brackets. Each function takes linear time, whatever is left unclosed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache

BOM = "\xef\xbb\xbf"

# Every branch of a pattern that scans whole files starts with a plain character, so that `re` can skip to the next.
_RAW_STRING = r'"(?<=R")(?P<fence>[^\s()\\"]{0,16})\((?s:.*?)(?:\)(?P=fence)"|\Z)'
_STRING = r'"(?:[^"\\\n]++|\\\r?[\s\S])*+"?'
_CHARACTER = r"'(?:\\.\w{0,8}|[^'\\\n])'"
LITERAL = f"{_RAW_STRING}|{_STRING}|{_CHARACTER}"

IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*", re.ASCII)
TOKEN = re.compile(
    rf"""(?:(?:u8|[LuU])?R?(?=["']))?(?:{LITERAL})|[A-Za-z_]\w*|\.?\d(?:[eEpP][-+]|[\w.'])*"""
    r"|<<<|>>>|<<=|>>=|\.\.\.|##|::|->|\+\+|--|<<|>>|&&|\|\||[-+*/%&|^<>=!]=|[^\s\\]",
    re.ASCII,
)
_COMMENT_OR_LITERAL = re.compile(
    rf"//[^\n]*+(?:(?:(?<=\\)|(?<=\\\r))\n[^\n]*+)*+|/\*[^*]*+(?:\*(?!/)[^*]*+)*+(?:\*/)?|{LITERAL}"
)
_NESTING = re.compile(rf"{LITERAL}|->|<<|<=|>=|<|>|,|\(|\)|\[|\]|\{{|\}}")
_DEPTH_CHANGE = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_CLOSERS = {"(": ")", "{": "}", "[": "]"}
_ONLY_WORDS = bytes(byte if bytes([byte]).isalnum() or byte == ord("_") else ord(" ") for byte in range(256))


def words_in(text: str) -> frozenset[str]:
    """The names and numbers in a text. This is several times faster than a pattern."""
    return frozenset(text.encode("latin-1", "replace").translate(_ONLY_WORDS).decode().split())


def comments(text: str) -> list[re.Match[str]]:
    return [match for match in _COMMENT_OR_LITERAL.finditer(text) if match[0][0] == "/"]


def long_strings(code: str) -> list[tuple[int, int]]:
    """The insides of the literals that run over several lines, in text whose comments are blanked."""
    literals = _COMMENT_OR_LITERAL.finditer(code) if 'R"' in code or "\\n\\" in code else ()
    fences = ((match, 1 if match["fence"] is None else len(match["fence"]) + 2) for match in literals)
    return [(match.start() + fence, match.end() - fence) for match, fence in fences if "\n" in match[0]]


def blank_comments(text: str) -> str:
    """Spaces in place of comments and a byte order mark."""
    mark = [(0, len(BOM))] if text.startswith(BOM) else []
    return blank_all(text, [*mark, *(comment.span() for comment in comments(text))])


def only_code(text: str) -> str:
    """Without its comments and literals. Offsets are not kept."""
    return _COMMENT_OR_LITERAL.sub(" ", text)


def blank(text: str, start: int, end: int) -> str:
    return blank_all(text, [(start, end)])


def blank_all(text: str, ranges: Iterable[tuple[int, int]]) -> str:
    """Spaces in place of some ranges, which are in order and do not overlap."""
    pieces, position = [], 0
    for start, end in ranges:
        end = min(end, len(text))
        pieces += [text[position:start], " " * (end - start)]
        position = end
    return "".join([*pieces, text[position:]])


@cache
def _brackets(opener: str) -> re.Pattern[str]:
    return re.compile(rf"\{opener}|\{_CLOSERS[opener]}|{LITERAL}")


def closing(text: str, opening: int, end: int | None = None) -> int:
    """The index of the bracket that closes the one at `opening` before `end`, or the text's length."""
    opener, depth = text[opening], 0
    for match in _brackets(opener).finditer(text, opening, end or len(text)):
        if match[0] == opener:
            depth += 1
        elif match[0] == _CLOSERS[opener]:
            depth -= 1
            if not depth:
                return match.start()
    return len(text)


def braces(text: str, start: int, end: int) -> Iterator[tuple[int, bool]]:
    """Where each brace outside a literal is, and whether it opens."""
    for match in _brackets("{").finditer(text, start, end):
        if (token := match[0]) in ("{", "}"):
            yield match.start(), token == "{"


def closing_angle(text: str, opening: int) -> int:
    """Like `closing`, for a template's list, where a comparison may stand in parentheses."""
    angles = others = 0
    for match in _NESTING.finditer(text, opening):
        token = match[0]
        others += _DEPTH_CHANGE.get(token, 0)
        if not others:
            angles += (token == "<") - (token[0] == ">")
            if not angles:
                return match.start()
    return len(text)


def angle_lists(text: str) -> Iterator[tuple[int, int]]:
    """The range of each outermost `<...>`, with its brackets."""
    end = 0
    while (start := text.find("<", end)) >= 0:
        end = closing_angle(text, start) + 1
        yield start, end


def without_word(text: str, word: str) -> str:
    """Less a word and the space behind it, except within brackets or a template's list."""
    pieces, position = [], 0
    while match := re.compile(rf"[<(\[]|\b{word}\b\s*").search(text, position):
        start, end = match.span()
        if match[0] in "<([":
            start = end = (closing_angle if match[0] == "<" else closing)(text, start) + 1
        pieces.append(text[position:start])
        position = end
    return "".join([*pieces, text[position:]])


def split_commas(text: str) -> list[str]:
    """The items of a list of parameters or template arguments."""
    items, start, angles, others = [], 0, 0, 0
    for match in _NESTING.finditer(text):
        token = match[0]
        others += _DEPTH_CHANGE.get(token, 0)
        if not others:
            angles = max(0, angles + (token == "<") - (token == ">"))
            if token == "," and not angles:
                items.append(text[start : match.start()].strip())
                start = match.end()
    last = text[start:].strip()
    return [*items, last] if last else items


def integer(token: str) -> int | None:
    """The value of an integer literal."""
    digits = token.replace("'", "").rstrip("uUlL")
    try:
        return int(digits, 8 if digits.startswith("0") and digits.isdigit() else 0)
    except ValueError:
        return None
