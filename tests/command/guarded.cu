// Mirrors each tile.
__global__ void mirror(const int* in, int* out, int n) {
    __shared__ int tile[128];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        int mine = in[i]; // kept across the barrier
        tile[threadIdx.x] = mine;
        __syncthreads();
        out[i] = mine + tile[threadIdx.x / 2];
    }
}
