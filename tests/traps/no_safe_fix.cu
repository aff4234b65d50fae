// The obvious rewrite of each would be wrong, so it is reported and left alone. Each paragraph is a file of its own.

// a local class hides another
struct P { int a; };
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { struct P { int b, a; }; P p = {1, in[t]}; __syncthreads(); out[t] = p.a; }
    P q = {7}; out[t + 64] = q.a;
}

// a local alias hides another
typedef int V;
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { typedef char V; V v = in[t] * 7; __syncthreads(); out[t] = v; }
    V w = in[t] * 7; out[t + 64] = w;
}

// a using declaration hides a function
namespace a { __device__ int f(int x) { return x + 1; } }
__device__ int f(long x) { return x + 2; }
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { using a::f; int v = f(t); __syncthreads(); out[t] = f(v); }
    out[t + 64] = f(t);
}

// a using directive adds an overload
namespace a { __device__ int f(int x) { return x + 1; } }
__device__ int f(long x) { return x + 2; }
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { using namespace a; int v = f(t); __syncthreads(); out[t] = f(v); }
    out[t + 64] = f(t);
}

// const selects an overload
__device__ int f(const int& x) { return 1; }
__device__ int f(int& x) { return 2; }
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { const int v = in[t]; __syncthreads(); out[t] = f(v); }
}

// const selects a member
struct P { int a; __device__ int f() const { return 1; } __device__ int f() { return 2; } };
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { const P p = {in[t]}; __syncthreads(); out[t] = p.f(); }
}

// braces left out of an array
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { int2 a[2] = {in[t], 2, 3, 4}; __syncthreads(); out[t] = a[0].x + a[1].x; }
}

// assignment differs from construction
struct P { int a; __device__ P() : a(0) {} __device__ P(int x) : a(x) {} __device__ P& operator=(int x) { a = -x; return *this; } };
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { P p = in[t]; __syncthreads(); out[t] = p.a; }
}

// a vote in a default argument
__device__ int f(unsigned b = __ballot(1)) { return b; }
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (in[t] & 1) out[t] = f();
}

// a vote in a conversion
struct V { int x; __device__ operator unsigned() const { return __ballot(x); } };
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    V v = {t & 2}; if (in[t] & 1) { unsigned u = v; out[t] = u; }
}

// a vote in a unary operator
struct V { int x; __device__ unsigned operator~() const { return __ballot(x); } };
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    V v = {t & 2}; if (in[t] & 1) out[t] = ~v;
}

// a vote in a converting constructor
struct V { unsigned b; __device__ V(int x) { b = __ballot(x); } };
__device__ unsigned get(V v) { return v.b; }
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (in[t] & 1) out[t] = get(t & 2);
}

// a vote in the constructor of a field
struct V { unsigned b; __device__ V() { b = __ballot(1); } };
struct H { V v; };
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (in[t] & 1) { H h; out[t] = h.v.b; }
}

// a vote in the constructor of a base
struct V { unsigned b; __device__ V(int x) { b = __ballot(x); } };
struct H : V { __device__ H(int x) : V(x) {} };
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (in[t] & 1) { H h(t & 2); out[t] = h.b; }
}

// a vote in the constructor of an element
struct V { unsigned b; __device__ V() { b = __ballot(1); } };
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (in[t] & 1) { V h[2]; out[t] = h[1].b; }
}

// a vote in an overrider
struct A { __device__ virtual int f() { return 0; } };
struct B : A { __device__ int f() override { return __ballot(1); } };
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    B b; A* p = &b; if (in[t] & 1) out[t] = p->f();
}

// a vote behind a table of functions
__device__ int a(int x) { return __ballot(x); }
__device__ int b(int x) { return 0; }
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int (*table[2])(int) = {a, b}; out[t] = table[in[t] & 1](t & 2);
}

// a vote behind a chosen function
__device__ int a(int x) { return __ballot(x); }
__device__ int b(int x) { return 0; }
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    out[t] = (in[t] & 1 ? a : b)(t & 2);
}

// a vote behind an address
__device__ int a(int x) { return __ballot(x); }
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    auto f = &a; if (in[t] & 1) out[t] = (*f)(t & 2);
}

