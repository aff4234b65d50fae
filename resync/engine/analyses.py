"""Keeps the analyses that are dearest to make again."""

from __future__ import annotations

from resync.analysis.program import Analysis
from resync.semantics.program import Semantics
from resync.syntax.outline import Declaration

_LARGE = 100  # functions


def analysis_of(semantics: Semantics, group: list[Declaration]) -> Analysis:
    """A repair starts from the text that was checked, and starts there again whenever a part of it fails."""
    if len(group) < _LARGE:
        return Analysis(semantics, group)
    if (key := (Analysis, frozenset(group))) not in semantics.derived:
        semantics.derived[key] = Analysis(semantics, group)
    found: Analysis = semantics.derived[key]
    return found
