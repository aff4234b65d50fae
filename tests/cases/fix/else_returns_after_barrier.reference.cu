__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cells[64];
    const int t = threadIdx.x;
    cells[t] = t < n ? in[t] : -1;
    __syncthreads();
    out[t] = (t < n ? 2 : 1) * cells[63 - t];
}
