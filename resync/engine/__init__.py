"""Runs the rules, plans and applies their fixes, and checks the result."""

from resync.engine.inputs import Inputs, Policy
from resync.engine.results import (
    Finding,
    Fix,
    Kernel,
    LaunchSite,
    Note,
    Refusal,
    Repairs,
    Report,
    Skipped,
    Threads,
    Transaction,
    Uniformity,
)
from resync.engine.rules import load_rules
from resync.engine.session import Session
from resync.rewrite.faults import Rule

__all__ = [
    "Finding",
    "Fix",
    "Inputs",
    "Kernel",
    "LaunchSite",
    "Note",
    "Policy",
    "Refusal",
    "Repairs",
    "Report",
    "Rule",
    "Session",
    "Skipped",
    "Threads",
    "Transaction",
    "Uniformity",
    "load_rules",
]
