// Legacy votes serve as a loop condition, as the right side of || and as one arm of a ternary.
__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    const int v = in[gid];
    int rest = v, rounds = 0;
    while (__any_sync(0xffffffffu, rest > 2)) {
        rest = rest * 2 / 3;
        ++rounds;
    }
    const unsigned low = __ballot_sync(0xffffffffu, v <= 700);
    bool flagged = v > 700 || __any_sync(low, v > 680);
    const unsigned odd = __ballot_sync(0xffffffffu, v & 1);
    int rank = (v & 1) ? __popc(__ballot_sync(odd, v > 300)) : -1;
    int code = rounds * 1000 + rank * 2 + flagged;
    out[gid] = code + __shfl_xor_sync(0xffffffffu, code, 1) * 3;
}
