"""Findings as diagnostics, and uniformity as hover text."""

from __future__ import annotations

from collections.abc import Iterable

from lsprotocol import types

from resync.engine import Finding, Note, Skipped
from resync.server.review import Review

SOURCE = "resync"
SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


def diagnostics(review: Review) -> list[types.Diagnostic]:
    found = [finding_diagnostic(review, finding) for finding in review.findings]
    for notice in review.notices:
        where = review.document.range(notice.span)
        found.append(types.Diagnostic(where, notice.message, types.DiagnosticSeverity.Hint, source=SOURCE))
    return [*found, _skipped_diagnostic(review, review.skipped)] if review.skipped else found


def finding_diagnostic(review: Review, finding: Finding) -> types.Diagnostic:
    lines = [finding.message, *(f"assumption: {assumption}" for assumption in finding.assumptions)]
    if finding.obstacle:
        lines.append(f"no safe fix: {finding.obstacle}")
    return types.Diagnostic(
        range=review.document.range(finding.span),
        message="\n".join(lines),
        severity=SEVERITIES[finding.severity],
        code=finding.rule,
        source=SOURCE,
        related_information=_related(review, finding.notes),
    )


def failure_diagnostic(reason: str) -> types.Diagnostic:
    """Stands in for a file's findings when there are none to be had, so that the file does not look clean."""
    first_line = types.Range(types.Position(0, 0), types.Position(1, 0))
    return types.Diagnostic(first_line, f"not analysed: {reason}", types.DiagnosticSeverity.Warning, source=SOURCE)


def hover(review: Review, position: types.Position) -> types.Hover | None:
    document = review.document
    uniformity = review.session.uniformity_at(document.path, document.offset(position))
    if uniformity is None:
        return None
    lines = [f"resync: {uniformity.summary}"]
    for note in uniformity.notes:
        file = review.file(note.span.path)
        place = "line " if file.path == document.path else f"{file.path.name}:"
        lines.append(f"- {note.message} ({place}{file.line(note.span.start) + 1})")
    # Plain text, since the notes quote the user's code, where `a * b * c` is no emphasis.
    contents = types.MarkupContent(types.MarkupKind.PlainText, "\n".join(lines))
    return types.Hover(contents, document.range(uniformity.span) if uniformity.span.path == document.path else None)


def _skipped_diagnostic(review: Review, skipped: list[Skipped]) -> types.Diagnostic:
    """One quiet line for them all: while a brace is still to be typed, every later function may be unreadable."""
    first, *others = skipped
    document = review.document
    line_end = document.line_end(document.line(first.span.start))
    return types.Diagnostic(
        range=document.range(first.span._replace(end=line_end)),
        message=f"not analysed: {first.reason}" + (f" (and {len(others)} more in this file)" if others else ""),
        severity=types.DiagnosticSeverity.Information,
        source=SOURCE,
        related_information=_related(review, (Note(other.span, other.reason) for other in others)),
    )


def _related(review: Review, notes: Iterable[Note]) -> list[types.DiagnosticRelatedInformation]:
    related = []
    for note in notes:
        file = review.file(note.span.path)
        location = types.Location(file.uri, file.range(note.span))
        related.append(types.DiagnosticRelatedInformation(location, note.message))
    return related
