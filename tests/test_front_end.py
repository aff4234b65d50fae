"""Code that is hard to read: macros out of view, broken braces, shims, and input past the limits."""

import re

import pytest

from resync import api

FAULTY = """\
__global__ void NAME(int* out, int n) {
    if (threadIdx.x < n) {
        out[threadIdx.x] = 1;
        __syncthreads();
    }
}
"""


def faulty(name):
    return FAULTY.replace("NAME", name)


def kernel(body):
    return f"__global__ void kernel(int* out, int n) {{\n    int i = threadIdx.x;\n{body}\n}}\n"


def review(source, others=(), **options):
    sources = {name: text.encode() for name, text in {"kernel.cu": source, **dict(others)}.items()}
    return api.check(options=api.Options(isolated=True, jobs=1, **options), sources=sources)


def found_in(checked):
    return [(finding.function, finding.rule) for finding in checked.findings]


def rewritten(checked):
    (text,) = checked.plan().contents().values()
    return text.decode()


@pytest.mark.parametrize(
    "body",
    [
        "if (n < 64 && i > (n - 1)) __syncthreads();",
        "if (LIMIT < n && i > (n - 1)) __syncthreads();",
        "if (ns::limit < n && i > (n - 1)) __syncthreads();",
        "if (blockIdx.x < n || i > (n - 1)) __syncthreads();",
        "const int j = i; if (LIMIT < 4 && j > (n)) __syncthreads();",
        "if ((i) - 1 > n) __syncthreads();",
        "if (i < n) {\nPROFILE_HERE\n__syncthreads();\n}",
        "PROFILE_HERE\ni = i + 1;\nif (i < n) __syncthreads();",
        "int j = 0;\nPROFILE_HERE\nj = i;\nif (j < n) __syncthreads();",
        "if (i < n) {\nUNROLL for (int k = 0; k < 4; ++k) __syncthreads();\n}",
        "if (n > 4) { out[i] = 1; }\n#if __CUDA_ARCH__ >= 700\nelse if (i < n) { __syncthreads(); }\n#endif",
        "#if OLD\nif (n) {\n#else\nif (i < n) {\n#endif\n__syncthreads();\n}",
        'printf("} {{ \\" //"); const char* s = R"x(})" )x"; if (i < n && s[0] != \'}\') __syncthreads();',
        'if (i < n) { asm volatile("ld" : "=r"(i) : KIND((unsigned int*)out), "r"(n) : "memory"); __syncthreads(); }',
        "if (i < n) out[i] = __syncthreads_count(halves[i].operator float());",
        "#define EACH(k) for (int k = i; k < n; k += 32) {\nEACH(k)\n        __syncthreads();\n    }",
    ],
)
def test_a_fault_is_found_where_the_grammar_is_misled(body):
    checked = review(kernel(body))
    assert [function for function, _ in found_in(checked)] == ["kernel"]
    assert not checked.skipped


@pytest.mark.parametrize(
    "body",
    [
        "FOR_EACH(k) { __syncthreads(); }",
        "FOR_EACH(k)\n__syncthreads();",
        "FOR_EACH(k, 0, n) { if (n) { __syncthreads(); } }",
        "FOR_EACH(k = 0) { __syncthreads(); }",
        "ONLY_LEADER { __syncthreads(); }",
        "ONLY_LEADER\n{ __syncthreads(); }",
        "ONLY_LEADER __syncthreads();",
        "if (n) FOR_EACH(k) { __syncthreads(); }",
        "FOR_EACH(k) { return; }\n__syncthreads();",
    ],
)
def test_a_barrier_that_an_unknown_macro_may_govern_is_not_called_clean(body):
    assert [skipped.reason.split()[0] for skipped in review(kernel(body)).skipped] == ["`kernel`"]


def test_an_unknown_macro_away_from_the_barrier_does_no_harm():
    checked = review(kernel("FOR_EACH(k) { out[k] = 0; }\nif (i < n) __syncthreads();"))
    assert found_in(checked) == [("kernel", "conditional-barrier")]
    assert not checked.skipped


BREAKS = {
    "an inner brace is not closed": ("    }\n}\n", "}\n"),
    "the body is not closed": ("    }\n}\n", "    }\n"),
    "nothing is closed": ("    }\n}\n", ""),
    "an inner brace is not opened": ("< n) {", "< n)"),
    "a brace too many": ("= 1;", "= 1; }"),
    "two braces too many": ("    if", "    }\n    }\n    if"),
    "the body is not opened": ("int n) {", "int n)"),
    "the parameters are not closed": ("int n) {", "int n {"),
    "a condition is not closed": ("< n) {", "< n {"),
    "a string is not closed": ("= 1;", '= "1; }\n{ {'),
}
SURROUNDINGS = {
    "file": lambda code: code,
    "namespace": lambda code: f"namespace outer {{\n{code}}}\n",
    "indented namespace": lambda code: "namespace outer {\n" + re.sub("(?m)^(?=.)", "  ", code) + "}\n",
    "device functions": lambda code: code.replace("__global__", "__device__"),
}


