"""What the rim hands to the engine."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from resync.source import Flags


@dataclass(frozen=True)
class Policy:
    """The settings that apply to one file."""

    flags: Flags = field(default_factory=Flags)
    select: frozenset[str] | None = None  # None selects every rule
    ignore: frozenset[str] = frozenset()
    style: Literal["plain", "guarded"] = "plain"

    def enables(self, rule: str) -> bool:
        return rule not in self.ignore and (self.select is None or rule in self.select)


@dataclass(frozen=True)
class Inputs:
    """The engine opens no file: it reads through `read`, which gives None where there is no such file."""

    files: Sequence[Path]  # absolute; the files that may be reported on and edited
    read: Callable[[Path], bytes | None]
    policy: Callable[[Path], Policy] = lambda path: Policy()
    jobs: int = 1
    progress: Callable[[int, int], None] = lambda done, total: None
