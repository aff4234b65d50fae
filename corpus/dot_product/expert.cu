// A dot product in two stages of shuffles: within each warp, then across the warps' totals.
constexpr int BLOCK = 256;
constexpr int WARPS = BLOCK / 32;

template <int WIDTH>
__device__ __forceinline__ float sum_across(unsigned mask, float value) {
#pragma unroll
    for (int bit = WIDTH / 2; bit > 0; bit /= 2) value += __shfl_xor_sync(mask, value, bit, WIDTH);
    return value;
}

__global__ void dot_product(const float* x, const float* y, float* block_sums, int n) {
    __shared__ float warp_sums[WARPS];
    float sum = 0.0f;
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) sum += x[i] * y[i];

    sum = sum_across<32>(0xffffffffu, sum);
    if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = sum;
    __syncthreads();

    if (threadIdx.x < WARPS) {
        sum = sum_across<WARPS>((1u << WARPS) - 1, warp_sums[threadIdx.x]);
        if (threadIdx.x == 0) block_sums[blockIdx.x] = sum;
    }
}

void launch_dot_product(const float* x, const float* y, float* block_sums, int n, int blocks) {
    dot_product<<<blocks, BLOCK>>>(x, y, block_sums, n);
}
