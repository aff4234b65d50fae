// Lane 0 refills one slot every round while the rest of its warp reads it, with no synchronization.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int pivot[4];
    int warp = threadIdx.x / 32;
    int lane = threadIdx.x % 32;
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    int v = in[gid];
    int distance = 0;
    for (int round = 0; round < n; ++round) {
        if (lane == 0) pivot[warp] = in[1024 + gid + round];
        __syncwarp();
        int gap = v - pivot[warp];
        __syncwarp();
        distance += gap * gap;
    }
    out[gid] = distance;
}