// a vote in the subscript of a temporary
struct V { __device__ int operator[](int x) const { return __ballot(x); } };
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (in[t] & 1) out[t] = V()[t & 2];
}

// a vote in an iterator
struct I { int i; __device__ bool operator!=(I o) const { return __any(i != o.i); } __device__ void operator++() { ++i; } __device__ int operator*() const { return i; } };
struct R { __device__ I begin() { return {0}; } __device__ I end() { return {2}; } };
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (in[t] & 1) for (int x : R()) out[t] += x;
}

// an argument with a destructor
struct G { int* p; __device__ ~G() { *p += 1; } };
__device__ void f(G g) { __syncthreads(); }
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    G g = {out + t}; if (t < n) f(g);
}

// an argument whose copy has effects
struct G { int* p; __device__ G(int* q) : p(q) {} __device__ G(const G& o) : p(o.p) { *p += 1; } };
__device__ void f(G g) { __syncthreads(); }
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    G g(out + t); if (t < n) f(g);
}

// a friend that needs a mask
class W { int k = 3; friend __device__ int f(const W& w, int x); };
__device__ int f(const W& w, int x) { return __ballot(x) + w.k; }
__global__ void k(const int* in, int* out) {
    const int t = threadIdx.x;
    W w; if (in[t] & 1) out[t] = f(w, t & 2);
}

// a vote behind a global pointer
__device__ int f(int x) { return __ballot(x); }
__device__ int (*p)(int) = f;
__global__ void k(const int* in, int* out) {
    const int t = threadIdx.x;
    if (in[t] & 1) out[t] = f(t & 2);
    out[t + 64] = p(t & 1);
}

// a vote behind a pointer to a member
struct B { __device__ int f(int x) { return __ballot(x); } };
__global__ void k(const int* in, int* out) {
    const int t = threadIdx.x;
    B b; auto m = &B::f; if (in[t] & 1) out[t] = (b.*m)(t & 2);
}

// a mask that is worked out with effects
__device__ unsigned everyone(int* asked) { ++*asked; return ~0u; }
__global__ void k(int* out) {
    if (out[threadIdx.x]) out[threadIdx.x] = __ballot_sync(everyone(out + 64), 1);
    __syncthreads();
}

// a lambda copies what a reference refers to
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[256];
    const int t = threadIdx.x;
    if (t < n) {
        int& r = s[in[t]];
        r = t;
        __syncthreads();
        auto old = [=] { return r; };
        r = 5;
        out[t] = old();
    }
}

// cases that are cut share a local
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    switch (t & 3) {
    case 0: int k; k = in[t]; out[t] = k; break;
    case 1: k = in[t + 1]; __syncthreads(); out[t] = k; break;
    default: k = 3; out[t] = k;
    }
}

// a case that needs braces shares a local
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    switch (n) {
    case 0:
        int v;
        if (in[t] > 5) out[t] = __ballot(t & 1);
        break;
    case 1:
        v = in[t];
        out[t] = v;
    }
}

// the guard's macro is redefined
#define LIMIT 20
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < LIMIT) {
        out[t] = 1;
#undef LIMIT
#define LIMIT 5
        __syncthreads();
        out[t] += LIMIT;
    }
}

// another build names a local that is renamed
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int v = 1;
    if (t < n) {
        int v = in[t];
        __syncthreads();
#ifdef OTHER
        out[t] = 2 * v;
#else
        out[t] = v;
#endif
    }
    out[t + 256] = v;
}

// another build names a reference that becomes a pointer
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) {
        int& v = out[in[t]];
        __syncthreads();
#ifdef OTHER
        v += 2;
#else
        v += 1;
#endif
    }
}

// a dropped argument names a local that is renamed
#include <stdio.h>
#ifdef OTHER
#define LOG(x) printf("%d\n", x)
#else
#define LOG(x)
#endif
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int v = 0;
    if (t < n) {
        int v = in[t];
        out[t] = v;
        __syncthreads();
        LOG(v);
        out[t] += 1;
    }
    out[t + 256] = v;
}

