"""Keeps the analyses that a repair starts from, and starts from again whenever a part of it fails."""

from __future__ import annotations

from resync.analysis.program import Analysis
from resync.semantics.program import Semantics
from resync.syntax.outline import Declaration


def analysis_of(semantics: Semantics, group: list[Declaration]) -> Analysis:
    found: Analysis | None = semantics.derived.get((Analysis, frozenset(group)))
    return found or Analysis(semantics, group)


def keep(analysis: Analysis) -> None:
    analysis.semantics.derived[Analysis, frozenset(analysis.group)] = analysis
