"""Preprocessed text as tokens, with matched brackets and the place that each came from."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from functools import cached_property

TOKEN = re.compile(
    r"""(?P<directive>^\#.*$)
      | R"(?P<fence>[^(\s]*)\((?s:.*?)\)(?P=fence)"
      | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
      | \d[\w.']* | \w+ | :: | -> | [=!]= | \S""",
    re.MULTILINE | re.VERBOSE,
)
LINE = re.compile(r'^#line (\d+) "(.*)"\n', re.MULTILINE)


def words_in(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Tokens:
    def __init__(self, text: str) -> None:
        self.text = text
        matches = [match for match in TOKEN.finditer(text) if not match["directive"]]
        self.words = [match[0] for match in matches]
        self.offsets = [match.start() for match in matches]
        self._closers: dict[int, int] = {}
        opened = []
        for index, word in enumerate(self.words):
            if word in ("(", "[", "{"):
                opened.append(index)
            elif word in (")", "]", "}") and opened:
                self._closers[opened.pop()] = index

    def __getitem__(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

    def after(self, index: int) -> int:
        """The index past a token, or past the brackets or template arguments that it opens."""
        if self[index] == "<":
            depth, position = 0, index
            while self[position] not in ("", ";", "{", ")", "}"):
                depth += {"<": 1, ">": -1}.get(self[position], 0)
                position = self._closers.get(position, position) + 1
                if not depth:
                    return position
        return self._closers.get(index, index) + 1

    def end_offset(self, index: int) -> int:
        return self.offsets[index] + len(self.words[index])

    def origin(self, offset: int) -> tuple[str, int]:
        """The file, as #line spells it, and the line."""
        directive = self._directives[max(bisect_right(self._directives, offset, key=re.Match.start) - 1, 0)]
        lines = bisect_right(self._line_starts, offset) - bisect_right(self._line_starts, directive.end())
        return directive[2], int(directive[1]) + lines

    def real_origin(self, offset: int) -> tuple[str, int]:
        file, line = self.origin(offset)
        return os.path.realpath(re.sub(r"\\(.)", r"\1", file)), line

    @cached_property
    def _directives(self) -> list[re.Match[str]]:
        return list(LINE.finditer(self.text))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [match.end() for match in re.finditer("\n", self.text)]
