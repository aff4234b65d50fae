// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int h[32];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    if (tid < 32) h[tid] = 0;
    __syncthreads();
    atomicAdd(&h[in[gid] & 31], 1);
    if (tid < 32) out[blockIdx.x * 32 + tid] = h[tid];  //! missing-barrier: nothing in the code says which of the two should come first; put `__syncthreads()` between them
}
