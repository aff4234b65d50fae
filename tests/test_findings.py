"""Which rules each kernel draws, from files of many small kernels."""

import re
from pathlib import Path

import pytest
from kernel_cases import each_trap, review, rewritten, title_of

from resync import api

KERNEL = re.compile(r"^(?:// finds: ([^\n]*)\n)?(__global__ void (\w+).*?^}\n)", re.M | re.S)
FILES = sorted((Path(__file__).parent / "findings").glob("*.cu"))
KERNELS = [match for file in FILES for match in KERNEL.finditer(file.read_text())]
PROGRAM_FILES = sorted((Path(__file__).parent / "findings" / "programs").glob("*.cu"))
PROGRAMS = [source for file in PROGRAM_FILES for source in file.read_text().split("\n\n")[1:]]


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda match: match[3])
def test_a_kernel_draws_just_the_findings_named(kernel):
    result = review(kernel[2])
    assert not result.skipped
    assert {finding.rule for finding in result.findings} == set(re.findall(r"[\w-]+", kernel[1] or ""))


@pytest.mark.parametrize("source", PROGRAMS, ids=title_of)
def test_a_program_draws_just_the_findings_named(source):
    result = review(source)
    assert not result.skipped
    assert {finding.rule for finding in result.findings} == set(re.findall(r"^// finds: (.*)", source, re.M))


@pytest.mark.parametrize("source", [each for each in PROGRAMS if "// needed" in each], ids=title_of)
def test_deleting_a_needed_wait_draws_a_finding(source):
    for wait in re.finditer(r"\S.*;(?=  // needed$)", source, re.M):
        rules = {finding.rule for finding in review(f"{source[: wait.start()]};{source[wait.end() :]}").findings}
        assert rules & {"missing-barrier", "implicit-warp-sync"}, source[: wait.end()]


def test_a_total_stays_uniform_where_a_long_run_passes_over_its_helper():
    steps = "".join(
        f"if (threadIdx.x < {n}) s[threadIdx.x] += s[threadIdx.x + {n}]; __syncthreads();" for n in (1,) * 20
    )
    source = f"""__device__ int total(int v) {{ __shared__ int s[64]; __syncthreads(); s[threadIdx.x] = v;
        __syncthreads(); {steps} return s[0]; }}
    __global__ void k(int* out) {{
        int v = out[threadIdx.x];
        {"v += 1;" * 3000}
        {"if (total(v) > 0) __syncthreads();" * 3}
    }}"""
    assert review(source).findings == []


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


INDIRECT_CALLERS = {
    "operator": ("P operator+(P a, P b)", "P{__all(a.v)}", "P a = {1}; if (in[threadIdx.x]) a = a + a;"),
    "pointer": ("int vote(int x)", "__all(x)", "int (*f)(int) = vote; if (in[threadIdx.x]) f(1);"),
    "template": ("int vote(int x)", "__all(x)", "apply<vote>(in[threadIdx.x]);"),
}


@pytest.mark.parametrize("way", INDIRECT_CALLERS)
def test_no_full_mask_is_guessed_for_a_helper_that_some_lanes_reach_without_naming_it(way):
    head, result, body = INDIRECT_CALLERS[way]
    (finding,) = review(f"""struct P {{ int v; }};
        template <int (*F)(int)> __device__ int apply(int x) {{ return x ? F(x) : 0; }}
        __device__ {head} {{ return {result}; }}
        __global__ void k(const int* in) {{ {body} }}""").findings
    assert finding.fix is None and "parameter" in finding.obstacle


def test_a_repair_does_not_count_on_an_unknown_call_to_wait():
    source = """__global__ void k(int* p) {
        __shared__ volatile int s[64];
        const int t = threadIdx.x;
        s[t] = p[t];
        __syncthreads();
        if (t < 32) {
            s[t] += s[t + 16];
            trace(t);
            s[t] += s[t + 8];
        }
        __syncthreads();
        p[t] = s[t];
    }"""
    assert rewritten(source).count("__syncwarp") == 3


@pytest.mark.parametrize(("first", "is_rounded_up"), [("first", False), ("blockIdx.x * blockDim.x", True)])
def test_an_unsigned_loop_is_rounded_up_only_if_its_start_cannot_wrap_round(first, is_rounded_up):
    source = f"""__global__ void k(int* out, int n, unsigned first) {{
        for (unsigned i = {first} + threadIdx.x; i < n; i += blockDim.x) {{ out[i] = 1; __syncthreads(); }}
    }}"""
    assert ("i - threadIdx.x < n" in rewritten(source)) == is_rounded_up


