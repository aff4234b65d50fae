// Packs the values above a threshold to the front of each block's share, in their order.
constexpr int BLOCK = 256;

template <typename T>
__global__ void compact(const T* values, T* packed, int* block_counts, int n, T threshold) {
    __shared__ int warp_counts[BLOCK / 32];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int i = blockIdx.x * BLOCK + threadIdx.x;
    const T value = i < n ? values[i] : threshold;
    const bool keep = value > threshold;
    const unsigned kept = __ballot_sync(0xffffffffu, keep);
    if (lane == 0) warp_counts[warp] = __popc(kept);
    __syncthreads();

    if (i < n) {
        int place = __popc(kept & ((1u << lane) - 1));
        for (int earlier = 0; earlier < warp; ++earlier) place += warp_counts[earlier];
        if (keep) packed[blockIdx.x * BLOCK + place] = value;
        if (threadIdx.x == BLOCK - 1 || i == n - 1) block_counts[blockIdx.x] = place + keep;
    }
}

void launch_compact(const float* values, float* packed, int* block_counts, int n, float threshold) {
    compact<float><<<(n + BLOCK - 1) / BLOCK, BLOCK>>>(values, packed, block_counts, n, threshold);
}
