// launch: grid=2 block=96 n=40
// Each thread stays in a loop with barriers until its own value is small enough.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int latest[96];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    int rest = in[gid];
    int sum = 0;
    latest[tid] = rest;
    __syncthreads();
    while (rest > n) {
        rest /= 2;
        latest[tid] = rest;
        __syncthreads();
        sum += latest[(tid + 33) % blockDim.x];
        __syncthreads();
    }
    out[gid] = sum + rest;
}
