__device__ __forceinline__ void block_sync() { __syncthreads(); }
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    if (tid < 20) {
        s[tid] = in[i];
    } else {
        s[tid] = -in[i];
    }
    block_sync();
    if (tid < 20) {
        out[i] = s[63 - tid];
    } else {
        out[i] = s[63 - tid] * 2;
    }
}
