__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int value = in[g] + __popc(__ballot_sync(0xffffffffu, in[g] > 500));
    const int count = __popc(__ballot_sync(0xffffffffu, value % 3 && value % 2));
    out[g] = value % 3 ? value + count : value;
}
