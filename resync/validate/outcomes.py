"""What validation concludes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple

Verdict = Literal["same", "sound", "compiled", "passed", "differs", "failed", "not-run"]
PASSING = frozenset({"same", "sound", "compiled", "passed"})


class Cause(StrEnum):
    """Why a fix is not proved, the gravest first."""

    FAULTED = "the rewrite differs or fails"
    SETTINGS = "a stated launch is wrong or incomplete"
    TOOLS = "a tool is missing"
    OTHER_FAULT = "the kernel has a fault that the fix is not about"
    BUILD = "the code does not build on its own"
    UNSUPPORTED = "the emulator lacks something that the code uses"
    NO_LAUNCH = "no launch that suits the kernel was found"
    NOT_DIVERGENT = "no launch made the threads diverge"
    NOT_REACHED = "some edits did not run"
    DEAD_ARM = "an edit is in an #if arm that these flags do not take"
    NO_USER = "no device code in view uses the edit"


class NotRun(Exception):
    """Something is missing, so nothing was learnt. `config` is TOML that would supply it."""

    def __init__(self, reason: str, config: str | None = None, cause: Cause = Cause.TOOLS) -> None:
        super().__init__(reason)
        self.config, self.cause = config, cause


class BadLaunch(NotRun):
    """What the user stated does not fit the kernel."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, cause=Cause.SETTINGS)


class DoesNotCompile(NotRun):
    def __init__(self, reason: str, log: str = "") -> None:
        super().__init__(reason, cause=Cause.BUILD)
        self.log = log


class Fault(Exception):
    """A kernel broke a rule while it ran.

    `stacks` has each place in its extract that the message is about, as a token and then those of its callers.
    """

    def __init__(
        self, kind: Literal["sync", "memory", "hang"], message: str, stacks: Sequence[Sequence[int]] = ()
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.tokens = [token for stack in stacks for token in stack]
        self.innermost = [stack[0] for stack in stacks]


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{shown(self.file)}:{self.line}"


class Timing(NamedTuple):
    """Microseconds for one launch."""

    original: float | None
    rewrite: float


class Reach(NamedTuple):
    """How many of the edits in a kernel's code ran, and whether only some threads of a block came to one."""

    edits: int
    ran: int
    divergently: bool | None  # None where that was not watched

    def __str__(self) -> str:
        counted = f"{self.ran} of {self.edits} edit{'s' * (self.edits != 1)} ran"
        if self.divergently is None or not self.ran:
            return counted
        return f"{counted}, {'divergently' if self.divergently else 'but not divergently'}"


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    detail: str
    reference: str | None = None  # how the original was run
    timing: Timing | None = None
    notes: tuple[str, ...] = ()
    config: str | None = None
    cause: Cause | None = None  # of a `not-run`

    @staticmethod
    def not_run(reason: NotRun) -> Outcome:
        return Outcome("not-run", str(reason), config=reason.config, cause=reason.cause)

    def with_note(self, *notes: str) -> Outcome:
        return replace(self, notes=(*self.notes, *notes))

    @property
    def is_against(self) -> bool:
        return self.verdict in ("differs", "failed")


@dataclass(frozen=True)
class Result:
    path: Path
    subject: str  # a launch, an edit or a command
    backend: str
    outcome: Outcome
    reach: Reach | None = None
    chosen: Sequence[str] = ()  # the launches that resync chose, as TOML

    @property
    def passed(self) -> bool:
        return self.outcome.verdict in PASSING


def shown(path: Path | str) -> str:
    path = Path(path)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
