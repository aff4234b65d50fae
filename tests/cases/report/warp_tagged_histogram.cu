// launch: grid=1 block=64 n=640
// Lanes store tagged counts to one bin at once and rely on exactly one store winning.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile unsigned bins[2][32];
    int warp = threadIdx.x / 32;
    unsigned lane = threadIdx.x % 32;
    bins[warp][lane] = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        int bin = in[i] % 32;
        unsigned stamped;
        do {
            // The count lives above five bits that say which lane wrote it.
            stamped = ((bins[warp][bin] >> 5) + 1) << 5 | lane;  //! implicit-warp-sync: lanes also race to write one cell, which a `__syncwarp` would only hide; make that atomic first
            bins[warp][bin] = stamped;  //! shared-write-race: nothing says whether every thread's update should count, or whose; use an atomic, or let one thread store
        } while (bins[warp][bin] != stamped);
    }
    __syncthreads();
    if (warp == 0) out[lane] = (bins[0][lane] >> 5) + (bins[1][lane] >> 5);
}
