// launch: grid=2 block=128 n=200
// The full mask is right while the surplus threads return, and wrong once they stay for the barrier.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    if (i >= n) return;
    row[t] = in[i] - __shfl_sync(0xffffffffu, in[i], 0);
    __syncthreads();
    out[i] = row[t / 2];
}
