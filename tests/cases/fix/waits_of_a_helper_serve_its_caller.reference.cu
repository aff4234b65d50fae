__global__ void kernel(const int* in, int* out, int n) {
    int sum = 0;
    for (int round = 0; round < n; ++round) sum += in[round] + (threadIdx.x ^ 1);
    out[blockIdx.x * 32 + threadIdx.x] = sum;
}
