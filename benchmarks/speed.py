#!/usr/bin/env python3
"""Time the resync command against yardsticks on the same machine. See docs/benchmarks.md."""

from __future__ import annotations

import argparse
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from resync.project import Workspace

SMALL_FILE = Path(__file__).resolve().parents[1] / "corpus/stencil/legacy.cu"
RESYNC = Path(sys.executable).with_name("resync")

PARSE_LISTED_FILES = """
import pathlib, sys, tree_sitter, tree_sitter_cuda
parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_cuda.language()))
for name in pathlib.Path(sys.argv[1]).read_text().splitlines():
    parser.parse(pathlib.Path(name).read_bytes())
"""

KERNEL_HEAD = re.compile(rb"(?m)^[^/\n]*__global__[^;{}#]*\)\s*\{")

GUARDED_EXCHANGE = """\
    if (i < n) {
        tile[threadIdx.x] = data[i];
        __syncthreads();
        data[i] += tile[threadIdx.x / 2];
    }
    __syncthreads();
"""

Command = list[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # of the largest process, workers included


def run_once(command: Command, cache: Path | None = None) -> Cost:
    """With an empty cache, unless one is given."""
    with tempfile.TemporaryFile() as errors, tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"RESYNC_CACHE_DIR": str(cache or empty)}
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        message = errors.read().decode(errors="replace")
    # resync exits with 1 when it has found something.
    if process.returncode not in ((0, 1) if command[0] == RESYNC else (0,)) or "Traceback" in message:
        sys.exit(f"{command[0]} failed:\n{message}")
    return Cost(seconds, usage.ru_maxrss / 1024)


def show(title: str, runs: list[tuple[Cost, Cost]]) -> None:
    ours, theirs = (statistics.median(cost.seconds for cost in side) for side in zip(*runs, strict=True))
    peak = max(cost.megabytes for cost, _ in runs)
    print(f"| {title} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.2f} | {peak:.0f} MB |", flush=True)


def compare(title: str, subject: Command, yardstick: Command, repeats: int) -> None:
    """The two commands alternate, so that a busy moment slows both."""
    show(title, [(run_once(subject), run_once(yardstick)) for _ in range(repeats)])


def faulty_kernels(kernels: int, barriers: int) -> str:
    start = "    __shared__ int tile[128];\n    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    body = start + GUARDED_EXCHANGE * barriers
    return "\n".join(f"__global__ void step{k}(int* data, int n) {{\n{body}}}\n" for k in range(kernels))


def compare_sizes(what: str, count: int, source: Callable[[int], str], scratch: Path, repeats: int) -> None:
    small, large = scratch / "small.cu", scratch / "large.cu"
    small.write_text(source(count))
    large.write_text(source(10 * count))
    compare(
        f"`diff` on {10 * count} {what}, against {count}", [RESYNC, "diff", large], [RESYNC, "diff", small], repeats
    )


def compare_trees(original: Path, scratch: Path, repeats: int) -> None:
    trees, cache, listing = scratch / "trees", scratch / "cache", scratch / "files.txt"
    shutil.copytree(original, trees, symlinks=True)
    files = Workspace().discover([trees])
    listing.write_text("\n".join(map(str, files)))
    lines = sum(file.read_bytes().count(b"\n") for file in files)
    check: Command = [RESYNC, "check", trees]
    parse: Command = [sys.executable, "-c", PARSE_LISTED_FILES, listing]
    title = f"`check` on {len(files):,} files of {lines:,} lines with an empty cache, against parsing them"
    show(title, [(run_once(check, cache), run_once(parse))])
    show("the same, run again", [(run_once(check, cache), run_once(parse)) for _ in range(repeats)])
    editable = [
        file for file in files if KERNEL_HEAD.search(file.read_bytes()) and b"__syncthreads" in file.read_bytes()
    ]
    runs = []
    for file in random.Random(0).sample(editable, min(len(editable), 2 * repeats + 1)):
        file.write_bytes(KERNEL_HEAD.sub(rb"\g<0> int edited = 0;", file.read_bytes(), count=1))
        runs.append((run_once(check, cache), run_once(parse)))
    if runs:
        show(f"the same after an edit in one kernel, for {len(runs)} files drawn at random", runs)
        show("the slowest of those", [max(runs, key=lambda pair: pair[0].seconds)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", nargs="?", type=Path, help="a folder of CUDA source trees to check")
    parser.add_argument("--diff", action="append", type=Path, default=[], help="time `diff` against `check` here")
    parser.add_argument("--repeats", type=int, default=5, help="runs of each command; the median is shown")
    options = parser.parse_args()
    if options.trees and not options.trees.is_dir():
        parser.error(f"{options.trees} is not a folder")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")

    print("| Measurement | resync | Yardstick | Ratio | Peak memory |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if options.trees:
            compare_trees(options.trees, scratch, options.repeats)
        for tree in options.diff:
            compare(f"`diff` on {tree.name}, against `check`", [RESYNC, "diff", tree], [RESYNC, "check", tree], 1)
        if nvcc := shutil.which("nvcc"):
            compiling: Command = [nvcc, "-cubin", SMALL_FILE, "-o", scratch / "small.cubin"]
            alone = shutil.copy(SMALL_FILE, scratch)
            compare(
                "`diff` on one small file, against `nvcc -cubin`", [RESYNC, "diff", alone], compiling, options.repeats
            )
            compare("the same inside resync's checkout", [RESYNC, "diff", SMALL_FILE], compiling, options.repeats)
        else:
            print("nvcc is not on PATH, so the small file was not timed", file=sys.stderr)
        compare_sizes("kernels in a file", 100, lambda count: faulty_kernels(count, 1), scratch, options.repeats)
        compare_sizes("barriers in a kernel", 50, lambda count: faulty_kernels(1, count), scratch, options.repeats)


if __name__ == "__main__":
    main()
