"""Files are read as nvcc reads them, and what cannot be read is named."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from command_line import GUARDED, in_empty_folder, write  # noqa: F401

from resync import api
from resync.project import Workspace
from resync.syntax.limits import MAX_FILE_BYTES
from resync.syntax.predefined import predefined

MEET = b"__device__ inline void meet() { __syncthreads(); }\n"
CALLER = GUARDED.replace(b"__syncthreads()", b"meet()")
MACROS = b"#define KERNEL __global__ void\n#define WAIT __syncthreads()\n#define MEET WAIT\n#define ME threadIdx.x\n"
IN_MACROS = b"KERNEL k(int* p) {\n    if (p[ME]) {\n        MEET;\n    }\n}\n"


def check(files, path=".", flags=""):
    for name, text in files.items():
        write(name, text)
    return api.check([path], api.Options(jobs=1, compiler_flags=flags.split()))


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.parametrize(
    "flags", ["", "-arch=compute_90a -std=c++20", "-arch=compute_80 -code=sm_90", "-arch=compute_100f"]
)
def test_the_predefined_macros_are_nvccs(flags):
    output = subprocess.check_output(["nvcc", "-E", "-Xcompiler", "-dM", *flags.split(), write("k.cu", "")], text=True)
    theirs = dict(line.removeprefix("#define ").partition(" ")[::2] for line in output.splitlines())
    # `nvcc -E` leaves out what the suffix of a target defines when it compiles.
    steps = subprocess.run(["nvcc", "-ptx", "--dryrun", *flags.split(), "k.cu"], text=True, capture_output=True).stderr
    theirs |= {name: value or "1" for name, value in re.findall(r"-D(__CUDA_ARCH\w+)=?(\d*)", steps)}
    (build,) = Workspace(api.Options(compiler_flags=flags.split())).settings(Path("k.cu")).policy.builds
    ours = dict(each.split() for each in predefined(build))
    assert ours.keys() <= theirs.keys() and "CUDA_VERSION" not in theirs
    chosen = [name for name in theirs if name.startswith(("__CUDA_ARCH", "__cplusplus")) and "(" not in name]
    assert {name: ours.get(name) for name in chosen} == {name: theirs[name] for name in chosen}


@pytest.mark.parametrize(
    "before, condition, flags, is_taken",
    [
        ("", "0 or not 0", "", True),
        ("", "1 and not 1", "", False),
        ("", "__has_include(<cooperative_groups.h>) && defined __has_include", "", True),
        ("#define NAME <own.h>", '__has_include("own.h") && __has_include(NAME)', "", True),
        ("", "!__has_include(<cuda/barrier>)", "", False),
        ("", "__cplusplus >= 202002L", "-std=c++20", True),
        ("", "__cplusplus >= 201703L", "-std=c++14", False),
        ("", "OWN == 2 && HOST == 3", "-include own.h -Xcompiler -fPIC,-DHOST=3", True),
        ("", "__CUDA_ARCH_HAS_FEATURE__(SM90_ALL)", "-arch=sm_90a", True),
        ("", "defined __linux__", "-U__linux__", False),
        ('#include "own.h"', "CUDA_VERSION < 9000", "", True),
        ("#include <cuda.h>", "CUDA_VERSION < 9000", "", False),
        ('#include "unseen.h"', "CUDA_VERSION < 9000", "", False),
    ],
)
def test_conditions(before, condition, flags, is_taken):
    source = f"{before}\n#if {condition}\n".encode() + GUARDED + b"#endif\n"
    review = check({"k.cu": source, "own.h": b"#define OWN 2\n"}, flags=flags)
    assert [each.rule for each in review.findings] == ["conditional-barrier"] * is_taken


@pytest.mark.parametrize(
    "files, path, flags, at",
    [
        ({"meet.cuh": MEET, "k.cu": b'#include "Meet.cuh"\n' + CALLER}, ".", "", "k.cu"),
        ({"meet.cuh": MEET, "k.cu": b'#define HEADER "meet.cuh"\n#include HEADER\n' + CALLER}, ".", "", "k.cu"),
        ({"k.impl": GUARDED, "all": b'#include "k.impl"\n', "k.cu": b'#include "all"\n'}, ".", "", "k.impl"),
        ({"gpu.h": MACROS, "k.cc": b'#include "gpu.h"\n' + IN_MACROS}, "k.cc", "", "k.cc"),
        ({"gpu.h": MACROS, "k.cc": IN_MACROS}, "k.cc", "-include gpu.h", "k.cc"),
        (
            {"k.cc": IN_MACROS.replace(b"KERNEL", b"G void")},
            ".",
            "-DG=__global__ -DMEET=__syncthreads() -DME=threadIdx.x",
            "k.cc",
        ),
    ],
)
def test_a_fault_is_found_wherever_it_is_spelt(files, path, flags, at):
    review = check(files, path, flags)
    assert [(each.rule, each.span.path.name) for each in review.findings] == [("conditional-barrier", at)]
    assert not review.skipped


@pytest.mark.parametrize(
    "files, reason",
    [
        ({"k.h": GUARDED.decode().encode("utf-16")}, "UTF-16"),
        ({"k.h": GUARDED.replace(b"\n", b"\r")}, "CR alone"),
        ({"k.cu": b"// A comment.\r" + GUARDED.replace(b"\n", b"\r") + b"\n"}, "CR alone"),
        ({"k.cu": GUARDED.replace(b" __sync", "\u00a0__sync".encode())}, "U+00A0 NO-BREAK SPACE"),
        ({"k.cu": GUARDED.replace(b" __sync", b"\xa0__sync")}, "not UTF-8"),
        ({"common.cu": MACROS, "k.cc": IN_MACROS}, "`MEET` synchronizes as common.cu defines it"),
        (
            {"m.h": b"#define FIRST(x) __shfl(x, 0)\n", "k.cu": b"__global__ void k(int* p) { *p = FIRST(*p); }"},
            "`FIRST`",
        ),
        (
            {"m.h": MACROS, "k.cc": IN_MACROS.replace(b"]) {", b"]) { // guard")},
            "`MEET` synchronizes as m.h defines it",
        ),
        ({"k.cu": b"void run() { launch([] __device__ (int i) { __any(i); }); }"}, "in a device lambda"),
        ({"k.cu": GUARDED.replace(b"__global__ void", b"KERNEL")}, "is not seen to be `__global__`"),
        ({"k.cu": b"void run() { launch([] __device__ (int i) { __shfl(i, 0); }); }"}, "in a device lambda"),
    ],
)
def test_what_is_not_read_is_named(files, reason):
    (skipped,) = check(files).skipped
    assert reason in skipped.reason


def test_host_files_that_cannot_be_read_are_no_concern():
    files = {"resource.h": "#define ICON 1\n".encode("utf-16"), "gpu.h": MACROS, "host.cc": b"void f() { MEET; }"}
    review = check({**files, "k.cu": "__global__ void k(int* größe) { __syncthreads(); /* \u00a0 */ }".encode()})
    assert not review.findings and not review.skipped


def test_a_huge_header_is_refused_unread():
    with write("include/table.h", b"").open("wb") as stream:
        stream.truncate(1000 * MAX_FILE_BYTES)
    (skipped,) = check({"src/k.cu": b'#include "../include/table.h"\n'}, "src").skipped
    assert (skipped.span.path.name, skipped.reason) == ("table.h", "the file passes the limit of 16 MiB")


def test_a_header_behind_a_link_is_the_same_file():
    write("real/meet.cuh", MEET), Path("include").symlink_to("real")
    plan = check({"src/k.cu": b'#include "../include/meet.cuh"\n' + CALLER}).plan()
    assert len(plan.fixed) == 1
    assert [
        path.parent.name
        for path in plan.review.session.part_with(plan.review.files[0]).survey.project.all_units
        if path.suffix == ".cuh"
    ] == ["real"]
