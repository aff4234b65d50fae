// launch: grid=1 block=32 n=1
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[32];
    const int t = threadIdx.x;
    if (t < 16) {
        out[64 + t] = __ballot_sync(0xffffffffu, in[t]);
        s[t] = in[t];
        __syncthreads();  //! conditional-barrier: some threads wait ahead of the barrier for what others would do only behind it; have the whole block reach the barrier, after both
        out[t] = s[15 - t];
    } else {
        out[64 + t] = __ballot_sync(0xffffffffu, in[t]);
    }
}
