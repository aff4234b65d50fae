__global__ void kernel(const int* in, int* out, int n) {
    const int id = blockIdx.x * 64 + threadIdx.x;
    for (int k = 0; k < 4; ++k) out[id] += in[id / 4 * 4 + k] * (1 + in[id / 4] % 2);
}
