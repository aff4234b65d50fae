// launch: grid=3 block=96 n=7
// Whole blocks take one arm or the other, so the barriers in both are safe.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[96];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    if (blockIdx.x == gridDim.x - 1) {
        row[tid] = in[gid] * n;
        __syncthreads();
        out[gid] = row[blockDim.x - 1 - tid];
    } else {
        row[tid] = in[gid];
        __syncthreads();
        const int pair = row[tid] + row[(tid + 1) % blockDim.x];
        __syncthreads();
        row[tid] = pair;
        __syncthreads();
        out[gid] = row[(tid + 48) % blockDim.x];
    }
}
