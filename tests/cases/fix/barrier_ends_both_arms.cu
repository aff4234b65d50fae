// launch: grid=2 block=128 n=170
// Both arms end with a barrier that belongs after the branch.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int padded[128];
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    if (i < n) {
        padded[tid] = in[i];
        // Wait until the real samples are in place.
        __syncthreads();  // pairs with the barrier below
    } else {
        padded[tid] = in[n - 1];  // repeat the last sample
        /* The padding has to be visible too. */
        __syncthreads();
    }
    // Every slot is filled from here on.
    out[i] = padded[tid] + padded[blockDim.x - 1 - tid] * 2;
}
