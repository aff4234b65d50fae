__global__ void kernel(const int* in, int* out, int n) {
    int sum = 0;
    for (int lane = threadIdx.x ^ 1; lane < 32; lane += 2) sum += in[blockIdx.x * 32 + lane];
    out[blockIdx.x * 32 + threadIdx.x] = sum;
}
