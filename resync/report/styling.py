"""Text for a terminal: colour, and users' text made harmless."""

from __future__ import annotations

import re
from typing import NamedTuple

SGR_CODES = {
    "error": "1;31",
    "warning": "1;33",
    "cause": "1;34",
    "strong": "1",
    "faint": "2",
    "added": "32",
    "removed": "31",
    "hunk": "36",
}
DIFF_ROLES = {"+": "added", "-": "removed", "@": "hunk", "\\": "faint"}

# Controls, overrides of the writing direction, and what stands for a byte that is not UTF-8.
UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Palette(NamedTuple):
    coloured: bool = False

    def __call__(self, text: str, role: str | None = None) -> str:
        """One line, or part of one, which can no longer move the cursor."""
        text = printable(text)
        return f"\x1b[{SGR_CODES[role]}m{text}\x1b[0m" if self.coloured and role and text else text

    def diff(self, patch: bytes) -> str:
        """A patch to look at, not to apply."""
        lines = (line.removesuffix("\r") for line in patch.decode(errors="replace").split("\n"))
        roles = (
            (line, "strong" if re.match(r'--- "?a/|\+\+\+ "?b/', line) else DIFF_ROLES.get(line[:1])) for line in lines
        )
        return "\n".join(self(line, role) for line, role in roles)


def printable(text: str) -> str:
    return UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
