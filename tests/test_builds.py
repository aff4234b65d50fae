"""A fix has to be right in every build in view, and for callers in files that were not named."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from kernel_cases import review, rewritten

from resync import api

COUNT = "__device__ inline int count_odd(int v) { return __popc(__ballot(v & 1)); }\n"
VOTE = "if (threadIdx.x < LANES) c = __ballot(in[threadIdx.x]);"
GUARDED = "if (threadIdx.x < n) __syncthreads();"


def kernel(body, before=""):
    head = "__global__ void kernel(const int* in, int* out, int n)"
    return f"{before}{head} {{\n    int c = 0;\n{body}\n    out[0] = c;\n}}\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subprocess.run(["git", "init", "-q"], check=True)

    def write(**files):
        for name, text in files.items():
            Path(".".join(name.rsplit("_", 1))).write_text(text)

    return write


def fixed(*paths, **options):
    plan = api.check(paths, api.Options(jobs=1, **options)).plan()
    return {path.name: text.decode() for path, text in plan.contents().items()}


def small_projects():
    """Each is `==== name: outcome | the paths or the device given`, then its files, each under `-- path`."""
    text = (Path(__file__).parent / "traps" / "projects.txt").read_text()
    head = "__global__ void kernel(const int* in, int* out, int n) {\n  int tid = threadIdx.x, v = in[tid];\n"
    text = re.sub(r"(?m)^VOTE\((.*)\)$", head + r"  if (\1) out[tid] = __ballot(v);\n}", text)
    for name, outcome, given, rest in re.findall(r"(?ms)^==== (\w+): (.*?)(?: \| (\S+))?\n(.*?)(?=^====|\Z)", text):
        yield pytest.param(outcome, given, re.findall(r"(?ms)^-- (\S+)\n(.*?)(?=^-- |\Z)", rest), id=name)


@pytest.mark.parametrize(("outcome", "given", "files"), list(small_projects()))
def test_a_small_project(outcome, given, files, project):
    for name, text in files:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    database = Path("compile_commands.json") if Path("compile_commands.json").exists() else None
    arch, path = (given, ".") if given.startswith("sm_") else (None, given or ".")
    found = api.check(path.split(","), api.Options(jobs=1, no_cache=True, arch=arch, compile_commands=database))
    fixes = b"".join(found.plan().contents().values()).decode()
    is_computed = re.search(r"__ballot_sync\([a-z]", fixes)
    match outcome.split(" ", 1):
        case ["clean"]:
            assert not found.findings and not found.skipped
        case ["ballot"]:
            assert is_computed and "__ballot(" not in fixes
        case ["full"]:
            assert fixes and not is_computed
        case ["held", reason]:
            assert not fixes and any(reason in each.obstacle for each in found.findings)
        case ["finds", rule]:
            assert [each.rule for each in found.findings] == [rule]
        case _:
            assert outcome == "skipped" and found.skipped


@pytest.mark.parametrize(
    ("condition", "options", "is_checked"),
    [
        ("defined(WITH_GPU)", {}, True),
        ("defined(WITH_GPU)", {"undefines": ["WITH_GPU"]}, False),
        ("LEVEL > 2 && !defined(QUIET)", {}, True),
        ("__CUDA_ARCH__ >= 900", {}, True),
        ("__CUDA_ARCH__ == 700", {}, True),
        ("__CUDA_ARCH__ >= 900", {"arch": "sm_80"}, False),
        ("__CUDA_ARCH__ < 700", {}, False),
        ("CUDART_VERSION < 9000", {}, False),
        ("defined(USE_HIP)", {}, False),
        ("defined(_MSC_VER)", {}, False),
        ("0", {}, False),
    ],
)
def test_an_arm_is_checked_if_some_current_build_could_take_it(condition, options, is_checked):
    findings = review(kernel(f"#if {condition}\n{GUARDED}\n#endif"), **options).findings
    assert [each.rule for each in findings] == ["conditional-barrier"] * is_checked


def test_arms_that_exclude_each_other_are_all_repaired():
    arms = "".join(f"#{word} defined(USE_{word.upper()})\n    c = __any(n);\n" for word in ("if", "elif"))
    assert rewritten(kernel(f"{arms}#else\n    c = __any(n);\n#endif")).count("__any_sync(0xffffffffu, n)") == 3


def test_a_vast_library_is_read_in_two_builds_and_says_so(monkeypatch):
    monkeypatch.setattr("resync.model.project.VAST_BYTES", 10)
    arms = "".join(f"#{word} MODE == {n}\n__syncthreads();\n" for n, word in enumerate(("if", "elif", "elif")))
    source = kernel(f"{arms}#endif").encode()
    found = api.check(options=api.Options(isolated=True, jobs=1), sources={"kernel.cu": source})
    assert ["MiB of code" in each.reason for each in found.skipped] == [True]


def test_a_mask_holds_for_any_value_of_a_default():
    assert "threadIdx.x < LANES);" in rewritten(kernel(VOTE, "#ifndef LANES\n#define LANES 32\n#endif\n"))
    assert "threadIdx.x < LANES);" not in rewritten(kernel(VOTE, "#define LANES 32\n"))


def test_a_mask_in_an_arm_holds_for_any_value_of_a_default():
    source = kernel(f"#ifdef FAST\n{VOTE}\n#endif", "#ifndef LANES\n#define LANES 32\n#endif\n")
    assert "threadIdx.x < LANES);" in rewritten(source)


def test_a_launch_counts_in_each_build_that_reaches_it_through_a_template():
    source = kernel("if (threadIdx.x < 64) { __syncthreads(); c = n; }")
    source += "template <int N> void run() { kernel<<<1, N>>>(0, 0, 0); }\n"
    wide = "int main() {\n#ifdef WIDE\nrun<128>();\n#else\nrun<64>();\n#endif\n}\n"
    assert [each.rule for each in review(source + wide).findings] == ["conditional-barrier"]
    assert not review(source + wide, undefines=["WIDE"]).findings


def test_a_host_macro_that_differs_between_builds_does_not_change_a_fix():
    source = kernel("for (int i = threadIdx.x; i < n; i += blockDim.x) { c += in[i]; __syncthreads(); }")
    source += "void run(int* p) { kernel<<<1, 64>>>(p, p, 100); CHECK(cudaGetLastError()); }\n"
    plain, checked = "#define CHECK(x) (x)\n", "#ifdef DEBUG\n#define CHECK(x) report(x)\n#else\n"
    assert rewritten(f"{checked}{plain}#endif\n{source}").endswith(rewritten(plain + source).removeprefix(plain))


def test_a_loop_ends_for_any_argument_of_its_template():
    source = """template <int STEP> __global__ void k(int* out, int n) {
        if (threadIdx.x < n * STEP) for (int i = 0; i < 64; i += STEP) { out[threadIdx.x] += i; __syncthreads(); } }"""
    assert "__syncthreads_or(" in rewritten(source)


def test_builds_share_the_ballot_of_one_guard():
    body = "if (in[threadIdx.x]) {\n#ifdef ANY\nc = __any(n);\n#else\nc = __all(n);\n#endif\n}"
    assert rewritten(kernel(body)).count("__ballot_sync") == 1


def test_a_guard_that_an_arm_may_change_is_not_tested_again():
    body = "int i = threadIdx.x;\nif (i < n) {\n#ifdef SHIFT\n i += n;\n#endif\n__syncthreads();\nc = i;\n}"
    assert rewritten(kernel(body)).count("i < n") == 1


@pytest.mark.parametrize(
    "body",
    [
        "#ifdef CHECKED\nif (threadIdx.x < n)\n#endif\nc = __ballot(in[0]);",
        "if (threadIdx.x) {\n#ifdef SUM\nint t = in[0];\n#endif\n__syncthreads();\n#ifdef SUM\nc = t;\n#endif\n}",
        "__shared__ int s;\nif (threadIdx.x) {\n#ifndef FAST\n__syncthreads();\n#endif\nc = s;\n} else {\ns = n;\n"
        "__syncthreads();\n}",
    ],
)
def test_a_fix_that_would_break_some_build_is_held_back(body):
    findings = review(kernel(body)).findings
    assert findings and not any(each.fix for each in findings)
    assert re.search("`#if`|some builds", findings[0].obstacle)


def test_in_hip_only_the_barrier_rules_apply():
    source = kernel(f"c = __ballot(n);\n{GUARDED}", "#include <hip/hip_runtime.h>\n")
    assert [each.rule for each in review(source).findings] == ["conditional-barrier"]
    assert "__ballot(n)" in rewritten(source)


def test_a_header_is_repaired_for_each_includer(project):
    header = f"__device__ inline int count(const int* in) {{ int c = 0; {VOTE} return c; }}\n"
    users = {
        f"{n}_cu": kernel("c = count(in);", f'#define LANES {v}\n#include "h.cuh"\n') for n, v in [("a", 32), ("b", 8)]
    }
    project(h_cuh=header, **users)
    assert "__ballot_sync(0xffffffffu, threadIdx.x < LANES)" in fixed(".")["h.cuh"]


def test_a_file_is_repaired_for_each_of_its_entries(project):
    entries = [{"directory": ".", "file": "k.cu", "command": f"nvcc -DLANES={n} -c k.cu"} for n in (32, 8)]
    project(k_cu=kernel(VOTE), compile_commands_json=json.dumps(entries))
    assert "threadIdx.x < LANES);" in fixed("k.cu", compile_commands=Path("compile_commands.json"))["k.cu"]


def test_a_fix_that_needs_a_file_that_was_not_named_says_which(project):
    project(h_cuh=COUNT, b_cu=kernel("if (threadIdx.x < n) c = count_odd(n);", '#include "h.cuh"\n'))
    (finding,) = api.check(["h.cuh"]).findings
    assert not finding.fix and "b.cu" in finding.obstacle


def test_a_fault_that_a_named_file_causes_in_a_header_is_reported(project):
    header = COUNT.replace("__ballot(", "__ballot_sync(0xffffffffu, ") + COUNT.replace("count_odd", "legacy")
    project(h_cuh=header, b_cu=kernel("if (threadIdx.x < n) c = count_odd(n) + legacy(n);", '#include "h.cuh"\n'))
    assert [(each.rule, each.span.path.name) for each in api.check(["b.cu"]).findings] == [("wrong-mask", "h.cuh")]


def test_a_launch_in_a_file_that_was_not_named_counts(project):
    launch = (
        "__global__ void kernel(const int*, int*, int);\nvoid go(int* p) { kernel<<<1, dim3(16, 4)>>>(p, p, 1); }\n"
    )
    project(k_cu=kernel(VOTE.replace("LANES", "8")), main_cu=launch)
    assert "threadIdx.x < 8);" in fixed("k.cu")["k.cu"]  # a block of one row would have a constant mask


def test_a_caller_that_has_only_a_prototype_passes_its_mask(project):
    caller = kernel("if (threadIdx.x < n) c = count_odd(n);", "__device__ int count_odd(int v);\n")
    project(a_cu=COUNT.replace("inline ", ""), b_cu=caller)
    texts = fixed(".")
    assert "count_odd(int v, unsigned mask)" in texts["a.cu"]
    assert "unsigned mask = 0xffffffffu);" in texts["b.cu"] and "count_odd(n, mask)" in texts["b.cu"]


def test_a_launch_that_may_mean_a_namesake_proves_nothing(project):
    launch = "__global__ void kernel(const int*, int*, int);\nvoid go(int* p) { kernel<<<1, 8>>>(p, p, 1); }\n"
    project(k_cu=kernel(VOTE.replace("LANES", "8")), other_cu=kernel(""), main_cu=launch)
    assert "threadIdx.x < 8);" in fixed("k.cu")["k.cu"]


def test_a_function_that_includes_statements_is_skipped(project):
    body = 'if (threadIdx.x < n) {\n__syncthreads();\n#include "part.inc"\n}'
    project(k_cu=kernel(body), part_inc="c = 1;\n")
    assert "includes" in api.check(["k.cu"]).skipped[0].reason and not fixed("k.cu")
    project(part_inc="#undef LANES\n")
    assert fixed("k.cu")


def test_a_macro_that_is_not_in_view_stays_under_its_guard():
    rewrite = rewritten(kernel("if (threadIdx.x < n) {\nc = 1;\nCOUNT_VISIT\n__syncthreads();\n}"))
    assert re.search(r"COUNT_VISIT\s*}\s*__syncthreads", rewrite)


def test_a_type_that_has_only_a_default_is_not_spelled_out():
    body = "if (threadIdx.x < n) { auto v = REAL(in[0]) / 2; __syncthreads(); c = v; }"
    assert rewritten(kernel(body, "#ifndef REAL\n#define REAL float\n#endif\n")).count("float") == 1


def test_merged_arms_may_change_the_order_of_their_directives():
    late = "__syncthreads();\n#if defined(A)\nc = 1;\n#elif defined(B)\nc = 2;\n#endif\n"
    early = "#ifdef C\nc = __any(n);\n#endif\n__syncthreads();\n"
    rewrite = rewritten(kernel(f"if (threadIdx.x < n) {{\n{late}}} else {{\n{early}}}"))
    assert rewrite.index("#ifdef C") < rewrite.index("defined(A)") and not review(rewrite).findings


def test_a_loop_under_a_tunable_guard_keeps_its_head():
    loop = "for (int d = 16; d; d /= 2) c += __shfl_xor"
    assert f"{loop}_sync(mask" in rewritten(kernel(f"if (threadIdx.x < N) {{ {loop}(c, d); }}", "#define N 64\n"))


def test_a_pragma_of_two_lines_stays_on_its_loop():
    loop = "for (int i = 0; i < 4; i++) { c += in[i]; __syncthreads(); }"
    body = f"if (threadIdx.x < n) {{\nc = 1;\n#pragma unroll \\\n2\n{loop}\n}}"
    assert re.search(r"unroll \\\n\s*2\n\s*for", rewritten(kernel(body)))


def test_a_mask_holds_for_any_value_of_a_default_that_the_flags_override():
    source = kernel(VOTE, "#ifndef LANES\n#define LANES 16\n#endif\n")
    assert "threadIdx.x < LANES);" in rewritten(source, defines=["LANES=32"])


def test_a_new_name_is_no_macro_of_another_build():
    source = kernel("if (in[threadIdx.x] > 3) c = __ballot(n);", "#ifdef MASKED\n#define mask 0xff\n#endif\n")
    assert "unsigned mask" not in rewritten(source)


@pytest.mark.parametrize(
    ("change", "before"),
    [
        ("HOOK(t);", "#ifndef HOOK\n#define HOOK(t)\n#endif\n"),
        ("#if __CUDACC_VER_MAJOR__ == 12\nt = in[t];\n#endif", ""),
        ("#if __cplusplus >= 202002L\nt = in[t];\n#endif", ""),
        ("#ifdef _MSC_VER\nt = in[t];\n#endif", ""),
    ],
)
def test_a_guard_is_saved_where_a_hook_or_another_compiler_may_change_it(change, before):
    body = f"int t = threadIdx.x;\nif (t < n) {{\nout[t] = 1;\n{change}\n__syncthreads();\nout[t] += 2;\n}}"
    assert rewritten(kernel(body, before)).count("t < n") == 1


def test_a_macro_that_is_a_whole_test_is_not_written_out():
    source = kernel("if (ACTIVE(threadIdx.x)) c = __ballot(n);", "#define ACTIVE(i) ((i) < n)\n")
    assert "if (ACTIVE(threadIdx.x))" in rewritten(source)


def test_includers_with_other_enumerations_read_a_header_alike(project):
    header = "struct Warp { enum { SIZE = 32 }; };\n"
    header += "__device__ inline int low() { return threadIdx.x < 8 ? __ballot(1) : 0; }\n"
    user = 'enum {{ {0} = 1 }};\n#include "h.cuh"\n__global__ void {0}_kernel(int* p) {{ p[0] = low(); }}\n'
    project(h_cuh=header, a_cu=user.format("A"), b_cu=user.format("B"))
    assert not api.check(["."], api.Options(jobs=1)).session.part_with(Path("h.cuh").resolve()).other_builds.all
