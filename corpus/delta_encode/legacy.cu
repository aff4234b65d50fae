// Replaces each sample by its difference from the one before. Each frame starts afresh, with a whole sample.
constexpr int FRAME = 256;

template <typename T>
__global__ void delta_encode(const T* samples, T* deltas, int n) {
    __shared__ T frame[FRAME];
    const int t = threadIdx.x;
    for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x) {
        const T sample = samples[i];
        frame[t] = sample;
        __syncthreads();
        deltas[i] = t == 0 ? sample : sample - frame[t - 1];
        __syncthreads();
    }
}

void launch_delta_encode(const int* samples, int* deltas, int n, int blocks) {
    delta_encode<int><<<blocks, FRAME>>>(samples, deltas, n);
}
