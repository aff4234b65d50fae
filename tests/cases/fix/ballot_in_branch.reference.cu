// A legacy vote under a data-dependent condition, in a block with a partial warp.
__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    int v = in[gid];
    const unsigned mask = __ballot_sync(0xffffffffu, v > 400);
    if (v > 400) {
        v = __popc(__ballot_sync(mask, v & 1));
    }
    out[gid] = v + __shfl_xor_sync(0xffffffffu, v, 1);
}
