__global__ void kernel(const int* in, int* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int high = __popc(__ballot_sync(0xffffffffu, in[i] > 400 && in[i] & 1));
    const int low = __popc(__ballot_sync(0xffffffffu, in[i] <= 400 && !(in[i] & 1)));
    out[i] = in[i] > 400 ? high : low + 100;
}
