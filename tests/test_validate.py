"""`resync validate`, from outside. A case in validation/ is one file whose `-` and `+` lines give two versions."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from command_line import COMMAND, in_empty_folder, resync, write  # noqa: F401

from resync.validate import toolchain

CASES = sorted(Path(__file__).with_name("validation").glob("*.cu"))
GUARDED = """\
__global__ void mirror(const int* in, int* out, int n) {
    __shared__ int tile[128];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        tile[threadIdx.x] = in[i];
        __syncthreads();
        out[i] = tile[threadIdx.x / 2];
    }
}
"""
LAUNCH = """\
[[launch]]
file = "kernel.cu"
kernel = "mirror"
grid = 2
block = 128
args = { in = "200:0..999", out = "200:0", n = 200 }
"""

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc on PATH")
needs_gpu = pytest.mark.skipif(not (shutil.which("nvcc") and toolchain.device()), reason="there is no GPU with nvcc")


def results(*arguments, **settings):
    command = [*COMMAND, "validate", "--output-format", "json", *arguments]
    finished = subprocess.run(command, capture_output=True, timeout=300, **settings)
    assert finished.returncode in (0, 1), finished.stderr
    report = json.loads(finished.stdout)
    assert report["passed"] == (finished.returncode == 0)
    return report["results"]


def verdicts(*arguments, **settings):
    return [result["verdict"] for result in results(*arguments, **settings)]


def fixed(text):
    return resync("fix", "-", stdin=text.encode(), code=0).stdout.decode()


def write_versions(text):
    write("kernel.cu", re.sub(r"(?m)^\+.*\n", "", re.sub(r"(?m)^-", " ", text)))
    write("rewrite.cu", re.sub(r"(?m)^-.*\n", "", re.sub(r"(?m)^\+", " ", text)))
    return ["kernel.cu", "--against", "rewrite.cu"]


def write_case(case):
    header = re.compile(r"(?m)^// (launch|expect|gpu): (.*)\n")
    fields = dict(header.findall(case.read_text()))
    return fields, [*write_versions(header.sub("", case.read_text())), *shlex.split(fields["launch"])]


@pytest.mark.parametrize("backend", ["cpu", pytest.param("gpu", marks=needs_gpu)])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_verdict(case, backend):
    fields, arguments = write_case(case)
    verdict, _, detail = fields.get(backend, fields["expect"]).partition(":")
    (result,) = results(*arguments, "--backend", backend)
    assert result["verdict"] == verdict and detail.strip() in result["detail"], json.dumps(result)


class TestLaunches:
    def test_from_the_source(self):
        write("kernel.cu", GUARDED + "void run(int* a, int* b) { mirror<<<2, 128>>>(a, b, 200); }\n")
        (result,) = results("--backend", "cpu")
        assert result["verdict"] == "same" and "for in, out" in result["notes"][0]

    def test_the_suggested_config_supplies_a_missing_one(self):
        write("src/kernel.cu", GUARDED.replace("128", "256"))
        (result,) = results("--backend", "cpu")
        assert result["verdict"] == "not-run" and "grid, block" in result["detail"]
        write("resync.toml", result["config"])
        assert verdicts("--backend", "cpu") == ["same"]

    def test_a_flag_outranks_the_config(self):
        write("kernel.cu", GUARDED), write("resync.toml", LAUNCH)
        (result,) = results("--backend", "cpu", "--arg", "n=201")
        assert "element 200 of `in`" in result["detail"]

    @pytest.mark.parametrize(
        "old, new, complaint",
        [
            ("grid", "grids", "did you mean `grid`"),
            ("128", "[64, 32]", "at most 1024 threads"),
            ("kernel.cu", "absent.cu", "absent.cu"),
            ("out =", "otu =", "unknown parameter `otu`"),
            ("n = 200", "n = 0.5", "not a whole number"),
            ('"200:0"', "7", "needs a length and values"),
            ("0..999", "9..1", "is empty"),
            ("200:0..999", "99999999999:1", "2 GiB"),
        ],
    )
    def test_a_bad_one_is_named(self, old, new, complaint):
        write("kernel.cu", GUARDED), write("resync.toml", LAUNCH.replace(old, new))
        assert complaint in resync("validate", "--backend", "cpu", code=2).stderr.decode()


class TestProjects:
    def test_a_fix_in_a_header_is_what_runs(self):
        helper = GUARDED.replace("__global__ void mirror", "__device__ void step")
        write("our common/step.cuh", b"\xef\xbb\xbf// \xe9\r\n" + helper.replace("\n", "\r\n").encode())
        kernel = "__global__ void mirror(const int* in, int* out, int n) { step(in, out, n); }\n"
        write("src/kernel.cu", '#include "../our common/step.cuh"\n' + kernel)
        write("resync.toml", LAUNCH.replace("kernel.cu", "src/kernel.cu"))
        before = Path("our common/step.cuh").read_bytes()
        assert verdicts("--backend", "cpu") == ["same"]
        assert Path("our common/step.cuh").read_bytes() == before

    def test_a_header_runs_within_the_file_that_includes_it(self):
        write(
            "mirror.cuh", GUARDED.replace("128", "TILE") + "void run(int* a, int* b) { mirror<<<2, 128>>>(a, b, 200); }"
        )
        write("main.cu", '#define TILE 128\n#include "mirror.cuh"\n')
        assert [(each["path"], each["verdict"]) for each in results("--backend", "cpu")] == [("main.cu", "same")]

    def test_each_overload_needs_its_own_launch(self):
        write("kernel.cu", GUARDED + GUARDED.replace("int*", "float*")), write("resync.toml", LAUNCH + "overload = 2")
        found = [(each["subject"], each["verdict"]) for each in results("--backend", "cpu")]
        assert found == [("mirror (overload 2)", "same"), ("mirror (overload 1)", "not-run")]

    def test_a_fix_that_no_kernel_uses_is_no_pass(self):
        write("helper.cu", GUARDED.replace("__global__", "__device__"))
        assert verdicts("--backend", "cpu") == ["not-run"]

    def test_fix_writes_only_what_passed(self):
        unlaunched = GUARDED.replace("mirror", "other")
        write("kernel.cu", GUARDED + unlaunched), write("resync.toml", LAUNCH)
        resync("fix", "--validate", code=1)
        assert Path("kernel.cu").read_text() == fixed(GUARDED) + unlaunched

    def test_own_tests_run_on_a_patched_copy(self):
        write("kernel.cu", GUARDED), write("expected.txt", fixed(GUARDED))
        assert verdicts("--run", "cmp kernel.cu expected.txt && touch built") == ["passed"]
        assert sorted(os.listdir()) == ["expected.txt", "kernel.cu"] and Path("kernel.cu").read_text() == GUARDED
        (result,) = results("--run", "echo broken >&2; exit 3")
        assert (result["verdict"], result["notes"]) == ("failed", ["broken"])

    @pytest.mark.parametrize("backend", ["cpu", "gpu", "compile"])
    def test_a_missing_compiler_is_no_pass(self, backend):
        write("kernel.cu", GUARDED), write("resync.toml", LAUNCH)
        found = results("--backend", backend, env={**os.environ, "PATH": ""})
        assert found and all(each["verdict"] == "not-run" and "g++" in each["detail"] for each in found)

    @pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
    def test_an_interruption_leaves_nothing_behind(self, interruption, tmp_path):
        _, arguments = write_case(CASES[0].with_name("rewrite_hangs.cu"))
        (scratch := tmp_path / "scratch").mkdir()

        def kernels():
            found = []
            for link in Path("/proc").glob("[0-9]*/exe"):
                with suppress(OSError):
                    found += [link] * link.readlink().is_relative_to(scratch)
            return found

        command = [*COMMAND, "validate", "--backend", "cpu", *arguments, "--timeout", "100"]
        with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(scratch)}, stderr=subprocess.PIPE) as process:
            while not kernels():
                assert process.poll() is None
                time.sleep(0.1)
            process.send_signal(interruption)
            assert process.wait(20) == 130 and b"interrupted" in process.stderr.read()
        assert not kernels() and not os.listdir(scratch)


@needs_nvcc
class TestNvcc:
    EDITS = """\
