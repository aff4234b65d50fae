// The obvious mask, or the obvious place for it, is wrong.
// Each paragraph is a file of its own. Its rewrite has the text behind each `//!`. With none, it has no safe fix.

// a bound that only this block makes a constant
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t];
    if (t >= 16) v = __shfl(v, 16);
    out[t] = v;
}
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __ballot_sync(0xffffffffu, t >= 16)

// a bound that this block never reaches
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t];
    if (t < 48) v = __ballot(v);
    out[t] = v;
}
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __ballot_sync(0xffffffffu, t < 48)

// tests that suit every block
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t];
    if (t < 8) v = __any(v);
    if (t % 32 >= 16) v = __all(v);
    out[t] = v;
}
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __any_sync(0x000000ffu, v)
//! __all_sync(0xffff0000u, v)

// a flag that is off today
constexpr bool check = false;
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t];
    if (check && v > 3) v = __ballot(v);
    out[t] = v;
}
//! __ballot_sync(0xffffffffu, check && v > 3)

// a pragma that a macro stands for
#define UNROLL _Pragma("unroll")
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t];
    UNROLL for (int i = t; i < 8; i++) v += __any(v);
    if (n) UNROLL for (int i = t; i < 9; i++) v += __any(v);
    out[t] = v;
}
//! UNROLL for (int i = t;; i++) { mask
//! UNROLL for (int i = t;; i++) { loop_mask

// a pragma under a condition, above a comment
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t];
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    // why
    for (int i = t; i < 8; i++) v += __any(v);
    out[t] = v;
}
//! #endif // why for

// an attribute
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t];
    [[likely]] if (v > 3) v = __any(v);
    out[t] = v;
}
//! [[likely]] if

// calls that only give a type
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t];
    decltype(__ballot(1)) bits = sizeof(__any(1));
    v += bits;
    out[t] = v;
}
//! decltype(__ballot_sync(0xffffffffu, 1))
//! sizeof(__any_sync(

// an inner condition changes an outer one
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t];
    out[t + 32] = v > 300 ? ((v = in[t + 32]) > 500 ? __popc(__ballot(1)) : 3) : 7;
    out[t] = v;
}
//! out[t + 32] = selected ?

// another caller votes in subgroups
__device__ int cnt(unsigned m, int v) { return __popc(__ballot_sync(m, v & 1)); }
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t];
    v += cnt((t & 16) ? 0xffff0000 : 0xffff, v);
    if (v > 300) v += cnt(0xffffffff, v);
    out[t] = v; }
//! __ballot_sync(m & mask,

// another build votes in subgroups
#ifdef HALVES
#define M (threadIdx.x & 16 ? 0xffff0000 : 0xffff)
#else
#define M 0xffffffff
#endif
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t]; if (v > 3) v = __ballot_sync(M, v & 1); out[t] = v; }
//! __ballot_sync(M & mask,

// a mask whose macro has parentheses
#define FULL (0xffffffff)
#define HALF (0x0000ffff)
#define CNT(v) __popc(__ballot_sync(FULL, v))
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t];
    if (v > 3) v = CNT(v);
    out[t] = __shfl_xor_sync(HALF, v, 1); out[99] = HALF; }
void run(const int* in, int* out, int n) { kernel<<<1, 64>>>(in, out, n); }
//! #define FULL (0xffffffff)
//! #define HALF (0x0000ffff)

// a macro has another use for its mask
#define TWO(m, v) (__popc(__ballot_sync(m, v & 1)) * 100 / __popc(m))
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t];
    if (v > 300) v = TWO(0xffffffff, v);
    out[t] = v; }
//! __popc(0xffffffff)

// a mask comes through two macros
#define IN(m, v) __ballot_sync(m, v)
#define OUT(v) IN(0xffffffff, v)
#define RED(m, v) v += __popc(__ballot_sync((m), v)); v += __any_sync(m, v & 1);
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t]; if (v > 3) v = OUT(v); if (v > 9) { RED(0xffffffff, v) }
    v += IN(t & 16 ? 0xffff0000 : 0xffff, v & 1); out[t] = OUT(v); }
//! IN(mask, v)
//! IN(t & 16 ? 0xffff0000 : 0xffff, v & 1)

