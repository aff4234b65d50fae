// launch: grid=2 block=96 n=30
// A backward goto repeats the barriers for as long as the thread's own value is large.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int latest[96];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    int value = in[gid];
    int seen = 0;
again:
    latest[tid] = value;
    __syncthreads();  //! divergent-loop-barrier: a `goto` repeats the barrier, or jumps into a block; write it as a loop or a branch
    seen += latest[(tid + 35) % blockDim.x];
    __syncthreads();  //! divergent-loop-barrier: a `goto` repeats the barrier, or jumps into a block; write it as a loop or a branch
    value /= 3;
    if (value > n) goto again;
    out[gid] = seen;
}
