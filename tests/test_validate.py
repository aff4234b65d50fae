"""`resync validate`, from outside. A case in validation/ is one file whose `-` and `+` lines give two versions.

Where resync chooses the launch, the case also shows that the printed launch gives the same verdict.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
import tomllib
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
    return fields, [*write_versions(header.sub("", case.read_text())), *shlex.split(fields.get("launch", ""))]


@pytest.mark.parametrize("backend", ["cpu", pytest.param("gpu", marks=needs_gpu)])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_verdict(case, backend):
    fields, arguments = write_case(case)
    verdict, _, detail = fields.get(backend, fields["expect"]).partition(":")
    (result,) = results(*arguments, "--backend", backend)
    assert result["verdict"] == verdict and detail.strip() in result["detail"], json.dumps(result)
    if result["chosen"] and backend == "cpu":
        write("resync.toml", result["config"])
        (pasted,) = results(*arguments, "--backend", backend, *["--kernel", result["subject"].partition("<")[0]])
        assert (pasted["verdict"], pasted["chosen"]) == (verdict, [])


class TestLaunches:
    def test_the_source_gives_the_block(self):
        write("kernel.cu", GUARDED + "void run(int* a, int* b) { mirror<<<2, 96>>>(a, b, 150); }\n")
        (result,) = results("--backend", "cpu")
        launch = tomllib.loads(result["config"])["launch"][0]
        assert (result["verdict"], launch["grid"], launch["block"], launch["args"]["n"]) == ("same", 2, 96, 150)

    def test_a_helper_that_fills_its_argument_runs_in_whole_warps(self):
        steps = "".join(f"        cells[t] += cells[t + {step}];\n" for step in (16, 8))
        body = f"    const int t = threadIdx.x;\n    if (t < 32) {{\n{steps}    }}\n"
        write("kernel.cu", f"__device__ void fold(volatile int* cells) {{\n{body}}}\n")
        (result,) = results("--backend", "cpu")
        assert result["verdict"] == "same" and tomllib.loads(result["config"])["launch"][0]["block"] >= 32

    def test_arguments_that_fan_out_into_countless_buffers_are_refused(self):
        kinds = "struct A { double* cells[8]; };\n"
        kinds += "".join(
            f"struct {name} {{ {part} parts[4]; }};\n" for part, name in ("AB", "BC", "CD", "DE", "EF", "FG")
        )
        write("kernel.cu", kinds + GUARDED.replace("int n)", "int n, G* tree)"))
        (result,) = results("--backend", "cpu")
        assert result["verdict"] == "not-run" and "MiB of buffers" in result["detail"]

    def test_a_vast_object_is_refused(self):
        kind = "struct Vast { int cells[1 << 26]; };\n"
        write("kernel.cu", kind + GUARDED.replace("int n)", "int n, Vast* all)"))
        (result,) = results("--backend", "cpu")
        assert result["verdict"] == "not-run" and "numbers in it" in result["detail"]

    def test_a_buffer_with_no_value_is_guessed(self):
        write("kernel.cu", GUARDED), write("resync.toml", LAUNCH.replace('out = "200:0", ', ""))
        (result,) = results("--backend", "cpu")
        assert (result["verdict"], result["notes"]) == ("same", ['took "65536:0..9" for out'])

    def test_one_that_is_wrong_spoils_only_itself(self):
        write("kernel.cu", GUARDED), write("resync.toml", LAUNCH + LAUNCH.replace("n = 200", "n = [1, 2]"))
        good, bad = results("--backend", "cpu")
        assert (good["verdict"], bad["verdict"]) == ("same", "not-run") and "2 values are given" in bad["detail"]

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

    def test_each_overload_has_its_own_launch(self):
        write("kernel.cu", GUARDED + GUARDED.replace("int*", "float*")), write("resync.toml", LAUNCH + "overload = 2")
        found = [(each["subject"], each["verdict"], bool(each["chosen"])) for each in results("--backend", "cpu")]
        assert found == [("mirror (overload 2)", "same", False), ("mirror (overload 1)", "same", True)]

    def test_a_header_is_found_as_check_finds_it(self):
        write("device/mirror.cuh", GUARDED), write("host/main.cu", '#include "device/mirror.cuh"\n')
        assert [(each["path"], each["verdict"]) for each in results("--backend", "cpu")] == [("host/main.cu", "same")]

    def test_fix_writes_only_what_is_proved(self):
        unrunnable = GUARDED.replace("mirror", "other").replace("in[i]", "from_a_library(in[i])")
        write("kernel.cu", GUARDED + unrunnable)
        said = resync("fix", "--validate", code=1).stderr.decode()
        assert Path("kernel.cu").read_text() == fixed(GUARDED) + unrunnable
        assert "1 of 2 fixes proved." in said and "1 not, since the code does not build on its own: other" in said

    def test_a_fault_that_the_fix_is_not_about_does_not_fail_it(self):
        body = "__shared__ int s[32]; s[threadIdx.x] = __shfl(p[threadIdx.x], 1); p[threadIdx.x] = s[threadIdx.x ^ 1];"
        write("kernel.cu", f"__global__ void k(int* p) {{ {body} }}\nvoid run(int* p) {{ k<<<1, 32>>>(p); }}\n")
        (result,) = results("--backend", "cpu", "--select", "legacy-intrinsic")
        assert (result["verdict"], result["cause"]) == ("not-run", "the kernel has a fault that the fix is not about")

    def test_fix_drops_a_fix_of_which_an_edit_never_ran(self):
        votes = "__global__ void k(int* p) {\n    p[threadIdx.x] = __any(p[threadIdx.x + 64] & 1);\n"
        write("kernel.cu", source := votes + "    if (blockDim.x > 1024) p[0] = __all(p[1]);\n}\n")
        report = json.loads(resync("validate", "--backend=cpu", "--output-format=json", code=0).stdout)
        assert report["results"][0]["edits"] == {"edits": 2, "ran": 1, "divergently": False}
        assert {(each["proved"], each["cause"]) for each in report["fixes"]} == {(False, "some edits did not run")}
        resync("fix", "--validate", code=1)
        assert Path("kernel.cu").read_text() == source

    def test_a_fix_in_a_macro_is_proved_where_the_macro_is_used(self):
        write("votes.cuh", "#define ANY(p) __any(p)\n#define EITHER(p) ANY((p) & 1)\n")
        write("kernel.cu", '#include "votes.cuh"\n__global__ void k(int* p) { p[threadIdx.x] = EITHER(p[64]); }\n')
        (fix,) = json.loads(resync("validate", "--backend=cpu", "--output-format=json", code=0).stdout)["fixes"]
        assert (fix["edits"], fix["ran"], fix["proved"]) == (1, 1, True)

    def test_cuda_in_a_python_string(self):
        write("kernels.py", f'import cupy\nmirror = cupy.RawKernel(r"""\n{GUARDED}""", "mirror")\n')
        assert [(each["subject"], each["verdict"]) for each in results("--backend", "cpu")] == [("mirror", "same")]

    def test_a_change_since_a_revision(self):
        def git(*words):
            subprocess.run(["git", "-c", "user.name=A", "-c", "user.email=a@example.invalid", *words], check=True)

        write("kernel.cu", GUARDED), git("init", "-q"), git("add", "."), git("commit", "-qm", "Old")
        assert verdicts("--since", "HEAD", "--backend", "cpu") == []
        write("kernel.cu", fixed(GUARDED).replace("/ 2", "/ 4").replace("\n", "\r\n"))
        assert verdicts("--since", "HEAD", "--backend", "cpu") == ["differs"]
        assert b"no revision `--all`" in resync("validate", "--since=--all", code=2).stderr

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

    @pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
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
        environment = {**os.environ, "TMPDIR": str(scratch)}

        def heed_interrupts():  # a shell's background job starts with them ignored
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, preexec_fn=heed_interrupts) as process:
            while not kernels():
                assert process.poll() is None
                time.sleep(0.1)
            process.send_signal(interruption)
            status, said = process.wait(20), process.stderr.read()
        if interruption == signal.SIGKILL:  # the kernel ends it, a moment later
            assert any(not kernels() or time.sleep(0.1) for _ in range(200))
        else:
            assert status == 130 and b"interrupted" in said and not kernels() and not os.listdir(scratch)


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

    def test_what_stops_the_build_is_grouped_by_cause(self):
        host = "#include <cutil.h>\n#include <gone.h>\ntexture<float, 1> image;\n"
        host += "void wait() { cudaThreadSynchronize(); }\n"
        write("kernel.cu", GUARDED), write("host.cu", host)
        report = json.loads(resync("validate", "--backend=compile", "--output-format=json", code=0).stdout)
        assert [(each["cause"], each["what"], each["path"], each["line"]) for each in report["blockers"]] == [
            ("missing headers", "cutil.h", "host.cu", 1),
            ("missing headers", "gone.h", "host.cu", 2),
            ("texture and surface references", "texture", "host.cu", 3),
            ("removed calls and names", "cudaThreadSynchronize", "host.cu", 4),
        ]

    def test_an_architecture_keeps_its_suffix(self):
        kernel = '__global__ void k(int* p) {\n+   asm volatile("wgmma.fence.sync.aligned;");\n    *p = 1;\n}\n'
        assert verdicts(*write_versions(kernel), "--backend=compile", "--arch=sm_90a") == ["compiled"]
        assert verdicts(*write_versions(kernel), "--backend=compile", "--arch=sm_90") == ["failed"]

    @pytest.mark.parametrize("backend", ["cpu", "compile"])
    def test_a_rewrite_with_too_many_registers_for_its_block_fails(self, backend):
        kernel = """\
__global__ void k(const volatile float* in, float* out) {
    float sum = 0;
+   float held[80];
+   _Pragma("unroll") for (int i = 0; i < 80; ++i) held[i] = in[i];
+   _Pragma("unroll") for (int i = 79; i >= 0; --i) sum = sum / 2 + held[i];
-   for (int i = 79; i >= 0; --i) sum = sum / 2 + in[i];
    out[threadIdx.x] = sum;
}
void run(float* a, float* b) { k<<<1, 1024>>>(a, b); }
"""
        result = results(*write_versions(kernel), "--backend", backend)[-1]
        assert result["verdict"] == "failed" and "no longer be launched with 1,024 threads" in result["detail"]

    def test_a_build_runs_without_its_source(self):
        _, arguments = write_case(CASES[0].with_name("whole_program.cu"))
        assert verdicts(*arguments, "--build-only", "built") == ["compiled"]
        os.remove("kernel.cu")
        (result,) = results("--from-build", "built")
        if toolchain.device():
            assert result["verdict"] == "same" and result["microseconds"]["rewrite"] > 0
        else:
            assert result["verdict"] == "not-run" and "no GPU" in result["detail"]
