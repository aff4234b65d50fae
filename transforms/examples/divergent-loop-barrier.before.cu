__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[128];
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        tile[threadIdx.x] = in[i];
        __syncthreads();
        out[i] = tile[threadIdx.x / 2];
        __syncthreads();
    }
}
