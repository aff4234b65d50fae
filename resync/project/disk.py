"""Reading files, so that one run sees one state of each."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from pathlib import Path
from stat import S_ISREG

from resync.project.options import ConfigError
from resync.syntax.limits import size_limit

_SETTLED_SECONDS = 2  # some file systems keep times no finer than this


class Contents:
    """Reads a file again only if it may have changed, since an editor asks for the whole project at each key."""

    def __init__(self) -> None:
        self._known: dict[Path, tuple[tuple[int, ...], bytes]] = {}

    def read(self, path: Path) -> bytes | None:
        """Of a file past the limit, only enough to show that it is."""
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            return None
        if not S_ISREG(status.st_mode):
            return None
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if (known := self._known.get(path)) and known[0] == stamp:
            return known[1]
        try:
            with open(path, "rb") as stream:
                data = stream.read(min(status.st_size, size_limit(path) + 1))
        except OSError as error:
            raise ConfigError(f"cannot read {path}: {error.strerror}") from error
        if time.time() - max(status.st_mtime, status.st_ctime) > _SETTLED_SECONDS:
            self._known[path] = stamp, data
        return data


class Disk:
    """`overlay` holds text that stands in for what is on disk."""

    def __init__(self, contents: Contents, overlay: Mapping[Path, bytes]) -> None:
        self._read_file = contents.read
        self._contents: dict[Path, bytes | None] = dict(overlay)
        self._real_folders: dict[str, str] = {}

    def read(self, path: Path) -> bytes | None:
        if path not in self._contents:
            self._contents[path] = self._read_file(path)
        return self._contents[path]

    def resolve(self, path: Path) -> Path:
        """As `os.path.realpath`, but with each folder looked up once."""
        folder, name = os.path.split(path)
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        file = os.path.join(self._real_folders[folder], name)
        return Path(os.path.realpath(file) if os.path.islink(file) else file)
