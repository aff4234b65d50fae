__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    const int above = __popc(__ballot_sync(0xffffffffu, in[g] % 3 && in[g] > 500));
    out[g] = in[g] + (in[g] % 3 ? above : 0);
}
