"""Spares the engine the functions that a keystroke cannot have affected.

The engine analyses each group of functions that call each other on its own. After a change inside one function's
body, only the groups that may call that function, or that it may launch, can come out differently. Comments and blank
lines between functions affect none. After any other change, or on any doubt, everything is analysed again.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from resync.engine import Finding, Inputs, Rule, Session, Skipped
from resync.model.project import Identity
from resync.model.survey import Survey
from resync.source import Span
from resync.syntax.outline import Declaration

Found = list[tuple[Finding, Identity]]

# Text whose effect does not end with its function: a directive, a block comment's ends, and a suppression.
FAR_REACHING = re.compile(r"#|\\\r?\n|/\*|\*/|resync:")
QUOTES_A_LINE = re.compile(r"\blines? \d")


@dataclass(frozen=True)
class Results:
    """What a session leaves to the next."""

    survey: Survey
    by_group: dict[tuple[Identity, ...], Found]


@dataclass(frozen=True)
class Edited:
    """One stretch of one file, which now ends elsewhere."""

    path: Path
    start: int
    old_end: int
    new_end: int

    def move(self, span: Span) -> Span:
        if span.path != self.path or span.end <= self.start:
            return span
        growth = self.new_end - self.old_end
        return Span(span.path, span.start + growth if span.start >= self.old_end else span.start, span.end + growth)

    def move_finding(self, finding: Finding) -> Finding:
        notes = tuple(replace(note, span=self.move(note.span)) for note in finding.notes)
        return replace(finding, span=self.move(finding.span), notes=notes)


class ReusingSession(Session):
    """Reports exactly what a new `Session` would. `earlier` must be from the same files, settings and rules."""

    def __init__(self, inputs: Inputs, rules: Sequence[Rule], earlier: Results | None) -> None:
        super().__init__(inputs, rules)
        self._still_true = _still_true(earlier, self.survey) if earlier else {}
        self.results = Results(self.survey, {})

    def check_group(self, group: list[Declaration]) -> tuple[Found, list[Skipped]]:
        key = tuple(map(self.survey.project.identity, group))
        found, skipped = (self._still_true[key], []) if key in self._still_true else super().check_group(group)
        if not skipped and not QUOTES_A_LINE.search(repr(found)):
            self.results.by_group[key] = found
        return found, skipped


def _still_true(earlier: Results, survey: Survey) -> dict[tuple[Identity, ...], Found]:
    if _texts(earlier.survey) == _texts(survey):
        return earlier.by_group
    change = _only_change(earlier.survey, survey)
    if change is None or (affected := _affected(earlier.survey, survey, change)) is None:
        return {}
    return {
        group: [(change.move_finding(finding), home) for finding, home in found]
        for group, found in earlier.by_group.items()
        if affected.isdisjoint(group)
    }


def _texts(survey: Survey) -> dict[Path, str]:
    return {path: unit.text for path, unit in survey.project.all_units.items()}


def _only_change(before: Survey, after: Survey) -> Edited | None:
    """The change between two surveys, if it is in one file and leaves all else to be read as it was."""
    old_units, new_units = before.project.all_units, after.project.all_units
    if old_units.keys() != new_units.keys():
        return None
    changed = [path for path, unit in old_units.items() if unit.text != new_units[path].text]
    if len(changed) != 1:
        return None
    old, new = old_units[changed[0]], new_units[changed[0]]
    start = _shared_length(old.text, new.text)
    tail = _shared_length(old.text[start:][::-1], new.text[start:][::-1])
    change = Edited(old.path, start, len(old.text) - tail, len(new.text) - tail)
    line_above = old.text.rfind("\n", 0, max(old.text.rfind("\n", 0, start), 0)) + 1
    for unit, end in ((old, change.old_end), (new, change.new_end)):
        if FAR_REACHING.search(unit.text, line_above, _line_end(unit.text, end) + 1):
            return None
    moved = [change.move(definition.span) for definition in before.project.identities]
    return change if moved == [definition.span for definition in after.project.identities] else None


def _affected(before: Survey, after: Survey, change: Edited) -> set[Identity] | None:
    """The functions whose analysis may differ, or None for all."""
    affected: set[Identity] = set()
    for survey, end in ((before, change.old_end), (after, change.new_end)):
        edited = {d for d in survey.definitions if d.unit.path == change.path and _body_holds(d, change.start, end)}
        code = survey.project.all_units[change.path].code
        if not edited and code[code.rfind("\n", 0, change.start) + 1 : _line_end(code, end)].strip():
            return None
        callers = survey.with_callers(edited)
        if _used_without_a_call(survey, callers):
            return None
        words = frozenset().union(*(survey.words[caller] for caller in callers))
        launched = [d for d in survey.definitions if d.head and d.head.is_kernel and d.head.name in words]
        affected.update(map(survey.project.identity, [*callers, *launched]))
    return affected


def _shared_length(one: str, other: str) -> int:
    return bisect_left(range(min(len(one), len(other))), True, key=lambda last: one[: last + 1] != other[: last + 1])


def _line_end(text: str, offset: int) -> int:
    return end if (end := text.find("\n", offset)) >= 0 else len(text)


def _body_holds(definition: Declaration, start: int, end: int) -> bool:
    brace = definition.start + definition.code.find("{")
    return not definition.generated and brace < start and end < definition.end


def _used_without_a_call(survey: Survey, functions: set[Declaration]) -> bool:
    """Whether one is an operator or destructor, or is named outside any function, as in `constexpr int N = f();`."""
    names = {d.head.name for d in functions if d.head}
    scopes = (scope for outline in survey.project.outlines.values() for scope in (outline.scope, *outline.classes))
    return any(name.startswith(("operator", "~")) for name in names) or any(
        not names.isdisjoint(words)
        for scope in scopes
        for member in scope.members
        for words in (
            member.words,
            *(m.words for m in member.macros),
        )
    )
