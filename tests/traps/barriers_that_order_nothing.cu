// Each computes the same with its barriers deleted, with or without OTHER. Each paragraph is a file of its own.

// a case falls into one whose barrier is merged
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int x = in[t];
    switch (t % 3) {
    case 0: x += 1; __syncthreads(); break;
    case 1: x *= 2;
    case 2: x += 3; __syncthreads(); break;
    }
    out[t] = x;
}

// a lifted local would hide an outer one
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int x = in[t];
    for (int i = 0; i < 4; ++i) {
        if (t >= n) continue;
        out[t] += x;
        const int x = in[i];
        __syncthreads();
        out[t] += x;
    }
}

// a lifted local would hide a global
__device__ int scale = 7;
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t >= n) return;
    out[t] = scale;
    const int scale = t * 2;
    __syncthreads();
    out[t] += scale;
}

// a lifted local would hide what was returned
constexpr int missing = -1;
__device__ int f(const int* in, int t, int n) {
    if (t >= n) return missing;
    const int missing = in[t];
    __syncthreads();
    return missing + 1;
}
__global__ void kernel(const int* in, int* out, int n) { out[threadIdx.x] = f(in, threadIdx.x, n); }

// const in a template argument
template <class T> struct Box { T v; };
__device__ int f(Box<int*>) { return 1; }
__device__ int f(Box<const int*>) { return 2; }
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) {
        const Box<const int*> b = {in + in[t]};
        __syncthreads();
        out[t] = *b.v;
    }
}

// const in a macro
#define CREAL const float
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { CREAL x = in[t]; __syncthreads(); out[t] = x; }
}

// const before restrict
#define RESTRICT __restrict__
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { const int* const RESTRICT p = in + in[t]; int* const __restrict q = out + t + in[t] * 0; __syncthreads(); *q = *p; }
}

// a comma in a result
__device__ int f(int* out, int t, int n) {
    if (t >= n) return out[t] = 3, -1;
    __syncthreads();
    return t;
}
__global__ void kernel(const int* in, int* out, int n) { out[threadIdx.x + 256] = f(out, threadIdx.x, n); }

// a comma in a condition
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int x;
    if (x = in[t], x > 500) { out[t] = 1; __syncthreads(); out[t] += x; }
    switch (x += 1, x & 1) { case 0: __syncthreads(); out[t] += 2; }
}

// a parameter's name in a literal
#define STEP(d, f) out[t] += d + "d"[0] + 1.f; __syncthreads(); out[t] = -f;
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, m = in[t];
    if (t < n) {
        STEP(2, -m)
        STEP(out[t] // the cell
             , -out[t])
    }
}

// a lifted local would hide a name of another build
__device__ int v = 7;
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { int v = in[t]; __syncthreads(); out[t] = v; }
#ifdef OTHER
    out[t + 256] = v;
#endif
}

// macros that vanish in this build
#ifdef OTHER
#define CHECK(c) out[t] += 1; out[t] += c
#define COUNT(p) atomicAdd(p, 1);
#else
#define CHECK(c)
#define COUNT(p)
#endif
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) {
        COUNT(out + 512)
        __syncthreads();
        CHECK(in[t] > 0);
        __syncthreads();
        COUNT(out + 513)
    }
}

// a macro changes the guard in another build
#ifdef OTHER
#define ADVANCE(x) x += 64
#else
#define ADVANCE(x)
#endif
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    if (t < n) { out[t] = 1; ADVANCE(t); __syncthreads(); out[t] += 1; }
}

// a deduced type differs between builds
#ifdef OTHER
typedef double real;
#else
typedef int real;
#endif
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { auto v = real(in[t]) / 2; __syncthreads(); out[t] = v * 2; }
}

// a macro loads in another build
#ifdef OTHER
#define AT(i) in[i < 20 ? i : 1 << 30]
#else
#define AT(i) (i)
#endif
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { const int j = AT(t); __syncthreads(); out[t] = j; }
}

// a function loads in another build
#ifdef OTHER
__device__ int at(const int* in, int i) { return in[i < 20 ? i : 1 << 30]; }
#else
__device__ int at(const int* in, int i) { return i; }
#endif
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { const int j = at(in, t); __syncthreads(); out[t] = j; }
}

// a helper does more than wait in another build
#ifdef OTHER
#define TICK(p) atomicAdd(p, 1)
#else
#define TICK(p)
#endif
__device__ void sync_all(int* out) { TICK(out + 256); __syncthreads(); }
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { out[t] = 1; sync_all(out); out[t] += 2; }
}

// a macro with no parentheses as an operand, and an operator as a word
#define KIND t & 3
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    switch (KIND) { case 2: out[t] = 1; __syncthreads(); out[t] += 2; }
    if (t < n and t not_eq 3) { __syncthreads(); out[t] += 4; } else { out[t] += 8; __syncthreads(); }
}

// merged calls whose results are converted
__device__ float same(float v) { __syncthreads(); return v; }
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { int a = same(in[t] * 0.5f); out[t] = a; } else { float b = same(in[t] * 0.25f); out[t] = b * 4; }
}

