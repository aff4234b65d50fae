"""Comments that silence a finding, and those that only seem to."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches

from resync.engine.results import Finding, Note, Skipped
from resync.model.project import Project
from resync.source import Source, Span
from resync.syntax.preprocessor import Unit

_SUPPRESSION = re.compile(r"(?://|/\*)\s*resync:\s*ignore(?:\[([^\]]*)\])?")
_ATTEMPT = re.compile(r"(?i)(?://|/\*)[ \t]*+(resync)[ \t]*+(:?)[ \t]*+([\w-]++)([ \t]*+[\[(][^\n\])]*+[\])]?)?")
_SYNONYMS = ("ignore", "ignore-next-line", "disable", "suppress", "noqa", "nolint", "off")
_FORM = "write `resync: ignore[rule]`"


def is_suppressed(project: Project, span: Span, rule: str) -> bool:
    source = project.source(span.path)
    if b"resync:" not in source.data:
        return False
    line = source.line(span.start)
    above = source.line_text(line - 1) if line > 1 else ""
    for text in (source.line_text(line), above if _stands_alone(above) else ""):
        if any(match[1] is None or rule in _names(match[1]) for match in _SUPPRESSION.finditer(text)):
            return True
    return False


def idle_suppressions(
    project: Project, rules: Collection[str], silenced: Sequence[Finding], skipped: Sequence[Skipped]
) -> Iterator[Note]:
    """In a file that was not all read, or in an `#if` arm that was not, one may yet be needed."""
    for path in sorted(project.files & project.units.keys()):
        unit = project.units[path]
        if "resync" not in unit.text.lower():
            continue
        source, is_read = project.source(path), all(each.span.path != path for each in skipped)
        hidden = {(source.line(each.span.start), each.rule) for each in silenced if each.span.path == path}
        for match in _ATTEMPT.finditer(unit.text):
            span = Span(path, *match.span())
            at_work = _rules_at_work(source, match.start(), hidden) if is_read and _is_live(unit, span) else None
            yield from (Note(span, complaint) for complaint in _complaints(match, rules, at_work))


def _complaints(attempt: re.Match[str], rules: Collection[str], at_work: set[str] | None) -> Iterator[str]:
    written = _SUPPRESSION.match(attempt.string, attempt.start())
    if not written:
        is_meant = get_close_matches(attempt[3].lower(), _SYNONYMS, cutoff=0.8) and (attempt[2] or attempt[4])
        if is_meant or (attempt[2] and (attempt[4] or "").startswith("[")):
            yield f"this comment silences nothing; {_FORM}"
    elif written[1] is None and (attempt[3] != "ignore" or attempt[4]):
        yield f"this comment silences every rule; {_FORM}"
    elif not (names := _names(written[1] or "")) and (written[1] is not None or at_work == set()):
        yield "this comment hides no finding"
    else:
        for name in names:
            if name not in rules:
                close = get_close_matches(name, rules, n=1)
                yield f"there is no rule `{name}`" + (f"; did you mean `{close[0]}`?" if close else "")
            elif at_work is not None and name not in at_work:
                yield f"this comment hides no `{name}` finding"


def _rules_at_work(source: Source, offset: int, hidden: set[tuple[int, str]]) -> set[str]:
    line = source.line(offset)
    covered = (line, line + _stands_alone(source.line_text(line)))
    return {rule for at, rule in hidden if at in covered}


def _is_live(unit: Unit, span: Span) -> bool:
    return not any(start <= span.start < end for start, end in unit.hidden)


def _stands_alone(line: str) -> bool:
    return line.lstrip().startswith(("//", "/*"))


def _names(listed: str) -> list[str]:
    return re.findall(r"[^\s,]+", listed)
