// launch: grid=1 block=128 n=10
// Thread 0 reads what other warps wrote, with no barrier between.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int slots[128];
    int tid = threadIdx.x;
    slots[tid] = 0;
    __syncthreads();
    if (tid >= 32) {
        for (int k = 0; k < n; ++k) slots[tid] += in[tid] + k;
    }
    if (tid == 0)
        for (int i = 0; i < 128; ++i) out[i] = slots[i];  //! missing-barrier: nothing in the code says which of the two should come first; put `__syncthreads()` between them
}
