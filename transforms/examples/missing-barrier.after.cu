__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[128];
    int t = threadIdx.x;
    tile[t] = in[t];
    __syncthreads();
    out[t] = tile[127 - t];
}
