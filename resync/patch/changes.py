"""Transactions, regrouped by the file that they edit."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from resync.engine.results import Transaction
from resync.source import Edit, Source, apply_edits


class Change(NamedTuple):
    path: Path
    old: bytes
    edits: tuple[Edit, ...]

    @property
    def new(self) -> bytes:
        return apply_edits(self.old, self.edits)


def changes_of(transactions: Iterable[Transaction], source: Callable[[Path], Source]) -> list[Change]:
    edits: defaultdict[Path, dict[Edit, None]] = defaultdict(dict)
    for transaction in transactions:
        for edit in transaction.edits:
            edits[edit.path][edit] = None
    return [Change(path, source(path).data, tuple(edits[path])) for path in sorted(edits)]


def relative_name(path: Path, start: Path | None = None) -> str:
    """How patches and reports name a file: from the working directory by default, with forward slashes."""
    return os.path.relpath(path, start).replace(os.sep, "/")
