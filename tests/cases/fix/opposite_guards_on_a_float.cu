// launch: grid=1 block=64 n=40
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cells[64];
    const int t = threadIdx.x;
    const float x = in[t] - 499.5f;
    if (x < 0) {
        cells[t] = t;
        __syncthreads();
        out[t] = cells[63 - t];
    }
    if (x >= 0) {
        cells[t] = -t;
        __syncthreads();
        out[t] = 2 * cells[63 - t];
    }
}
