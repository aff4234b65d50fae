"""Writes a macro out where it is used, when a repair has to cut through it."""

from __future__ import annotations

import re
from textwrap import dedent

from resync.rewrite.text.draft import Draft, Obstacle
from resync.rewrite.text.style import shifted
from resync.syntax.lexing import TOKEN, comments
from resync.syntax.macros import Invocation

_MAX_LINES = 40
_OWNS_PARENTHESES = re.compile(r"(?!return$|else$)\w+|[>)\]]|>>>?")
_DECLARES = re.compile(r"(?:^|[;{}])\s*(?!(?:return|else|goto)\b)[\w:]+(?:<.*>)?[\s*&]+\w")


def write_out(invocation: Invocation, draft: Draft) -> None:
    """Write out, one level deep, every direct use of the invocation's macro that the function has."""
    macro = invocation.macro
    length = sum(bool(line.strip(" \t\r\\")) for line in macro.body.split("\n"))
    is_settled = macro.name not in draft.meaning.unsettled.definitions
    if "#" in macro.body or length > _MAX_LINES or invocation.last.macro or not is_settled:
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
    body = _substituted(body, {name: given.get(name, "") for name in parameters})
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


def _substituted(body: str, given: dict[str, str]) -> str:
    """Token by token, since a string or a number may hold a parameter's name."""
    tokens, text, position = list(TOKEN.finditer(body)), "", 0
    for at, token in enumerate(tokens):
        if token[0] not in given:
            continue
        argument, (start, end) = given[token[0]], token.span()
        before = [each[0] for each in tokens[max(at - 2, 0) : at]]
        is_wrapped = before[-1:] == ["("] and body[start - 1] == "(" and body[end : end + 1] == ")"
        if is_wrapped and re.fullmatch(r"\w+", argument) and not _OWNS_PARENTHESES.fullmatch("".join(before[:-1])):
            start, end = start - 1, end + 1  # they only protected the argument
        text, position = _apart(_apart(text, body[position:start]), argument), end
    return _apart(text, body[position:])


def _apart(left: str, right: str) -> str:
    """`-` and `-1` must not run together."""
    seam = left[-1:] + right[:1]
    is_one = len(seam) == 2 and (TOKEN.fullmatch(seam) or seam in ("/*", "//"))
    return f"{left} {right}" if is_one else left + right


def _arguments(source: str, code: str, start: int, end: int, count: int) -> list[str]:
    found, depth, begin = list[str](), 0, start
    for token in TOKEN.finditer(code, start, end):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] == "(" and depth == 1:
            begin = token.end()
        elif (token[0] == ")" and not depth) or (token[0] == "," and depth == 1 and len(found) < count - 1):
            text = source if "//" not in source[begin : token.start()] else code
            found.append(text[begin : token.start()].strip().replace("\r\n", "\n"))
            begin = token.end()
    return found
