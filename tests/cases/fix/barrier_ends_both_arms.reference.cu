// Both arms end with a barrier that belongs after the branch.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int padded[128];
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    if (i < n) {
        padded[tid] = in[i];
    } else {
        padded[tid] = in[n - 1];  // repeat the last sample
    }
    // Wait until the real samples are in place.
    /* The padding has to be visible too. */
    __syncthreads();  // pairs with the barrier below
    // Every slot is filled from here on.
    out[i] = padded[tid] + padded[blockDim.x - 1 - tid] * 2;
}
