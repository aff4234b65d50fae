__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int sums[64];
    int t = threadIdx.x;
    sums[t] = 0;
    for (int i = t; i < n; i += blockDim.x) {
        sums[t] += in[i];  // each thread touches only its own cell
    }
    __syncthreads();
    if (t < 32) out[t] = sums[t] + sums[t + 32];
}
