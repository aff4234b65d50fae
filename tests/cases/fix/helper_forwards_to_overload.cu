// launch: grid=2 block=64 n=100
__device__ int block_shift(int* s, int v, int by) {
    s[threadIdx.x] = v;
    __syncthreads();
    return s[(threadIdx.x + by) % 64];
}
__device__ int block_shift(int* s, int v) { return block_shift(s, v, 5); }
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    if (i < n) out[i] = block_shift(s, in[i]);
}
