// launch: grid=2 block=64 n=9
// One vote follows a per-lane continue and another follows a per-lane break.
__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    const int* samples = in + gid * n;
    int peers = 0;
    for (int k = 0; k < n; ++k) {
        int v = samples[k];
        if (v % 3 == 0) continue;
        peers += __popc(__ballot(v > 500));
    }
    int calm = 0;
    for (int k = 0; k < n; ++k) {
        int v = samples[k];
        if (v > 850) break;
        calm += __all(v > 30);
    }
    out[gid] = peers * 100 + calm + __shfl_xor(calm, 16) * 10;
}
