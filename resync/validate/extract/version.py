"""One version of a file, preprocessed with the headers that `check` would find and no others.

The host compiler expands the macros, since a proof must run exactly what a compiler would see. Headers from outside
the project are left for the backend to supply. That is why a legacy file can run although it includes a header that is
gone, or a library that is not installed.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from resync.project.disk import Contents, Disk
from resync.source import Flags
from resync.syntax.files import Directive, File, Files, header_name, included_names, namesakes_among, quoted
from resync.syntax.lexing import BOM
from resync.syntax.predefined import DRIVER_VERSION, comes_with_compiler, predefined
from resync.validate.outcomes import Cause, NotRun, shown
from resync.validate.processes import run, scratch
from resync.validate.toolchain import COMPILE_LIMIT, OLDEST_ARCH, complaint_in, host_compiler

# Portable code tests these in #if, and the system headers that define them are not read.
LIMIT_MACROS = (
    *("CHAR_BIT=8", "UCHAR_MAX=255", "SHRT_MAX=32767", "USHRT_MAX=65535", "INT_MAX=2147483647", "UINT_MAX=4294967295U"),
    *("LONG_MAX=__LONG_MAX__", "ULONG_MAX=(__LONG_MAX__*2UL+1)", "ULLONG_MAX=(~0ULL)", "SIZE_MAX=__SIZE_MAX__"),
    *("UINT32_MAX=__UINT32_MAX__", "UINT64_MAX=__UINT64_MAX__", "UINTPTR_MAX=__UINTPTR_MAX__"),
)
PRE_INCLUDE = "--pre-include="
OUTSIDE = "#pragma resync_outside "


@dataclass(frozen=True)
class Version:
    """A file to compile. `overlay` holds text, by real path, that stands in for it or for its headers."""

    file: Path
    overlay: Mapping[Path, bytes] = field(default_factory=dict)
    flags: tuple[str, ...] = ()  # for nvcc, each as one word: -IFOLDER, -DNAME, --pre-include=FILE and the rest
    arch: int = 75
    arch_suffix: str = ""
    project: Files | None = field(default=None, compare=False)  # with the overlay in it; by default, the disk

    @property
    def standard(self) -> str:
        """The generated code needs C++17."""
        return next((flag for flag in reversed(self.flags) if flag.startswith("-std=c++2")), "-std=c++17")

    @property
    def target(self) -> str:
        return f"sm_{max(self.arch, OLDEST_ARCH)}{self.arch_suffix}"

    @property
    def code_flags(self) -> list[str]:
        """The flags that still matter once the text is preprocessed."""
        return [flag for flag in self.flags if not flag.startswith(("-D", "-U", "-std=", PRE_INCLUDE))]

    @cached_property
    def files(self) -> list[File]:
        """The file, and each of the project's that it may include, in any #if arm."""
        if not (top := self._project.open(self.file)):
            raise NotRun(f"{shown(self.file)} does not exist", cause=Cause.BUILD)
        found = list(dict.fromkeys([top, *filter(None, self.forced.values())]))
        seen = set(found)
        for file in found:
            for _, header in self.includes(file):
                if header and header not in seen:
                    seen.add(header)
                    found.append(header)
        return found

    @cached_property
    def forced(self) -> dict[str, File | None]:
        flags = [flag for flag in self.flags if flag.startswith(PRE_INCLUDE)]
        return {flag: self._header(quoted(flag.removeprefix(PRE_INCLUDE)), self.file) for flag in flags}

    def includes(self, file: File) -> Iterator[tuple[Directive, File | None]]:
        for directive in file.directives:
            if directive.keyword == "include" and directive.rest.lstrip().startswith(('"', "<")):
                yield directive, self._header(directive.rest, file.path)

    def _header(self, written: str, includer: Path) -> File | None:
        found = self._project.included(written, includer, self._search)
        # <math.h> is the C library's, even in a project with a util/math.h, unless -I says otherwise.
        if (
            found
            and (name := re.match(r"\s*<(?!cuda_(?!runtime|fp|bf))([\w.]+)>", written))
            and comes_with_compiler(name[1])
        ):
            return found if found.path.parent in self._search.include_dirs else None
        return found

    @cached_property
    def _project(self) -> Files:
        disk = Disk(Contents(), self.overlay)
        return self.project or Files(namesakes_among(()), disk.read, disk.resolve)

    @cached_property
    def _search(self) -> Flags:
        folders = (Path(flag[2:]) for flag in self.flags if flag.startswith("-I"))
        return Flags(tuple(folder for folder in folders if not _holds_toolkit(folder)))


