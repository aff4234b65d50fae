// expect: same: p is equal
namespace tuning {
template <int N> struct Shape { enum { THREADS = N }; };
}
template <class Policy, class T, class Op> __global__ void fold(T* p, Op op) {
    extern __shared__ T s[];
    T v = p[threadIdx.x];
-   for (int d = 16; d > 0; d /= 2) v += __shfl_xor(v, d);
+   for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(0xffffffff, v, d);
    s[threadIdx.x] = v;
    __syncthreads();
    p[threadIdx.x] = op(v, s[Policy::THREADS - 1 - threadIdx.x]);
}
namespace tuning {
template <class T, class Op> void run(T* p, Op op, int threads) {
    typedef Shape<96> Policy;
    fold<Policy><<<1, threads, threads * sizeof(T)>>>(p, op);
}
}
