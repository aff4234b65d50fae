"""Reductions and scans become shuffles only where they then compute what they did in lock step."""

import json
import re

import pytest
from command_line import resync
from kernel_cases import CELLS, cases_in, needs_gpu, needs_host_compiler, review, rewritten
from random_folds import fold_case

BACKENDS = ["cpu", pytest.param("gpu", marks=needs_gpu)]


def verdict(case, folder, backend="cpu"):
    (folder / "kernel.cu").write_text(case.source)
    (folder / "resync.toml").write_text(
        '[[launch]]\nfile = "kernel.cu"\nkernel = "kernel"\n'
        f'grid = {case.shape["grid"]}\nblock = {case.shape["block"]}\n'
        f'args = {{ in = "{CELLS}:0..999", out = "{CELLS}:0", n = {case.shape["n"]} }}\n'
    )
    output = resync("validate", "kernel.cu", "--backend", backend, "--output-format", "json", code=0, cwd=folder)
    (result,) = json.loads(output.stdout)["results"]
    return result["verdict"]


@needs_host_compiler
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("case", cases_in("folds/shuffles"), ids=str)
def test_a_fold_moves_to_registers(case, backend, tmp_path):
    rewrite = rewritten(case.source)
    assert "__shfl_" in rewrite and not review(rewrite).findings
    assert not any(finding.obstacle for finding in review(case.source).findings)
    assert verdict(case, tmp_path, backend) == "same"


@needs_host_compiler
@pytest.mark.parametrize("case", cases_in("folds/waits"), ids=str)
def test_a_fold_gets_waits_if_shuffles_could_change_a_result(case, tmp_path):
    rewrite = rewritten(case.source)
    assert "__syncwarp" in rewrite and "__shfl_" not in rewrite
    assert verdict(case, tmp_path) == "same"


@needs_host_compiler
def test_a_random_fold_keeps_its_meaning(random_seed, tmp_path):
    case = fold_case(random_seed)
    if review(case.source).plan().contents():
        assert verdict(case, tmp_path) == "same"
    else:
        assert all(finding.obstacle for finding in review(case.source).findings)


def test_folds_in_different_blocks_use_the_same_names():
    (case,) = (each for each in cases_in("folds/shuffles") if "maximum_then_sum" in str(each))
    assert rewritten(case.source).count("float partial =") == 2


@pytest.mark.parametrize(("name", "guards"), [("guards_are_needless", 0), ("guards_keep_partial_sums", 1)])
def test_a_step_keeps_its_guard_only_if_the_other_lanes_results_are_read(name, guards):
    (case,) = (each for each in cases_in("folds/shuffles") if name in str(each))
    assert rewritten(case.source).count("if (lane < 4)") == guards


@pytest.mark.parametrize("case", [each for each in cases_in("folds/shuffles") if "mirror" in str(each)], ids=str)
def test_a_local_that_mirrors_the_cell_spares_a_new_one(case):
    assert not re.search(r"\b(?:partial|prefix) =", rewritten(case.source))
