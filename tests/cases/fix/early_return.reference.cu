// Threads past the end return before the barrier.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    int tid = threadIdx.x;
    int i = blockIdx.x * blockDim.x + tid;
    int mine;
    if (i < n) {
        mine = in[i];
        row[tid] = mine;
    }
    __syncthreads();
    if (i >= n) return;
    out[i] = mine - row[tid / 2];
}
