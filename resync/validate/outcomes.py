"""What validation concludes."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

Verdict = Literal["same", "sound", "compiled", "passed", "differs", "failed", "not-run"]
PASSING = frozenset({"same", "sound", "compiled", "passed"})


class NotRun(Exception):
    """Something is missing, so nothing was learnt. `config` is TOML that would supply it."""

    def __init__(self, reason: str, config: str | None = None) -> None:
        super().__init__(reason)
        self.config = config


class DoesNotCompile(NotRun):
    pass


class Fault(Exception):
    """A kernel broke a rule while it ran."""

    def __init__(self, kind: Literal["sync", "memory", "hang"], message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Timing(NamedTuple):
    """Microseconds for one launch."""

    original: float | None
    rewrite: float


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    detail: str
    reference: str | None = None  # how the original was run
    timing: Timing | None = None
    notes: tuple[str, ...] = ()
    config: str | None = None

    @staticmethod
    def not_run(reason: NotRun) -> Outcome:
        return Outcome("not-run", str(reason), config=reason.config)


@dataclass(frozen=True)
class Result:
    path: Path
    subject: str  # a launch, an edit or a command
    backend: str
    outcome: Outcome

    @property
    def passed(self) -> bool:
        return self.outcome.verdict in PASSING


def shown(path: Path | str) -> str:
    path = Path(path)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
