// The first pass of a prefix sum: an inclusive scan of each block's share, and the block's total.
constexpr int BLOCK = 256;
constexpr int WARPS = BLOCK / 32;

template <typename T>
__global__ void scan_blocks(const T* values, T* prefixes, T* block_totals, int n) {
    __shared__ volatile T warp_totals[WARPS];
    const int t = threadIdx.x, lane = t % 32, warp = t / 32;
    const int i = blockIdx.x * BLOCK + t;

    T sum = i < n ? values[i] : T(0);
#pragma unroll
    for (int reach = 1; reach < 32; reach *= 2) {
        T below = __shfl_up(sum, reach);
        if (lane >= reach) sum += below;
    }
    if (lane == 31) warp_totals[warp] = sum;
    __syncthreads();

    // A few lanes of the first warp scan the totals in place.
    if (t < WARPS) {
#pragma unroll
        for (int reach = 1; reach < WARPS; reach *= 2) {
            if (t >= reach) warp_totals[t] += warp_totals[t - reach];
        }
    }
    __syncthreads();

    if (warp > 0) sum += warp_totals[warp - 1];
    if (i < n) prefixes[i] = sum;
    if (t == BLOCK - 1) block_totals[blockIdx.x] = sum;
}

void launch_scan_blocks(const int* values, int* prefixes, int* block_totals, int n) {
    scan_blocks<int><<<(n + BLOCK - 1) / BLOCK, BLOCK>>>(values, prefixes, block_totals, n);
}
