"""A rewrite has to compile in every file that declares a helper, and in nvcc's pass over the host code."""

import pytest
from kernel_cases import rewritten

from resync import api

VOTE = "__device__ int vote(int v) { return __ballot(v); }\n"
GUARDED = "__global__ void k(int* out, int n) { if (threadIdx.x < n) out[threadIdx.x] = vote(n); }\n"
UNGUARDED = "__global__ void whole(int* out) { out[threadIdx.x] = vote(1); }\n"
PROTOTYPE = "__device__ int vote(int v);\n"
WITH_DEFAULT = "int vote(int v, unsigned mask = 0xffffffffu)"


def fixed(**files):
    """The texts after the safe fixes, and the obstacles to the others."""
    sources = {f"{name}.{'cuh' if name.startswith('h') else 'cu'}": text.encode() for name, text in files.items()}
    found = api.check(options=api.Options(isolated=True, jobs=1), sources=sources)
    changed = {path.stem: data.decode() for path, data in found.plan().contents().items()}
    return files | changed, " ".join(each.obstacle or "" for each in found.findings).strip()


def test_each_translation_unit_sees_the_default_once():
    include = '#include "h.cuh"\n'
    texts, obstacles = fixed(h=PROTOTYPE, a=include + VOTE + GUARDED, b=PROTOTYPE + UNGUARDED)
    assert not obstacles
    assert [name for name, text in texts.items() if WITH_DEFAULT in text] == ["h", "b"]


def test_a_definition_that_comes_first_has_the_default():
    texts, _ = fixed(a=VOTE + UNGUARDED + PROTOTYPE + GUARDED)
    assert WITH_DEFAULT + " {" in texts["a"] and texts["a"].count(WITH_DEFAULT) == 1


def test_a_prototype_in_another_arm_gets_the_parameter():
    header = f"#ifdef FAST\n__forceinline__ {PROTOTYPE}#else\n{PROTOTYPE}#endif\n"
    texts, _ = fixed(h=header, a='#include "h.cuh"\n' + VOTE + GUARDED)
    assert texts["h"].count(WITH_DEFAULT) == 2


def test_a_call_spells_out_the_default_that_its_own_file_gives():
    texts, _ = fixed(
        a="__device__ int vote(int v, int least = 1) { return __ballot(v > least); }\n" + GUARDED,
        b="__device__ int vote(int v, int least = 2);\n" + GUARDED.replace(" k(", " other("),
    )
    assert "vote(n, 1, mask)" in texts["a"] and "vote(n, 2, mask)" in texts["b"]


def test_another_definition_of_a_prototype_follows_it():
    include, other = '#include "h.cuh"\n', "__device__ int vote(int v) { __syncwarp(1); return v; }\n"
    texts, obstacles = fixed(h=PROTOTYPE, a=include + GUARDED, b=include + VOTE, c=include + other)
    assert obstacles or "vote(int v, unsigned mask)" in texts["c"]


def test_code_that_the_host_skips_may_get_new_calls():
    body = "#ifdef USE_VOTE\n    if (v < 0) return 0;\n    return __ballot(v);\n#endif\n    return v;\n"
    setting = "#if __CUDA_ARCH__ >= 300\n#define USE_VOTE\n#endif\n"
    kernel = GUARDED.replace("vote(n)", "vote(out[threadIdx.x])")
    texts, obstacles = fixed(a=f"{setting}__host__ __device__ int vote(int v) {{\n{body}}}\n{kernel}")
    assert not obstacles and "__ballot_sync(mask, v >= 0)" in texts["a"]


PLAIN = "__device__ int vote(int v) { return v; }\n"


def by_pass(device, host):
    return f"#if __CUDA_ARCH__ >= 300\n{device}#else\n{host}#endif\n"


@pytest.mark.parametrize(("device", "host"), [(PROTOTYPE + VOTE, PLAIN), (VOTE, PROTOTYPE + PLAIN)])
def test_each_pass_sees_the_default_once(device, host):
    texts, _ = fixed(a=by_pass(device, host) + GUARDED)
    assert [arm.count(WITH_DEFAULT) for arm in texts["a"].split("#else")] == [1, 1]


def test_a_member_that_is_defined_again_for_the_host_gets_the_parameter():
    arms = by_pass(VOTE, PLAIN).replace(" vote(", " Warp::vote(")
    texts, _ = fixed(a=f"struct Warp {{ {PROTOTYPE}}};\n{arms}" + GUARDED.replace("vote(", "Warp().vote("))
    assert texts["a"].count("Warp::vote(int v, unsigned mask) {") == 2


def test_a_function_in_place_of_a_macro_is_no_use_of_it():
    texts, obstacles = fixed(a=by_pass("#define vote(v) __ballot(v)\n", PLAIN) + GUARDED)
    assert not obstacles and PLAIN in texts["a"]


