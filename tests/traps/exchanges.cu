// Beside a plain exchange between lanes, each has one that is easy to overlook.
// Each paragraph is a file of its own. Its rewrite has the text behind each `//!`. With none, it has no safe fix.

// plain global memory
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[32]; int t = threadIdx.x;
    a[t] = in[t];
    int x = a[t ^ 1];
    int base = out[0];
    if (t == 0) out[0] = base + 32;
    out[1 + base + t] = x; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); if (t == 0) out[0]

// two stores
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[32], w; int t = threadIdx.x;
    a[t] = in[t];
    int x = a[t ^ 1];
    w = 0;
    if (x == 77) w = 1;
    __syncthreads();
    out[t] = w; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); if (x == 77)

// two stores with no witness
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[32], b[64]; int t = threadIdx.x;
    a[t] = in[t];
    int x = a[t ^ 1];
    b[t] = 0; b[t + 32] = 0;
    b[t + (x & 1) * n] = x;
    __syncthreads();
    out[t] = b[t]; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); b[t + (x & 1) * n]

// two atomics
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[32], c; int t = threadIdx.x; if (t == 0) c = 0; a[t] = in[t];
    int x = a[t ^ 1];
    atomicAdd(&c, x);
    out[t] = atomicAdd(&c, 0); }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); out[t] = atomicAdd

// barriers that may be skipped
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[32]; int t = threadIdx.x;
    a[t] = in[t];
    int x = a[t ^ 1];
    if (n > 3) __syncwarp();
    a[t] = x;
    if (n > 4) __syncthreads();
    if (n > 5) __syncthreads();
    if (n > 6) __syncthreads();
    out[t] = a[t ^ 2]; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); out[t] =

// a loop with a rare barrier
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[32], b[32]; int t = threadIdx.x; a[t] = in[t];
    int x = a[t ^ 1];
    b[t] = x;
    for (int i = 0; i < 100; i++) if (in[i] == 7) __syncthreads();
    out[t] = b[t ^ 1]; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); out[t] =

// a polled flag
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int a[32]; int t = threadIdx.x;
    a[t] = in[t];
    int x = a[t ^ 1];
    a[t] = x;
    while (((volatile int*)in)[0] == -5) {}
    out[t] = a[t ^ 2]; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); out[t] =

// one lane's lock
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int a[32]; int t = threadIdx.x;
    a[t] = in[t];
    int x = a[t ^ 1];
    if (t == 0) while (atomicCAS(out + 99, 0, 1)) {}
    a[t] = x;
    out[t] = a[t ^ 2];
    if (t == 0) atomicExch(out + 99, 0); }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); out[t] =

// many accesses between the two
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[32 * 70]; int t = threadIdx.x;
    a[t] = in[t];
    int x = a[t ^ 1];
    a[t + 32] = x;
#define R(i) a[t + 32 * (i)] = x;
#define R8(i) R(i) R(i+1) R(i+2) R(i+3) R(i+4) R(i+5) R(i+6) R(i+7)
    R8(2) R8(10) R8(18) R8(26) R8(34) R8(42) R8(50)
    out[t] = a[32 + (t ^ 1)]; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); out[t] =

// a guard that only a late round meets
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[32], b[32]; int t = threadIdx.x; b[t] = 0; a[t] = in[t];
    int x = a[t ^ 1], k = 1;
    for (int i = 0; i < n; i++) { b[t] += x; k *= 2; if (k == 256) { x += b[t ^ 1]; k = 1; } }
    out[t] = x; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); if (k == 256)

// a cell that only a late round reads
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[32], b[32]; int t = threadIdx.x; b[t] = 0; a[t] = in[t];
    int x = a[t ^ 1];
    for (int i = 0; i < n; i++) { b[t] += x; x += b[t ^ (i / 8 & 31)]; }
    out[t] = x; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); x += b[

// threads beyond the guessed block
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[32], b[1024]; int t = threadIdx.x; int x = 0; if (t < 32 || n) { a[t] = in[t];
    x = a[t ^ 1]; }
    if (t >= 64) { b[t] = x;
    x = b[t ^ 1]; }
    out[t] = x; }
