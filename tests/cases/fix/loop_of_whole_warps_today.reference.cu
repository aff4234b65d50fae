__global__ void kernel(const int* in, int* out, int n) {
    for (int i = threadIdx.x; i < 256; i += blockDim.x)
        out[blockIdx.x * 256 + i] = __popc(__ballot_sync(0xffffffffu, in[blockIdx.x * 256 + i] & 1));
}
