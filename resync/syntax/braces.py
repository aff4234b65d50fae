"""Where a function's body ends, even in a file whose braces do not pair up.

Half-typed code is like that, and so is a loop that a macro opens and a plain brace closes. There the layout decides, so
that one function neither swallows its neighbours nor spills into them.
"""

from __future__ import annotations

import re

from resync.syntax.lexing import braces
from resync.syntax.vocabulary import CONTROL_WORDS

_LINE = re.compile(r"\n([ \t]*+)(\}|\w+)")
_DEFINITION = re.compile(r"template\b|namespace\b|__global__|[^;{}()=]{1,300}+\([^;{}]{0,2000}(?<![(,=])\{")
_TAB = 4
_LONGEST_LINE = 2000


class Braces:
    def __init__(self, code: str, start: int, end: int) -> None:
        self.code, self.start, self.end = code, start, end
        self._partners: dict[int, int] = {}
        self._has_strays = False
        stack = []
        for offset, opens in braces(code, start, end):
            if opens:
                stack.append(offset)
            elif stack:
                self._partners[stack.pop()] = offset
            else:
                self._has_strays = True
        self._has_unclosed = bool(stack)

    def partner(self, opening: int) -> int:
        """The brace that closes this one, or the end of the code."""
        return self._partners.get(opening, self.end)

    def body_end(self, head_start: int, opening: int) -> int:
        """Just past the body of the function whose head starts here."""
        close = self.partner(opening)
        may_overrun = self._has_unclosed or self.code.find("__global__", opening, close) >= 0
        may_stop_short = self._has_strays and self._indent(close) > self._indent(head_start)
        if not may_overrun and not may_stop_short:
            return close + 1
        by_layout = self._end_by_layout(opening, self._indent(head_start), self.end if may_stop_short else close)
        if by_layout is None:
            return min(close + 1, self.end)
        return by_layout if may_overrun or by_layout > close else close + 1

    def _end_by_layout(self, opening: int, indent: int, limit: int) -> int | None:
        """At the first closing brace or new definition that is indented no deeper than the head."""
        inner_blocks = 0
        for line in _LINE.finditer(self.code, opening, limit):
            if len(line[1].expandtabs(_TAB)) > indent:
                continue
            if line[2] == "}" and not inner_blocks:
                return line.end()
            if line[2] == "}":
                inner_blocks -= 1
            elif line[2] in CONTROL_WORDS:  # a body that is not indented
                inner_blocks += self.code[line.end() : self.code.find("\n", line.end())].rstrip().endswith("{")
            elif _DEFINITION.match(self.code, line.start(2)):
                return opening + len(self.code[opening : line.start()].rstrip())
        return None

    def _indent(self, offset: int) -> int:
        line = self.code[max(0, offset - _LONGEST_LINE) : offset].rpartition("\n")[2]
        return len(line[: len(line) - len(line.lstrip())].expandtabs(_TAB))