//! __syncwarp(); x = b[

// a function that is not in view
__device__ int ext(int*);
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[33]; int t = threadIdx.x; a[t] = in[t];
    int x = a[t ^ 1];
    a[t] = x;
    out[t] = ext(a); }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); out[t] =

// the caller of a repaired helper
__device__ void rot(int* a, int t) { int x = a[t ^ 1];
    a[t] = x; }
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[32]; int t = threadIdx.x; a[t] = in[t]; __syncthreads();
    rot(a, t);
    out[t] = a[in[t] & 31]; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); out[t] =

// cells of another size
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ __align__(16) int a[128]; int t = threadIdx.x; a[t] = in[t];
    int x = a[t ^ 1];
    a[t] = x;
    if (t < 8) ((int4*)out)[t] = ((int4*)a)[t]; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); if (t < 8)

// a union
union U { int a[32]; short h[64]; };
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ U u; int t = threadIdx.x; u.a[t] = in[t];
    int x = u.a[t ^ 1];
    u.h[t] = x;
    out[t] = u.a[t]; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); u.h[t]
//! __syncwarp(); out[t] =

// bit fields
struct B { unsigned lo : 16, hi : 16; };
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[32]; __shared__ B b[32]; int t = threadIdx.x; a[t] = in[t];
    int x = a[t ^ 1];
    b[t].lo = x;
    b[t ^ 1].hi = x;
    __syncthreads(); out[t] = b[t].lo + b[t].hi; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); b[t ^ 1].hi

// a pointer that is kept in shared memory
struct V { int* p; };
__device__ int* pick(int* a, int* b, int c) { return c ? a : b; }
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[32], b[32]; __shared__ int* sp; int t = threadIdx.x; if (t == 0) sp = b; __syncthreads(); a[t] = in[t];
    int x = a[t ^ 1];
    b[t] = x;
    out[t] = sp[t ^ 1]; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); out[t] =

// a pointer that is picked from two
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[32], b[32]; int t = threadIdx.x; b[t] = 0; __syncthreads(); a[t] = in[t];
    int x = a[t ^ 1]; int* p = n ? b : out + 64;
    b[t] = x;
    out[t] = p[t ^ 1]; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); out[t] =

// another kernel gives a fold global memory
__device__ void red(int* a, int t) { a[t] += a[t + 2];
    a[t] += a[t + 1]; }
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[64]; int t = threadIdx.x; a[t] = in[t]; a[t + 32] = 0; __syncthreads(); red(a, t); if (t == 0) out[0] = a[0]; }
__global__ void k2(int* out) { red(out, 4 * threadIdx.x); }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! next = a[t] + a[t + 1];

// the same kernel gives a fold a local array
__device__ void red(int* a, int t) { a[t] += a[t + 2];
    a[t] += a[t + 1]; }
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[64]; int t = threadIdx.x; a[t] = in[t]; a[t + 32] = 0; __syncthreads(); red(a, t); if (t == 0) out[0] = a[0];
    int own[3] = {t, 2, n}; red(own, 0); out[1 + t] = own[0]; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! next = a[t] + a[t + 1];

// lanes take turns
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int a[33], turn; int t = threadIdx.x; turn = 0; a[t] = 0; __syncthreads();
    while (turn != t) {}
    a[t + 1] = in[t];
    out[t] = a[t];
    __threadfence_block();
    atomicAdd((int*)&turn, 1); }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }

// the later of two exchanges wins
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int s[32];
    __shared__ int c[32];
    int t = threadIdx.x;
    s[t] = in[t];
    int v = s[t ^ 1];
    atomicExch(&c[t], v);
    atomicExch(&c[t ^ 1], v + 1);
    __syncthreads();
    out[t] = c[t];
}
void run(const int* in, int* out) { kernel<<<1, 32>>>(in, out, 0); }
//! atomicExch(&c[t], v); __syncwarp();

// a helper's wait serves its caller
__device__ int swapped(volatile int* a, int x) { a[threadIdx.x] = x; return a[threadIdx.x ^ 1]; }
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int a[32], w; int t = threadIdx.x;
    if (t == 0) w = in[0];
    out[t] = swapped(a, t); out[t] += w; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! w = in[0]; out[t] = swapped(a, t); out[t] += w;

