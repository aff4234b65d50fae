"""Lines that start inside `#if` groups, cut where those end."""

from __future__ import annotations

import re
from typing import NamedTuple

from resync.rewrite.text.layout import CONDITIONAL, is_blank
from resync.rewrite.text.style import FIXED
from resync.syntax.lexing import blank_comments, closing

# How a statement starts that brings in no name.
_PLAIN = re.compile(
    r"(?:if|else|for|while|do|switch|return|break|continue|goto)\b|(?!auto\b)\w+\s*(?:[-+|^/%]?=|\[|\.|->|\+\+|--)|__sync\w+\s*\(|$"
)


class Stretch(NamedTuple):
    code: list[str]  # any group in it is whole
    ending: list[str]  # the other arms of the group around it, and its `#endif`


def in_own_arms(lines: list[str]) -> list[Stretch]:
    """The last is outside all of those groups."""
    found, depth = [Stretch([], [])], 0
    for line, plain in zip(lines, _uncommented(lines), strict=True):
        word = directive[1] if (directive := CONDITIONAL.match(plain)) else None
        code, ending = found[-1]
        is_own = not depth and word in ("el", "endif")
        (ending if ending or is_own else code).append(line)
        if is_own and word == "endif":
            found.append(Stretch([], []))
        else:
            depth += (word == "if") - (word == "endif")
    return found


def has_code(lines: list[str]) -> bool:
    """As an `#if` arm or a macro does, which may be statements in another build."""
    return any(not is_blank(line) and not CONDITIONAL.match(line) for line in _uncommented(lines))


def may_declare(lines: list[str]) -> bool:
    """Something that would go out of scope at a brace behind them."""
    text = " ".join(line for line in _uncommented(lines) if not CONDITIONAL.match(line)).replace(FIXED, "")
    while opening := re.search(r"[({](?!\))", text):
        text = (
            text[: opening.start()] + ("()" if opening[0] == "(" else ";") + text[closing(text, opening.start()) + 1 :]
        )
    return not all(_PLAIN.match(each.strip()) for each in text.split(";"))


def _uncommented(lines: list[str]) -> list[str]:
    return blank_comments("\n".join(lines)).split("\n") if lines else []
