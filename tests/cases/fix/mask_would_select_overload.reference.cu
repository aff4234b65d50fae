__global__ void kernel(const int* in, int* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int odd = in[i] & 1, votes = __popc(__ballot_sync(0xffffffffu, in[i] > 400 && odd));
    out[i] = odd + 100 + (in[i] > 400 ? votes + odd : 0);
}
