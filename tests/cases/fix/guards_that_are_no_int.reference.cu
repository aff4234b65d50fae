__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, bits[6] = {1, 2, 4, 8, 1, 1};
    for (int row = 0; row < 6; ++row) {
        const unsigned lanes = __ballot_sync(~0u, in[t] & bits[row]);
        if (in[t] & bits[row]) out[t + 64 * row] = lanes;
    }
    out[t + 384] = in[t] & 1 ? 2 : 0;
}