@pytest.mark.parametrize("surrounding", SURROUNDINGS)
@pytest.mark.parametrize("damage", BREAKS)
def test_a_broken_function_is_reported_and_its_neighbours_are_repaired(damage, surrounding):
    surround, broken = SURROUNDINGS[surrounding], faulty("broken").replace(*BREAKS[damage])
    checked = review(surround(faulty("before") + broken + faulty("after")))
    assert found_in(checked) == [("before", "conditional-barrier"), ("after", "conditional-barrier")]
    assert checked.skipped
    repaired = [rewritten(review(faulty(name))) for name in ("before", "after")]
    assert rewritten(checked).split() == surround(broken.join(repaired)).split()


def test_a_class_with_no_semicolon_does_not_hide_the_next_function():
    checked = review("struct Pair { __device__ int first() { return 0; } }\n" + faulty("after"))
    assert found_in(checked) == [("after", "conditional-barrier")]


def test_functions_that_a_macro_writes_are_read():
    checked = review("""
#define READER(Name, lane) template <> __device__ int read<Name>(int v) { return __shfl(v, lane); }
#define BOTH(A, B) READER(A, 0) READER(B, 1)
template <class T> __device__ int read(int v);
namespace lanes { BOTH(char, short) BOTH(int, long) }
struct Holder { BOTH(float, double) };
""")
    assert found_in(checked) == [("read", "legacy-intrinsic")] * 3
    assert not checked.skipped


def doubling_macros(count):
    return "#define M0 out[0]++;\n" + "".join(f"#define M{k + 1} M{k} M{k}\n" for k in range(count))


