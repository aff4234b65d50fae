// The full mask is right while the surplus threads return, and wrong once they stay for the barrier.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    const unsigned active = __ballot_sync(0xffffffffu, i < n);
    if (i < n) row[t] = in[i] - __shfl_sync(active, in[i], 0);
    __syncthreads();
    if (i >= n) return;
    out[i] = row[t / 2];
}
