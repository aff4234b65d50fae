"""Code that synchronizes, but is in no function that could be found."""

from __future__ import annotations

import re
from collections.abc import Iterator

from resync.engine.results import Skipped
from resync.model.survey import Survey
from resync.source import Span
from resync.syntax.lexing import LITERAL

_CALLS = re.compile(rf"{LITERAL}|\b(__syncthreads\w*|__syncwarp|__shfl\w*|__ballot\w*)\s*\(")


def unread_code(survey: Survey) -> Iterator[Skipped]:
    project = survey.project
    for path, unit in project.all_units.items():
        if unit.problem and path in project.files and (path.suffix in (".cu", ".cuh") or "limit" in unit.problem):
            yield Skipped(Span(path, 0, 0), unit.problem)
    for unit, found in project.outlines.items():
        if unit.path not in project.files or ("__s" not in unit.code and "__ballot" not in unit.code):
            continue
        position = 0
        for start, end in [*sorted((d.start, d.end) for d in found.functions), (len(unit.code), 0)]:
            stray = next((match for match in _CALLS.finditer(unit.code, position, start) if match[2]), None)
            if stray:
                yield Skipped(Span(unit.path, *stray.span(2)), f"`{stray[2]}` is in no function that could be read")
            position = max(position, end)
