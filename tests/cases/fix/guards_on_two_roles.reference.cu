__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cells[64];
    const int t = threadIdx.x;
    const int role = in[t] % 2;
    cells[t] = role == 0 ? t : -t;
    __syncthreads();
    out[t] = (role == 0 ? 1 : 2) * cells[63 - t];
}