// a macro that is cut differs between builds
#ifdef OTHER
#define STEP(x) x *= 2; __syncthreads(); x += 1;
#else
#define STEP(x) x *= 3; __syncthreads(); x += 1;
#endif
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { STEP(out[t]) }
}

// a barrier macro does more in another build
#ifdef OTHER
#define SYNC() do { out[t + 256] += 1; __syncthreads(); } while (0)
#else
#define SYNC() __syncthreads()
#endif
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { out[t] = 1; SYNC(); out[t] += 2; }
}

// a destructor exists in another build
struct Timer {
    int* p;
#ifdef OTHER
    __device__ ~Timer() { atomicAdd(p, 1); }
#endif
};
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { Timer timer{out + 512}; out[t] = 1; __syncthreads(); out[t] += *timer.p; }
}

// a braced value of a type that cannot be spelled
template <class T> struct P { T a, b; };
struct S { P<int> v[64]; };
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ S s;
    const int t = threadIdx.x;
    s.v[t] = {in[t], t};
    __syncthreads();
    if (t < 30) s.v[t] = {s.v[t + 1].b, s.v[t + 1].a};
    __syncthreads();
    out[t] = s.v[t].a;
}

// a step of lock step that does not parse
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int s[64];
    const int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    int x;
    volatile int* p = s;
    if (t < 31) { s[t] = x = s[t + 1] + 300; p[t] = (x += p[t + 1], x * 2); char c; s[t] = c = s[t + 1]; }
    __syncthreads();
    out[t] = s[t];
}

// a group of the threads that pass the guard
__global__ void k(int* out, int n) {
    if (threadIdx.x < n) { auto g = cooperative_groups::coalesced_threads(); __syncthreads(); out[0] = g.size(); }
}

// the body hides a name in the loop's step
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int at = 0, step = 1;
    for (; at < in[t] % 5; at += step) {
        const int step = in[at];
        __syncthreads();
        out[t] += step;
    }
}

// the body hides a name in a do loop's test
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int left = in[t] % 5, k = 0;
    do {
        __syncthreads();
        k++;
        int left = in[k];
        out[t] += left;
    } while (k < left);
}

// the body hides a name in the test of a do loop that votes
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int left = in[t] % 5, k = 0;
    do {
        k++;
        int left = in[k];
        out[t] += __ballot(left & 1);
    } while (k < left);
}

// a destructor precedes a do loop's test
struct Count { int& k; __device__ ~Count() { ++k; } };
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int k = 0;
    do {
        Count c{k};
        out[t] += __ballot(in[k] & 1);
    } while (k < in[t] % 5);
}

// a destructor precedes the loop's step
struct Log { int* p; int& k; __device__ ~Log() { *p += k; } };
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int k = 0;
    for (; k < in[t] % 5; k++) {
        __syncthreads();
        Log c{out + t, k};
    }
}

// a goto leads into the guard
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (in[t] > 5) goto inner;
    if (t < n) { out[t] = 1;
inner:  out[t] += 2; __syncthreads(); }
}

// a macro that is not in view may declare what is used after the barrier
#include "missing.h"
__global__ void k(int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { DECLARE_COORDS(x, y); out[t] = x; __syncthreads(); out[t] += y; }
}

// lanes that return vote together with those that go on
__global__ void k(int* o, int n) {
    __shared__ int s[256];
    const int t = threadIdx.x;
    if (t >= n) { o[t] = __ballot_sync(~0u, 0); return; }
    s[t] = __ballot_sync(~0u, o[t]);
    __syncthreads();
    o[t] = s[0];
}

// a template for both sides is also given a class for the host alone
struct Y { __device__ int f(int v) { return __any(v); } };
struct Z { int f(int v) { return v; } };
template <class T> __host__ __device__ int run(T t, int v) { return t.f(v); }
__global__ void k(int* o, int n) { if (threadIdx.x < n) o[threadIdx.x] = run(Y(), o[threadIdx.x]); }
int h() { return run(Z(), 1); }

// an unknown statement may declare a name that is first used behind the barrier
#include "missing.h"
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { DECLARE_COORDS(t); out[t] = 1; __syncthreads(); out[t] += py; }
}

