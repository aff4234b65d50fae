// One vote follows a per-lane continue and another follows a per-lane break.
__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    const int* samples = in + gid * n;
    int peers = 0;
    for (int k = 0; k < n; ++k) {
        int v = samples[k];
        const unsigned kept = __ballot_sync(0xffffffffu, v % 3 != 0);
        if (v % 3 == 0) continue;
        peers += __popc(__ballot_sync(kept, v > 500));
    }
    int calm = 0;
    unsigned looping = 0xffffffffu;
    for (int k = 0; k < n; ++k) {
        int v = samples[k];
        looping = __ballot_sync(looping, v <= 850);
        if (v > 850) break;
        calm += __all_sync(looping, v > 30);
    }
    out[gid] = peers * 100 + calm + __shfl_xor_sync(0xffffffffu, calm, 16) * 10;
}
