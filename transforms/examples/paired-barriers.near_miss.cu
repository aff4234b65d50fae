__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[128];
    int t = threadIdx.x;
    if (n % 2 == 0) {  // the whole block takes the same arm
        tile[t] = in[t];
        __syncthreads();
        out[t] = tile[t ^ 1];
    } else {
        tile[t] = -in[t];
        __syncthreads();
        out[t] = tile[t / 2];
    }
}