PAST_A_LIMIT = {
    "blocks": kernel("{" * 5000 + "__syncthreads();" + "}" * 5000),
    "branches": kernel("if (n) " * 5000 + "__syncthreads();"),
    "else if": kernel("if (n == 0) {}" + " else if (n == 1) {}" * 5000 + " else __syncthreads();"),
    "parentheses": kernel("out[0] = " + "(" * 20000 + "n" + ")" * 20000 + "; __syncthreads();"),
    "a sum": kernel("out[0] = n" + " + n" * 20000 + "; __syncthreads();"),
    "conditionals": kernel("out[0] = " + "n ? 1 : " * 20000 + "0; __syncthreads();"),
    "doubling macros": doubling_macros(60) + kernel("M60 __syncthreads();"),
    "nested macro calls": "#define F(x) x\n" + kernel("F(" * 5000 + "__syncthreads()" + ")" * 5000 + ";"),
    "doubling arguments": "#define F(x) x x\n" + kernel("F(" * 60 + "n++;" + ")" * 60 + " __syncthreads();"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_function_past_a_limit_is_skipped_alone_with_the_limit_named(name):
    checked = review(PAST_A_LIMIT[name] + faulty("after"))
    assert found_in(checked) == [("after", "conditional-barrier")]
    assert ["limit of" in skipped.reason for skipped in checked.skipped] == [True]


@pytest.mark.parametrize(
    "clutter",
    [
        doubling_macros(60) + "#if M60\n#endif\n",
        doubling_macros(60) + "M60;\n" * 50,
        "#if " + "(" * 20000 + "1" + ")" * 20000 + "\n#endif\n",
        "#if " + "has(x) + " * 20000 + "1\n#endif\n",
        "#if 1" + " << 63" * 20000 + "\n#endif\n",
        "#define A B\n#define B A\nint A;\n",
        "namespace a {" * 5000 + "}" * 5000 + "\n",
        "struct a {" * 5000 + "};" * 5000 + "\n",
        "int table[] = {" + "{1, 2}," * 20000 + "};\n",
        "int x = f(" + "{1}," * 20000 + "0);\n",
        "int x" + " < y" * 20000 + "(0);\n",
        "int " + "a(b) " * 20000 + "c;\n",
        "}\n" * 20000,
        "typedef A::B A; typedef B::A B;\n",
    ],
    ids=lambda clutter: clutter[-24:],
)
def test_what_stands_between_functions_cannot_hide_them(clutter):
    assert found_in(review(clutter + faulty("after"))) == [("after", "conditional-barrier")]


def test_a_macro_too_large_to_expand_is_reported_if_it_may_write_a_kernel():
    writer = "#define KERNEL(name) __global__ void name(int* out) { M60 __syncthreads(); }\nKERNEL(huge)\n"
    checked = review(doubling_macros(60) + writer + faulty("after"))
    assert found_in(checked) == [("after", "conditional-barrier")]
    assert ["limit of" in skipped.reason for skipped in checked.skipped] == [True]


def test_headers_may_include_each_other_and_themselves():
    headers = {"a.h": '#include "b.h"\n#include "a.h"\n', "b.h": '#include "a.h"\n#define WAIT __syncthreads()\n'}
    checked = review('#include "a.h"\n' + kernel("if (i < n) WAIT;"), headers)
    assert found_in(checked) == [("kernel", "conditional-barrier")]


def test_every_file_of_a_long_chain_of_includes_is_read():
    headers = {f"{k}.h": f'#include "{k + 1}.h"\n' for k in range(300)} | {"300.h": faulty("last")}
    assert found_in(review('#include "0.h"\n', headers)) == [("last", "conditional-barrier")]


@pytest.mark.parametrize("name", ["alone.h", "alone.hpp", "alone.cuh", "alone.cpp", "alone.c", "alone.inl"])
@pytest.mark.parametrize("specifier", ["__global__", "__device__", "DEVICE_INLINE"])
def test_device_code_that_nobody_includes_is_analysed(name, specifier):
    checked = review("", {name: faulty("alone").replace("__global__", specifier)})
    assert found_in(checked) == [("alone", "conditional-barrier")]


@pytest.mark.parametrize(
    ("shim", "call"),
    [
        ("#define __shfl(v, lane) __shfl_sync(0xffffffff, v, lane)", "__shfl(i, 0)"),
        ("#define __shfl(...) __shfl_sync(0xffffffff, __VA_ARGS__)", "__shfl(i, 0)"),
        ("#define __shfl(args...) __shfl_sync(0xffffffff, args)", "__shfl(i, 0)"),
        ("#define __shfl emulated_shuffle", "__shfl(i, 0)"),
        ("#if __CUDACC_VER_MAJOR__ < 9\n#define __shfl_sync(m, v, l) __shfl(v, l)\n#endif", "__shfl_sync(~0u, i, 0)"),
        ("#ifdef __HIPCC__\n#define __shfl_sync(m, v, l) __shfl(v, l)\n#endif", "__shfl_sync(~0u, i, 0)"),
    ],
)
def test_a_shim_that_leads_to_no_legacy_call_is_left_alone(shim, call):
    checked = review(f"{shim}\n" + kernel(f"    out[i] = {call};"))
    assert not checked.findings
    assert not checked.skipped


@pytest.mark.parametrize(
    ("shim", "call"),
    [
        ("#define __shfl(v, lane) __shfl((int)(v), lane)", "__shfl(i, 0)"),
        ("#define __shfl(v, lane) __shfl_sync(0xffffffff, v, lane)", "__shfl(i, 0)"),
        ("#ifndef __shfl_sync\n#define __shfl_sync(m, v, l) __shfl(v, l)\n#endif", "__shfl_sync(~0u, i, 0)"),
    ],
)
def test_a_faulty_call_behind_a_shim_is_reported_and_any_repair_holds(shim, call):
    source = f"{shim}\n" + kernel(f"    if (i < n) out[i] = {call};")
    checked = review(source)
    assert checked.findings
    for text in checked.plan().contents().values():
        assert not review(text.decode()).findings, text


def test_a_shim_for_an_intrinsic_keeps_its_parameters():
    shim = "#define __ballot(p) __ballot_sync(0xffffffff, p)\n"
    text = rewritten(review(shim + kernel("    if (i < n) out[i] = __ballot(i & 1);")))
    assert text.startswith(shim) and "__ballot_sync(mask, i & 1)" in text


def test_a_repair_sees_the_macro_that_it_changed_in_every_file():
    header = "#define SHUFFLE(v) __shfl(v, 0)\n#define FIRST_LANE(v) SHUFFLE(v)\n"
    user = '#include "lanes.h"\n' + kernel("    out[i] = FIRST_LANE(i);")
    plan = review(user, {"other.cu": user, "lanes.h": header}).plan()
    assert not plan.refusals
    assert [text.decode() for text in plan.contents().values()] == [
        header.replace("__shfl(", "__shfl_sync(0xffffffffu, ")
    ]


def test_tokens_are_pasted_as_the_compiler_pastes_them():
    macros = """\
#define JOIN(a, b, c) a##b##c
#define CALL(f, ...) f(1, ##__VA_ARGS__)
"""
    checked = review(macros + kernel("if (i < n) JOIN(__sync, , threads)();\nif (i > n) CALL(__syncthreads_or);"))
    assert found_in(checked) == [("kernel", "conditional-barrier")] * 2
