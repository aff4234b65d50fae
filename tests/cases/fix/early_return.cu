// launch: grid=2 block=128 n=200
// Threads past the end return before the barrier.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    int tid = threadIdx.x;
    int i = blockIdx.x * blockDim.x + tid;
    if (i >= n) return;
    int mine = in[i];
    row[tid] = mine;
    __syncthreads();
    out[i] = mine - row[tid / 2];
}
