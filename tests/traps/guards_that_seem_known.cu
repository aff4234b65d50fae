// Each guard may differ between lanes, in a way that is easy to overlook. Each paragraph is a file of its own.

// overflow
__global__ void k(int* out) {
    if ((threadIdx.x % 32 * 2654435761u) % 3 == 0) out[1] = __any(1);
}

// wrap
__global__ void k(int* out) {
    if (threadIdx.x % 32 - 16 < 8u) out[1] = __any(1);
}

// alias
__global__ void k(int* out) {
    int a = 0, b = 0; int* p = out[0] ? &a : &b; *p = threadIdx.x & 1;
    if (a) out[1] = __any(1);
}

// copy
struct Cells {
    int v[2];
};
__global__ void k(int* out) {
    Cells a; a.v[0] = out[threadIdx.x]; Cells b = a;
    if (b.v[0]) out[1] = __any(1);
}

// union
union Bits {
    int i;
    float f;
};
__global__ void k(int* out) {
    Bits u; u.f = 0; u.i = out[threadIdx.x];
    if (u.f > 0) out[1] = __any(1);
}

// unnamed union
__global__ void k(int* out) {
    union { int i; char b[4]; } u; u.i = out[threadIdx.x];
    if (u.b[1]) out[1] = __any(1);
}

// punned struct
__global__ void k(int* out) {
    int2 r = {0, 0}; ((int*)&r)[1] = out[threadIdx.x];
    if (r.y) out[1] = __any(1);
}

// punned array
__global__ void k(int* out) {
    int q[2]; q[1] = 0; *(int2*)q = ((int2*)out)[threadIdx.x];
    if (q[1]) out[1] = __any(1);
}

// field left to unseen code
__global__ void k(int* out, int2 given) {
    given.x = 1; unseen(given);
    if (given.y) out[1] = __any(1);
}

// member of an unseen type
__global__ void k(int* out, Hidden hidden) {
    hidden.v[1] = out[threadIdx.x];
    if (hidden.v[1]) out[1] = __any(1);
}

// member of a dependent type
struct Cells {
    int v[2];
};
template <class T> __device__ void fill(typename T::Tile& a, int* in) { a.v[0] = in[threadIdx.x]; }
__global__ void k(int* out) {
    Cells a; a.v[0] = 0; fill<Traits>(a, out);
    if (a.v[0]) out[1] = __any(1);
}

// element left to unseen code
__global__ void k(int* out) {
    int a[8] = {}; unseen(a[1]);
    if (a[1]) out[1] = __any(1);
}

// pointer left to unseen code
__global__ void k(int* out) {
    int a = 0; int* p = &a; unseen(&p);
    if (a) out[1] = __any(1);
}

