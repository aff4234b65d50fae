// launch: grid=1 block=64 n=1
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[32];
    const int t = threadIdx.x;
    if (t < 32) {
        asm volatile("bar.sync 1, 64;");
        s[t] = in[t];
        __syncthreads();  //! conditional-barrier: some threads wait ahead of the barrier for what others would do only behind it; have the whole block reach the barrier, after both
        out[t] = s[31 - t];
    } else {
        asm volatile("bar.arrive 1, 64;");
    }
}
