// Sums an array to one value for each block. The last warp finishes without barriers.
template <typename T>
__device__ void finish_in_warp(volatile T* partial, unsigned t) {
    partial[t] += partial[t + 32];
    partial[t] += partial[t + 16];
    partial[t] += partial[t + 8];
    partial[t] += partial[t + 4];
    partial[t] += partial[t + 2];
    partial[t] += partial[t + 1];
}

template <typename T, unsigned BLOCK>
__global__ void reduce_sum(const T* values, T* block_sums, unsigned n) {
    __shared__ T partial[BLOCK];
    const unsigned t = threadIdx.x;
    T sum = 0;
    for (unsigned i = blockIdx.x * BLOCK + t; i < n; i += gridDim.x * BLOCK) sum += values[i];
    partial[t] = sum;
    __syncthreads();

    for (unsigned half = BLOCK / 2; half > 32; half /= 2) {
        if (t < half) partial[t] += partial[t + half];
        __syncthreads();
    }
    if (t < 32) finish_in_warp(partial, t);
    if (t == 0) block_sums[blockIdx.x] = partial[0];
}

void launch_reduce_sum(const float* values, float* block_sums, unsigned n, int blocks) {
    reduce_sum<float, 256><<<blocks, 256>>>(values, block_sums, n);
}
