// launch: grid=1 block=64 n=0
// == binds tighter than &, so no lane ever takes the branch that was meant for lane 0.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int per_warp[2];
    int tid = threadIdx.x;
    if (tid & 31 == 0) per_warp[tid / 32] = in[tid];  //! lane-test-precedence: threads that never took the branch would take it
    __syncthreads();
    out[tid] = per_warp[tid / 32];
}
