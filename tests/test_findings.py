"""Which rules each kernel draws, from files of many small kernels."""

import re
from pathlib import Path

import pytest
from kernel_cases import review

from resync import api

KERNEL = re.compile(r"^(?:// finds: ([^\n]*)\n)?(__global__ void (\w+).*?^}\n)", re.M | re.S)
FILES = sorted((Path(__file__).parent / "findings").glob("*.cu"))
KERNELS = [match for file in FILES for match in KERNEL.finditer(file.read_text())]


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda match: match[3])
def test_a_kernel_draws_just_the_findings_named(kernel):
    result = review(kernel[2])
    assert not result.skipped
    assert {finding.rule for finding in result.findings} == set(re.findall(r"[\w-]+", kernel[1] or ""))


def test_lines_that_end_in_cr_alone_are_not_called_clean():
    source = KERNELS[0][2].replace("\n", "\r").encode()
    (skipped,) = api.check(options=api.Options(isolated=True), sources={"kernel.cu": source}).skipped
    assert "CR" in skipped.reason


def test_a_lane_test_is_checked_in_a_kernel_that_never_synchronizes():
    source = "__global__ void k(int* out) { if (threadIdx.x & 31 == 0) out[threadIdx.x / 32] = 1; }\n"
    assert [finding.rule for finding in review(source).findings] == ["lane-test-precedence"]


def test_a_tile_declared_with_its_template_arguments_orders_its_lanes():
    source = """__global__ void k(int* out) {
        cg::thread_block block = cg::this_thread_block();
        cg::thread_block_tile<32> tile = cg::tiled_partition<32>(block);
        __shared__ int cells[256];
        cells[threadIdx.x] = out[threadIdx.x];
        cg::sync(tile);
        out[threadIdx.x] = cells[threadIdx.x ^ 1];
    }"""
    assert not review(source).findings
    assert review(source.replace("cg::sync(tile);", "")).findings


def test_an_early_return_that_leaves_a_tile_unfilled_gets_a_note():
    source = """__global__ void k(int* out, int n) {
        __shared__ int tile[128];
        if (threadIdx.x >= n) return;
        tile[threadIdx.x] = out[threadIdx.x];
        __syncthreads();
        out[threadIdx.x] = tile[127 - threadIdx.x];
    }"""
    (finding,) = review(source).findings
    assert any("their share" in note.message for note in finding.notes)
