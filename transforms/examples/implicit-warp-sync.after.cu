__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int sums[64];
    int t = threadIdx.x;
    sums[t] = in[t];
    __syncthreads();
    if (t < 32) {
        for (int step = 32; step > 0; step /= 2) {
            int next = sums[t] + sums[t + step];
            __syncwarp();
            sums[t] = next;
            __syncwarp();
        }
    }
    if (t == 0) out[0] = sums[0];
}
