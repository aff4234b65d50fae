// launch: grid=2 block=64 n=100
__device__ __forceinline__ void block_sync() { __syncthreads(); }
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    if (tid < 20) {
        s[tid] = in[i];
        block_sync();
        out[i] = s[63 - tid];
    } else {
        s[tid] = -in[i];
        __syncthreads();
        out[i] = s[63 - tid] * 2;
    }
}