@pytest.mark.parametrize(("outside", "inside"), [("__shared__ int s[64];", ""), ("", "__shared__ int s[64];")])
def test_a_statement_on_shared_memory_that_does_not_parse_is_a_skip(outside, inside):
    source = f"{outside} __global__ void k(int* p) {{ {inside} s[threadIdx.x] = @ s[1]; __syncthreads(); }}"
    (skipped,) = api.check(options=api.Options(isolated=True), sources={"k.cu": source.encode()}).skipped
    assert "does not parse" in skipped.reason


def test_barriers_of_a_producer_and_a_consumer_are_renamed_across_their_handshake():
    source = """__device__ void store(int* p) { start(p); __syncthreads(); finish(p); }
    __global__ void k(int* p, int n) {
        __shared__ int s[128];
        if (threadIdx.x / 128 == 0) {
            for (int i = 0; i < n; ++i) { __syncthreads(); p[threadIdx.x] += s[threadIdx.x]; signal(1); }
        } else {
            for (int i = n; i > 0; --i) { s[threadIdx.x - 128] = i; __syncthreads(); await(1); }
        }
        if (is_split(n)) { store(p); } else { store(p + n); }
    }"""
    assert rewritten(source).count("__barrier_sync(0)") == 2


def test_a_helper_that_a_call_only_may_mean_gets_its_mask():
    source = """struct Plain { template <class T> static __device__ T step(T x) { return x + __any(x); } };
        struct Other { template <class T> static __device__ T step(T x) { return x; } };
        template <class Policy> __global__ void k(int* p) {
            if (p[threadIdx.x] > 0) p[threadIdx.x] = Policy::step(p[threadIdx.x]);
            if (p[threadIdx.x] > 1) p[threadIdx.x] = Other::step(1);
        }"""
    rewrite = rewritten(source)
    assert "__any_sync(mask, x)" in rewrite and "Other::step(1);" in rewrite


def test_a_template_is_given_a_mask_box_only_in_a_project_that_names_its_type():
    source = """template <class T> struct Warp {
            static __device__ T count(T x) { return __popc(__ballot(x)); }
            template <class Op> static __device__ T count(T x, Op op) { return op(x); }
        };
        template <class T, class Op> __global__ void k(T* p, Op op) {
            if (threadIdx.x % 3) p[threadIdx.x] = Warp<T>::count(p[threadIdx.x]);
            p[threadIdx.x] = Warp<T>::count(p[threadIdx.x], op);
        }"""
    assert "__ballot_sync(mask.x, x)" in rewritten(source)
    assert not review(source + "uint1 own;").plan().contents()


@each_trap("no_safe_fix.cu")
def test_a_fault_whose_obvious_rewrite_is_wrong_names_its_obstacle(source):
    findings = review(source).findings
    assert findings and all(finding.obstacle and not finding.fix for finding in findings)
    assert not any("internal error" in finding.obstacle for finding in findings)


def test_a_carry_is_not_read_ahead_of_the_sum_that_sets_it():
    source = """__device__ int low(int a) { asm volatile("add.cc.s32 %0, %0, 1;" : "+r"(a)); return a; }
        __device__ int high(int a) { asm volatile("addc.s32 %0, %0, 0;" : "+r"(a)); return a; }
        __global__ void k(int* out, int n) {
            if (threadIdx.x < n) { int x = low(out[0]); int y = high(n); __syncthreads(); out[1] = x + y; } }"""
    rewrite = rewritten(source)
    assert rewrite != source and rewrite.index("low(out[0])") < rewrite.index("high(n)")


def test_a_function_with_a_declarator_that_is_not_understood_is_left_alone():
    source = b"""struct S { int a; };
        __global__ void k(S* s) { if (threadIdx.x) { int S::* const m = &S::a; __syncthreads(); s[0].*m = 1; } }"""
    result = api.check(options=api.Options(isolated=True), sources={"kernel.cu": source})
    assert (result.skipped or result.findings) and not any(finding.fix for finding in result.findings)


