// Each warp sums one sparse row through steps with shrinking lane guards and nothing between them.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int partial[128];
    const int *lengths = in, *columns = in + 1024, *values = in + 3072, *x = in + 6144;
    int t = threadIdx.x;
    int lane = t & 31;
    int row = blockIdx.x * (blockDim.x / 32) + t / 32;
    if (row < n) {
        int begin = row * 100, end = begin + lengths[row] % 100;
        int dot = 0;
        for (int j = begin + lane; j < end; j += 32) dot += values[j] * x[columns[j]];
        partial[t] = dot;
        __syncwarp();
        if (lane < 16) partial[t] += partial[t + 16];
        __syncwarp();
        if (lane < 8) partial[t] += partial[t + 8];
        __syncwarp();
        if (lane < 4) partial[t] += partial[t + 4];
        __syncwarp();
        if (lane < 2) partial[t] += partial[t + 2];
        __syncwarp();
        if (lane < 1) partial[t] += partial[t + 1];
        if (lane == 0) out[row] = partial[t];
    }
}
