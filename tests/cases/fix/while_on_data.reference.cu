// Each thread stays in a loop with barriers until its own value is small enough.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int latest[96];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    int rest = in[gid];
    int sum = 0;
    latest[tid] = rest;
    __syncthreads();
    while (__syncthreads_or(rest > n)) {
        const bool active = rest > n;
        if (active) {
            rest /= 2;
            latest[tid] = rest;
        }
        __syncthreads();
        if (active) {
            sum += latest[(tid + 33) % blockDim.x];
        }
        __syncthreads();
    }
    out[gid] = sum + rest;
}
