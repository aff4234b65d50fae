"""Legacy calls that only give a type, as in `decltype(__ballot(1))`. No lane makes them, so any mask will do."""

from __future__ import annotations

import re

from resync.model.functions import Function
from resync.model.project import Project
from resync.rewrite.text.draft import Draft
from resync.source import Span
from resync.syntax.lexing import LITERAL, closing
from resync.syntax.primitives import LEGACY

_UNEVALUATED = re.compile(rf"{LITERAL}|\b(?P<word>decltype|sizeof|noexcept|(?:__)?typeof(?:__)?)\s*\(")
_CALL = re.compile(rf"(?<![\w.])(?<!->)(?<!\w::)(?P<name>{'|'.join(sorted(LEGACY))})\s*\(")


def calls_in(project: Project, function: Function) -> list[re.Match[str]]:
    return [] if LEGACY.isdisjoint(function.declaration.all_words) else _calls(project, function.expansion.text)


def calls_beside(project: Project, function: Function) -> list[re.Match[str]]:
    """Those outside the functions of a file go with the first that has a legacy call."""
    own = function.declaration
    bodies = [] if LEGACY.isdisjoint(own.all_words) else project.outlines[own.unit].functions
    bodies = [each for each in bodies if each.has_body]
    if next((each for each in bodies if not LEGACY.isdisjoint(each.all_words)), None) is not own:
        return []
    calls = _calls(project, own.unit.code)
    return [call for call in calls if not any(each.start <= call.start() < each.end for each in bodies)]


def _calls(project: Project, code: str) -> list[re.Match[str]]:
    operands = ((each.end(), closing(code, each.end() - 1)) for each in _UNEVALUATED.finditer(code) if each["word"])
    found = {call.start(): call for start, end in operands for call in _CALL.finditer(code, start, end)}
    # An overload of the project's own may give another type.
    return [call for call in found.values() if call["name"] not in project.functions_by_name]


def respell(draft: Draft) -> None:
    project, function = draft.meaning.semantics.project, draft.function
    places = [(call, draft.range_of(*call.span())) for call in calls_in(project, function)]
    for call, place in (*places, *((call, call.span()) for call in calls_beside(project, function))):
        draft.edit_at(Span(draft.unit.path, *place), f"{call['name']}_sync(0xffffffffu, ")
