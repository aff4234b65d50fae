__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    row[t] = t % 2 ? in[g] : -in[g];
    __syncthreads();
    out[g] = t % 2 ? row[t - 1] : row[t + 1] + n;
}