// a helper that may be skipped does not
__device__ int swapped(volatile int* a, int x) { a[threadIdx.x] = x; return a[threadIdx.x ^ 1]; }
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int a[32], w; int t = threadIdx.x;
    if (t == 0) w = in[0];
    out[t] = n ? swapped(a, t) : 0; out[t] += w; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); out[t] += w;

// nor does one that may return first
__device__ int swapped(volatile int* a, int x, int n) { if (!n) return 0; a[threadIdx.x] = x; return a[threadIdx.x ^ 1]; }
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int a[32], w; int t = threadIdx.x;
    if (t == 0) w = in[0];
    out[t] = swapped(a, t, n); out[t] += w; }
void run(const int* in, int* out, int n) { kernel<<<1, 32>>>(in, out, n); }
//! __syncwarp(); out[t] += w;

// steps under constant guards keep their lines
template <int N> __global__ void kernel(int* out) {
    __shared__ volatile int a[64]; int t = threadIdx.x; a[t] = a[t + 32] = t; __syncthreads();
    if (N > 4) a[t] += a[t + 4];
    if (N > 2) a[t] += a[t + 2];
    if (N > 1) a[t] += a[t + 1];
    __syncthreads(); out[t] = a[t]; }
void run(int* out) { kernel<8><<<1, 32>>>(out); }
//! if (N > 2) { int next = a[t] + a[t + 2]; __syncwarp(); a[t] = next; } __syncwarp(); if (N > 1)

// steps whose guards read memory
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int rows[64]; __shared__ volatile int vals[64];
    int t = threadIdx.x, lane = t & 31;
    int row = rows[t] = in[t] / 400 + t / 5; int val = vals[t] = in[t + 64];
    if (lane >= 1 && row == rows[t - 1]) vals[t] = val = val + vals[t - 1];
    if (lane >= 2 && row == rows[t - 2]) vals[t] = val = val + vals[t - 2];
    if (lane >= 4 && row == rows[t - 4]) vals[t] = val = val + vals[t - 4];
    if (lane >= 8 && row == rows[t - 8]) vals[t] = val = val + vals[t - 8];
    if (lane >= 16 && row == rows[t - 16]) vals[t] = val = val + vals[t - 16];
    if (lane < 31 && row != rows[t + 1]) out[t] = vals[t];
}
//! bool takes_part = lane >= 1 && row == rows[t - 1]; if (takes_part) val = val + vals[t - 1]; __syncwarp();
//! __syncwarp(); takes_part = lane >= 2

// a step that is one macro
#define MAX(a, b) ((a) > (b) ? (a) : (b))
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int s[64];
    const int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    if (t < 32) s[t] = MAX(s[t], s[(t + n) % 32]);
}
//! next = MAX(s[t], s[(t + n) % 32]);

// steps of two statements
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int s[64];
    int t = threadIdx.x, lane = t & 31, v = in[t];
    if (t >= n) return;
    s[t] = v;
    if (lane >= 1) { v += s[t - 1]; s[t] = v; }
    if (lane >= 2) { v += s[t - 2]; s[t] = v; }
    if (lane >= 4) { v += s[t - 4]; s[t] = v; }
    if (lane >= 8) { v += s[t - 8]; s[t] = v; }
    if (lane >= 16) { v += s[t - 16]; s[t] = v; }
    out[t] = v;
}
//! if (lane >= 2) v += s[t - 2]; __syncwarp(); if (lane >= 2) { s[t] = v; }

// a wait at the end of a round turns the loop's new `break` into a flag
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile unsigned a[96], b[96];
    const unsigned t = threadIdx.x, x = in[t];
    unsigned sum = 0;
    for (unsigned i = 0; i < t % 4; ++i) {
        if (x % 5 == 1) continue;
        a[t] = x * 9u;
        a[t] += a[t ^ 16];
        sum += a[t ^ 16];
        b[t] = x ^ 7u;
        b[t] += b[t ^ 4];
        sum += b[t ^ 4];
    }
    out[t] = sum;
}
//! a[t] = next;