WAIT = "#ifdef __CUDA_ARCH__\n    __syncthreads();\n#endif\n"
EACH = """template <class F> __device__ void each(int n, F f) { if (threadIdx.x < n) f(threadIdx.x); }
__global__ void k(int* out, int n) { each(n, [&](int i) { BODY }); }
__global__ void plain(int* out, int n) { each(n, [&](int i) { out[i] = 0; }); }
"""
REFUSED = {
    "declared in two orders": (
        "different orders",
        {
            "h": "inline " + VOTE,
            "a": f'inline {PROTOTYPE}{GUARDED}#include "h.cuh"\n',
            "b": '#include "h.cuh"\n' + UNGUARDED,
        },
    ),
    "a definition that is not read": (
        "defines a `vote` too",
        {"h": PROTOTYPE + "#define DEVICE __device__\n"}
        | {
            name: '#include "h.cuh"\n' + text
            for name, text in zip("abc", (GUARDED, VOTE, PLAIN.replace("__device__", "DEVICE")), strict=True)
        },
    ),
    "one whose head is spelled in another way": (
        "defines a `vote` too",
        {
            "h": PROTOTYPE + "#define DEVICE __device__\n",
            "a": '#include "h.cuh"\n' + VOTE + GUARDED,
            "b": '#include "h.cuh"\nDEVICE auto vote(int p) -> int { return p; }\n',
        },
    ),
    "a pointer in another build": (
        "takes the address",
        {"a": VOTE + GUARDED + "__global__ void other() {\n#ifdef TABLE\nint (*kept)(int) = vote;\n#endif\n}\n"},
    ),
    "another functor for a vote": (
        "other code to run",
        {"a": EACH.replace("BODY", "out[i] = __ballot(i);")},
    ),
    "another functor for a barrier": (
        "other code to run",
        {"a": EACH.replace("BODY", "__syncthreads();")},
    ),
    "a functor that is passed on": (
        "other code to run",
        {
            "a": "template <class F> __device__ void call(F f) { f(threadIdx.x); }\n"
            + EACH.replace("f(threadIdx.x)", "call(f)").replace("BODY", "__syncthreads();")
        },
    ),
    "a macro on the host": (
        "pass over the host code",
        {"a": f"#ifdef __CUDA_ARCH__\n{VOTE}#else\n#define vote(v) (v)\n#endif\n{GUARDED}"},
    ),
    "another header on the host": (
        "pass over the host code",
        {
            "h1": VOTE,
            "h2": PLAIN,
            "a": f'#if __CUDA_ARCH__ >= 300\n#include "h1.cuh"\n#else\n#include "h2.cuh"\n#endif\n{GUARDED}',
        },
    ),
    "another callee on the host": (
        "would fit no function",
        {
            "a": (VOTE.replace("vote", "fast") + PLAIN.replace("vote", "slow"))
            + by_pass("#define vote fast\n", "#define vote slow\n")
            + GUARDED
        },
    ),
    "a mask that only the device declares": (
        "would not be declared",
        {
            "a": "__global__ void k(int* out) {\n"
            + by_pass("if (out[threadIdx.x])\n", "if (*out)\n")
            + "*out = __ballot(1);\n}\n"
        },
    ),
    "a ballot on the host": (
        "compiled for the host too",
        {
            "a": "__host__ __device__ int vote(int v) {\n    if (v < 0) return 0;\n"
            "#ifdef __CUDA_ARCH__\n    v = __ballot(v);\n#endif\n    return v;\n}\n"
            + UNGUARDED.replace("vote(1)", "vote(out[threadIdx.x])")
        },
    ),
    "a block's vote on the host": (
        "compiled for the host too",
        {
            "a": f"__host__ __device__ int vote(int v) {{\n  for (; v > 1; v /= 2) {{\n{WAIT}  }}\n  return v;\n}}\n"
            + UNGUARDED.replace("vote(1)", "vote(out[threadIdx.x])")
        },
    ),
}


@pytest.mark.parametrize(("obstacle", "files"), REFUSED.values(), ids=REFUSED)
def test_what_would_not_build_is_left_alone(obstacle, files):
    texts, obstacles = fixed(**files)
    assert obstacle in obstacles and texts == files


def test_a_mask_is_boxed_where_host_code_calls_a_longer_overload():
    source = """struct S { __device__ int f(int v) { return __ballot(v); } int f(int v, int w) { return v; } };
        __global__ void k(int* o, int n) { S s; if (threadIdx.x < n) o[threadIdx.x] = s.f(n); }
        int h() { return S().f(1, 2u); }"""
    assert "uint1 mask" in rewritten(source)


@pytest.mark.parametrize(
    ("use", "follows"),
    [("template __global__ void k<Plain>(int*, int);", True), ("__device__ int f() { return Plain::of(1); }", False)],
)
def test_a_namesake_follows_if_its_class_may_be_given_to_the_template(use, follows):
    source = f"""struct Vote {{ static __device__ int of(int v) {{ return __ballot(v); }} }};
        struct Plain {{ static __device__ int of(long v) {{ return v; }} }};
        template <class X> __global__ void k(int* o, int n) {{ if (threadIdx.x < n) o[threadIdx.x] = X::of(n); }}
        void run(int* o, int n) {{ k<Vote><<<1, 32>>>(o, n); }}
        {use}"""
    assert rewritten(source).count("unsigned mask = 0xffffffffu") == 1 + follows
