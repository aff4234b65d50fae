// launch: grid=1 block=32 n=0
// Many lanes increment one volatile word at once; no barrier can give that a meaning.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int count;
    if (threadIdx.x == 0) count = 0;
    __syncthreads();
    for (int round = 0; round < 2; ++round) {
        if ((threadIdx.x == 0) == (round == 0)) count++;  //! implicit-warp-sync: lanes also race to write one cell, which a `__syncwarp` would only hide; make that atomic first  //! shared-write-race: nothing says whether every thread's update should count, or whose; use an atomic, or let one thread store
    }
    __syncthreads();
    out[threadIdx.x] = count;
}
