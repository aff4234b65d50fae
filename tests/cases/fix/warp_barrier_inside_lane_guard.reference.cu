__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int row[32];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    row[t] = in[g];
    __syncwarp();
    for (int width = 16; width >= 8; width /= 2) {
        const int sum = t < width ? row[t] + row[t + width / 2] : row[t];
        __syncwarp();
        row[t] = sum;
        __syncwarp();
    }
    out[g] = row[t / 2];
}
