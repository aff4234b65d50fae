// launch: grid=1 block=64 n=0
__device__ void sweep(int* out, int width) {
    for (int i = 0; i < 8; i += width) {
        out[threadIdx.x] += i;
        __syncthreads();
    }
}

__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, step = 2 * n, last = n - 1;
    const unsigned count = n;
    out[t] = in[t];
    if (t < n) sweep(out, n);
    if (t < n) for (int i = 0; i < 8; i += step) __syncthreads();
    if (t < n) for (unsigned i = 0; i <= count - 1; ++i) __syncthreads();
    if (t < n) for (size_t i = 0; i < last; ++i) __syncthreads();
    if (t < n) for (int d = last; d != 0; d >>= 1) __syncthreads();
    if (t < n) for (unsigned char i = 0; i < 300 - 100 * n; ++i) __syncthreads();
    if (t < n) for (float x = 0; x < 1; x += n) __syncthreads();
    if (t >= n) return;
    for (size_t i = count - 1; i > 0; --i) __syncthreads();
}
