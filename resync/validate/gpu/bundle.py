"""A folder of built launches, to be run on a machine that has a GPU and need not have the source or a compiler."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from resync.project import ConfigError
from resync.validate.gpu.backend import Built
from resync.validate.outcomes import Outcome, Reach, Result, shown
from resync.validate.processes import scratch

FORMAT_VERSION = 1
MANIFEST = "launches.json"


class Entry(NamedTuple):
    result: Result  # so far
    folder: str
    built: Built | None  # None where the result is final


def require_vacant(target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise ConfigError(f"{target} is in the way; --build-only needs a new or empty folder")


def save(entries: Sequence[Entry], built_in: Path, target: Path) -> None:
    """The manifest comes last, so a folder that was left half written is not taken for a build."""
    shutil.copytree(built_in, target, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.cu", "measured.*"))
    listed = [
        [shown(each.path), each.subject, folder, asdict(built or each.outcome)] for each, folder, built in entries
    ]
    emulated = [[each.backend, each.outcome.config, each.reach, each.chosen] for each, _, _ in entries]
    (target / MANIFEST).write_text(
        json.dumps({"version": FORMAT_VERSION, "launches": listed, "emulated": emulated}, indent=1)
    )


def _entry(listed: list[Any], emulated: list[Any] | None) -> Entry:
    (path, subject, folder, state), (backend, config, reach, chosen) = listed, emulated or ["gpu", None, None, ()]
    outcome = Outcome(**state) if "verdict" in state else Outcome("compiled", "", config=config)
    result = Result(Path(path), subject, backend, outcome, Reach(*reach) if reach else None, chosen)
    return Entry(result, folder, None if "verdict" in state else Built(**state))


@contextmanager
def opened(source: Path) -> Iterator[tuple[list[Entry], Path]]:
    """Its entries, and a folder of links to run them in, since a run writes beside its input."""
    try:
        manifest = json.loads((source / MANIFEST).read_bytes())
        if manifest["version"] != FORMAT_VERSION:
            raise ConfigError(f"{source} has format version {manifest['version']}; build it again with this resync")
        entries = [_entry(*each) for each in zip_longest(manifest["launches"], manifest.get("emulated", ()))]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ConfigError(f"{source} is not a folder that --build-only wrote: {error}") from error
    with scratch() as folder:
        shutil.copytree(source.resolve(), folder, dirs_exist_ok=True, copy_function=os.symlink)
        yield entries, folder
