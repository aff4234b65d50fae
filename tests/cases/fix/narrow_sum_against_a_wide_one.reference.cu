__global__ void kernel(const int* in, int* out, int n) {
    __shared__ unsigned cells[64];
    const unsigned t = threadIdx.x, x = in[blockIdx.x * 64 + t], h = x * 0x9e3779b1u;
    unsigned result = h;
    if (x & 1) cells[t] = 1;
    cells[t] = 0;
    __syncthreads();
    if ((unsigned long long)(h + h) != 2ull * h) cells[t] = x;
    __syncthreads();
    if ((unsigned long long)(h + h) != 2ull * h) result = cells[t ^ 33];
    out[blockIdx.x * 64 + t] = result;
}