// another warp sets the flag that ends a loop
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int done; int t = threadIdx.x, v = in[t]; if (t == 0) done = 0; __syncthreads();
    if (t >= 32) { if (t == 32) { __threadfence_block(); done = 1; } }
    else while (!done) v += __any(v & 1);
    out[t] = v; }
void run(const int* in, int* out, int n) { kernel<<<1, 64>>>(in, out, n); }
//! __any_sync(mask,

// a source is picked from lanes that may skip the shuffle
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t]; unsigned m = __ballot_sync(~0u, t < n);
    if (t < n) { if (v > 500) { v = __shfl_sync(m, v, __ffs(m) - 1); } }
    out[t] = v; }

// a PTX branch leaves its statement
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t]; unsigned r = 0;
    asm volatile("{ .reg .pred p; setp.gt.s32 p, %0, 3; @p bra SKIP;" :: "r"(v));
    r = __ballot(1);
    asm volatile("SKIP: }"); out[t] = r; }

// another caller votes from both arms
__device__ int odd(int v) { return __ballot_sync(0xffffffff, v & 1); }
__global__ void both(int* out) { if (threadIdx.x & 1) out[threadIdx.x] = odd(1); else out[threadIdx.x] = odd(2); }
__global__ void some(int* out) { if (out[threadIdx.x]) out[threadIdx.x] = odd(1); }

// lanes that return wait in a destructor
struct Scope { __device__ ~Scope() { __syncwarp(); } };
__global__ void kernel(const int* in, int* out) {
    Scope scope;
    if (in[threadIdx.x] & 1) return;
    out[threadIdx.x] = __any(in[threadIdx.x] & 2);
}

// lanes take turns
__global__ void kernel(const int* in, int* out) {
    __shared__ volatile int turn;
    if (threadIdx.x == 0) turn = 0;
    __syncthreads();
    while (turn != threadIdx.x) {}
    out[threadIdx.x] = __ballot_sync(__activemask(), in[threadIdx.x]);
    atomicAdd((int*)&turn, 1);
}

// a vote is uniform whatever today's constants are
enum { WIDTH = 512 };
__global__ void kernel(int* out) {
    const int x = blockIdx.x * 32 + threadIdx.x;
    if (__all(x >= WIDTH) || __any(out[x])) return;
    out[x] = __ballot(out[x + 1]);
}
void run(int* out) { kernel<<<1, 32>>>(out); }
//! if (__all_sync(0xffffffffu, x >= WIDTH) || __any_sync(0xffffffffu, out[x])) return;
//! out[x] = __ballot_sync(0xffffffffu,

// a bound that is rounded up to a constant
#define ALIGN 64
__global__ void kernel(const int* in, int* out, int n) {
    int np = (n + ALIGN - 1) / ALIGN * ALIGN;
    if (threadIdx.x < np) out[threadIdx.x] = __ballot(in[threadIdx.x] & 1);
}
//! __ballot_sync(0xffffffffu, threadIdx.x < np)

// a constant that divides in place
#define GROUP 64
__global__ void kernel(const int* in, int* out, int n) {
    int group = threadIdx.x;
    group /= GROUP;
    if (group < n) out[threadIdx.x] = __ballot(in[threadIdx.x]);
}
//! __ballot_sync(0xffffffffu, group < n)

// a constant that reaches the guard through a reference
#define GROUP 64
__device__ void locate(int& group) { group = threadIdx.x / GROUP; }
__global__ void kernel(const int* in, int* out, int n) {
    int group;
    locate(group);
    if (group < n) out[threadIdx.x] = __ballot(in[threadIdx.x]);
}
//! __ballot_sync(0xffffffffu, group < n)

// a flag that reaches the guard through a field
template <bool CHECKED> struct Reader {
    bool ok;
    __device__ Reader(int t, int n) : ok(!CHECKED || t < n) {}
    __device__ int vote(int v) { return ok ? __ballot(v) : 0; }
};
__global__ void kernel(const int* in, int* out, int n) { out[threadIdx.x] = Reader<false>(threadIdx.x, n).vote(in[threadIdx.x]); }
//! __ballot_sync(selected_lanes, v)

