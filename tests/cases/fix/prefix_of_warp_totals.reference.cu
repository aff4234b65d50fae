// A shuffle wrapper serves whole warps and also the first NumWarps lanes alone.
__device__ int scan_step(int x, int delta, unsigned mask = 0xffffffffu) {
    int below = __shfl_up_sync(mask, x, delta);
    return (threadIdx.x & 31) >= delta ? x + below : x;
}

template <int NumWarps>
__device__ int block_scan(int x) {
    __shared__ int totals[NumWarps];
    const int tid = threadIdx.x;
    for (int delta = 1; delta < 32; delta *= 2) x = scan_step(x, delta);
    if ((tid & 31) == 31) totals[tid / 32] = x;
    __syncthreads();
    if (tid < NumWarps) {
        const unsigned mask = 0xffffffffu >> (32 - NumWarps);
        int total = totals[tid];
        for (int delta = 1; delta < NumWarps; delta *= 2) total = scan_step(total, delta, mask);
        totals[tid] = total;
    }
    __syncthreads();
    return tid < 32 ? x : x + totals[tid / 32 - 1];
}

__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    out[gid] = block_scan<4>(in[gid]);
}
