"""SARIF 2.1.0, for code scanning services and viewers."""

from __future__ import annotations

import json
import os
from base64 import b64encode
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from resync.engine import Finding, Rule, Transaction
from resync.patch import changes_of, relative_name
from resync.report.results import Results, advice
from resync.report.styling import Palette
from resync.source import Edit, Span

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
ROOT = "SRCROOT"

Object = dict[str, Any]


def render(results: Results, palette: Palette) -> str:
    rules = list(map(_rule, results.rules))
    skipped = [
        {"level": "warning", "message": _message(each.reason), "locations": [_location(results, each.span)]}
        for each in results.skipped
    ]
    notices = [
        {"level": "note", "message": _message(each.message), "locations": [_location(results, each.span)]}
        for each in results.notices
    ]
    notifications = {"toolExecutionNotifications": skipped, "toolConfigurationNotifications": notices}
    run = {
        "tool": {"driver": {"name": "resync", "version": version("resync-cuda"), "rules": rules}},
        "invocations": [{"executionSuccessful": True, **notifications}],
        "originalUriBaseIds": {ROOT: {"uri": results.repository.as_uri().rstrip("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(results, finding) for finding in results.findings],
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: Rule) -> Object:
    explanation = rule.explanation.strip() or rule.summary
    return {
        "id": rule.name,
        "shortDescription": _message(rule.summary),
        "fullDescription": _message(" ".join(explanation.partition("\n\n")[0].split())),
        "help": {"text": explanation, "markdown": rule.page()},
    }


def _result(results: Results, finding: Finding) -> Object:
    location = _location(results, finding.span)
    if finding.function:
        location["logicalLocations"] = [{"fullyQualifiedName": finding.function, "kind": "function"}]
    result = {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message("\n".join([finding.message, *(f"{label}: {text}" for label, text in advice(finding))])),
        "locations": [location],
        "relatedLocations": [
            {"id": number, "message": _message(note.message), **_location(results, note.span)}
            for number, note in enumerate(finding.notes, 1)
        ],
    }
    if finding.fix and (transaction := results.transaction(finding)) and transaction.edits:
        safe = finding.fix.applicability == "safe"
        result["fixes"] = [
            {
                "description": _message(finding.fix.title if safe else f"unsafe: {finding.fix.title}"),
                "artifactChanges": _artifact_changes(results, transaction),
                "properties": {"applicability": finding.fix.applicability},
            }
        ]
    return result


def _artifact_changes(results: Results, transaction: Transaction) -> list[Object]:
    return [
        {
            "artifactLocation": _artifact(results, change.path),
            "replacements": [_replacement(results, edit) for edit in sorted(change.edits, key=lambda each: each[:3])],
        }
        for change in changes_of([transaction], results.source)
    ]


def _replacement(results: Results, edit: Edit) -> Object:
    in_bytes = {"byteOffset": edit.start, "byteLength": edit.end - edit.start}
    text = edit.text.decode(errors="replace")
    if text.encode() != edit.text:  # a Latin-1 comment that moves with its statement
        return {"deletedRegion": in_bytes, "insertedContent": {"binary": b64encode(edit.text).decode()}}
    in_lines = _region(results, Span(edit.path, edit.start, edit.end))
    return {"deletedRegion": in_lines | in_bytes, "insertedContent": {"text": text}}


def _location(results: Results, span: Span) -> Object:
    return {"physicalLocation": {"artifactLocation": _artifact(results, span.path), "region": _region(results, span)}}


def _artifact(results: Results, path: Path) -> Object:
    return {"uri": quote(os.fsencode(relative_name(path, results.repository))), "uriBaseId": ROOT}


def _region(results: Results, span: Span) -> dict[str, int]:
    place = results.locate(span)
    return {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    }


def _message(text: str) -> Object:
    return {"text": text}
