__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    if (g < n) row[t] = in[g];
    __syncthreads();
    out[g] = g < n ? t + row[t / 2] : 0;
}