#define VOTE(p) \\
-   __any(p)
+   __any_sync(0xffffffff, p)
template <class T> __device__ T never_used(T v) {
    v += 1;
    v *= 2;
-   return __shfl(v, 0);
+   return __shfl_sync(0xffffffff, v, 0);
}
__global__ void flags(int* p) {
#if __CUDA_ARCH__ < 300
-   p[0] = __all(p[1]);
+   p[0] = __all_sync(0xffffffff, p[1]);
#endif
    p[2] = VOTE(p[3]);
}
"""

    @pytest.mark.parametrize("preamble", ["// builds whole\n", "#include <cutil.h>\n"])
    def test_each_edit_says_whether_it_reached_device_code(self, preamble):
        found = results(*write_versions(preamble + self.EDITS), "--backend", "compile")
        assert [(each["subject"], each["verdict"]) for each in found] == [
            ("line 3", "compiled"),
            ("line 7", "not-run"),
            ("line 11", "not-run"),
        ]
        assert "instantiate" in found[1]["detail"] and "#if" in found[2]["detail"]
        assert ("cutil.h" in found[0]["detail"]) == ("cutil.h" in preamble)

    def test_a_legacy_vote_that_is_left_fails(self):
        _, arguments = write_case(CASES[0].with_name("legacy_call_is_left.cu"))
        assert verdicts(*arguments, "--backend", "compile") == ["failed"]

    def test_a_build_runs_without_its_source(self):
        _, arguments = write_case(CASES[0].with_name("whole_program.cu"))
        assert verdicts(*arguments, "--build-only", "built") == ["compiled"]
        os.remove("kernel.cu")
        (result,) = results("--from-build", "built")
        if toolchain.device():
            assert result["verdict"] == "same" and result["microseconds"]["rewrite"] > 0
        else:
            assert result["verdict"] == "not-run" and "no GPU" in result["detail"]
