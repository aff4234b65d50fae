"""Writes a macro out where it is used, when a repair has to cut through it."""

from __future__ import annotations

import re
from textwrap import dedent

from resync.rewrite.text.draft import Draft, Obstacle
from resync.rewrite.text.style import shifted
from resync.syntax.lexing import IDENTIFIER, TOKEN, comments
from resync.syntax.macros import Invocation

_MAX_LINES = 40
_DECLARES = re.compile(r"(?:^|[;{}])\s*(?!(?:return|else|goto)\b)[\w:]+(?:<.*>)?[\s*&]+\w")


def write_out(invocation: Invocation, draft: Draft) -> None:
    """Write out, one level deep, every direct use of the invocation's macro that the function has."""
    macro = invocation.macro
    length = sum(bool(line.strip(" \t\r\\")) for line in macro.body.split("\n"))
    if "#" in macro.body or length > _MAX_LINES or invocation.last.macro:
        raise Obstacle(
            f"the change falls inside the macro `{macro.name}`", "write the macro out, or make it a function"
        )
    for use in draft.function.expansion.invocations:
        if use.macro is macro and not use.name.trail and not use.last.macro:
            _write_out(draft, use)


def _write_out(draft: Draft, use: Invocation) -> None:
    start, end = use.name.offset, use.last.offset + len(use.last.text)
    parameters = use.macro.parameters or ()
    given = dict(zip(parameters, _arguments(draft.source, draft.unit.code, start, end, len(parameters)), strict=False))
    body = re.sub(r"[ \t]*\\\r?\n", "\n", use.macro.body).rstrip()
    for name, text in given.items():
        if re.fullmatch(r"\w+", text):  # parentheses that only protected the argument
            body = re.sub(rf"(?<![\w>)\]])(?<!if )(?<!while )(?<!switch )\({name}\)", name, body)
    body = IDENTIFIER.sub(lambda word: given.get(word[0], "" if word[0] in parameters else word[0]), body)
    first, _, rest = body.partition("\n")
    lines = [line for line in (first.strip(), *dedent(rest).split("\n")) if line.strip()]
    wrapped = re.fullmatch(r"do\s*(\{(?s:.*)\})\s*while\s*\(\s*(?:0|false)\s*\)", "\n".join(lines))
    semicolon = re.compile(r"\s*;").match(draft.unit.code, end)
    if wrapped and semicolon and not re.search(r"\b(?:break|continue)\b", body):
        lines, end = wrapped[1].split("\n"), semicolon.end()
        inner = dedent(wrapped[1][1:-1].strip("\n").rstrip()).split("\n")
        is_in_block = draft.unit.code[max(start - 400, 0) : start].rstrip().endswith((";", "{", "}"))
        if is_in_block and not any(map(_DECLARES.search, inner)):
            lines = inner
    elif semicolon and lines and lines[-1].endswith(";") and draft.starts_line(start):
        end = semicolon.end()
    indent = draft.indent_at(start)
    lines[:0] = [c[0] for c in comments(draft.source[start:end]) if c[0] not in "\n".join(lines)]
    draft.replace_range(start, end, shifted(lines, indent)[len(indent) :])


def _arguments(source: str, code: str, start: int, end: int, count: int) -> list[str]:
    found, depth, begin = list[str](), 0, start
    for token in TOKEN.finditer(code, start, end):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] == "(" and depth == 1:
            begin = token.end()
        elif (token[0] == ")" and not depth) or (token[0] == "," and depth == 1 and len(found) < count - 1):
            found.append(source[begin : token.start()].strip().replace("\r\n", "\n"))
            begin = token.end()
    return found
