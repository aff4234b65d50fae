__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cells[64];
    const int t = threadIdx.x;
    const float x = in[t] - 499.5f;
    cells[t] = x < 0 ? t : -t;
    __syncthreads();
    out[t] = (x < 0 ? 1 : 2) * cells[63 - t];
}
