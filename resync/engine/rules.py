"""Finds the installed rules."""

from __future__ import annotations

from functools import cache
from importlib.metadata import entry_points

from resync.rewrite.faults import Rule


@cache
def load_rules() -> list[Rule]:
    """Each entry point of the group `resync.transforms` is a function that returns rules."""
    return sorted(
        (rule for point in entry_points(group="resync.transforms") for rule in point.load()()),
        key=lambda rule: rule.name,
    )
