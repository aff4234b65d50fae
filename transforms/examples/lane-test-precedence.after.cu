__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    int large = __popc(__ballot_sync(0xffffffffu, in[t] > n));
    if ((t & 31) == 0) out[t / 32] = large;
}
