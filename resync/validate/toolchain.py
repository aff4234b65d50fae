"""Finding compilers, the sanitizer and the GPU, and reading a compiler's complaint."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from resync.validate.outcomes import Cause, DoesNotCompile, NotRun
from resync.validate.processes import Finished, run

GPU_RUNNER = (sys.executable, "-I", "-S", str(Path(__file__).parent / "gpu" / "runner.py"))
COMPILE_LIMIT = 600
START_LIMIT = 60
OLDEST_ARCH = 75  # CUDA 13 builds for nothing older
ERROR = re.compile(r"\b(error|fatal)\b *[:#]|undefined ref")


class Device(NamedTuple):
    name: str
    arch: int


def host_compiler() -> str:
    if found := shutil.which("g++"):
        return found
    raise NotRun("there is no g++ on PATH")


def nvcc() -> str:
    if found := next(_cuda_programs("nvcc"), None):
        return found
    raise NotRun(
        "there is no nvcc on PATH or under CUDA_HOME; "
        f"`{sys.executable} -m pip install 'cuda-toolkit[nvcc,cudart,cccl]>=13,<14'` installs one"
    )


def sanitizer() -> str:
    if found := next(_cuda_programs("compute-sanitizer"), None):
        return found
    raise NotRun("there is no compute-sanitizer on PATH or under CUDA_HOME")


def legacy_nvcc() -> str | None:
    """A compiler that still builds for compute_60."""
    if named := os.environ.get("RESYNC_LEGACY_NVCC"):
        if not _builds_compute_60(named):
            raise NotRun(f"RESYNC_LEGACY_NVCC names {named}, which cannot build for compute_60")
        return named
    installed = map(str, sorted(Path("/usr/local").glob("cuda-12*/bin/nvcc"), reverse=True))
    return next(filter(_builds_compute_60, [*_cuda_programs("nvcc"), *installed]), None)


@cache
def device() -> Device | None:
    finished = run([*GPU_RUNNER, "device"], START_LIMIT)
    arch, _, name = finished.output.strip().partition(" ")
    return Device(name, int(arch)) if finished.status == 0 else None


def compile_with(command: Sequence[str | Path], hidden_prefix: str = "") -> Finished:
    """`hidden_prefix` is a scratch folder that the compiler's messages should not show."""
    finished = run(command, COMPILE_LIMIT, is_tool=True)
    if finished.status is None:
        raise NotRun(f"{Path(command[0]).name} did not finish in {COMPILE_LIMIT} s", cause=Cause.BUILD)
    if finished.status:
        raise DoesNotCompile(complaint_in(finished, hidden_prefix), finished.errors)
    return finished


def complaint_in(finished: Finished, hidden_prefix: str = "") -> str:
    lines = finished.errors.splitlines() or [f"exit status {finished.status}"]
    complaint = next((line for line in lines if ERROR.search(line)), lines[0])
    return " ".join(complaint.replace(hidden_prefix, "").replace(f"{Path.cwd()}/", "").split())


def readelf(binary: Path, *options: str) -> str:
    return compile_with(["readelf", *options, binary]).output


def _cuda_programs(name: str) -> Iterator[str]:
    homes = [Path(os.environ[variable]) for variable in ("CUDA_HOME", "CUDA_PATH") if os.environ.get(variable)]
    wheels = [Path(folder, "nvidia", "cu13") for folder in sys.path]
    for folder in (None, *(home / "bin" for home in (*homes, *wheels))):
        if found := shutil.which(name, path=folder):
            yield found


@cache
def _builds_compute_60(compiler: str) -> bool:
    return "compute_60" in run([compiler, "--list-gpu-arch"], START_LIMIT).output
