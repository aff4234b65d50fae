__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int sum = in[g];
    sum += __shfl_xor_sync(0xffffffffu, sum, 1);
    sum += __shfl_xor_sync(0xffffffffu, sum, 2);
    out[g] = __shfl_xor_sync(0xffffffffu, sum, 4);
}
