"""What can be told of code that is not parsed: other builds' arms and macros, and files that have no outline."""

from __future__ import annotations

import re
from collections.abc import Iterator

from resync.syntax.lexing import words_in
from resync.syntax.macros import Macro
from resync.syntax.primitives import FUNCTIONS, Arrival
from resync.syntax.vocabulary import CONTROL_WORDS

_REACH = 400  # characters within which a statement's start is looked for
_BEFORE_STATEMENT = re.compile(r"[;{}]|#\s*define\s+\w+(?:\([^()]*\))?|#(?!\s*define\b).*")


def declarators_of(code: str, name: str) -> Iterator[int]:
    """Where a list opens after the name, unless that is understood to be a call."""
    for match in re.finditer(rf"{re.escape(name)}(?<!\w{re.escape(name)})\s*\(", code):
        if may_be_declarator(code, match.start()):
            yield match.end() - 1


def may_be_declarator(code: str, start: int) -> bool:
    """No type stands before a name that starts its statement, or is in the middle of an expression."""
    before = _BEFORE_STATEMENT.split(code[max(start - _REACH, 0) : start])[-1].strip(" \t\r\n\\")
    words = words_in(before)
    is_operand = "=" in before or before.count("(") != before.count(")") or not words.isdisjoint(CONTROL_WORDS)
    return bool(re.search(r"[\w*&>:)\]]$", before)) and ("template" in words or not is_operand)


def is_one_operand(macro: Macro) -> bool:
    """No operator beside it can regroup it: it is a word, a call, or all in parentheses."""
    outside, depth = [], 0
    for text, _ in macro.tokens:
        depth += (text == "(") - (text == ")")
        outside += [text] if not depth and text != ")" else []
    is_word = all(text[0].isalnum() or text[0] == "_" for text in outside)
    return len(outside) < 2 and is_word and set(outside).isdisjoint(macro.parameters or ())


def is_bare_barrier(macro: Macro) -> bool:
    """It is nothing, or one call of CUDA's own barrier for the block."""
    match [text for text, _ in macro.tokens if text != ";"]:
        case [name, "(", *arguments, ")"] if row := FUNCTIONS.get(("", name)):
            return row.arrives in (Arrival.BLOCK, Arrival.BLOCK_ANYWHERE) and all(map(str.isdigit, arguments))
        case tokens:
            return not tokens
