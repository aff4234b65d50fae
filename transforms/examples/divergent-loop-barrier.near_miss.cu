__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[128];
    for (int base = 0; base < n; base += blockDim.x) {  // every thread runs every round
        int i = base + threadIdx.x;
        if (i < n) tile[threadIdx.x] = in[i];
        __syncthreads();
        if (i < n) out[i] = tile[threadIdx.x / 2];
        __syncthreads();
    }
}
