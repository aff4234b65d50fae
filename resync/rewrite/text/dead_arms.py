"""Namesakes of a function in `#if` arms for other targets. nvcc's pass over the host code compiles those too."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from resync.model.functions import Function
from resync.model.survey import owner_name
from resync.syntax.lexing import blank_comments, closing, split_commas
from resync.syntax.mentions import declarators_of
from resync.syntax.preprocessor import Unit

_BODY_OR_END = re.compile(r"[\s\w]*([{;])")
_QUALIFIER = r"(?:(\w+)(?:<[^;{}()]*>)?::)?"
_NOT_A_TYPE = {"return", "else", "define", "do"}


class Twin(NamedTuple):
    close: int  # the offset of the parenthesis that ends its parameters
    body: str | None  # None for a prototype
    has_prototype: bool = False  # in a dead arm before it


def may_define(unit: Unit, name: str) -> bool:
    """For a file that has no outline. Only a call and a plain prototype are understood not to."""
    ends = (closing(unit.code, at) + 1 for at in declarators_of(unit.code, name))
    return any(not unit.code[end : end + 80].lstrip().startswith(";") for end in ends)


def twins_of(function: Function) -> Iterator[Twin]:
    """The declarations in its file's dead arms that have its name, and as many parameters."""
    unit = function.declaration.unit
    if unit.text.count(function.name) == unit.code.count(function.name):
        return
    text, has_prototype = blank_comments(unit.text), False
    for match in re.finditer(rf"(\w+)>?[\s*&]+{_QUALIFIER}({re.escape(function.name)})\s*\(", text):
        is_foreign = match[2] not in (None, owner_name(function.declaration), *function.declaration.namespaces)
        if match[1] in _NOT_A_TYPE or not unit.code[match.start(3)].isspace() or (is_foreign and not has_prototype):
            continue
        close = closing(text, match.end() - 1)
        parameters = [each for each in split_commas(text[match.end() : close]) if each != "void"]
        end = _BODY_OR_END.match(text, close + 1)
        if not end or len(parameters) != len(function.parameters):
            continue
        if end[1] == "{":
            yield Twin(close, text[end.end() : closing(text, end.start(1))], has_prototype)
        elif not match[2] and not re.search(
            r"[=(]", text[text.rfind("\n", 0, match.start()) : match.start()]
        ):  # not `x = a * f(b);`
            yield Twin(close, None)
            has_prototype = True