class Preprocessed(NamedTuple):
    text: str  # as Latin-1, with the compiler's line markers
    outside_headers: tuple[str, ...]
    error: str | None  # the text is of use all the same, as when host code misses a configured header


def preprocess(version: Version) -> Preprocessed:
    build = Flags(arch=version.arch, arch_suffix=version.arch_suffix)
    own = (
        macro.replace(" ", "=", 1)
        for macro in (*predefined(build), DRIVER_VERSION)
        if "CUDA" in macro or "NVCC" in macro
    )
    command = [host_compiler(), "-x", "c++", version.standard, "-nostdinc", "-w", "-E", "-ftrack-macro-expansion=0"]
    command += [f"-D{macro}" for macro in (*own, *LIMIT_MACROS)]
    with scratch() as folder:
        file, flags = place(version, folder, lambda written: OUTSIDE + json.dumps(header_name(written)))
        for flag in flags:
            if flag.startswith(f"{PRE_INCLUDE}{folder}"):
                command += ["-include", flag.removeprefix(PRE_INCLUDE)]
            elif flag.startswith("-D"):
                command.append(flag.replace("\\,", ","))
            elif flag.startswith("-I") and not _holds_toolkit(Path(flag[2:])):
                command.append(flag)
        finished = run([*command, file], COMPILE_LIMIT, is_tool=True)
        error = complaint_in(finished, str(folder)) if finished.status != 0 else None
    outside = map(json.loads, re.findall(rf'(?m)^{OUTSIDE}(".*")', finished.output))
    return Preprocessed(finished.output, tuple(dict.fromkeys(outside)), error)


def place(version: Version, root: Path, outside: Callable[[str], str]) -> tuple[Path, list[str]]:
    """Copies under `root` that include one another, and the flags to compile them with.

    `outside` gives one line in place of each include of a header that is not the project's.
    """

    def copy_of(path: Path | str) -> str:
        return f"{root}{path}"

    for file in version.files:
        if file.problem:
            raise NotRun(f"cannot read {shown(file.path)}: {file.problem}", cause=Cause.BUILD)
        literal = re.sub(r'["\\]', r"\\\g<0>", quoted(str(file.path))[1:-1])
        pieces, position = [f'#line 1 "{literal}"\n'], len(BOM) * file.text.startswith(BOM)
        for directive, header in version.includes(file):
            written = included_names(f"#include {directive.rest}")
            line = f"#include {quoted(copy_of(header.path))}" if header else "".join(map(outside, written[:1]))
            # A comment may open on the directive's line and close on a later one.
            end = directive.start + len(file.uncommented[directive.start : directive.end].rstrip())
            pieces += [file.text[position : directive.start], line, "\n" * file.text.count("\n", directive.start, end)]
            position = end
        os.makedirs(copy_of(file.path.parent), exist_ok=True)
        Path(copy_of(file.path)).write_bytes("".join([*pieces, file.text[position:]]).encode("latin-1"))

    # A header that a macro names is left for the compiler to find: changed, or else where it really is.
    for path, text in version.overlay.items():
        if not os.path.exists(copy_of(path)):
            os.makedirs(copy_of(path.parent), exist_ok=True)
            Path(copy_of(path)).write_bytes(
                f"#line 1 {quoted(str(path))}\n".encode("latin-1") + text.removeprefix(BOM.encode("latin-1"))
            )
    copies = [f"-I{copy_of(flag[2:])}" for flag in version.flags if flag.startswith("-I/")]
    flags = [
        f"{PRE_INCLUDE}{copy_of(forced.path)}" if (forced := version.forced.get(flag)) else flag
        for flag in version.flags
    ]
    is_computed = any(
        d.keyword == "include" and d.rest.strip()[:1] not in '"<' for f in version.files for d in f.directives
    )
    return Path(copy_of(version.file)), [*copies, *flags, *[f"-I{version.file.parent}"] * is_computed]


def _holds_toolkit(folder: Path) -> bool:
    return any((base / "cuda_runtime_api.h").exists() for base in (folder, folder.parent))
