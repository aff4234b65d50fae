"""A run with the cache must give exactly what one without it does."""

import gc
import os
import random
import weakref
from pathlib import Path

import pytest
from command_line import GUARDED, SHUFFLE, in_empty_folder, resync, write  # noqa: F401
from lsp_editor import sample
from pygls.workspace import PositionCodec

from resync import api
from resync.engine import steps
from resync.engine.part import Part
from resync.project import Workspace, cache
from resync.server.files import File
from resync.server.review import Reviews, Snapshot

TEXT = sample("entangled.cu")
TYPED = [
    "",
    "",
    "\n",
    " ",
    "1",
    "x",
    ";",
    "{",
    "}",
    "(",
    '"',
    "//",
    "/*",
    "*/",
    "\\",
    "return;",
    "settle();",
    "#if 0\n",
]

# Each file of a project, with the texts that it may have. None stands for no file.
KERNEL = """#include "vote.cuh"
__global__ void {0}(int* p) {{ {1} p[threadIdx.x] = vote(p[threadIdx.x]); }}
__global__ void {0}_wait(int* p) {{ if (threadIdx.x < LIMIT) {{ p[threadIdx.x] = 1; __syncthreads(); }} }}
"""
VOTE = '#include "limit.h"\n#define BALLOT(x) __ballot(x)\n__device__ int vote(int v) {{ return {0}; }}\n'
LAUNCH = "__global__ void first_wait(int*);\nvoid run(int* p) {{ first_wait<<<1, {0}>>>(p); }}\n"
VERSIONS = {
    "src/first.cu": [
        KERNEL.format("first", guard) for guard in ("", "if (p[threadIdx.x])", "\n\n if (threadIdx.x < 7)")
    ],
    "src/second.cu": [None, *(KERNEL.format(name, "if (threadIdx.x & 1)") for name in ("second", "first"))],
    "src/vote.cuh": [VOTE.format(value) for value in ("__ballot(v)", "v", "BALLOT(v)", "\n__any(v)")],
    "src/limit.h": [None, "#define LIMIT 64\n", "#ifndef LIMIT\n#define LIMIT 2000\n#endif\n"],
    "include/limit.h": [None, "#define LIMIT 2000\n", "#define LIMIT 16\n"],
    "host/run.cu": [None, LAUNCH.format(32), LAUNCH.format(256)],
    "apart/guarded.cu": [GUARDED, GUARDED + SHUFFLE, b"\n" + SHUFFLE + GUARDED],
    "resync.toml": ["", 'ignore = ["conditional-barrier"]\n', 'style = "guarded"\n'],
}
FLAGS = [{}, {}, {"defines": ["LIMIT=8"]}, {"include_dirs": [Path("include")]}, {"select": ["legacy-intrinsic"]}]


@pytest.fixture(autouse=True)
def folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("RESYNC_CACHE_DIR", str(folder := tmp_path_factory.mktemp("cache")))
    return folder


@pytest.fixture
def work(monkeypatch):
    """The first function of each group that is checked, and of each that gets a round of repair."""
    done, check, step = [], Part._check, steps.Progress.step
    monkeypatch.setattr(Part, "_check", lambda part, piece: done.append(piece[1][0].name) or check(part, piece))
    monkeypatch.setattr(steps.Progress, "step", lambda *given: done.append(given[2][0].name) or step(*given))
    return done


def outcome(paths=(".",), **options):
    review = api.check(paths, api.Options(jobs=1, **options))
    plan = review.plan()
    return review.findings, review.skipped, review.notices, plan.transactions, plan.refusals


def faulty(text):
    write("k.cu", text)
    cached = outcome()
    assert cached == outcome(no_cache=True), text
    return {finding.function for finding in cached[0]}


@pytest.mark.parametrize(
    "old, new, kernel",
    [
        ("return threadIdx.x", "return blockIdx.x", "through_a_helper"),
        ("return 128", "return 100", "through_a_constant"),
        ("<<<1, 64", "<<<1, 96", "through_a_launch"),
        ("    through_a_launch<<<1, 64>>>(p);\n", "", "through_a_launch"),
        ("{\n    __syncthreads();", "{\n    __threadfence();", "through_a_caller"),
        ("LIMIT 5", "LIMIT 5000", "through_a_macro"),
    ],
)
def test_a_change_reaches_the_kernel_that_depends_on_it(old, new, kernel):
    assert faulty(TEXT) ^ faulty(TEXT.replace(old, new)) == {kernel}


def test_only_what_changed_is_analysed_again(work):
    kernel = "__global__ void {0}(int* p) {{ if (threadIdx.x < {1}) {{ p[0] = 1; __syncthreads(); }} }}\n"
    write("a.cu", kernel.format("one", 7) + kernel.format("two", 7))
    write("b.cu", kernel.format("three", 7))
    first = outcome()
    assert set(work) == {"one", "two", "three"}
    work.clear()
    assert outcome() == first and not work
    write("a.cu", kernel.format("one", "\n17") + kernel.format("two", 7))
    cached = outcome()
    assert set(work) == {"one"} and cached == outcome(no_cache=True)


def test_a_header_that_only_the_host_includes_has_a_repair_made_again(work):
    write("k.cu", b'#ifndef __CUDA_ARCH__\n#include "host.h"\n#endif\n' + GUARDED)
    write("host.h", "int width();\n")
    outcome()
    work.clear()
    write("host.h", "int height();\n")
    outcome()
    assert work