def test_no_full_mask_is_guessed_under_a_caller_that_cannot_be_read():
    source = b"""__device__ int vote(int x) { return __ballot(x); }
        __global__ void k(int* out) { FOR_EACH(i) { if (out[i]) return; out[i] = vote(i); } }"""
    result = api.check(options=api.Options(isolated=True), sources={"kernel.cu": source})
    assert result.skipped and ["`k`" in finding.obstacle for finding in result.findings] == [True]


def test_a_helper_whose_result_has_no_blank_value_is_left_alone():
    source = """struct Total { int v; __device__ Total(int x) : v(x) {} };
        __device__ Total next(int x) { __syncthreads(); return x + 1; }
        __global__ void k(int* out) { if (threadIdx.x) out[threadIdx.x] = next(out[0]).v; }"""
    assert not review(source).plan().contents()


def test_every_function_that_a_templates_call_may_mean_takes_the_mask():
    source = """struct Vote { __device__ int operator()(int x) const { return __ballot(x); } };
        template <class F> __device__ int apply(F f, int x) { return f(x); }
        __global__ void k(int* out) {
            if (out[threadIdx.x]) out[threadIdx.x] = apply(Vote(), 1) + apply([](int x) { return x; }, 1);
        }"""
    (rewrite,) = review(source).plan().contents().values()
    assert b"operator()(int x, unsigned mask = 0xffffffffu)" in rewrite
    assert b"[](int x, unsigned lanes = 0xffffffffu)" in rewrite
    assert b"f(x, mask)" in rewrite


def test_a_call_with_template_arguments_in_a_class_takes_no_address():
    assert "__ballot_sync" in rewritten("""template <int N, int M> __device__ int vote(int x) { return __ballot(x); }
        template <int N = 1> struct Tally { __device__ int of(int x) { int v = vote<N, 2>(x); return v; } };""")


def test_a_default_argument_is_not_spelled_out_where_a_new_local_would_hide_it():
    source = """__device__ int selected_lanes = 5;
        __device__ int vote(int x, int bias = selected_lanes) { return __ballot(x) + bias; }
        __global__ void k(int* out) { if (out[threadIdx.x]) out[threadIdx.x] = vote(1); }"""
    assert not review(source).plan().contents()


def test_a_vote_in_a_local_class_is_not_called_clean():
    source = (
        b"__global__ void k(int* out) { struct V { __device__ int get() { return __any(1); } } v; *out = v.get(); }"
    )
    assert api.check(options=api.Options(isolated=True), sources={"kernel.cu": source}).skipped


@each_trap("cannot_be_split.cu")
def test_a_declaration_that_cannot_be_split_stays_whole_with_its_load_guarded(source):
    rewrite = rewritten(source)
    assert re.search(r"(?m)^    \S+ \w\b.*t < n \? [^?]*in\[t\][^?]* : 0", rewrite) and not review(rewrite).findings


def test_idle_threads_bind_no_reference_through_a_pointer():
    source = """__global__ void k(int2* p, int n) {
        if (p && threadIdx.x < n) { int2& r = *p; __syncthreads(); atomicAdd(&r.x, 1); }
    }"""
    assert "if (p && threadIdx.x < n) r = &*p;" in rewritten(source)


@each_trap("guards_that_seem_known.cu")
def test_a_guard_that_only_seems_known_gets_no_full_mask(source):
    rewrite = rewritten(source)
    assert "__any_sync(" in rewrite and "__any_sync(0xffffffff" not in rewrite


@pytest.mark.parametrize(
    "use",
    [
        "if (own) out[1] = unseen(shape.x);",
        "out[1] = own && unseen(shape);",
        "for (int i = 0; i < own; ++i) out[i] = unseen(shape.x, i);",
        "for (int i = 0; i < shape.y; ++i) { if (i == own) break; out[i] = unseen(shape.x); }",
        "if (own) out[1] = view.size();",
        "for (int i = 0; i < own; ++i) view.row(i)[0] = 1;",
        "if (own) out[1] = unseen(sizes[1]);",
    ],
)
def test_a_value_that_some_threads_show_to_unseen_code_is_not_called_divergent(use):
    assert not review(f"""__global__ void k(int* out, int2 shape, View view) {{
            const int own = out[threadIdx.x];
            int sizes[8] = {{shape.x, shape.y}};
            {use}
            for (int round = 0; round < shape.x + view.size() + sizes[0]; ++round) __syncthreads();
        }}""").findings


