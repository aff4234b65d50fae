struct Pair {
    int lo, hi;
    __device__ Pair& operator+=(const Pair& o) { lo = min(lo, o.lo); hi = max(hi, o.hi); return *this; }
};
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ Pair s[128];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    s[tid].lo = s[tid].hi = in[gid];
    __syncthreads();
    if (tid < 32) {
        for (int d = 32; d > 0; d >>= 1) { Pair o = s[tid + d]; __syncwarp(); s[tid] += o; __syncwarp(); }
    }
    __syncthreads();
    out[gid] = s[lane].hi * 1000 + s[lane].lo;
}
