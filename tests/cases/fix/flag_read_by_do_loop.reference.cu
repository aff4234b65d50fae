__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int changed[4];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int w = tid / 32, v = in[gid], rounds = 0;
    int again;
    do {
        changed[w] = 0;
        __syncwarp();
        if (v > 3) { v /= 2; changed[w] = 1; }
        ++rounds;
        __syncwarp(); again = changed[w]; __syncwarp();
    } while (again);
    out[gid] = v + rounds * 10;
}
