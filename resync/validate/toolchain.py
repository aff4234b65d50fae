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

from resync.validate.outcomes import DoesNotCompile, NotRun
from resync.validate.processes import run

RUNTIME = Path(__file__).with_name("runtime")
GPU_RUNNER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("gpu_runner.py")))
COMPILE_LIMIT = 600
START_LIMIT = 60
OLDEST_ARCH = 75  # CUDA 13 builds for nothing older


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
    raise NotRun("there is no nvcc on PATH or under CUDA_HOME; `pip install 'resync-cuda[cuda]'` installs one")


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


def compile_with(command: Sequence[str | Path], hidden_prefix: str = "") -> str:
    """The compiler's output. `hidden_prefix` is a scratch folder that its messages should not show."""
    finished = run(command, COMPILE_LIMIT)
    if finished.status is None:
        raise NotRun(f"{Path(command[0]).name} did not finish in {COMPILE_LIMIT} s")
    if finished.status:
        lines = (finished.errors + finished.output).splitlines() or [f"exit status {finished.status}"]
        complaint = next(
            (line for line in lines if re.search(r"\b(error|fatal)\b ?[:#]|undefined ref", line)), lines[0]
        )
        raise DoesNotCompile(" ".join(complaint.replace(hidden_prefix, "").replace(f"{Path.cwd()}/", "").split()))
    return finished.output


def _cuda_programs(name: str) -> Iterator[str]:
    homes = [Path(os.environ[variable]) for variable in ("CUDA_HOME", "CUDA_PATH") if os.environ.get(variable)]
    wheels = [Path(folder, "nvidia", "cu13") for folder in sys.path]
    for folder in (None, *(home / "bin" for home in (*homes, *wheels))):
        if found := shutil.which(name, path=folder):
            yield found


@cache
def _builds_compute_60(compiler: str) -> bool:
    return "compute_60" in run([compiler, "--list-gpu-arch"], START_LIMIT).output