// a macro with a vote in each build
#ifdef INVERT
#define VOTE(p) __ballot(!(p))
#else
#define VOTE(p) __ballot(p)
#endif
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, v = in[t];
    if (t < n) out[t] = VOTE(v & 1);
    __syncthreads();
}
//! #define VOTE(p, mask) __ballot_sync(mask, !(p)) #else #define VOTE(p, mask) __ballot_sync(mask, p)
//! VOTE(v & 1, mask);

// a last parameter that only some builds have
__device__ int vote(int v
#ifdef SCALED
    , int scale
#endif
) {
#ifdef SCALED
    v *= scale;
#endif
    return __ballot(v & 2);
}
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    if (t < n) out[t] = vote(in[t]
#ifdef SCALED
        , 3
#endif
    );
}
//! , int scale #endif , unsigned mask = 0xffffffffu)

// each build has its own vote in one loop
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, c = 0;
    for (int i = t; i < n * 3; i += 64) {
#ifdef ANY
        c += __any(in[i] > 900);
#else
        c += __popc(__ballot(in[i] & 1));
#endif
    }
    out[t] = c;
}
//! mask = __ballot_sync(mask, i < n * 3); if (i >= n * 3) break; #ifdef ANY c += __any_sync(mask,
//! __ballot_sync(mask, in[i] & 1)

// a count of warps that is 32 today
constexpr int kThreads = 1024;
constexpr int kWarps = kThreads / 32;
__global__ void kernel(const int* in, int* out, int n) {
    int v = 0;
    if (threadIdx.x < kWarps) v = __ballot(in[threadIdx.x] & 1);
    __syncthreads();
    out[threadIdx.x] = v;
}
//! __ballot_sync(0xffffffffu, threadIdx.x < kWarps)

// the warp's size, by way of its logarithm
struct Warp { static const int kLog = 5, kSize = 1 << kLog; };
__global__ void kernel(const int* in, int* out, int n) {
    if (threadIdx.x < Warp::kSize) out[threadIdx.x] = __ballot(in[threadIdx.x]);
}
//! __ballot_sync(0xffffffffu, in[threadIdx.x])

// rows that are two warps today
__global__ void kernel(const int* in, int* out, int n) {
    int v = 0;
    if (threadIdx.y < n) v = __ballot(in[threadIdx.x] & 1);
    __syncthreads();
    out[threadIdx.y * 64 + threadIdx.x] = v;
}
void go(const int* in, int* out) { kernel<<<2, dim3(64, 4)>>>(in, out, 3); }
//! __ballot_sync(0xffffffffu, threadIdx.y < n)

// the author has just taken the ballot
__global__ void kernel(const int* in, int* out, int n) {
    int v = in[threadIdx.x];
    unsigned mask = __ballot(v > 0);
    if (v > 0) { int leader = __ffs(mask) - 1; v = __shfl(v, leader); }
    out[threadIdx.x] = v;
    __syncthreads();
}
//! __shfl_sync(mask, v, leader)

// the author's ballot changes
__global__ void kernel(const int* in, int* out, int n) {
    int v = in[threadIdx.x];
    unsigned mask = __ballot(v > 0);
    if (v > 0) { mask &= mask - 1; out[threadIdx.x] = __any(mask); }
}
//! __any_sync(branch_mask, mask)

// a helper with a barrier is entered by the whole block, whatever a flag may come to be
//! __shfl_xor_sync(0xffffffffu, v, 1)
//! if (!(kChecked && v > 3)) v = exchange(v);
constexpr bool kChecked = false;
__device__ int exchange(int v) {
    __syncthreads();
    return __shfl_xor(v, 1);
}
__global__ void k(int* p) {
    int v = p[threadIdx.x];
    if (!(kChecked && v > 3)) v = exchange(v);
    p[threadIdx.x] = v;
}

// a helper's barrier that a constant can switch off says nothing of its lanes
//! __shfl_xor_sync(mask, v, 0)
constexpr bool kChecked = false, kWaits = true;
__device__ int exchange(int v) {
    if (kWaits) __syncthreads();
    return __shfl_xor(v, 0);
}
__global__ void k(int* p) {
    int v = p[threadIdx.x];
    if (!(kChecked && v > 3)) v = exchange(v);
    p[threadIdx.x] = v;
}
