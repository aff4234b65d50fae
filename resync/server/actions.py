"""Code actions: fix a finding, silence it, or fix the whole file."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from lsprotocol import types

from resync.engine import Finding, Fix
from resync.server.diagnostics import finding_diagnostic
from resync.server.files import File
from resync.server.review import Review
from resync.source import Edit, Source

QUICK_FIX = types.CodeActionKind.QuickFix.value
FIX_ALL = "source.fixAll.resync"
SUPPRESSION = re.compile(rb"[ \t]*//\s*resync:\s*ignore\[[^\]]*(?=\])")


@dataclass(frozen=True)
class Actions:
    review: Review
    versioned: bool  # whether the client takes edits that name the version they are for

    def offered(self, selection: types.Range, context: types.CodeActionContext) -> list[types.CodeAction]:
        """Every action that was asked for. One that cannot be carried out is disabled, and says why."""
        findings = self._on_lines(selection)
        actions = self._quick_fixes(findings) if _wanted(QUICK_FIX, context) else []
        # Editors ask at each move of the cursor, and repairing the whole file is too much work for that.
        in_menu = bool(findings) and context.trigger_kind != types.CodeActionTriggerKind.Automatic
        if _wanted(FIX_ALL, context) and (context.only or in_menu):
            actions += self._fix_all()
        return actions

    def _on_lines(self, selection: types.Range) -> list[Finding]:
        """The findings on the selected lines, with those under the cursor first."""
        document = self.review.document
        start, end = document.offset(selection.start), document.offset(selection.end)
        on_lines = [
            finding
            for finding in self.review.findings
            if document.line(finding.span.start) <= selection.end.line
            and selection.start.line <= document.line(finding.span.end)
        ]
        return sorted(on_lines, key=lambda finding: finding.span.end < start or end < finding.span.start)

    def _quick_fixes(self, findings: list[Finding]) -> list[types.CodeAction]:
        fixes = [self._fix(finding, finding.fix) for finding in findings if finding.fix]
        return _distinct([*fixes, *map(self._suppress, findings)])

    def _fix(self, finding: Finding, fix: Fix) -> types.CodeAction:
        safe = fix.applicability == "safe"
        title = f"resync: {fix.title}" if safe else f"resync (unsafe): {fix.title}"
        action = self._repair(title, QUICK_FIX, (finding,))
        action.diagnostics = [finding_diagnostic(self.review, finding)]
        # An editor applies the preferred action without asking.
        action.is_preferred = safe and action.edit is not None
        return action

    def _fix_all(self) -> list[types.CodeAction]:
        allowed = {"safe", "unsafe"} if self.review.settings.unsafe_fixes else {"safe"}
        findings = tuple(each for each in self.review.findings if each.fix and each.fix.applicability in allowed)
        return [self._repair("resync: fix all in this file", FIX_ALL, findings)] if findings else []

    def _repair(self, title: str, kind: str, findings: tuple[Finding, ...]) -> types.CodeAction:
        repairs = self.review.repair(findings)
        obstacles = [refusal.reason for refusal in repairs.refusals]
        edits: list[Edit] = []
        for transaction in repairs.transactions:
            files = (self.review.file(edit.path) for edit in transaction.edits)
            # An editor that guesses the encoding wrongly destroys the accents as it saves the edited file.
            if foreign := next((file for file in files if not file.encoding_is_known), None):
                obstacles.append(f"{foreign.path.name} is not UTF-8: open it in its own encoding, or run `resync fix`")
            else:
                edits += transaction.edits
        if edits:
            return types.CodeAction(title, kind, edit=self._workspace_edit(edits))
        return types.CodeAction(title, kind, disabled=types.CodeActionDisabled("; ".join(obstacles)))

    def _suppress(self, finding: Finding) -> types.CodeAction:
        def comment(source: Source, offset: int) -> Edit:
            return _suppression(replace(self.review.document, path=source.path, data=source.data), offset, finding.rule)

        edits = self.review.session.edits_at(finding.span, comment)
        return types.CodeAction(
            title=f"resync: ignore {finding.rule} on this line",
            kind=QUICK_FIX,
            diagnostics=[finding_diagnostic(self.review, finding)],
            edit=self._workspace_edit(edits) if edits else None,
            disabled=None if edits else types.CodeActionDisabled("this string cannot hold the comment"),
        )

    def _workspace_edit(self, edits: Iterable[Edit]) -> types.WorkspaceEdit:
        by_path: dict[Path, list[Edit]] = defaultdict(list)
        for edit in edits:
            by_path[edit.path].append(edit)
        files = [self.review.file(path) for path in by_path]
        if not self.versioned:
            return types.WorkspaceEdit(changes={file.uri: file.text_edits(by_path[file.path]) for file in files})
        changes = [
            types.TextDocumentEdit(
                types.OptionalVersionedTextDocumentIdentifier(file.uri, file.version),
                file.text_edits(by_path[file.path]),
            )
            for file in files
        ]
        return types.WorkspaceEdit(document_changes=changes)


def _wanted(kind: str, context: types.CodeActionContext) -> bool:
    return not context.only or any(not asked or f"{kind}.".startswith(f"{asked}.") for asked in context.only)


def _distinct(actions: list[types.CodeAction]) -> list[types.CodeAction]:
    """Two findings on a line often have one fix."""
    kept: list[types.CodeAction] = []
    for action in actions:
        if not any((action.title, action.edit) == (other.title, other.edit) for other in kept):
            kept.append(action)
    return kept


def _suppression(document: File, at: int, name: str) -> Edit:
    """A comment on a line of its own above the finding, or one more name in the comment that is there."""
    line, rule = document.line(at), name.encode()
    text, above = document.line_bytes(line), document.line_bytes(line - 1) if line else b""
    if above.rstrip().endswith(b"\\"):
        # The line is continued from the one above, and a new line between them would break the two apart.
        offset = document.line_start(line) + len(text.rstrip().removesuffix(b"\\").rstrip())
        return Edit(document.path, offset, offset, b" /* resync: ignore[%s] */" % rule)
    if existing := SUPPRESSION.match(above):
        offset = document.line_start(line - 1) + existing.end()
        return Edit(document.path, offset, offset, b", " + rule)
    offset = document.line_start(line)
    indent = text[: len(text) - len(text.lstrip(b" \t"))]
    line_end = b"\r\n" if (above or text).endswith(b"\r\n") else b"\n"
    return Edit(document.path, offset, offset, b"%s// resync: ignore[%s]%s" % (indent, rule, line_end))
