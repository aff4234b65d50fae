// Legacy intrinsics after an early return: exited lanes need not be left out of a mask.
__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    if (gid >= n) return;
    int v = in[gid];
    out[gid] = __popc(__ballot_sync(0xffffffffu, v > 500)) + __shfl_sync(0xffffffffu, v, 0);
}