// array of pointers
__global__ void k(int* out) {
    int a = 0; int* both[2] = {&a, &a}; *both[1] = out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// unseen member decays
__global__ void k(int* out, Hidden hidden) {
    int* p = hidden.v; p[1] = out[threadIdx.x];
    if (p[1]) out[1] = __any(1);
}

// assigned choice
__global__ void k(int* out, int2 given) {
    int a = 0, b = 0; (given.x ? a : b) = out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// bound choice
__global__ void k(int* out, int2 given) {
    int a = 0, b = 0; int& r = given.x ? a : b; r = out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// range by reference
__global__ void k(int* out) {
    int a[8] = {}; for (int& each : a) each = out[threadIdx.x];
    if (a[0]) out[1] = __any(1);
}

// output of a match
__global__ void k(int* out) {
    int same = 0; __match_all_sync(~0u, out[0], &same);
    if (same * threadIdx.x) out[1] = __any(1);
}

// unseen code in a loop
__global__ void k(int* out) {
    int a = 0; for (int i = 0; i < out[threadIdx.x]; ++i) unseen(a);
    if (a) out[1] = __any(1);
}

// array copied in a later round
__global__ void k(int* out, int2 given) {
    int a[8] = {}, b[8] = {}; for (int i = 0; i < given.x; ++i) { b[0] = a[0]; a[0] = threadIdx.x; }
    if (b[0]) out[1] = __any(1);
}

// copied capture
__global__ void k(int* out) {
    int a = out[threadIdx.x];
    auto get = [=] { return a; };
    a = 0;
    if (get()) out[1] = __any(1);
}

// named copied capture
__global__ void k(int* out) {
    int a = out[threadIdx.x], b = 0;
    auto get = [&, a] { return a + b; };
    a = 0;
    if (get()) out[1] = __any(1);
}

// mutable capture
__global__ void k(int* out) {
    int a = out[threadIdx.x];
    auto clear = [a]() mutable { a = 0; };
    clear();
    if (a) out[1] = __any(1);
}

// state of a mutable capture
__global__ void k(int* out) {
    int a = 0;
    auto swap = [a](int x) mutable { int old = a; a = x; return old; };
    swap(out[threadIdx.x]);
    a = 0;
    if (swap(0)) out[1] = __any(1);
}

// initialized capture
__global__ void k(int* out) {
    auto get = [t = threadIdx.x] { return t & 1; };
    if (get()) out[1] = __any(1);
}

// capture that hides a local
__global__ void k(int* out) {
    int t = 0;
    auto get = [t = threadIdx.x] { return t & 1; };
    if (get()) out[1] = __any(1);
}

// capture bound to a local
__global__ void k(int* out) {
    int a = 0;
    auto set = [&r = a](int x) { r = x; };
    set(out[threadIdx.x]);
    if (a) out[1] = __any(1);
}

// conversion operator
struct Odd {
    int unused;
    __device__ operator bool() const { return threadIdx.x & 1; }
};
__global__ void k(int* out) {
    Odd odd = {0};
    if (odd) out[1] = __any(1);
}

// conversion of a parameter
struct Odd {
    __device__ operator int() const { return threadIdx.x & 1; }
};
__global__ void k(int* out, Odd odd) {
    if (odd) out[1] = __any(1);
}

// conversion of a temporary
struct Odd {
    __device__ operator int() const { return threadIdx.x & 1; }
};
__global__ void k(int* out) {
    if (Odd()) out[1] = __any(1);
}

// conversion of a constant
struct Odd {
    __device__ operator int() const { return threadIdx.x & 1; }
};
__device__ const Odd odd = {};
__global__ void k(int* out) {
    if (odd) out[1] = __any(1);
}

// conversion in memory
struct Odd {
    __device__ operator int() const { return threadIdx.x & 1; }
};
__global__ void k(int* out, Odd* odd) {
    if (odd[0]) out[1] = __any(1);
}

// conversion of a base
struct Odd {
    __device__ operator int() const { return threadIdx.x & 1; }
};
struct Derived : Odd {};
__global__ void k(int* out, Derived odd) {
    if (odd) out[1] = __any(1);
}

// conversion of a field
struct Odd {
    __device__ operator int() const { return threadIdx.x & 1; }
};
struct Holder {
    Odd odd;
};
__global__ void k(int* out, Holder holder) {
    if (holder.odd) out[1] = __any(1);
}

// negation operator
struct Odd {
    __device__ bool operator!() const { return threadIdx.x & 1; }
};
__global__ void k(int* out, Odd odd) {
    if (!odd) out[1] = __any(1);
}

// comparison operator
struct Limit {
    int n;
    __device__ bool operator>(int x) const { return n > x + threadIdx.x; }
};
__global__ void k(int* out, Limit limit) {
    if (limit > 3) out[1] = __any(1);
}

// free operator
struct Limit {
    int n;
};
__device__ bool operator>(Limit a, int x) { return a.n > x + threadIdx.x; }
__global__ void k(int* out, Limit limit) {
    if (limit > 3) out[1] = __any(1);
}

// update operator
struct Sum {
    int n;
    __device__ void operator+=(int x) { n += x * threadIdx.x; }
};
__global__ void k(int* out) {
    Sum sum = {0};
    sum += 1;
    if (sum.n) out[1] = __any(1);
}

// assignment operator
struct Cell {
    int n;
    __device__ void operator=(int x) { n = x * threadIdx.x; }
};
__global__ void k(int* out) {
    Cell cell = {0};
    cell = 1;
    if (cell.n) out[1] = __any(1);
}

// dereference operator
struct Cursor {
    int* p;
    __device__ int operator*() const { return p[threadIdx.x]; }
};
__global__ void k(int* out) {
    Cursor cursor = {out};
    if (*cursor) out[1] = __any(1);
}

// arrow operator
struct Cursor {
    int2* p;
    __device__ int2* operator->() const { return p + threadIdx.x; }
};
__global__ void k(int* out, Cursor cursor) {
    if (cursor->x) out[1] = __any(1);
}

// operator that writes through a pointer
struct Sink {
    int* p;
    __device__ void operator<<(int x) { *p = x; }
};
__global__ void k(int* out) {
    int a = 0;
    Sink sink = {&a};
    sink << out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// converting constructor
struct Cell {
    int n;
    __device__ Cell(int x) : n(x * threadIdx.x) {}
};
__global__ void k(int* out) {
    Cell cell = 1;
    if (cell.n) out[1] = __any(1);
}

// converted argument
struct Cell {
    int n;
    __device__ Cell(int x) : n(x * threadIdx.x) {}
};
__device__ int get(Cell cell) { return cell.n; }
__global__ void k(int* out) {
    if (get(1)) out[1] = __any(1);
}

// copy constructor
struct Cell {
    int n;
    __device__ Cell() : n(0) {}
    __device__ Cell(const Cell& other) : n(other.n + threadIdx.x) {}
};
__global__ void k(int* out) {
    Cell first;
    Cell second = first;
    if (second.n) out[1] = __any(1);
}

// destructor
struct Later {
    int* p;
    int x;
    __device__ ~Later() { *p = x; }
};
__global__ void k(int* out) {
    int a = 0;
    {
        Later later = {&a, out[threadIdx.x]};
        a = 0;
    }
    if (a) out[1] = __any(1);
}

// default member
struct Lane {
    int n = threadIdx.x & 1;
};
__global__ void k(int* out) {
    Lane lane;
    if (lane.n) out[1] = __any(1);
}

// default member in braces
struct Lane {
    int first;
    int n = threadIdx.x & 1;
};
__global__ void k(int* out) {
    Lane lane{1};
    if (lane.n) out[1] = __any(1);
}

// constructor of a field
struct Lane {
    int n;
    __device__ Lane() : n(threadIdx.x & 1) {}
};
struct Holder {
    Lane lane;
};
__global__ void k(int* out) {
    Holder holder;
    if (holder.lane.n) out[1] = __any(1);
}

// constructor of a base
struct Lane {
    int n;
    __device__ Lane() : n(threadIdx.x & 1) {}
};
struct Derived : Lane {};
__global__ void k(int* out) {
    Derived lane{};
    if (lane.n) out[1] = __any(1);
}

// constructor of an element
struct Lane {
    int n;
    __device__ Lane() : n(threadIdx.x & 1) {}
};
__global__ void k(int* out) {
    Lane lanes[2];
    if (lanes[0].n) out[1] = __any(1);
}

// constructor of an unseen type
__global__ void k(int* out) {
    Hidden lane;
    if (lane) out[1] = __any(1);
}

// wrapping bit field
struct Bits {
    unsigned low : 1;
};
__global__ void k(int* out) {
    Bits bits;
    bits.low = threadIdx.x + 2;
    if (bits.low) out[1] = __any(1);
}

// narrow field
struct Bytes {
    unsigned char low;
};
__global__ void k(int* out) {
    Bytes bytes;
    bytes.low = threadIdx.x * 128 + 256;
    if (bytes.low) out[1] = __any(1);
}

// narrow element
__global__ void k(int* out) {
    unsigned char low[2];
    low[0] = threadIdx.x * 128 + 256;
    if (low[0]) out[1] = __any(1);
}

// narrow behind a pointer
__global__ void k(int* out) {
    unsigned char low;
    unsigned char* p = &low;
    *p = threadIdx.x * 128 + 256;
    if (low) out[1] = __any(1);
}

// virtual function
struct Base {
    __device__ virtual int get() { return 1; }
};
struct Derived : Base {
    __device__ int get() override { return threadIdx.x & 1; }
};
__global__ void k(int* out) {
    Derived derived;
    Base& base = derived;
    if (base.get()) out[1] = __any(1);
}

// alias of a reference
using Ref = int&;
__global__ void k(int* out) {
    int a = 0;
    Ref r = a;
    r = out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// aliased reference parameter
typedef int& Ref;
__device__ void set(Ref r) { r = threadIdx.x & 1; }
__global__ void k(int* out) {
    int a = 0;
    set(a);
    if (a) out[1] = __any(1);
}

// aliased reference result
typedef int& Ref;
__device__ Ref same(int& r) { return r; }
__global__ void k(int* out) {
    int a = 0;
    same(a) = out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// reference as a template argument
template <class T> __device__ void set(T r) { r = threadIdx.x & 1; }
__global__ void k(int* out) {
    int a = 0;
    set<int&>(a);
    if (a) out[1] = __any(1);
}

// deduced reference
__global__ void k(int* out) {
    int a = 0;
    decltype(auto) r = (a);
    r = out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// declared type of a reference
__global__ void k(int* out) {
    int a = 0;
    decltype((a)) r = a;
    r = out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// reference from a lambda
__global__ void k(int* out) {
    int a = 0;
    auto get = [&]() -> int& { return a; };
    get() = out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// trailing reference result
__device__ auto same(int& r) -> int& { return r; }
__global__ void k(int* out) {
    int a = 0;
    same(a) = out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// reference field
struct Ref {
    int& r;
};
__global__ void k(int* out) {
    int a = 0;
    Ref ref = {a};
    ref.r = out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// binding by reference
__global__ void k(int* out) {
    int2 pair = {0, 0};
    auto& [x, y] = pair;
    y = out[threadIdx.x];
    if (pair.y) out[1] = __any(1);
}

// binding read later
__global__ void k(int* out) {
    int2 pair = {0, 0};
    auto& [x, y] = pair;
    pair.y = out[threadIdx.x];
    if (y) out[1] = __any(1);
}

// first of a binding
__global__ void k(int* out) {
    int2 pair = {0, 0};
    auto& [x, y] = pair;
    pair.y = out[threadIdx.x];
    x = 0;
    if (pair.y) out[1] = __any(1);
}

// assigned assignment
__global__ void k(int* out) {
    int a;
    (a = 0) = out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// assigned increment
__global__ void k(int* out) {
    int a = 0;
    ++a += out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// returned choice
__device__ int& pick(bool c, int& a, int& b) { return c ? a : b; }
__global__ void k(int* out) {
    int a = 0, b = 0;
    pick(out[0], a, b) = out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// passed choice
__device__ void set(int& r) { r = threadIdx.x & 1; }
__global__ void k(int* out) {
    int a = 0, b = 0;
    set(out[0] ? a : b);
    if (a) out[1] = __any(1);
}

// choice left to unseen code
__global__ void k(int* out) {
    int a = 0, b = 0;
    unseen(out[0] ? a : b);
    if (a) out[1] = __any(1);
}

// address of a choice
__global__ void k(int* out) {
    int a = 0, b = 0;
    int* p = &(out[0] ? a : b);
    *p = out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// field of a choice
__global__ void k(int* out) {
    int2 a = {0, 0}, b = {0, 0};
    (out[0] ? a : b).x = out[threadIdx.x];
    if (a.x) out[1] = __any(1);
}

// choice bound early
__global__ void k(int* out) {
    int a = 0, b = 0;
    int& r = out[0] ? a : b;
    a = 0;
    r = out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// constant choice read later
__global__ void k(int* out) {
    int a = 0, b = 0;
    const int& r = out[0] ? a : b;
    a = out[threadIdx.x];
    if (r) out[1] = __any(1);
}

// pointer to a member
__global__ void k(int* out) {
    int2 pair = {0, 0};
    int int2::*m = &int2::y;
    pair.*m = out[threadIdx.x];
    if (pair.y) out[1] = __any(1);
}

// statement expression
__global__ void k(int* out) {
    int a = 0;
    out[0] = ({ a = out[threadIdx.x]; 1; });
    if (a) out[1] = __any(1);
}

// index first
__global__ void k(int* out) {
    int a[2] = {0, 0};
    1[a] = out[threadIdx.x];
    if (a[1]) out[1] = __any(1);
}

// address in assembly
__global__ void k(int* out) {
    int a = 0;
    asm volatile("st.u32 [%0], %1;" ::"l"(&a), "r"(out[threadIdx.x]) : "memory");
    if (a) out[1] = __any(1);
}

// address kept in memory
__global__ void k(int* out, int** slots) {
    int a = 0;
    slots[threadIdx.x] = &a;
    *slots[threadIdx.x] = out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// address as a number
__global__ void k(int* out) {
    int a = 0;
    size_t where = (size_t)&a | 0;
    *(int*)where = out[threadIdx.x];
    if (a) out[1] = __any(1);
}

// address kept by unseen code
__global__ void k(int* out) {
    int a = 0;
    Hidden hidden(&a);
    a = 0;
    hidden.set(out[threadIdx.x]);
    if (a) out[1] = __any(1);
}

// placement new
__global__ void k(int* out) {
    int a = 0;
    new (&a) int(out[threadIdx.x]);
    if (a) out[1] = __any(1);
}

// pack
template <class... T> __device__ int sum(T... x) { return (x + ...); }
__global__ void k(int* out) {
    if (sum(0, threadIdx.x & 1)) out[1] = __any(1);
}

// forwarded pack
__device__ int second(int a, int b) { return b; }
template <class... T> __device__ int call(T... x) { return second(x...); }
__global__ void k(int* out) {
    if (call(0, threadIdx.x & 1)) out[1] = __any(1);
}

// pack of references
template <class... T> __device__ void set(T&... x) { ((x = threadIdx.x & 1), ...); }
__global__ void k(int* out) {
    int a = 0, b = 0;
    set(a, b);
    if (b) out[1] = __any(1);
}

// designated field
struct Pair {
    int a, b;
};
__global__ void k(int* out) {
    Pair pair = {.b = out[threadIdx.x]};
    if (pair.b) out[1] = __any(1);
}

// designated vector
__global__ void k(int* out) {
    int2 pair = {.y = out[threadIdx.x]};
    if (pair.y) out[1] = __any(1);
}

// elided braces
struct Outer {
    int2 inner;
    int last;
};
__global__ void k(int* out) {
    Outer outer = {0, 0, out[threadIdx.x]};
    if (outer.last) out[1] = __any(1);
}

// elided array
struct Outer {
    int v[2];
};
__global__ void k(int* out) {
    Outer outer = {0, out[threadIdx.x]};
    if (outer.v[1]) out[1] = __any(1);
}

// aggregate with a base
struct Base {
    int a;
};
struct Derived : Base {
    int b;
};
__global__ void k(int* out) {
    Derived both = {{0}, out[threadIdx.x]};
    if (both.b) out[1] = __any(1);
}

// nested braces
struct Outer {
    int2 inner;
};
__global__ void k(int* out) {
    Outer outer = {{0, out[threadIdx.x]}};
    if (outer.inner.y) out[1] = __any(1);
}

// counter moved by a helper
__device__ void skip(int& i, int x) { i += x & 1; }
__global__ void k(int* out) {
    for (int i = 0; i < 9; ++i) {
        skip(i, out[threadIdx.x]);
        out[1] = __any(1);
    }
}

// helper brought in from a base
struct B { __device__ int f(int x) { return __any(x); } };
struct D : B { using B::f; __device__ int f(int x, int y) { return x + y; } };
__global__ void k(const int* in, int* out) {
    const int t = threadIdx.x;
    D d; if (in[t] & 1) out[t] = d.f(t & 2) + d.f(1, 2);
}

// helper behind a namespace alias
namespace very { namespace deep { __device__ int f(int x) { return __any(x); } } }
namespace v = very::deep;
__global__ void k(const int* in, int* out) {
    const int t = threadIdx.x;
    if (in[t] & 1) out[t] = v::f(t & 2);
}

// helper that another namespace borrows
namespace a { __device__ int f(int x) { return __any(x); } }
namespace b { using a::f; }
__global__ void k(const int* in, int* out) {
    const int t = threadIdx.x;
    if (in[t] & 1) out[t] = b::f(t & 2);
}

// helper found by its argument
namespace a { struct X { int v; }; __device__ int f(X x) { return __any(x.v); } }
__device__ int f(int x) { return x; }
__global__ void k(const int* in, int* out) {
    const int t = threadIdx.x;
    a::X x = {t & 2}; if (in[t] & 1) out[t] = f(x) + f(1);
}

// helper of a base that is a parameter
struct B { __device__ int f(int x) { return __any(x); } };
template <class T> struct D : T { __device__ int g(int x) { return this->f(x); } };
__global__ void k(const int* in, int* out) {
    const int t = threadIdx.x;
    D<B> d; if (in[t] & 1) out[t] = d.g(t & 2) + d.f(t & 4);
}

// helper behind an arrow operator
struct B { __device__ int f(int x) { return __any(x); } };
struct P { B* b; __device__ B* operator->() { return b; } };
__global__ void k(const int* in, int* out) {
    const int t = threadIdx.x;
    B b; P p = {&b}; if (in[t] & 1) out[t] = p->f(t & 2);
}

// constant of an inner namespace
const int W = 32; namespace z { const int W = 16; __device__ int r(int t) { int b = 0; if (t < W) b = __any(1); __syncthreads(); return b; } }
__global__ void k(const int* in, int* out) {
    const int t = threadIdx.x;
    out[t] = z::r(t);
}

// constant of a named namespace
namespace a { const int W = 32; } namespace z { const int W = 16; }
__global__ void k(const int* in, int* out) {
    const int t = threadIdx.x;
    if (t < z::W) out[t] = __any(1);
}

// enumerator of a named enumeration
enum class A { W = 32 }; enum class Z { W = 16 };
__global__ void k(const int* in, int* out) {
    const int t = threadIdx.x;
    if (t < (int)Z::W) out[t] = __any(1);
}

// fraction of a warp
__global__ void k(const int* in, int* out) {
    const int t = threadIdx.x;
    float a = 1, b = 2; if (t < a / b * 32) out[t] = __any(1);
}

// block size left to unseen code
__global__ void k(int* out) {
    if (threadIdx.x < 16) out[1] = __any(1);
}
void go(int* p) { int b = 16; library_pick(b); k<<<1, b>>>(p); }

// block size read from a stream
__global__ void k(int* out) {
    if (threadIdx.x < 16) out[1] = __any(1);
}
void go(int* p) { int b = 16; std::cin >> b; k<<<1, b>>>(p); }

// kernel launched from a table too
__global__ void k(int* out) {
    if (threadIdx.x < 16) out[1] = __any(1);
}
void (*table[])(int*) = {k};
void go(int* p) { k<<<1, 16>>>(p); table[0]<<<1, 64>>>(p); }

// block size set through a reference
__global__ void k(int* out) {
    if (threadIdx.x < 16) out[1] = __any(1);
}
void go(int* p) { int b = 16; int& r = b; r = 64; k<<<1, b>>>(p); }

// member with the name of a builtin
struct Group {
    int warpSize;
    __device__ void vote(int* out) { if (threadIdx.x < warpSize) out[1] = __any(1); }
};
__global__ void k(int* out, Group group) { group.vote(out); }
