"""Reading files, so that one run sees one state of each."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from resync.project.options import ConfigError
from resync.syntax.limits import MAX_FILE_BYTES


def read_file(path: Path) -> bytes | None:
    """Of a file past the limit, only enough to show that it is."""
    try:
        if not os.path.isfile(path):
            return None
        with open(path, "rb") as stream:
            return stream.read(min(os.fstat(stream.fileno()).st_size, MAX_FILE_BYTES + 1))
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from error


class Disk:
    """`overlay` holds text that stands in for what is on disk."""

    def __init__(self, overlay: Mapping[Path, bytes]) -> None:
        self._contents: dict[Path, bytes | None] = dict(overlay)
        self._real_folders: dict[str, str] = {}

    def read(self, path: Path) -> bytes | None:
        if path not in self._contents:
            self._contents[path] = read_file(path)
        return self._contents[path]

    def resolve(self, path: Path) -> Path:
        """As `os.path.realpath`, but with each folder looked up once."""
        folder, name = os.path.split(path)
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        file = os.path.join(self._real_folders[folder], name)
        return Path(os.path.realpath(file) if os.path.islink(file) else file)
