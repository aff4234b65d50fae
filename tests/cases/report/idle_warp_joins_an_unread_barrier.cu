// launch: grid=1 block=64 n=1
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[32];
    const int t = threadIdx.x;
    __shared__ cuda::barrier<cuda::thread_scope_block> gate;
    if (t < 32) {
        gate.arrive_and_wait();
        s[t] = in[t];
        __syncthreads();  //! conditional-barrier: some threads wait ahead of the barrier for what others would do only behind it; have the whole block reach the barrier, after both
        out[t] = s[31 - t];
    } else {
        gate.arrive_and_wait();
    }
}
