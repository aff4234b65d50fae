"""How a function is laid out, so that new lines look like the old ones.

Lines in the making are indented relative to their statement. One that must keep its own indentation, such as a
directive, starts with FIXED.
"""

from __future__ import annotations

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

FIXED = "\0"


class Style(NamedTuple):
    unit: str
    newline: str
    braces_on_own_line: bool
    else_on_own_line: bool
    gap: str  # between `if` and its parenthesis

    @classmethod
    def of(cls, text: str) -> Style:
        indents = re.findall(r"(?m)^([ \t]*)[^\s#*]", text)
        steps = Counter(b[len(a) :] for a, b in pairwise(indents) if len(b) > len(a) and b.startswith(a))
        own_line = len(re.findall(r"(?m)^[ \t]+\{\s*$", text)) > len(re.findall(r"(?m)\)[ \t]*\{\s*$", text))
        return cls(
            steps.most_common(1)[0][0] if steps else "    ",
            "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n",
            own_line,
            own_line or len(re.findall(r"\}\s*\n\s*else\b", text)) > text.count("} else"),
            "" if len(re.findall(r"\b(?:if|for)\(", text)) > len(re.findall(r"\b(?:if|for) \(", text)) else " ",
        )

    def indented(self, lines: list[str]) -> list[str]:
        return [line if not line or line.startswith(FIXED) else self.unit + line for line in lines]

    def block(self, head: str, body: list[str]) -> list[str]:
        opening = [*head.split("\n"), "{"] if self.braces_on_own_line else f"{head} {{".split("\n")
        return [*opening, *self.indented(body), "}"]

    def if_(self, condition: str) -> str:
        return f"if{self.gap}({condition})"

    def chained(self, lines: list[str], more: list[str]) -> list[str]:
        """Join an `else` to what it follows."""
        if lines[-1] == "}" and not self.else_on_own_line:
            return [*lines[:-1], f"}} {more[0]}", *more[1:]]
        return lines + more


def relative(text: str, indent: str, starts_line: bool = False) -> list[str]:
    lines = text.split("\n")
    for index in range(not starts_line, len(lines)):
        line = lines[index]
        is_continued = index > 0 and lines[index - 1].endswith("\\")
        if line and (
            is_continued or not line.startswith(indent) or line == indent or (line[0] == "#" and bool(indent))
        ):
            lines[index] = FIXED + line
        elif line:
            lines[index] = line[len(indent) :]
    return lines


def shifted(lines: list[str], indent: str) -> str:
    return "\n".join(line[1:] if line.startswith(FIXED) else indent + line if line else "" for line in lines)
