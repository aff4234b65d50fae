// A helper scans a warp's values over zero-padded volatile shared memory and relies on lock step.
// Each warp owns 64 words: 32 zeros, then its values.
__device__ int exclusive_sum(int v, volatile int* scratch) {
    int at = (threadIdx.x / 32) * 64 + threadIdx.x % 32;
    scratch[at] = 0;
    at += 32;
    scratch[at] = v;
    for (int back = 1; back < 32; back <<= 1) {
        __syncwarp();
        int other = scratch[at - back];
        __syncwarp();
        scratch[at] += other;
    }
    return scratch[at] - v;
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int scratch[4 * 64];
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    out[gid] = exclusive_sum(in[gid], scratch);
}