// an initializer that converts explicitly
struct H { int v; explicit __device__ operator int() const { return v; } };
enum class E : int {};
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { H h{in[t]}; int x(h); E e{in[t]}; __syncthreads(); out[t] = x + (int)e; }
}

// a result names a local type
__device__ int f(int x, int n) {
    if (x > n) { using T = short; return (T)70000; }
    __syncthreads();
    return x;
}
__global__ void kernel(const int* in, int* out, int n) { out[threadIdx.x] = f(in[threadIdx.x], n); }

// a local type hides the guard's
typedef int T;
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if ((T)(t * 100) < n) { out[t] = 1; for (int i = 0; i < 2; i++) { typedef char T; __syncthreads(); out[t] += (T)in[t]; } }
}

// another build's macro passes the guard's variable to a function
__device__ void bump(int& v) { v += 64; }
#ifdef OTHER
#define NOTE(x) bump(x)
#else
#define NOTE(x) (void)(x)
#endif
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    if (t < n) { out[t] = 1; NOTE(t); __syncthreads(); out[t] += 2; }
}

// a macro chooses the callee
__device__ void bump(int& v) { v += 64; }
__device__ void peek(int v) {}
#ifdef OTHER
#define HOOK bump
#else
#define HOOK peek
#endif
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    if (t < n) { out[t] = 1; HOOK(t); __syncthreads(); out[t] += 2; }
}

// a macro chooses the variable, through another macro
#define INDEX t
#ifdef OTHER
#define CURSOR INDEX
#else
#define CURSOR u
#endif
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, u = 0;
    if (t < n) { out[t] = 1; CURSOR += 64; __syncthreads(); out[t] += 2 + u; }
}

// another build's function takes a reference
#ifdef OTHER
__device__ void note(int& v) { v += 64; }
#else
__device__ void note(int v) {}
#endif
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    if (t < n) { out[t] = 1; note(t); __syncthreads(); out[t] += 2; }
}

// a macro hides a function in this build alone
__device__ void note(int& v) { v += 64; }
#ifndef OTHER
#define note(x) (void)(x)
#endif
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    if (t < n) { out[t] = 1; note(t); __syncthreads(); out[t] += 2; }
}

// a constant is declared beside a load
template <int N> __device__ int times(int v) { return N * v; }
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { const int width = 4, v = in[t]; __syncthreads(); out[t] = times<width>(v); }
}

// a case says that it falls through
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    switch (t % 4) {
    case 0: out[t] = 1; [[fallthrough]];
    case 1: { out[t] += 2; [[fallthrough]]; }
    case 2: out[t] += 4; __syncthreads(); out[t] *= 3;
    }
}

// only a pragma names a constant behind the barrier
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) {
        out[t] = 1;
        const int depth = 4;
        __syncthreads();
#pragma unroll depth
        for (int i = 0; i < n; ++i) out[t] += in[i];
    }
}

// a negative start reaches the counter through an unsigned local
__global__ void kernel(const int* in, int* out, int n) {
    const int ahead = in[0] / 1000 - 3;
    const unsigned first = ahead;
    for (unsigned i = first + threadIdx.x; i < 200; i += blockDim.x) { out[i] = 1; __syncthreads(); out[i] += 2; }
}

// types and template arguments that cross the barrier name locals
template <int N> struct Row { int cells[N]; };
template <int N> __device__ int times(int v) { return N * v; }
__host__ __device__ constexpr int ceil_div(int a, int b) { return (a + b - 1) / b; }
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) {
        out[t] = 1;
        const int width = ceil_div(9, 2);
        const int factor = 3;
        const int first = in[t];
        typedef Row<width> Wide;
        using Sum = decltype(first + 1);
        const int scaled = times<factor>(t);
        __syncthreads();
        Wide row;
        row.cells[4] = Sum(scaled);
        out[t] += row.cells[4];
    }
}

// a declaration that stays in place parts a local from its use
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) {
        int first = in[t];
        int second = in[t + 1];
        auto get = [second] { return second; };
        out[t] = first;
        __syncthreads();
        out[t] += get();
    }
}

// a template sees the `const` of a local
struct Cell { int v; __device__ int get() { return -v; } __device__ int get() const { return v; } };
template <class T> __device__ int value_of(T& cell) { return cell.get(); }
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { const Cell cell = {in[t]}; __syncthreads(); out[t] = value_of(cell); }
}

// idle threads would run off the end of a function
__device__ int pick(int v) { switch (v) { case 0: return 4; case 1: return 7; } }
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < 2) { const int v = pick(t); __syncthreads(); out[t] = v; }
}

// another build's macro has no parentheses
#ifdef OTHER
#define WANTED(x) x > 900 || x < 300
#else
#define WANTED(x) x > 900
#endif
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { if (WANTED(in[t])) { out[t] = 1; __syncthreads(); } }
}

// another build's alias chooses a function that writes the guard's variable
struct Quiet { __device__ static void note(int) {} };
struct Loud { __device__ static void note(int& v) { v += 64; } };
#ifdef OTHER
using Policy = Loud;
#else
using Policy = Quiet;
#endif
__device__ void visit(int& v) { Policy::note(v); }
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    if (t < n) { out[t] = 1; visit(t); __syncthreads(); out[t] += 2; }
}

