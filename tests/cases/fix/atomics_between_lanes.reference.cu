__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int best[4];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int w = tid / 32;
    if (lane == 0) best[w] = 0;
    __syncwarp();
    atomicMax(&best[w], in[gid]);
    __syncwarp();
    out[gid] = best[w] - in[gid];
}
