// expect: same: within 1e-05
__global__ void total(const double* in, double* out) {
    float sum = in[blockIdx.x * blockDim.x + threadIdx.x];
-   for (int step = 16; step > 0; step /= 2) sum += __shfl_xor(sum, step);
+   for (int step = 1; step < 32; step *= 2) sum += __shfl_xor_sync(~0u, sum, step);
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
