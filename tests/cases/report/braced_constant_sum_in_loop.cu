// launch: grid=1 block=128 n=4
// A block sum is called in a loop and ends with no barrier. The warp width is a constant in braces.
constexpr int lanes{32};
__device__ int leaders_total(int v) {
    __shared__ int of_warp[lanes];
    if (threadIdx.x % lanes == 0) of_warp[threadIdx.x / lanes] = v;
    __syncthreads();
    int sum = 0;
    if (threadIdx.x / lanes == 0) {
        sum = threadIdx.x % lanes < 4 ? of_warp[threadIdx.x % lanes] : 0;
        for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(0xffffffffu, sum, d);
    }
    return sum;
}
__global__ void kernel(const int* in, int* out, int n) {
    for (int row = 0; row < n; ++row) {
        const int odd = __popc(__ballot_sync(0xffffffffu, in[row * 128 + threadIdx.x] & 1));
        const int sum = leaders_total(odd);  // FAULT  //! missing-barrier: nothing in the code says which of the two should come first; put `__syncthreads()` between them
        if (threadIdx.x == 0) out[row] = sum;
    }
}
