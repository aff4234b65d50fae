__device__ int block_shift(int* s, int v, int by, bool active = true) {
    if (active) s[threadIdx.x] = v;
    __syncthreads();
    if (!active) return 0;
    return s[(threadIdx.x + by) % 64];
}
__device__ int block_shift(int* s, int v, bool active = true) {
    bool alive = true;
    int result = 0;
    if (!active) {
        result = 0;
        alive = false;
    }
    const int outcome = block_shift(s, v, 5, alive);
    if (alive) {
        result = outcome;
        alive = false;
    }
    return result;
}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    const int outcome = block_shift(s, i < n ? in[i] : 0, i < n);
    if (i < n) out[i] = outcome;
}
