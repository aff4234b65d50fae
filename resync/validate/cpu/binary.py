"""A kernel built for the emulator, and the way back from its addresses to its tokens."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from resync.validate.cpu import prebuilt
from resync.validate.cpu.host_source import SOURCE_NAME, host_source
from resync.validate.extract.cutting import GENERATED, Extract
from resync.validate.extract.edits import Site
from resync.validate.launch.layouts import read_signature
from resync.validate.launch.memory import Interface
from resync.validate.outcomes import DoesNotCompile
from resync.validate.toolchain import compile_with, host_compiler, readelf

KERNEL_FLAGS = (
    *("-O0", "-g", "-gdwarf-4", "-gno-column-info", "-femit-class-debug-always", "-ffunction-sections"),
    *("-fpermissive", "-fwrapv", "-fsigned-char", "-fno-exceptions", "-fno-threadsafe-statics", "-Wno-narrowing"),
    *("-fsanitize=thread,bounds", "--param=tsan-instrument-func-entry-exit=0", "-fsanitize-coverage=trace-pc"),
    "-fno-diagnostics-show-caret",
    "-fno-elide-constructors",  # or else a struct that a call returns is stored with no hook
)
CALL_BYTES = 5  # at most, from the start of a call to where it returns
_ROW = re.compile(r"(?m)^(\S+) +(\d+|-) +(0x[\da-f]+|0)\b")
_HOOK = re.compile(r"(?m)^([\da-f]{16}) .* __sanitizer_cov_trace_pc")
_SHARED = re.compile(r"(?m)^ *\d+: ([\da-f]{16}) +(\w+) TLS +\w+ +\w+ +\d+ (\S+)")
_DIAGNOSTIC = re.compile(
    rf"(?m)^(?:.*: (In instantiation|In substitution|In \w+|At global)\b|{SOURCE_NAME}:(\d+):(?:\d+:)? error: (.*))"
)


class Complaint(NamedTuple):
    token: int
    message: str
    is_of_instance: bool  # it may be down to template arguments


class Rejected(DoesNotCompile):
    def __init__(self, reason: str, complaints: list[Complaint]) -> None:
        super().__init__(reason)
        self.complaints = complaints


class Binary:
    def __init__(self, extract: Extract, path: Path, is_original: bool) -> None:
        """Raises `Rejected` unless it builds."""
        self.extract, self.path = extract, path
        source, compiled = path.with_suffix(".cpp"), path.with_suffix(".o")
        source.write_bytes(host_source(extract, is_original))
        flags = [extract.program.version.standard, *prebuilt.COMMON_FLAGS, *KERNEL_FLAGS, *_flags_for_unset_locals()]
        prelude, runtime = prebuilt.prelude(flags, "std" in extract.vocabulary), prebuilt.runtime()
        try:
            # A host's template arguments may name what is private to it.
            flags += ["-fno-access-control"] * ("::" in extract.address.partition("<")[2])
            compile_with([host_compiler(), *flags, "-pipe", "-include", prelude, "-c", source, "-o", compiled])
            # The runtime comes first, so that it keeps its own, uninstrumented copy of any inline function.
            compile_with([host_compiler(), "-no-pie", "-Wl,--gc-sections,--emit-relocs", runtime, compiled, "-o", path])
        except DoesNotCompile as error:
            complaints = list(_complaints(error.log))
            reason = (
                f"{self.place_of(complaints[0].token)}: {complaints[0].message}"
                if complaints
                else re.sub(r".*(?=undefined ref)", "", str(error))
            )
            raise Rejected(reason, complaints) from error
        self._tables = readelf(path, "--wide", "--syms", "--relocs", "--debug-dump=decodedline")

    @cached_property
    def interface(self) -> Interface:
        return self.extract.interface(read_signature(self.path))

    @cached_property
    def shared_variables(self) -> list[tuple[int, int, bool]]:
        """The offset and size of each, and whether it is a guard of the host compiler's."""
        found = _SHARED.findall(self._tables)
        return [
            (int(offset, 16), int(size, 0), name.startswith(("_ZGV", "__tls_guard"))) for offset, size, name in found
        ]

    def place_of(self, token: int) -> str:
        return str(self.extract.tokens.places[token]) if self.extract.is_own(token) else GENERATED

    def token_at(self, address: int) -> int | None:
        index = bisect_right(self._rows, address, key=lambda row: row[0]) - 1
        token = self._rows[index][1] if index >= 0 else None
        item = None if token is None else self.extract.item_at(token)
        return None if item and item.class_head else token  # a member that the compiler wrote

    def has_code_for(self, tokens: range) -> bool:
        """The linker has dropped whatever the kernel cannot reach."""
        return any(token in self._hooks for token in tokens)

    def hooks_of(self, site: Site) -> list[int]:
        """Where the hook of each basic block that holds the edit returns to; none if it was not built."""
        function = self.extract.ranges.get(self.extract.program.by_key[site.function], range(0))
        for tokens in (site.call, site.statement):
            if found := [hook for token in function[tokens.start : tokens.stop] for hook in self._hooks.get(token, ())]:
                return found
        return []

    @cached_property
    def _rows(self) -> list[tuple[int, int | None, int]]:
        """In order: an address, the token that its code is for, and where its function starts."""
        rows: list[tuple[int, int | None, int]] = []
        start = None
        for file, line, written in _ROW.findall(self._tables):
            address = int(written, 16)
            start = address if start is None else start
            if start:  # the code of a function that was dropped counts from 0
                rows.append((address, int(line) - 1 if file == SOURCE_NAME and line != "-" else None, start))
            start = None if line == "-" else start
        # A function may start where another ends.
        return sorted(rows, key=lambda row: (row[0], row[2]))

    @cached_property
    def _hooks(self) -> dict[int, set[int]]:
        returns = sorted(int(offset, 16) + 4 for offset in _HOOK.findall(self._tables))
        found = defaultdict(set)
        for address, token, start in self._rows:
            index = bisect_left(returns, address + CALL_BYTES + 1) - 1
            if token is not None and index >= 0 and returns[index] > start:
                found[token].add(returns[index])
        return dict(found)


def _complaints(log: str) -> Iterator[Complaint]:
    is_of_instance = False
    for context, line, message in _DIAGNOSTIC.findall(log):
        if context:
            is_of_instance = context in ("In instantiation", "In substitution")
        else:
            yield Complaint(int(line) - 1, message, is_of_instance)


@cache
def _flags_for_unset_locals() -> list[str]:
    """Otherwise a local that is never set holds what the stack did, which differs between the versions."""
    version = compile_with([host_compiler(), "-dumpversion"]).output
    return ["-ftrivial-auto-var-init=pattern"] * (int(version.partition(".")[0]) >= 12)
