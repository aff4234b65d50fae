"""What the engine hands to the rim. All of it is plain data."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from resync.source import Edit, Span


@dataclass(frozen=True)
class Note:
    span: Span
    message: str


@dataclass(frozen=True)
class Fix:
    applicability: Literal["safe", "unsafe"]
    title: str


@dataclass(frozen=True)
class Threads:
    """Which threads of a block reach a call: bit k of `reaching` stands for thread k."""

    count: int
    reaching: int


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Literal["error", "warning"]
    span: Span
    message: str
    function: str
    notes: tuple[Note, ...] = ()
    fix: Fix | None = None
    obstacle: str | None = None  # why there is no safe fix
    assumptions: tuple[str, ...] = ()
    threads: Threads | None = None
    is_silenced: bool = False  # by a comment; no report holds such a finding


@dataclass(frozen=True)
class Skipped:
    span: Span
    reason: str


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notices: list[Note] = field(default_factory=list)  # suppressions that are misspelt, or hide nothing


@dataclass(frozen=True)
class Transaction:
    """Edits that stand or fall together. Any subset of a run's transactions may be applied."""

    title: str
    findings: tuple[Finding, ...]
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class Refusal:
    """A fix that was offered, and withdrawn because its result did not pass the engine's own check."""

    finding: Finding
    reason: str
    place: Span | None = None  # of the code that stands in the way

    def withdrawn(self) -> Finding:
        """The finding with no fix, and with the reason."""
        found, place = self.finding, self.place
        is_elsewhere = place and not (place.path == found.span.path and place.start <= found.span.start < place.end)
        notes = [Note(place, "this stands in the way of a fix")] if place and is_elsewhere else []
        return replace(found, fix=None, obstacle=self.reason, notes=(*found.notes, *notes))


@dataclass
class Repairs:
    transactions: list[Transaction] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)


class Uniformity(NamedTuple):
    """How far the threads of a block agree on a condition, and why."""

    span: Span
    summary: str
    notes: tuple[Note, ...] = ()


class LaunchSite(NamedTuple):
    """A `<<<...>>>` in the source. What is not a constant there is None."""

    span: Span
    grid: tuple[int, int, int] | None
    block: tuple[int, int, int] | None
    shared_bytes: int | None
    template_arguments: tuple[str, ...]
    arguments: tuple[int | None, ...]


class Kernel(NamedTuple):
    name: str  # with its namespaces
    span: Span
    template_parameters: tuple[str, ...]  # names
    parameters: tuple[tuple[str, str], ...]  # (type, name)
    launches: tuple[LaunchSite, ...]
    reaches: tuple[Span, ...]  # its own definition, and those of the functions and macros that it may use
