"""What the rim hands to the engine."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from resync.source import Flags
from resync.syntax.files import without_links


class Policy(NamedTuple):
    """The settings that apply to one file."""

    builds: tuple[Flags, ...] = (Flags(),)  # distinct, and at least one
    select: frozenset[str] | None = None  # None selects every rule
    ignore: frozenset[str] = frozenset()
    style: Literal["plain", "guarded"] = "plain"

    def enables(self, rule: str) -> bool:
        return rule not in self.ignore and (self.select is None or rule in self.select)


class Store(Protocol):
    """Keeps results for later runs. It may forget any, but never gives other bytes than it was given."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, data: bytes) -> None: ...


@dataclass(eq=False, repr=False)
class Inputs:
    """The engine opens no file: it reads through `read`, which gives None where there is no such file."""

    files: Sequence[Path]  # absolute; the files that may be reported on and edited
    read: Callable[[Path], bytes | None]
    policy: Callable[[Path], Policy] = lambda path: Policy()
    jobs: int = 1
    progress: Callable[[int, int], None] = lambda done, total: None
    evidence: Sequence[Path] = ()  # absolute; every source file of the project, `files` included. None is read yet
    resolve: Callable[[Path], Path] = without_links  # the real path, by which a file is known
    store: Store | None = None
