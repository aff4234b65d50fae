"""The emulator's runtime and headers take seconds to compile, so they are kept in the user's cache."""

from __future__ import annotations

import atexit
import hashlib
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from resync.project.cache import cache_folder
from resync.validate.cpu.host_source import RUNTIME
from resync.validate.extract.cutting import ENTRY_HEADER
from resync.validate.toolchain import compile_with, host_compiler

COMMON_FLAGS = ("-w", "-fno-omit-frame-pointer", "-fno-pie", "-U_FORTIFY_SOURCE", "-fcf-protection=none")
LIBRARY_HEADERS = (
    "algorithm",
    "array",
    "cmath",
    "complex",
    "cstddef",
    "cstdint",
    "functional",
    "iterator",
    "limits",
    "tuple",
)
_building = threading.Lock()


def runtime() -> Path:
    def build(folder: Path) -> None:
        (folder / "runtime.cpp").write_bytes(_including(sorted(RUNTIME.glob("*.cpp"))))
        flags = ["-std=c++17", "-O2", "-fno-optimize-sibling-calls", *COMMON_FLAGS]
        compile_with([host_compiler(), *flags, "-c", folder / "runtime.cpp", "-o", folder / "runtime.o"])

    return _cached(["runtime"], build) / "runtime.o"


def prelude(flags: Sequence[str], with_library: bool) -> Path:
    """A header with what every kernel needs, precompiled for these flags."""
    text = _including([RUNTIME / "builtins.h", ENTRY_HEADER, *(LIBRARY_HEADERS if with_library else ())])

    def build(folder: Path) -> None:
        (folder / "prelude.h").write_bytes(text)
        compile_with(
            [host_compiler(), *flags, "-x", "c++-header", folder / "prelude.h", "-o", folder / "prelude.h.gch"]
        )

    return _cached([*flags, os.fsdecode(text)], build) / "prelude.h"


def _including(files: Sequence[Path | str]) -> bytes:
    return os.fsencode("".join(f'#include "{file}"\n' for file in files))


def _cached(details: Sequence[str], build: Callable[[Path], None]) -> Path:
    """A folder appears whole or not at all, so several runs may share the cache."""
    target = _cache_folder() / hashlib.sha256(_identity() + os.fsencode(" ".join(details))).hexdigest()[:16]
    with _building:
        if not target.exists():
            with tempfile.TemporaryDirectory(dir=target.parent) as temporary:
                (folder := Path(temporary, "built")).mkdir()
                build(folder)
                try:
                    folder.rename(target)
                except OSError:
                    if not target.exists():  # or else another run was quicker
                        raise
    return target


@cache
def _identity() -> bytes:
    compiler = Path(host_compiler()).resolve()
    sources = sorted(path for path in (*RUNTIME.iterdir(), ENTRY_HEADER) if path.suffix in (".h", ".cpp"))
    return b"".join([bytes(compiler), str(compiler.stat().st_mtime).encode(), *map(Path.read_bytes, sources)])


@cache
def _cache_folder() -> Path:
    folder = cache_folder() / "emulator"
    if os.access(next(each for each in (folder, *folder.parents) if each.exists()), os.W_OK):
        folder.mkdir(parents=True, exist_ok=True)
        return folder
    # A read-only home only costs time.
    atexit.register(shutil.rmtree, temporary := tempfile.mkdtemp(prefix="resync-"))
    return Path(temporary)
