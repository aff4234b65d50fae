// launch: grid=2 block=64 n=0
// Legacy votes serve as a loop condition, as the right side of || and as one arm of a ternary.
__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    const int v = in[gid];
    int rest = v, rounds = 0;
    while (__any(rest > 2)) {
        rest = rest * 2 / 3;
        ++rounds;
    }
    bool flagged = v > 700 || __any(v > 680);
    int rank = (v & 1) ? __popc(__ballot(v > 300)) : -1;
    int code = rounds * 1000 + rank * 2 + flagged;
    out[gid] = code + __shfl_xor(code, 1) * 3;
}
