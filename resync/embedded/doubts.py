"""What a host may add to a snippet, which no fix of it has taken into account.

The engine treats an unknown name as any value. A hole can also be statements: a guard, a jump, or a declaration that
later code uses. And a string that is not read with a helper can call it, from any threads.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from resync.embedded.layers import HOLE, OPERATOR, TAG
from resync.embedded.snippets import Snippet
from resync.model.survey import Survey
from resync.source import Edit
from resync.syntax.outline import Declaration

_STATEMENT_HOLE = re.compile(rf"(?:[;{{}}]|\b(?:else|do)\b|(\)))\s*+({HOLE.pattern})(?=[ \t]*+(?:[\r\n;{{}}]|HOLE_))")
_CONTROLLED = re.compile(r"\s*+(?:else\s++)?(?:if|for|while)\b")


def doubts(
    survey: Survey,
    edits: Sequence[Edit],
    snippets: Mapping[Path, Snippet],
    other_caller: Callable[[str, Path], Path | None],
) -> Iterator[str]:
    edited = {d: own for d in survey.definitions if (own := [edit for edit in edits if _touches(edit, d)])}
    reshapes = any(_reshapes(edit, survey.project.source(edit.path).data) for edit in edits)
    for function in sorted(survey.with_callers(set(edited)), key=lambda each: each.span):
        if not (snippet := snippets.get(function.unit.path)):
            continue
        is_helper = function.head and not function.head.is_kernel
        if is_helper and (caller := other_caller(function.name, snippet.host)):
            yield f"a string in {caller.name} may call `{function.name}`, from threads that are not known"
        last = max((edit.end for edit in edited.get(function, ())), default=function.end)
        for offset, name in _statement_holes(function):
            ahead = function.unit.code[function.start : offset]
            is_epilogue = offset >= last and ahead.count("{") - ahead.count("}") == 1 and len(edited) == 1
            if reshapes or not is_epilogue:
                yield snippet.as_written(f"`{name}` may stand for any statements")
        if operator := OPERATOR.search(snippet.text):
            yield snippet.as_written(f"`{operator[1]}` may stand for any operator")
        if reshapes and (tag := TAG.search(snippet.text, function.start, function.end)):
            yield snippet.as_written(f"`{tag[0].strip('/*')}` may repeat or drop a part of the new code")


def _touches(edit: Edit, function: Declaration) -> bool:
    """Itself, or a macro that it uses."""
    spans = (function.span, *(macro.span for macro in function.macros if macro.span))
    return any(span.path == edit.path and span.start < edit.end + 1 and edit.start < span.end for span in spans)


def _reshapes(edit: Edit, data: bytes) -> bool:
    """It does more than change expressions."""
    return re.findall(rb"[;{}]", edit.text) != re.findall(rb"[;{}]", data[edit.start : edit.end])


def _statement_holes(function: Declaration) -> Iterator[tuple[int, str]]:
    code = function.unit.code[function.start : function.end]
    for match in _STATEMENT_HOLE.finditer(code, max(code.find("{"), 0)):
        ahead = code[: match.start(2)]
        is_in_parentheses = ahead.count("(") > ahead.count(")")
        is_cast = match[1] and not _CONTROLLED.match(ahead, ahead.rfind("\n", 0, match.start()) + 1)
        if not is_in_parentheses and not is_cast:
            yield function.start + match.start(2), match[2]
