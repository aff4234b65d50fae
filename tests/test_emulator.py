"""Kernels run on the emulator, against values worked out in Python."""

import struct

import pytest

from resync.validate import Fault, Launch, Version, run_on_cpu


@pytest.fixture
def run(tmp_path):
    def run_source(source, grid=(1, 1, 1), block=(32, 1, 1), **fields):
        file = tmp_path / "kernel.cu"
        file.write_text(source)
        return run_on_cpu(Version(file), Launch(file, "k", grid=grid, block=block, folder=tmp_path, **fields))

    return run_source


def test_each_form_of_values(run, tmp_path):
    (tmp_path / "raw.bin").write_bytes(struct.pack("3h", 5, -6, 7))
    source = """
        struct Cell { char tag; double weight[2]; };
        __global__ void k(int* steps, unsigned* cycled, float* drawn, Cell* cells, short* raw, void* any, int* none,
                          bool flag, long long* out) { *out = flag + 2 * !none; }"""
    args = {"steps": "3:4+8", "cycled": "5:1,0xff", "drawn": "999:-1..1", "cells": "2:1+1/0.5/2", "raw": "3:@raw.bin"}
    buffers = run(source, args={**args, "any": "float 2:1.5", "none": "null", "flag": True, "out": "1:0"})
    drawn = buffers.pop("drawn")
    assert -1 <= min(drawn) < -0.9 and 0.9 < max(drawn) <= 1
    assert buffers == {
        "steps": [4, 12, 20],
        "cycled": [1, 255, 1, 255, 1],
        "cells": [(1, 0.5, 2), (2, 0.5, 2)],
        "raw": [5, -6, 7],
        "any": [1.5, 1.5],
        "out": [3],
    }


def test_threads_and_blocks_count_in_three_dimensions(run):
    source = """__global__ void k(int* out) {
        int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
        int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
        out[block * 40 + thread] = block * 100 + __shfl_sync(0xffffffff, thread, 0) + __syncthreads_count(threadIdx.z);
    }"""
    out = run(source, grid=(2, 3, 2), block=(5, 4, 2), args={"out": "480:0"})["out"]
    assert out == [block * 100 + thread // 32 * 32 + 20 for block in range(12) for thread in range(40)]


def test_shuffles_keep_to_their_width(run):
    source = """__global__ void k(int4* out) {
        int t = threadIdx.x;
        out[t] = make_int4(__shfl_sync(~0u, t, 11, 8), __shfl_up_sync(~0u, t, 3, 8), __shfl_down_sync(~0u, t, 3, 8),
                           __shfl_xor_sync(~0u, t, 5, 8));
    }"""
    expected = [(t & ~7 | 3, t - 3 * (t % 8 >= 3), t + 3 * (t % 8 < 5), t ^ 5) for t in range(32)]
    assert run(source, args={"out": "32:0"})["out"] == expected


def test_slots_from_an_atomic_compare_only_as_a_set(run):
    source = "__device__ int count; __global__ void k(int* out) { out[atomicAdd(&count, 1)] = threadIdx.x; }"
    with pytest.raises(Fault, match="order of threads"):
        run(source, args={"out": "32:0"})
    buffers = run(source, args={"out": "32:0"}, globals={"count": 0}, compare={"out": "unordered"})
    assert sorted(buffers["out"]) == list(range(32)) and buffers["count"] == [32]


def test_a_thread_may_spin_on_another(run):
    source = """__global__ void k(int* turn, int* out) {
        while (atomicAdd(turn, 0) != 3 - threadIdx.x) {}
        out[threadIdx.x] = atomicAdd(turn, 1);
    }"""
    assert run(source, block=(4, 1, 1), args={"turn": "1:0", "out": "4:0"})["out"] == [3, 2, 1, 0]


@pytest.mark.parametrize(
    "body, complaint",
    [
        ("extern __shared__ int s[]; s[t] = 1;", "writes byte 64 of dynamic shared memory, which has 64"),
        ("__shared__ int s[32]; out[t] = s[t];", "undefined value"),
        ("if (t < 16) out[t] = __shfl_down_sync(0xffff, t, 1);", "undefined value"),
        ("__shared__ int s[32]; s[t] = t + 1; __any_sync(~0u, 1); out[t] = s[t ^ 1];", "race on shared memory"),
        ("if (t % 2) __syncthreads(); else __syncthreads();", "another barrier"),
        ("out[t - 1] = 1;", "writes element -1 of `out`"),
        ("int* nowhere = nullptr; *nowhere = 1;", "bad address"),
    ],
)
def test_faults(run, body, complaint):
    source = f"__global__ void k(int* out) {{ int t = threadIdx.x; {body} }}"
    with pytest.raises(Fault, match=complaint):
        run(source, shared_bytes=64, args={"out": "32:0"})
