__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[128];
    int t = threadIdx.x;
    if (t % 2 == 0) {
        tile[t] = in[t];
        __syncthreads();
        out[t] = tile[t + 1];
    } else {
        tile[t] = -in[t];
        __syncthreads();
        out[t] = tile[t - 1];
    }
}
