__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int h[4][8];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int w = tid / 32;
    if (lane < 8) h[w][lane] = 0;
    __syncwarp();
    for (int turn = 0; turn < 32; ++turn) {
        if (lane == turn) h[w][in[gid] % 8] += lane;
        __syncwarp();
    }
    out[gid] = h[w][lane % 8];
}
