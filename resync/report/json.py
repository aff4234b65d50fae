"""One JSON object, for scripts. Keys may be added, but none is removed."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any

from resync.engine.results import Finding
from resync.report.results import Results
from resync.report.styling import Palette


def render(results: Results, palette: Palette) -> str:
    document = {
        "findings": [_finding(results, finding) for finding in results.findings],
        "skipped": [{**results.locate(each.span)._asdict(), "reason": each.reason} for each in results.skipped],
        "files": results.files,
        "known": results.known,
        "older": results.older,
        "notices": [{**results.locate(each.span)._asdict(), "message": each.message} for each in results.notices],
    }
    return json.dumps(document, indent=2) + "\n"


def _finding(results: Results, finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        **results.locate(finding.span)._asdict(),
        "function": finding.function,
        "message": finding.message,
        "notes": [{**results.locate(note.span)._asdict(), "message": note.message} for note in finding.notes],
        "assumptions": finding.assumptions,
        "fix": asdict(finding.fix) if finding.fix else None,
        "obstacle": finding.obstacle,
    }
