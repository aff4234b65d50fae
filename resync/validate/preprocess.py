"""One version of a file, read with the project's own headers and no others.

Headers from outside the project are left for the backend to supply. That is why a legacy file can run although
it includes a header that is gone, or a library that is not installed.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from resync.validate.processes import scratch
from resync.validate.toolchain import compile_with, host_compiler

TOOLKIT_MACROS = (
    "__CUDACC__",
    "__NVCC__",
    "__CUDACC_VER_MAJOR__=13",
    "__CUDACC_VER_MINOR__=0",
    "CUDA_VERSION=13000",
    "CUDART_VERSION=13000",
)
# Portable code tests these in #if, and the system headers that define them are not read.
LIMIT_MACROS = (
    *("CHAR_BIT=8", "UCHAR_MAX=255", "SHRT_MAX=32767", "USHRT_MAX=65535", "INT_MAX=2147483647", "UINT_MAX=4294967295U"),
    *("LONG_MAX=__LONG_MAX__", "ULONG_MAX=(__LONG_MAX__*2UL+1)", "ULLONG_MAX=(~0ULL)", "SIZE_MAX=__SIZE_MAX__"),
    *("UINT32_MAX=__UINT32_MAX__", "UINT64_MAX=__UINT64_MAX__", "UINTPTR_MAX=__UINTPTR_MAX__"),
)
PRE_INCLUDE = "--pre-include="
PARENT_STEPS = 8  # how far a missing `../../header.h` may climb


@dataclass(frozen=True)
class Version:
    """A file to compile. `overlay` holds text, by real path, that stands in for it or for its headers."""

    file: Path
    overlay: Mapping[Path, bytes] = field(default_factory=dict)
    flags: tuple[str, ...] = ()  # for nvcc, each as one word: -IFOLDER, -DNAME, --pre-include=FILE and the rest
    arch: int = 75

    @property
    def standard(self) -> str:
        """The generated code needs C++17."""
        return next((flag for flag in reversed(self.flags) if flag.startswith("-std=c++2")), "-std=c++17")

    @property
    def code_flags(self) -> list[str]:
        """The flags that still matter once the text is preprocessed."""
        return [flag for flag in self.flags if not flag.startswith(("-D", "-U", "-std=", PRE_INCLUDE))]


class Preprocessed(NamedTuple):
    text: str  # with #line directives that give real paths
    outside_headers: tuple[str, ...]


def preprocess(version: Version) -> Preprocessed:
    with scratch() as folder:
        root = folder / "tree"
        placed = place(version, root)
        outside = tuple(name for name in _dependencies(placed, str(root)) if not os.path.isabs(name))
        stubs = folder.joinpath("stubs", *"s" * PARENT_STEPS)
        for name in outside:
            if (stubs / name).resolve().is_relative_to(folder):
                os.makedirs((stubs / name).parent, exist_ok=True)
                (stubs / name).touch()
        compile_with([*_command(placed), "-idirafter", stubs, "-E", "-o", folder / "text"], str(root))
        text = os.fsdecode((folder / "text").read_bytes()).replace(f'"{root}/', '"/')
    lines = re.sub(r'(?m)^# (\d+) (".*")[ \d]*$', lambda match: f"#line {max(int(match[1]), 1)} {match[2]}", text)
    return Preprocessed(lines, outside)


def place(version: Version, root: Path) -> Version:
    """The same version with no overlay: in a tree of links under `root`, where only the changed files are real."""
    if not version.overlay:
        return version

    def inside(path: str | Path) -> Path:
        return Path(f"{root}{path}")

    # Text from standard input may stand for a file that does not exist.
    names = _dependencies(version, "") if version.file.exists() else [str(version.file)]
    used = [Path(name) for name in names if os.path.isabs(name)]
    for path in used:
        os.makedirs(inside(path.parent), exist_ok=True)
    for path in used:
        if path.resolve() in version.overlay:
            inside(path).write_bytes(version.overlay[path.resolve()])
    # The new text, or another compiler, may include files that the old did not.
    searched = [Path(flag[2:]) for flag in version.flags if flag.startswith("-I") and inside(flag[2:]).is_dir()]
    for folder in {*searched, *(path.parent for path in used)}:
        for entry in folder.glob("*"):
            if not os.path.lexists(inside(entry)):
                inside(entry).symlink_to(entry)

    def moved(flag: str) -> str:
        prefix = next((prefix for prefix in ("-I", PRE_INCLUDE) if flag.startswith(prefix + "/")), None)
        there = inside(flag.removeprefix(prefix or ""))
        return f"{prefix}{there}" if prefix and there.exists() else flag

    return Version(inside(version.file), {}, tuple(map(moved, version.flags)), version.arch)


def _command(version: Version) -> list[str]:
    command = [host_compiler(), "-x", "c++", version.standard, "-nostdinc", "-w", str(version.file)]
    # With nowhere to search, a header in angle brackets is an error and not merely missing. This folder has none.
    command += ["-idirafter", os.path.dirname(__file__)]
    command += [f"-D{macro}" for macro in (*TOOLKIT_MACROS, *LIMIT_MACROS, f"__CUDA_ARCH__={version.arch}0")]
    for flag in version.flags:
        if flag.startswith(PRE_INCLUDE):
            command += ["-include", flag.removeprefix(PRE_INCLUDE)]
        elif flag.startswith("-D"):
            command.append(flag.replace("\\,", ","))
        elif flag.startswith("-I") and not _holds_toolkit(Path(flag[2:])):
            command.append(flag)
    return command


def _holds_toolkit(folder: Path) -> bool:
    return any((base / "cuda_runtime_api.h").exists() for base in (folder, folder.parent))


def _dependencies(version: Version, hidden_prefix: str) -> list[str]:
    """A header that was found has an absolute path, and one that was not has its name as written."""
    rule = compile_with([*_command(version), "-M", "-MG", "-MT", "all"], hidden_prefix).replace("\\\n", " ")
    names = re.findall(r"(?:\\.|\S)+", rule)[1:]
    return [re.sub(r"\\([ #])|\$(\$)", r"\1\2", name) for name in names]
