"""Building a kernel for the emulator in runtime/, and running it there."""

from __future__ import annotations

import hashlib
import math
import os
import re
import shutil
import struct
import threading
from pathlib import Path
from typing import NamedTuple

from resync.validate.compare import first_difference
from resync.validate.extract import Extract
from resync.validate.host_source import host_source
from resync.validate.launch import Launch
from resync.validate.memory import Setup
from resync.validate.outcomes import Fault, NotRun, shown
from resync.validate.processes import run, scratch
from resync.validate.toolchain import RUNTIME, START_LIMIT, compile_with, host_compiler

STRICT_SCHEDULES = 6
PAIRING_PASSES = 6

COMMON_FLAGS = ("-w", "-fno-omit-frame-pointer", "-fno-pie", "-U_FORTIFY_SOURCE", "-fcf-protection=none")
KERNEL_FLAGS = (
    *(
        "-O0",
        "-g1",
        "-gdwarf-4",
        "-fpermissive",
        "-fwrapv",
        "-fsigned-char",
        "-fno-exceptions",
        "-fno-threadsafe-statics",
    ),
    *("-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0", "-fsanitize-coverage=trace-pc"),
)
_building_runtime = threading.Lock()


class Run(NamedTuple):
    output: bytes
    seconds: float = 0
    doubt: str | None = None  # why a run in lock step may not be what the author meant
    divergent_barriers: bool = False


def build(extract: Extract, launch: Launch, program: Path, legacy: bool) -> Path:
    source, compiled = program.with_suffix(".cpp"), program.with_suffix(".o")
    source.write_bytes(os.fsencode(host_source(extract, launch)))
    flags = [extract.version.standard, *COMMON_FLAGS, *KERNEL_FLAGS, *["-DSIMT_LEGACY"] * legacy]
    compile_with([host_compiler(), *flags, "-c", source, "-o", compiled])
    # The runtime comes first, so that it keeps its own, uninstrumented copy of any inline function.
    compile_with([host_compiler(), "-no-pie", _runtime(program.parent), compiled, "-o", program])
    return program


class Emulator:
    """Runs programs on the input in a folder. With `max_threads`, a larger launch runs its first and last blocks."""

    def __init__(self, setup: Setup, folder: Path, max_threads: int | None = None) -> None:
        self.setup, self.folder = setup, folder
        blocks = math.prod(setup.grid)
        self.blocks = min(blocks, max_threads // math.prod(setup.block)) if max_threads else blocks
        self.is_whole = self.blocks == blocks
        plan: list[object] = [*setup.grid, *setup.block, setup.shared_bytes, -(-self.blocks // 2), self.blocks // 2]
        for region in setup.regions:
            plan += [region.kind, f'"`{region.name}`"', region.size, struct.calcsize(region.format)]
            plan += [len(region.pointers), *(number for pointer in region.pointers for number in pointer)]
        (folder / "plan").write_text(" ".join(map(str, plan)))

    def strictly(self, program: Path, limit: float) -> Run:
        first = self._run(program, 0, limit)
        for schedule in range(1, STRICT_SCHEDULES):
            self._require_same(first, self._run(program, schedule, limit))
        return first

    def in_lock_step(self, program: Path, limit: float) -> Run:
        pairings = self.folder / "pairings"
        pairings.write_bytes(b"")
        for _ in range(PAIRING_PASSES):
            known = pairings.stat().st_size
            try:
                first = self._run(program, 0, limit, pairings)
            except Fault:  # perhaps only for want of the pairings that it has just found
                if pairings.stat().st_size == known:
                    raise
            if pairings.stat().st_size == known:
                self._require_same(first, self._run(program, 1, limit, pairings))
                return first
        raise Fault("sync", "it is not clear which of its barriers belong together")

    def _require_same(self, first: Run, other: Run) -> None:
        if difference := first_difference(self.setup, first.output, other.output, ("once", "once")):
            raise Fault("sync", f"the output depends on the order of threads or on an undefined value: {difference}")

    def _run(self, program: Path, schedule: int, limit: float, *pairings: Path) -> Run:
        output = self.folder / "output"
        finished = run([program, str(schedule), self.folder / "plan", self.folder / "input", output, *pairings], limit)
        reports = {kind: text for kind, _, text in (line.partition(" ") for line in finished.errors.splitlines())}
        reports = {kind: _with_lines(text, program) for kind, text in reports.items()}
        if finished.status is None:
            raise Fault("hang", f"it did not finish in {limit:.3g} s")
        if "unsupported" in reports:
            raise NotRun(f"the cpu backend does not support {reports['unsupported']}")
        if "sync" in reports:
            raise Fault("sync", reports["sync"])
        if "memory" in reports:
            raise Fault("memory", reports["memory"])
        if finished.status:
            raise NotRun(f"the emulator stopped with status {finished.status}: {finished.errors.strip()[-200:]}")
        return Run(output.read_bytes(), finished.seconds, reports.get("doubt"), "divergent" in reports)


def _with_lines(message: str, program: Path) -> str:
    """Replace each list of code addresses with its innermost line of the user's."""

    def line_of(addresses: re.Match[str]) -> str:
        listing = run(["addr2line", "-e", program, *addresses[1].split()], START_LIMIT).output
        places = re.findall(r"(?m)^(/.*):(\d+)", listing)
        own = (f"{shown(os.path.normpath(file))}:{line}" for file, line in places if Path(file).parent != RUNTIME)
        return next(own, "an unknown line")

    return re.sub(r"\{((?: [\da-f]+)+)\}", line_of, message)


def _runtime(fallback: Path) -> Path:
    """The runtime takes seconds to compile, so it is kept in the user's cache."""
    sources = sorted(path for path in RUNTIME.iterdir() if path.suffix in (".h", ".cpp"))
    compiler = Path(host_compiler()).resolve()
    identity = [str(compiler).encode(), str(compiler.stat().st_mtime).encode(), *map(Path.read_bytes, sources)]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "resync")
    cached = cache / f"emulator-{hashlib.sha256(b''.join(identity)).hexdigest()[:16]}.o"
    with _building_runtime:
        if cached.exists():
            return cached
        built = fallback / cached.name
        if not built.exists():
            with scratch() as folder:
                whole = folder / "runtime.cpp"
                whole.write_text("".join(f'#include "{path}"\n' for path in sources if path.suffix == ".cpp"))
                flags = ["-std=c++17", "-O2", "-fno-optimize-sibling-calls", *COMMON_FLAGS]
                compile_with([host_compiler(), *flags, "-c", whole, "-o", built])
        try:
            cache.mkdir(parents=True, exist_ok=True)
            os.replace(shutil.copy(built, cached.with_suffix(f".{os.getpid()}")), cached)
        except OSError:  # a read-only home only costs time
            return built
        return cached
