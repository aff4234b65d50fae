// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    bool last = threadIdx.x & 0x1f == 31;  //! lane-test-precedence: threads that never took the branch would take it
    if (last) out[gid / 32] = in[gid];
}
