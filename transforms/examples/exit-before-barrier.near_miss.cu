__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[128];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (blockIdx.x * blockDim.x >= n) return;  // whole blocks leave together
    tile[threadIdx.x] = i < n ? in[i] : 0;
    __syncthreads();
    if (i >= n) return;  // no barrier follows
    out[i] = tile[threadIdx.x / 2];
}
