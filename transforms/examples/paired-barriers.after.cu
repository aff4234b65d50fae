__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[128];
    int t = threadIdx.x;
    if (t % 2 == 0) {
        tile[t] = in[t];
    } else {
        tile[t] = -in[t];
    }
    __syncthreads();
    if (t % 2 == 0) {
        out[t] = tile[t + 1];
    } else {
        out[t] = tile[t - 1];
    }
}
