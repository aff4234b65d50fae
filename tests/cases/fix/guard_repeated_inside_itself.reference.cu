__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    if (t < 33) row[t] = in[g];
    __syncthreads();
    if (t < 33) out[g] = row[32 - t];
}
