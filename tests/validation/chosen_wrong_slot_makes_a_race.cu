// expect: failed: race on shared memory
__device__ int partner(volatile int* ranks) {
    ranks[threadIdx.x] = threadIdx.x;
-   return ranks[threadIdx.x ^ 1];
+   __syncwarp();
+   return ranks[threadIdx.x | 1];
}

__device__ void put(int* slots, int slot, int value) { slots[slot] = value; }

__global__ void swap_pairs(const int* in, int* out) {
    __shared__ int ranks[64], slots[64];
    put(slots, partner(ranks), in[threadIdx.x]);
    __syncthreads();
    out[threadIdx.x] = slots[threadIdx.x];
}
