// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int total;
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    if (tid == 0) total = 0;
    atomicAdd(&total, in[gid]);  //! missing-barrier: nothing in the code says which of the two should come first; put `__syncthreads()` between them
    __syncthreads();
    if (tid == 0) out[blockIdx.x] = total;
}