// another build's barrier has an argument with effects
#ifdef FAST
#define SYNC() __syncthreads_count(out[t]++)
#else
#define SYNC() __syncthreads()
#endif
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { out[t] = 1; SYNC(); out[t] += 2; }
}

// another build has a function in the place of a macro that needs a mask
#ifdef FAST
__device__ auto VOTE(int p) -> int { return p; }
#else
#define VOTE(p) __any(p)
#endif
__global__ void kernel(const int* in, int* out, int n) {
    if (in[threadIdx.x] < n) out[threadIdx.x] = VOTE(in[threadIdx.x] > 3);
}

// a condition stands for one test for each element of a pack
template <class... T> __device__ int count(int t, T... v) { return (0 + ... + (v > t && __any(v & 1))); }
__global__ void kernel(const int* in, int* out) { out[threadIdx.x] = count(threadIdx.x, in[0], in[1]); }

// a pack fills an array that would have to cross the barrier
template <class... T> __device__ void add(int* out, int n, T... v) {
    const int t = threadIdx.x;
    if (t < n) { int a[] = {out[v]...}; __syncthreads(); out[t] = a[0] + a[1]; }
}
__global__ void kernel(int* out, int n) { add(out, n, 1, 2); }

// a constant under an `#if` sizes an array behind the barrier
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) {
#ifdef WIDE
        const int width = 8;
#else
        const int width = 4;
#endif
        __syncthreads();
        int a[width] = {in[t]};
        out[t] = a[t % 4];
    }
}

// an `extern` under another name would be another variable
__global__ void kernel(int* out, int n) {
    const int t = threadIdx.x, table = 3;
    if (t < n) { extern __device__ int table[4]; out[t] = 1; __syncthreads(); out[t] += table[0]; }
    out[t] += table;
}

// an expiring value has no address to take
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { int&& cell = static_cast<int&&>(out[in[t]]); __syncthreads(); cell = 3; }
}

// a constructor that is not in view may wait for lanes that used to return
#include "missing.h"
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t >= n) return;
    { WarpSum sum(in[t]); out[t] = sum.total; }
    __syncthreads();
}

// so may an instruction that is not known
__global__ void kernel(int* out, int n) {
    if (threadIdx.x >= n) return;
    asm volatile("wgmma.fence.sync.aligned;");
    __syncthreads();
}

// a macro that is not in view may evaluate its argument in only some lanes
#include "missing.h"
__global__ void kernel(const int* in, int* out) { out[threadIdx.x] = SELECT(in[threadIdx.x], __ballot(1), 0); }

// a build may drop an assertion, with its effects
__global__ void kernel(int* out) { assert(out[threadIdx.x]++ > 0 && __any(threadIdx.x & 1)); }

// a helper's result points to a temporary of its statement
__device__ const int* wait_for(const int& v) { __syncthreads(); return &v; }
__global__ void kernel(int* out, int n) { if (threadIdx.x < n) out[threadIdx.x] = *wait_for(n + 1); }

// a helper's result is taken as an rvalue
template <class T> __device__ T twice(T&& v) { return v += v; }
__device__ int wait_for(int v) { __syncthreads(); return v; }
__global__ void kernel(int* out, int n) { if (threadIdx.x < n) out[threadIdx.x] = twice(wait_for(n)); }

// a helper's result cannot be copied
struct Only { int v; __device__ Only(int x = 0) : v(x) {} Only(const Only&) = delete; Only(Only&&) = default; };
__device__ Only wait_for(int v) { __syncthreads(); return Only(v); }
__device__ int take(Only only) { return only.v; }
__global__ void kernel(int* out, int n) { if (threadIdx.x < n) out[threadIdx.x] = take(wait_for(n)); }

// only another build says that a case falls through
#ifdef MODERN
#define FALL [[fallthrough]]
#else
#define FALL
#endif
__global__ void kernel(int* out) {
    switch (threadIdx.x % 3) {
    case 0: out[0] = 1; FALL;
    case 1: out[1] = 2; __syncthreads();
    }
}

// the value of an update moves its target
__device__ int bump(int* index) { return ++*index; }
__global__ void kernel(const int* in, int* out) {
    __shared__ volatile int s[96];
    const int t = threadIdx.x;
    int index[1] = {t}, *cursor = index;
    s[t] = in[t];
    __syncthreads();
    if (t < 32) s[index[0]] += s[t + 2] + bump(cursor);
    __syncthreads();
    out[t] = s[t];
}

