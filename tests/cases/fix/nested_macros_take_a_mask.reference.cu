__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int value = in[g];
    value += __popc(__ballot_sync(0xffffffffu, value > 3));
    value += __popc(__ballot_sync(0xffffffffu, value % 2));
    const unsigned lanes = __ballot_sync(0xffffffffu, value % 3);
    if (value % 3) {
        value += __popc(__ballot_sync(lanes, value > n));
        value += __popc(__ballot_sync(lanes, value % 2));
        value += __popc(__ballot_sync(lanes, value > 500));
    }
    out[g] = value;
}
