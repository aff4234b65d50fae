// expect: failed: divergent barrier
__global__ void gather(const int* in, int* out, int n, int bias) {
    __shared__ int tile[256];
    const int t = threadIdx.y * blockDim.x + threadIdx.x, i = blockIdx.x * 256 + t;
-   if (blockDim.y == 1 && blockDim.x > 64) out[i] = __shfl(in[i], 0);
+   if (blockDim.y == 1 && blockDim.x > 64) out[i] = __shfl_sync(0xffffffffu, in[i], 0);
    for (int row = threadIdx.y; row < 3 * n + 2; row += blockDim.y) {
-       tile[t] = in[i] + row + bias;
+       tile[t] = row + in[i] + bias;
        if (blockDim.x > 32) {
            __syncthreads();
            out[i] += tile[t ^ 32];
        }
    }
}
