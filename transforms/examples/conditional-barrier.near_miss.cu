__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[128];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i - threadIdx.x < n) {  // threadIdx.x cancels, so the whole block agrees
        tile[threadIdx.x] = i < n ? in[i] : 0;
        __syncthreads();
        if (i < n) out[i] = tile[threadIdx.x / 2];
    }
}
