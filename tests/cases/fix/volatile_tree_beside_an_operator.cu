// launch: grid=2 block=128 n=200
// An operator that takes no volatile object cannot be the one that the template calls.
struct Range {
    int lo, hi;
    __device__ Range& operator+=(const Range& o) { lo = min(lo, o.lo); hi = max(hi, o.hi); return *this; }
};
template <class T> __device__ void fold(volatile T* s, int tid) {
    for (int d = 32; d > 0; d >>= 1) s[tid] += s[tid + d];
}
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[128];
    const int tid = threadIdx.x, gid = blockIdx.x * blockDim.x + tid;
    s[tid] = in[gid];
    __syncthreads();
    if (tid < 32) fold(s, tid);
    __syncthreads();
    out[gid] = s[tid & 31];
}
