// launch: grid=1 block=64 n=0
// A per-thread array is used as if the barrier made it shared: thread 0 never wrote totals[1].
__global__ void kernel(const int* in, int* out, int n) {
    int warp = threadIdx.x / 32;
    int totals[2];
    totals[warp] = in[threadIdx.x];
    totals[warp] += __shfl_down_sync(0xffffffffu, totals[warp], 16);
    __syncthreads();
    if (threadIdx.x == 0) out[0] = totals[0] + totals[1];  //! thread-local-exchange: sharing the array may let threads overwrite each other's cells
}
