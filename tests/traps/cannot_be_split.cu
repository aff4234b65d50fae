// Each local would be wrong if it were declared first and assigned later. Each paragraph is a file of its own.

// an attribute follows the declarator
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { int v[4] __attribute__((aligned(16))) = {in[t]}; __syncthreads(); ((int4*)out)[t] = *(int4*)v; }
}

// assignment writes through a proxy
struct R { int* p; __device__ R() : p(0) {} __device__ R(int* q) : p(q) {} __device__ void operator=(const R& o) { *p = *o.p; } };
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { R r(out + in[t] * 0 + t); __syncthreads(); *r.p = 3; }
}

// an object points to itself
struct S { int v; int* p; __device__ S() : v(0), p(&v) {} __device__ S(int x) : v(x), p(&v) {} };
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { S x(in[t]); __syncthreads(); x.v++; out[t] = *x.p; }
}

// const behind an alias
typedef const int CI;
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { CI v = in[t]; __syncthreads(); out[t] = v; }
}

// const behind decltype
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { decltype(t) v = in[t]; __syncthreads(); out[t] = v; }
}

// const behind a template's argument
template <class T> __device__ void f(T* in, int* out, int n) { int t = threadIdx.x; if (t < n) { T v = in[t]; __syncthreads(); out[t] = v; } }
__global__ void k(const int* in, int* out, int n) {
    f(in, out, n);
}

// an array behind an alias
typedef int Two[2];
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { Two v = {in[t], 1}; __syncthreads(); out[t] = v[0] + v[1]; }
}

// a constructor loads through a reference parameter
struct Held { const int v; __device__ Held(const int& x) : v(x) {} };
__global__ void k(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) { Held h(in[t]); __syncthreads(); out[t] = h.v; }
}

// a constructor loads from a local array through a reference parameter
struct Held { const int v; __device__ Held(const int& x) : v(x) {} };
__global__ void k(const int*, int* out, int n) {
    const int t = threadIdx.x, in[2] = {3, 4};
    if (t < n) { Held h(in[t]); __syncthreads(); out[t] = h.v; }
}
