"""Comments, tokens and brackets."""

from __future__ import annotations

import re

LITERAL = r"""R"(?P<fence>\w{0,16})\((?s:.*?)\)(?P=fence)"|"(?:\\[\s\S]|[^"\\\n])*+"|'(?:\\.\w{0,8}|[^'\\\n])'"""
IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*", re.ASCII)
TOKEN = re.compile(
    rf"{LITERAL}|[A-Za-z_]\w*|\.?\d(?:[eEpP][-+]|[\w.'])*|<<<|>>>|<<=|>>=|\.\.\.|##|::|->|\+\+|--|<<|>>|&&|\|\||"
    r"[-+*/%&|^<>=!]=|[^\s\\]",
    re.ASCII,
)
_COMMENT_OR_LITERAL = re.compile(rf"//[^\n]*+(?:(?:(?<=\\)|(?<=\\\r))\n[^\n]*+)*+|/\*(?s:.*?)(?:\*/|\Z)|{LITERAL}")
_BRACKETS = {pair[0]: re.compile(rf"[{re.escape(pair)}]|{LITERAL}") for pair in ("()", "{}", "[]")}
_NESTING = re.compile(rf"{LITERAL}|->|<<|[<>]=|[][(){{}}<>,]")
BOM = "\xef\xbb\xbf"


def blank_comments(text: str) -> str:
    """Spaces in place of comments and a byte order mark."""
    if text.startswith(BOM):
        text = "   " + text[3:]
    return _COMMENT_OR_LITERAL.sub(lambda match: " " * len(match[0]) if match[0][0] == "/" else match[0], text)


def comments(text: str) -> list[re.Match[str]]:
    return [match for match in _COMMENT_OR_LITERAL.finditer(text) if match[0][0] == "/"]


def closing(text: str, opening: int) -> int:
    """The index of the bracket that closes the one at `opening`, or the text's length."""
    opener, depth = text[opening], 0
    for match in _BRACKETS[opener].finditer(text, opening):
        if match[0] == opener:
            depth += 1
        elif len(match[0]) == 1:
            depth -= 1
            if not depth:
                return match.start()
    return len(text)


def closing_angle(text: str, opening: int) -> int:
    """Like `closing`, for a template's list, where a comparison may stand in parentheses."""
    angles = others = 0
    for match in _NESTING.finditer(text, opening):
        token = match[0]
        others += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if not others:
            angles += (token == "<") - (token[0] == ">")
            if not angles:
                return match.start()
    return len(text)


def split_commas(text: str) -> list[str]:
    """The items of a list of parameters or template arguments."""
    items, start, angles, others = [], 0, 0, 0
    for match in _NESTING.finditer(text):
        token = match[0]
        others += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if not others:
            angles = max(0, angles + (token == "<") - (token == ">"))
            if token == "," and not angles:
                items.append(text[start : match.start()].strip())
                start = match.end()
    last = text[start:].strip()
    return [*items, last] if last else items


def blank(text: str, start: int, end: int, filler: str = "") -> str:
    return text[:start] + filler.ljust(end - start) + text[end:]


def integer(token: str) -> int | None:
    """The value of an integer literal."""
    digits = token.replace("'", "").rstrip("uUlL")
    try:
        return int(digits, 8 if re.fullmatch(r"0\d+", digits) else 0)
    except ValueError:
        return None