// this build discards the statement that writes the guard's variable
#ifdef OTHER
constexpr bool shifts = true;
#else
constexpr bool shifts = false;
#endif
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    if (t < n) { out[t] = 1; if constexpr (shifts) t += 64; __syncthreads(); out[t] += 2; }
}

// only another build's initializer has effects
struct Quiet { __device__ static int get(int*, int i) { return i; } };
struct Loud { __device__ static int get(int* cells, int i) { return cells[i] += 5; } };
#ifdef OTHER
using Policy = Loud;
#else
using Policy = Quiet;
#endif
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { out[t] = 1; const int v = Policy::get(out, t); __syncthreads(); out[t] += v; }
}

// another build's function gives `auto` another type
#ifdef OTHER
__device__ float scaled(int v) { return v * 0.5f; }
#else
__device__ int scaled(int v) { return v; }
#endif
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { auto v = scaled(in[t]); __syncthreads(); out[t] = v * 2; }
}

// a field has another type in another build
struct Sample {
#ifdef OTHER
    float value;
#else
    int value;
#endif
};
__device__ Sample halved(int v) { Sample sample; sample.value = v * 0.5f; return sample; }
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { auto v = halved(in[t]).value; __syncthreads(); out[t] = v * 2; }
}

// a local behind the last barrier of its block would hide an outer one
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int x = 1;
    if (t < n) { __syncthreads(); int x = in[t]; out[t] = x; }
    if (t < n) { out[t] += x; __syncthreads(); }
}

// so would one that is never used
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int x = 1;
    if (t >= n) return;
    { __syncthreads(); int x = in[t]; }
    out[t] = x;
    __syncthreads();
}

// a local behind the last barrier of its block would end later
struct Reset { int* p; __device__ ~Reset() { *p = 1; } };
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { { __syncthreads(); Reset reset{out + t}; } out[t] += 5; }
}

// the break that ends a braced case would leave the loop
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    for (int k = 0; k < 3; k++) {
    switch (t % 3) { case 0: { out[t] += 2; break; } case 1: { __syncthreads(); break; } }
    out[t] += 10;
    }
}

// the only jump that needs a flag is in the code behind an arm that returns
__device__ int wait(int v) { __syncthreads(); return v; }
__device__ int pick(int t, int n) { if (t >= n) return wait(1); return wait(2) + 1; }
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    out[t] = pick(t, n);
}

// an opposite guard has effects
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int tests = 0;
    if (t < n) { __syncthreads(); }
    if (++tests && t >= n) { __syncthreads(); }
    out[t] = tests;
}

// a signed and an unsigned guard are not opposite
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    const int x = t - n;
    if (x < n) { out[t] = 1; __syncthreads(); }
    if ((unsigned)x >= n) { out[t] += 2; __syncthreads(); }
}

// an unsigned start wraps round after an assignment
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    unsigned base = 0;
    base -= n;
    for (unsigned i = base + t; i < 99; i += blockDim.x) { out[i] = t; __syncthreads(); }
}

// an unsigned start wraps round in a parameter
__device__ void fill(int* out, unsigned base) {
    for (unsigned i = base + threadIdx.x; i < 99; i += blockDim.x) { out[i] = 1; __syncthreads(); }
}
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    fill(out, -n);
}

// a start wraps round before it is widened
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    for (long i = -n + threadIdx.x; i < 99; i += blockDim.x) { out[i] = t; __syncthreads(); }
}

// a counter that cannot reach its bound
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    for (unsigned char k = 0; k < 256; k++) { if (k == t) return; __syncthreads(); out[t] += k; }
}

// a bound that stands for no limit
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    for (unsigned k = 0; k <= (unsigned)(19 - n); k++) { if (k == t) return; __syncthreads(); out[t] += k; }
}

// a goto enters the next loop that has the same counter
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int k = 1;
    if (t < n) for (k = 0; k < 4; k++) { __syncthreads(); }
    if (t >= n) goto inside;
    for (k = 0; k < 3; k++) { inside: out[t] += k; }
}

// a uniform break behind a jump that only some threads take
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, sum = 0;
    if (t >= 50) return;
    for (int k = 0; k < 4; ++k) {
        sum += 1;
        if (in[k * 64 + t] < 500) continue;
        if (k * 20 >= n) break;
        __syncthreads();
    }
    out[t] = sum;
}

// a uniform break in only one of two arms' loops
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, sum = 0;
    if (t < 20) {
        for (int k = 0; k < 4; ++k) {
            sum += in[t + k];
            if (k * 20 >= n) break;
            __syncthreads();
        }
    } else {
        for (int k = 0; k < 4; ++k) {
            sum -= in[t + k];
            __syncthreads();
        }
    }
    out[t] = sum;
}

// a uniform break on what only the guarded threads count
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, left = 2, sum = 0;
    if (t < n) {
        for (int k = 0; k < 4; ++k) {
            const int v = in[t + k];
            if (left == 0) break;
            __syncthreads();
            sum += v;
            --left;
        }
    }
    out[t] = sum + left;
}
