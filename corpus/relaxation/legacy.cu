// Smooths rings of heights, one block to a ring. Each height has its own number of sweeps.
constexpr int RING = 128;

__global__ void relax(const float* heights, const int* sweeps, float* smoothed, float rate) {
    __shared__ float ring[RING];
    const int t = threadIdx.x;
    const int i = blockIdx.x * RING + t;
    float height = heights[i];
    int left = sweeps[i];
    ring[t] = height;
    __syncthreads();

    while (left > 0) {
        const float mean = 0.5f * (ring[(t + RING - 1) % RING] + ring[(t + 1) % RING]);
        __syncthreads();
        height += rate * (mean - height);
        ring[t] = height;
        --left;
        __syncthreads();
    }
    smoothed[i] = height;
}

void launch_relax(const float* heights, const int* sweeps, float* smoothed, float rate, int rings) {
    relax<<<rings, RING>>>(heights, sweeps, smoothed, rate);
}
