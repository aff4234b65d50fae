struct Range {
    int lo, hi;
};
template <class T> __device__ void fold(volatile T* s, int tid) {
    for (int d = 32; d > 0; d >>= 1) {
        const int lo = s[tid].lo + s[tid + d].lo, hi = s[tid].hi + s[tid + d].hi;
        __syncwarp();
        s[tid].lo = lo, s[tid].hi = hi;
        __syncwarp();
    }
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
