"""A folder of built launches, to be run on a machine that has a GPU and need not have the source or a compiler."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from resync.project import ConfigError
from resync.validate.gpu import Built
from resync.validate.outcomes import Outcome, shown
from resync.validate.processes import scratch

FORMAT_VERSION = 1
MANIFEST = "launches.json"


class Entry(NamedTuple):
    path: Path
    subject: str
    folder: str
    state: Built | Outcome


def require_vacant(target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise ConfigError(f"{target} is in the way; --build-only needs a new or empty folder")


def save(entries: Sequence[Entry], built_in: Path, target: Path) -> None:
    """The manifest comes last, so a folder that was left half written is not taken for a build."""
    shutil.copytree(built_in, target, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.cu"))
    listed = [[shown(path), subject, folder, asdict(state)] for path, subject, folder, state in entries]
    (target / MANIFEST).write_text(json.dumps({"version": FORMAT_VERSION, "launches": listed}, indent=1))


@contextmanager
def opened(source: Path) -> Iterator[tuple[list[Entry], Path]]:
    """Its entries, and a folder of links to run them in, since a run writes beside its input."""
    try:
        manifest = json.loads((source / MANIFEST).read_bytes())
        if manifest["version"] != FORMAT_VERSION:
            raise ConfigError(f"{source} has format version {manifest['version']}; build it again with this resync")
        entries = [
            Entry(Path(path), subject, folder, Outcome(**state) if "verdict" in state else Built(**state))
            for path, subject, folder, state in manifest["launches"]
        ]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ConfigError(f"{source} is not a folder that --build-only wrote: {error}") from error
    with scratch() as folder:
        shutil.copytree(source.resolve(), folder, dirs_exist_ok=True, copy_function=os.symlink)
        yield entries, folder
