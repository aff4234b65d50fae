"""Telling CUDA from prose that mentions it, and a whole function from a part of one."""

from __future__ import annotations

import re
from functools import cached_property

from resync.embedded.layers import HOLE
from resync.syntax.lexing import LITERAL, blank_comments, words_in
from resync.syntax.primitives import PRIMITIVES
from resync.syntax.vocabulary import CONTROL_WORDS, DEVICE_CODE, SYNCHRONIZES

_DIRECTIVE = re.compile(r"(?m)^[ \t]*+#(?:[^\n\\]++|\\\r?\n|\\)*+")
_PARENTHESIS = re.compile(r"(?:\b(\w++)\s*+)?\(|\)(?=([\w\s]*+(?:(?:->|:)[^;{}]{0,500}+)?\{)?)")
_RETURN_TYPE = re.compile(r"[\w>*&)][\s*&]++\Z")
_CLASS = re.compile(r"\b(?:struct|class)\s++(\w++)[^;(){}]{0,500}+\{")
_MACRO = re.compile(r"#\s*+define\s++(\w++)")
_CALL = re.compile(
    r"(?:\A|[;{})=(,+*/&|?:-]|\b(?:else|return|HOLE_\w++))\s*+(__\w++)\s*+\([^;`]{0,2000}\)[^;`\w]*+[;{]"
)
_KEYWORDS = (
    "const|constexpr|static|inline|extern|volatile|unsigned|signed|long|short|int|char|float|double|void|bool|auto"
    "|struct|class|enum|typedef|typename|using|namespace|else|return|and|or|not|friend|explicit|register|restrict"
)
_PLAIN_WORD = rf"(?:\b(?!(?:{_KEYWORDS}|do)\b)[A-Za-z][a-z]*+\b[ \t]++)"
_SENTENCE = re.compile(rf"```|{_PLAIN_WORD}{{2}}(?:{_PLAIN_WORD}[a-z]++|if|for|while)\b")
_WITH_HOLE = re.compile(rf"\b(__[a-z]\w*?){HOLE.pattern}\w*")
_SYNCHRONIZING = [row.name for row in PRIMITIVES if row.synchronizes and not row.library]


class Candidate:
    """A decoded text, which may be CUDA."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._uncommented = blank_comments(text)

    @cached_property
    def code(self) -> str:
        """With comments, directives and literals blanked."""
        plain = _DIRECTIVE.sub(lambda match: " " * len(match[0]), self._uncommented)
        return re.sub(LITERAL, lambda match: " " * len(match[0]), plain)

    @cached_property
    def is_prose(self) -> bool:
        """Inside a function, a sentence is damage, which the engine reports."""
        return _SENTENCE.search(self.code.partition("{")[0] + ";" + self.code.rpartition("}")[2]) is not None

    @cached_property
    def is_whole(self) -> bool:
        """It defines functions or macros of CUDA, and leaves none open."""
        is_balanced = self.code.count("{") == self.code.count("}") or "#el" in self._uncommented
        is_cuda = DEVICE_CODE.search(self.code) or SYNCHRONIZES.search(self._uncommented)
        return is_cuda and is_balanced and bool(self.functions or (self.macros and self.first_call is None))

    @cached_property
    def functions(self) -> set[str]:
        found, opened = set[str](), []
        for match in _PARENTHESIS.finditer(self.code):
            if match[0] != ")":
                opened.append(match)
            elif opened and (name := (head := opened.pop())[1]) and match[2] and name not in CONTROL_WORDS:
                found.update([name] if _RETURN_TYPE.search(self.code, max(head.start() - 200, 0), head.start()) else ())
        return found

    @cached_property
    def macros(self) -> set[str]:
        """Those that synchronize."""
        lines = (line[0] for line in _DIRECTIVE.finditer(self._uncommented) if SYNCHRONIZES.search(line[0]))
        return {match[1] for line in lines if (match := _MACRO.search(line))}

    @cached_property
    def defined(self) -> set[str]:
        return self.functions | self.macros | set(_CLASS.findall(self.code))

    @cached_property
    def wanted(self) -> frozenset[str]:
        """The words that it does not define."""
        return words_in(self._uncommented) - self.defined - set(_MACRO.findall(self._uncommented))

    @cached_property
    def first_call(self) -> tuple[int, int] | None:
        """Where a statement first synchronizes."""
        calls = (match for match in _CALL.finditer(self.code) if SYNCHRONIZES.search(match[1]))
        return next((match.span(1) for match in calls), None)

    def hidden_calls(self) -> list[tuple[int, int]]:
        """Names such as `__shfl_{direction}`, which a hole may finish as one that synchronizes."""
        names = _WITH_HOLE.finditer(self._uncommented)
        return [name.span() for name in names if any(each.startswith(name[1]) for each in _SYNCHRONIZING)]
