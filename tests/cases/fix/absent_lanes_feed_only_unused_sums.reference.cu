__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, row = blockIdx.x * 8 + t / 8;
    for (int k = 0; k < 8 && row < n && t % 8 == 0; ++k) out[row * 8] += in[row * 8 + k];
    out[4000 + blockIdx.x * 64 + t] = t;
}