// unmatched arms, where two warps share the cell of a lane
__global__ void k(const int* in, int* out, int n) {
    __shared__ int s[64];
    const int t = threadIdx.x;
    if (t < 32) { __syncthreads(); out[t] = s[t % 32]; __syncthreads(); }
    else { s[t % 32] = in[t]; __syncthreads(); }
}

// unmatched arms, where two rows share the cell of a column
__global__ void k(const int* in, int* out, int n) {
    __shared__ int s[64];
    const int t = threadIdx.x;
    if (threadIdx.y == 0) { __syncthreads(); out[t] = s[t]; __syncthreads(); }
    else { s[t] = in[t]; __syncthreads(); }
}

// unmatched arms, where one index counts in two units
__global__ void k(const int* in, int* out, int n) {
    __shared__ int s[64];
    const int t = threadIdx.x;
    if (t & 1) { __syncthreads(); out[t] = ((char*)s)[t]; __syncthreads(); }
    else { s[t] = t; __syncthreads(); }
}

// unmatched arms, where one reads a global sum
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t == 0) { __syncthreads(); out[0] = 2 * out[0]; __syncthreads(); }
    else { atomicAdd(out, 1); __syncthreads(); }
}

// unmatched arms, where one stores through a primitive
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t == 0) { __syncthreads(); out[0] = out[5]; __syncthreads(); }
    else { __stcg(out + t, 1); __syncthreads(); }
}

// unmatched arms, where both store to one global cell
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t == 0) { __syncthreads(); out[5] = 7; __syncthreads(); }
    else { out[t] = 0; __syncthreads(); }
}

// unmatched arms, where the input may be the output
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t & 1) { __syncthreads(); out[t] = 1; __syncthreads(); }
    else { const int next = in[t + 1]; __syncthreads(); out[t] = next; }
}

// unmatched arms that share a surface
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t == 0) { __syncthreads(); out[0] = surf1Dread<int>(n, 4); __syncthreads(); }
    else { surf1Dwrite(t, n, 4 * t); __syncthreads(); }
}

// guards that are opposite unless a cell has changed
__global__ void k(const int* in, int* out, int n) {
    __shared__ int s[64];
    const int t = threadIdx.x;
    if (in[t]) { s[t] = 1; __syncthreads(); out[t] = s[t ^ 1]; }
    if (!in[t]) { s[t] = 2; __syncthreads(); out[t] = s[t ^ 1]; }
}

// opposite guards in two loops
__global__ void k(const int* in, int* out, int n) {
    __shared__ int s[64];
    const int t = threadIdx.x;
    for (int k = 0; k < 2; k++) if (t < n) { s[t] = k; __syncthreads(); __syncthreads(); }
    for (int k = 0; k < 2; k++) if (t >= n) { __syncthreads(); out[t] += s[0]; __syncthreads(); }
}

// an inner arm returns past the barrier that matches its own
__global__ void k(const int* in, int* out, int n) {
    __shared__ int s[64];
    const int t = threadIdx.x;
    if (t < n) { if (in[t]) { s[t] = 1; __syncthreads(); out[t] = s[t ^ 1]; return; } }
    s[t] = 2; __syncthreads(); out[t] = s[t ^ 1];
}

// a case returns past the barrier that matches its own
__global__ void k(const int* in, int* out, int n) {
    __shared__ int s[64];
    const int t = threadIdx.x;
    switch (in[t]) { case 0: s[t] = 1; __syncthreads(); out[t] = s[t ^ 1]; return; default: break; }
    s[t] = 2; __syncthreads(); out[t] = s[t ^ 1];
}

// a reference parameter would be bound through a null pointer
__device__ void bump(int& r) { r++; __syncthreads(); }
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (out && t < n) bump(*out);
}

// a member would be called through a null pointer
struct Tally { int v; __device__ void bump() { v++; __syncthreads(); } };
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    Tally* tally = (Tally*)out;
    if (tally && t < n) tally->bump();
}
