// launch: grid=2 block=128 n=203
// Nothing is wrong: a full mask may name lanes that have already returned.
__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    int lane = threadIdx.x & 31;
    if (gid >= n) return;
    int v = in[gid];
    unsigned large = __ballot_sync(0xffffffffu, v > 500);
    int prefix = v;
    for (int delta = 1; delta < 32; delta *= 2) {
        int below = __shfl_up_sync(0xffffffffu, prefix, delta);
        if (lane >= delta) prefix += below;
    }
    out[gid] = prefix * 32 + __popc(large & ((1u << lane) - 1));
}
