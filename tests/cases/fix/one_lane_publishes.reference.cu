// Lane 0 writes a slot that the rest of its warp reads at once; nothing is volatile.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int per_warp[4];
    int tid = threadIdx.x;
    int gid = blockIdx.x * blockDim.x + tid;
    if ((tid & 31) == 0) {
        per_warp[tid / 32] = in[gid] * 3;
    }
    __syncwarp();
    out[gid] = per_warp[tid / 32] + tid;
}
