// launch: grid=2 block=64 n=0
// Nothing is wrong: groups of eight lanes loop different numbers of times, each under its own mask.
__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    int lane = threadIdx.x & 31;
    const unsigned group_mask = 0xffu << (lane & ~7);
    int group = blockIdx.x * (blockDim.x / 8) + threadIdx.x / 8;
    int chunks = 1 + in[group] % 5;
    int best = 0;
    for (int c = 0; c < chunks; ++c) {
        int sum = in[256 + group * 40 + c * 8 + (lane & 7)];
        for (int bit = 4; bit > 0; bit >>= 1)
            sum += __shfl_xor_sync(group_mask, sum, bit, 8);
        best = max(best, sum);
    }
    out[gid] = best;
}
