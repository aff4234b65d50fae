"""The folder in which results are kept between runs. Whatever goes wrong with it only costs time."""

from __future__ import annotations

import os
import re
import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from resync.engine import Rule

MAX_BYTES = 256 << 20
_SHELVES = 256  # folders, named by the first two digits of a key
_BLOCK = 4096  # the least that a file takes on disk
_ENTRY = re.compile(r"[0-9a-f]{64}(\.\w+)?")
_PACKAGES = ("resync", "resync_transforms", "tree_sitter", "tree_sitter_cuda", "clang")


def cache_folder() -> Path:
    return Path(os.environ.get("RESYNC_CACHE_DIR") or user_cache_path("resync")).absolute()


class DiskStore:
    """An entry appears whole or not at all, and starts with a checksum of its name and contents."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        packages = {*_PACKAGES, *(rule.find.__module__.partition(".")[0] for rule in rules)}
        self._folder, self._version = cache_folder() / "results", _version(tuple(sorted(packages)))

    def get(self, key: str) -> bytes | None:
        path = self._path(key)
        with suppress(OSError):
            stored = path.read_bytes()
            if stored[:32] == _checksum(path, stored[32:]):
                with suppress(OSError):
                    path.touch()
                return zlib.decompress(stored[32:])
        return None

    def put(self, key: str, data: bytes) -> None:
        path, packed = self._path(key), zlib.compress(data, 1)
        unfinished = path.with_suffix(f".{os.urandom(8).hex()}")
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished.write_bytes(_checksum(path, packed) + packed)
            unfinished.replace(path)
            if path.name.endswith("0") or len(packed) > _BLOCK:  # often enough to stay near the limit
                _trim(path.parent)

    def _path(self, key: str) -> Path:
        name = sha256(self._version + key.encode()).hexdigest()
        return self._folder / name[:2] / name


def _checksum(path: Path, packed: bytes) -> bytes:
    return sha256(path.name.encode() + packed).digest()


def _trim(shelf: Path) -> None:
    """The entries that were used last stay."""
    with os.scandir(shelf) as scan:
        entries = [(entry.stat(), entry.path) for entry in scan if _ENTRY.fullmatch(entry.name)]
    total = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
        size = max(status.st_size, _BLOCK)
        if total and total + size > MAX_BYTES // _SHELVES:
            os.unlink(path)
        total += size


@cache
def _version(packages: tuple[str, ...]) -> bytes:
    """Of the installed code itself, since a checkout changes without a new number."""
    stamps: list[object] = [sys.version]
    for spec in filter(None, (find_spec(name) for name in packages if name != "__main__")):
        pending = list(spec.submodule_search_locations or [spec.origin or ""])
        for path in pending:
            if os.path.isdir(path):
                pending += (os.path.join(path, name) for name in sorted(os.listdir(path)) if name != "__pycache__")
            else:
                stamps.append((path, (status := os.stat(path)).st_size, status.st_mtime_ns))
    return sha256(ascii(stamps).encode()).digest()
