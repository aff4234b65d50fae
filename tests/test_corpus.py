"""Each kernel of corpus/ gets its expected diff, which compiles and keeps the kernel's meaning."""

import json
import subprocess
from pathlib import Path

import pytest
from command_line import resync
from kernel_cases import needs_gpu, needs_host_compiler

from resync import api
from resync.validate import NotRun
from resync.validate.toolchain import nvcc

CORPUS = Path(__file__).parents[1] / "corpus"

pytestmark = pytest.mark.parametrize(
    "folder", [path.parent for path in sorted(CORPUS.glob("*/legacy.cu"))], ids=lambda folder: folder.name
)


def test_the_diff_is_the_expected_one(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert api.check("legacy.cu").plan().diff().decode() == Path("expected.diff").read_text()


def test_the_expert_version_draws_no_finding(folder):
    review = api.check(folder / "expert.cu")
    assert review.findings == [] and review.skipped == []


def test_nvcc_compiles_the_rewrite(folder, tmp_path):
    try:
        compiler = nvcc()
    except NotRun as reason:
        pytest.skip(str(reason))
    (rewrite,) = api.check(folder / "legacy.cu").plan().contents().values()
    (tmp_path / "rewrite.cu").write_bytes(rewrite)
    build = subprocess.run([compiler, "-cubin", "rewrite.cu"], cwd=tmp_path, capture_output=True, text=True)
    assert (build.returncode, build.stderr) == (0, "")


@needs_host_compiler
@pytest.mark.parametrize("backend", ["cpu", pytest.param("gpu", marks=needs_gpu)])
@pytest.mark.parametrize("against", [(), ("--against", "expert.cu")], ids=["rewrite", "expert"])
def test_the_migration_computes_what_the_original_does(folder, against, backend):
    options = ["--backend", backend, "--output-format", "json", *against]
    output = json.loads(resync("validate", "legacy.cu", *options, code=0, cwd=folder).stdout)
    assert [result["verdict"] for result in output["results"]] == ["same"]
