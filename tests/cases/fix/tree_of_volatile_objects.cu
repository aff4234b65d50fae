// launch: grid=2 block=128 n=200
// The template's argument has `+=` for volatile objects, so the waits go inside that operator.
struct Range {
    int lo, hi;
    __device__ void operator+=(volatile Range& o) volatile { lo = lo + o.lo; hi = hi + o.hi; }
};
template <class T> __device__ void fold(volatile T* s, int tid) {
    for (int d = 32; d > 0; d >>= 1) s[tid] += s[tid + d];
}
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ Range s[128];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    s[tid].lo = s[tid].hi = in[gid];
    __syncthreads();
    if (tid < 32) fold(s, tid);
    __syncthreads();
    out[gid] = s[lane].hi * 1000 + s[lane].lo;
}
