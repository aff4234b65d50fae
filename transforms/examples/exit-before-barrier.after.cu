__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[128];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    const bool active = i < n;
    if (active) tile[threadIdx.x] = in[i];
    __syncthreads();
    if (!active) return;
    out[i] = tile[threadIdx.x / 2];
}
