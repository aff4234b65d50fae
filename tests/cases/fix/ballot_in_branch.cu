// launch: grid=2 block=80 n=0
// A legacy vote under a data-dependent condition, in a block with a partial warp.
__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    int v = in[gid];
    if (v > 400) {
        v = __popc(__ballot(v & 1));
    }
    out[gid] = v + __shfl_xor(v, 1);
}