@pytest.mark.parametrize(
    "shared", ['#define SAY puts(">>> done <<<")', "#ifndef __CUDACC__\n#define __device__\n#endif"]
)
def test_programs_that_share_only_host_code_are_read_apart(shared, monkeypatch):
    write("common.h", shared + "\n")
    for name in "ab":
        write(f"{name}.cu", f'#include "common.h"\n// like a or b\n__global__ void {name}() {{ __syncthreads(); }}\n')
    read, check = [], Part._check
    monkeypatch.setattr(Part, "_check", lambda part, piece: read.append(part) or check(part, piece))
    outcome()
    assert sorted(sorted(path.name for path in part.survey.project.units) for part in read) == [
        ["a.cu", "common.h"],
        ["b.cu", "common.h"],
    ]


def test_a_new_use_of_a_macro_round_a_warp_call_changes_the_fix():
    write("m.cuh", "#define SHFL(v, d) __shfl_xor(v, d)\n#define FOLD(v) v += SHFL(v, 1)\n")
    write(
        "a.cu", '#include "m.cuh"\n__global__ void k(int* p) { int v = *p; if (threadIdx.x < 16) { FOLD(v); } *p = v; }'
    )
    first = outcome()
    write("n.cuh", '#include "m.cuh"\n#define FOLD2(a, b) FOLD(a); FOLD(b)\n')
    assert first != outcome() == outcome(no_cache=True)


def test_a_part_takes_in_the_file_with_a_prototype_that_must_change():
    helper = "__device__ int first(int v) { return __shfl(v, 0); }\n"
    write("a.cu", helper + "__global__ void k(int* p) { if (threadIdx.x < p[0]) p[threadIdx.x] = first(p[1]); }\n")
    write("b.cu", "__device__ int first(int);\n__global__ void other(int* p) { p[0] = 1; }\n")
    assert {path.name for path in api.check(["."]).plan().contents()} == {"a.cu", "b.cu"}


def test_random_typing():
    chance, text = random.Random(0), TEXT
    for key in range(45):
        at = chance.randrange(len(text))
        text = text[:at] + chance.choice(TYPED) + text[at + chance.choice([0, 0, 1, 4]) :] if key % 3 else TEXT
        faulty(text)


def test_random_edits_renames_and_flags(random_seed):
    chance, flags, findings = random.Random(random_seed), {}, 0

    def change(name):
        text = chance.choice(VERSIONS[name])
        Path(name).unlink(missing_ok=True) if text is None else write(name, text)

    for name in VERSIONS:
        change(name)
    for _ in range(14):
        kind = chance.random()
        if kind < 0.7:
            change(chance.choice(list(VERSIONS)))
        elif kind < 0.85:
            flags = chance.choice(FLAGS)
        else:
            moved = chance.choice(sorted(Path().rglob("*.cu")))
            moved.rename(moved.with_name(chance.choice(["a.cu", "z.cu"])))
        paths = chance.choice([["."], ["."], ["src"], [chance.choice(sorted(Path().rglob("*.cu")))]])
        cached = outcome(paths, **flags)
        assert cached == outcome(paths, no_cache=True, **flags)
        findings += len(cached[0])
    assert findings


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-1], lambda data: b"", lambda data: data[:40] + b"x" + data[41:]]
)
def test_a_damaged_entry_is_passed_over(folder, damage):
    write("k.cu", GUARDED + SHUFFLE)
    first = outcome()
    entries = [path for path in folder.rglob("*") if path.is_file()]
    for path in entries:
        path.write_bytes(damage(path.read_bytes()))
    assert entries and outcome() == first


def test_entries_that_changed_places_are_passed_over(folder):
    write("k.cu", GUARDED + SHUFFLE)
    first = outcome()
    entries = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    for path, data in zip(entries, reversed(entries.values()), strict=True):
        path.write_bytes(data)
    assert outcome() == first


def test_a_folder_that_cannot_be_written_and_no_cache(folder):
    write("k.cu", GUARDED)
    patch = resync("diff", "--no-cache", code=1).stdout
    assert not list(folder.iterdir())
    blocked = os.environ | {"RESYNC_CACHE_DIR": str(Path("k.cu", "cache").absolute())}
    assert resync("diff", code=1, env=blocked).stdout == patch == resync("diff", code=1).stdout
    assert list(folder.iterdir())


def test_the_size_is_bounded(folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 2 << 20)
    store, data = cache.DiskStore([]), random.Random(0).randbytes(8000)
    for key in range(2000):
        store.put(str(key), data)
    assert store.get("1999") == data
    assert sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) <= 2 << 20


def test_the_server_keeps_nothing_of_earlier_edits(tmp_path):
    path, workspace, reviews, codec = tmp_path / "k.cu", Workspace(), Reviews(), PositionCodec()
    kernel = "#define N {0}\n__global__ void k{0}(int* p) {{ if (p[threadIdx.x] < N) __syncthreads(); }}\n"
    surveys = []
    for version in range(6):
        buffer = File(path, path.as_uri(), kernel.format(version).encode(), version, codec)
        review = reviews.current(Snapshot({path: buffer}, (), workspace, codec), path)
        surveys.append(weakref.ref(review.session.engine.part_with(path).survey))
    gc.collect()
    assert len(review.findings) == 1 and [each() is None for each in surveys] == [True] * 5 + [False]