def test_an_object_of_an_unseen_type_does_not_cross_a_barrier():
    body = "if (threadIdx.x < 9) { real4 own = points[threadIdx.x]; __syncthreads(); points[8 - threadIdx.x] = own; }"
    (finding,) = review(f"__global__ void k(real4* points) {{ {body} }}").findings
    assert finding.fix is None and "`own` may have a destructor" in finding.obstacle


@pytest.mark.parametrize("lent", ["int own = in[0]; keep(p, own);", "int own[2]; point(p, own);"])
def test_a_local_whose_address_a_helper_keeps_outlives_the_barrier(lent):
    rewrite = rewritten(f"""__device__ void keep(const int*& p, const int& x) {{ p = &x; }}
        __device__ void point(const int*& p, const int* x) {{ p = x; }}
        __global__ void k(const int* in, int* out) {{
            const int* p = in;
            if (threadIdx.x) {{ {lent} __syncthreads(); out[threadIdx.x] = *p; }}
        }}""")
    assert rewrite.index("int own") < rewrite.index("if (")


def test_a_line_that_does_not_change_keeps_its_own_line_end():
    untouched = "    out[0] = 1;\r\n    out[1] = 2;\n" * 250
    source = f"__global__ void k(int* out) {{\n{untouched}    if (threadIdx.x) {{ out[2] = 3; __syncthreads(); }}\n}}\n"
    assert untouched in rewritten(source)


def test_a_helper_under_a_guard_that_is_not_in_view_gets_its_mask_from_the_caller():
    source = """__device__ int count(int x) { __syncthreads(); return __popc(__ballot(x)); }
        __global__ void k(int* out) { if (is_enabled()) out[threadIdx.x] = count(out[threadIdx.x]); }"""
    assert "count(out[threadIdx.x], selected_lanes)" in rewritten(source)


def test_a_parameter_on_a_line_of_its_own_is_followed_by_another():
    source = """__device__ int odd(
    int base,  // added to the count
    int x)     // tested
{ return base + __popc(__ballot(x & 1)); }
__global__ void k(int* out) { if (out[threadIdx.x]) out[threadIdx.x] = odd(1, 2); }"""
    assert "    int x,     // tested\n    unsigned mask = 0xffffffffu)\n" in rewritten(source)


def test_no_guard_is_put_around_a_call_that_may_hold_a_barrier():
    (finding,) = review("""struct Scan { static __device__ void run(int* x) { __syncthreads(); } };
        __global__ void k(int* out) { if (threadIdx.x) { Chosen::run(out); __syncthreads(); } }""").findings
    assert finding.fix is None and "`run`" in finding.obstacle


def test_an_obstacle_has_advice_and_a_note_at_the_line_that_the_user_wrote():
    source = """struct Tag { __device__ ~Tag() { printf("gone"); } };
        __device__ void helper(int* out) {
            Tag tag;
            __syncthreads();
        }
        __global__ void k(int* out) { if (out[threadIdx.x]) helper(out); }"""
    (finding,) = review(source).findings
    place = finding.notes[-1].span
    assert "; end its scope before the barrier" in finding.obstacle
    assert source[place.start : place.end] == "Tag tag;"


def test_a_macro_that_votes_in_another_file_is_no_evidence_of_divergence():
    kernel = b"__global__ void k(int* p) { if (VOTE(p[threadIdx.x])) __syncwarp(); }"
    sources = {"k.cu": kernel, "votes.hip": b"#define VOTE(x) __ballot(x)\n__device__ int other;"}
    result = api.check(options=api.Options(isolated=True), sources=sources)
    assert not result.findings and ["with `-D`" in each.reason for each in result.skipped] == [True]


def test_a_maximum_that_starts_from_a_limit_gets_shuffles_in_a_block_of_unknown_size():
    assert "__shfl_down_sync" in rewritten("""__global__ void k(float* p, int n) {
        __shared__ float best[64];
        const int t = threadIdx.x;
        best[t] = t < n ? p[t] : -FLT_MAX;
        __syncthreads();
        if (t < 32) {
            for (int step = 32; step > 0; step /= 2) best[t] = fmaxf(best[t], best[t + step]);
        }
        if (t == 0) p[0] = best[0];
    }""")
