// expect: failed: broken mask
__global__ void halves(const int* in, int* out) {
    const int i = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    int value = in[i];
-   if (blockDim.x > 32) value += __shfl_xor(value, 16);
-   if (threadIdx.x < blockDim.x / 2) value += __shfl_xor(value, 1);
+   if (blockDim.x > 32) value += __shfl_xor_sync(0xffffffffu, value, 16);
+   if (threadIdx.x < blockDim.x / 2) value += __shfl_xor_sync(0xffffffffu, value, 1);
    __syncthreads();
    out[i] = value;
}
