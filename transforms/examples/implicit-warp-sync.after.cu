__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int sums[64];
    int t = threadIdx.x;
    sums[t] = in[t];
    __syncthreads();
    if (t < 32) {
        int partial = sums[t];
        for (int step = 32; step > 0; step /= 2) {
            int above = step < 32 ? __shfl_down_sync(0xffffffffu, partial, step) : sums[t + step];
            partial += above;
        }
        sums[t] = partial;
    }
    if (t == 0) out[0] = sums[0];
}
