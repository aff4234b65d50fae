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


def test_a_struct_is_given_by_the_names_of_its_fields(run):
    source = """
        struct Base { short rows; };
        class View : Base {
            float* data;
            double scales[2];
          public:
            __device__ float last() { return data[rows] * scales[1]; }
        };
        __global__ void k(View view, View** deep, float* out) { out[0] = view.last(), out[1] = deep[1]->last(); }"""
    view = {"rows": 2, "data": "3:1+1", "scales": [0, 10]}
    args = {"view": view, "deep": ["null", {**view, "scales": "5,7"}], "out": "2:0"}
    assert run(source, block=(1, 1, 1), args=args)["out"] == [30, 21]


def test_half_precision_rounds_as_ieee_does(run):
    source = """__global__ void k(const float* in, __half* out, float* back) {
        out[threadIdx.x] = __float2half(in[threadIdx.x]);
        back[threadIdx.x] = __half2float(out[threadIdx.x]) + __bfloat162float(__float2bfloat16(257));
    }"""
    given = [0, 1.0004, 1.0006, 2049, 2051, -3e-7, 6e-5, 65519]
    args = {"in": f"8:{','.join(map(str, given))}", "out": "8:0", "back": "8:0"}
    buffers = run(source, block=(8, 1, 1), args=args)
    assert buffers["out"] == list(struct.unpack("8e", struct.pack("8e", *given)))
    assert buffers["back"] == pytest.approx([each + 256 for each in buffers["out"]], rel=1e-7)


def test_a_texture_gives_each_place_one_value(run):
    source = """texture<uchar4, 2, cudaReadModeNormalizedFloat> image;
    __global__ void k(cudaTextureObject_t line, float2* out) {
        out[threadIdx.x] = {tex1Dfetch<float>(line, threadIdx.x % 16), tex2D(image, threadIdx.x % 16, 1.5f).w};
    }"""
    out = run(source, args={"line": 1, "out": "32:0"})["out"]
    assert out[:16] == out[16:] and all(len(set(column)) > 4 for column in zip(*out, strict=True))


def test_match_all_says_whether_the_lanes_agree(run):
    source = """__global__ void k(uint2* out) {
        int agree, t = threadIdx.x;
        out[t].x = __match_all_sync(t < 8 ? 0xff : ~0xffu, t / 8, &agree), out[t].y = agree;
    }"""
    assert run(source, args={"out": "32:9"})["out"] == [(0xFF, 1)] * 8 + [(0, 0)] * 24


def test_inline_ptx_computes_what_the_isa_says(run):
    expected = {
        "shl.b32 %0, 1, 32": 0,
        "shr.u32 %0, %1, 40": 0,
        "shr.s32 %0, %1, 40": 0xFFFFFFFF,
        "shf.r.clamp.b32 %0, 1, %1, 33": 0x89ABCDEF,
        "shf.l.wrap.b32 %0, %1, 0, 36": 8,
        "bfe.u32 %0, %1, 8, 8": 0xCD,
        "bfe.s32 %0, %1, 8, 8": 0xFFFFFFCD,
        "bfi.b32 %0, 0, %1, 4, 8": 0x89ABC00F,
        "prmt.b32 %0, %1, 7, 0x4b10": 0x07FFCDEF,
        "lop3.b32 %0, %1, 0xff, 0xf, 0x6a": 0xE0,
        "bfind.u32 %0, 0": 0xFFFFFFFF,
        "bfind.s32 %0, %1": 30,
        "mul.hi.u32 %0, %1, 16": 8,
        "{ .reg .b64 w; .reg .b32 a; mov.b64 w, {%1, 1}; shr.b64 w, w, 4; mov.b64 {%0, a}, w; }": 0x189ABCDE,
    }
    lines = (f'asm("{code};" : "=r"(out[{index}]) : "r"(0x89abcdef));' for index, code in enumerate(expected))
    out = run(f"__global__ void k(unsigned* out) {{ {' '.join(lines)} }}", block=(1, 1, 1), args={"out": "14:1"})["out"]
    assert dict(zip(expected, out, strict=True)) == expected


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


def test_all_threads_may_store_one_value_and_read_it_back(run):
    source = "__global__ void k(int* out) { __shared__ volatile int s; s = 7; out[threadIdx.x] = s; }"
    assert run(source, block=(64, 1, 1), args={"out": "64:0"})["out"] == [7] * 64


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
        ("__shared__ int2 s[32]; s[t] = make_int2(t, 1); s[t ^ 1] = make_int2(t, 2);", "race on shared memory"),
        ("__barrier_sync(1 + t % 2);", "another barrier"),
        ("__barrier_sync_count(1, 64);", "for 64 threads, and 32 come"),
        ("__shared__ int s[16], next[16]; next[t % 16] = 0; s[t] = 1;", "writes byte 64 of a shared variable"),
        ("out[t - 1] = 1;", "writes element -1 of `out`"),
        ("int* nowhere = nullptr; *nowhere = 1;", "bad address"),
    ],
)
def test_faults(run, body, complaint):
    source = f"__global__ void k(int* out) {{ int t = threadIdx.x; {body} }}"
    with pytest.raises(Fault, match=complaint):
        run(source, shared_bytes=64, args={"out": "32:0"})
