// Replaces each sample by its difference from the one before. Each frame starts afresh, with a whole sample.
constexpr int FRAME = 256;

template <typename T>
__global__ void delta_encode(const T* samples, T* deltas, int n) {
    __shared__ T frame[FRAME];
    const int t = threadIdx.x;
    for (int base = blockIdx.x * blockDim.x; base < n; base += gridDim.x * blockDim.x) {
        const int i = base + t;
        const T sample = i < n ? samples[i] : T(0);
        frame[t] = sample;
        __syncthreads();
        if (i < n) deltas[i] = t == 0 ? sample : sample - frame[t - 1];
        __syncthreads();
    }
}

void launch_delta_encode(const int* samples, int* deltas, int n, int blocks) {
    delta_encode<int><<<blocks, FRAME>>>(samples, deltas, n);
}
