// A histogram of the samples below a limit. Lanes that hit the same bin as their leader share one atomic.
constexpr int BLOCK = 256;
constexpr int BINS = 64;

__global__ void histogram(const float* samples, unsigned* counts, int n, float limit) {
    __shared__ unsigned bins[BINS];
    const int lane = threadIdx.x % 32;
    if (threadIdx.x < BINS) bins[threadIdx.x] = 0;
    __syncthreads();

    for (int base = blockIdx.x * BLOCK; base < n; base += gridDim.x * BLOCK) {
        const int i = base + threadIdx.x;
        const float sample = i < n ? samples[i] : limit;
        if (sample < limit) {
            const int bin = min(int(sample / limit * BINS), BINS - 1);
            const int leader = __ffs(__ballot(1)) - 1;
            const bool follows = bin == __shfl(bin, leader);
            const int followers = __popc(__ballot(follows));
            if (lane == leader || !follows) atomicAdd(&bins[bin], follows ? followers : 1);
        }
    }
    __syncthreads();

    if (threadIdx.x < BINS) atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}

void launch_histogram(const float* samples, unsigned* counts, int n, float limit, int blocks) {
    histogram<<<blocks, BLOCK>>>(samples, counts, n, limit);
}
