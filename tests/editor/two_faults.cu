// Mirrors each tile.
__global__ void mirror(const int* in, int* out, int n) {
    __shared__ int tile[128];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        tile[threadIdx.x] = in[i];
        __syncthreads();
        out[i] = tile[threadIdx.x / 2];
    }
}

__global__ void total(const int* in, int* out, int n) {
    int v = in[threadIdx.x];
    if (n > 1) {
        for (int d = 16; d > 0; d /= 2) /* Σ 🚀 */ v += __shfl_xor(v, d);
    }
    out[threadIdx.x] = v;
}
