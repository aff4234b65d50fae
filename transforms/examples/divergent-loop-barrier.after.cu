__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[128];
    for (int i = threadIdx.x; i - (int)threadIdx.x < n; i += blockDim.x) {
        const bool in_range = i < n;
        if (in_range) tile[threadIdx.x] = in[i];
        __syncthreads();
        if (in_range) out[i] = tile[threadIdx.x / 2];
        __syncthreads();
    }
}
