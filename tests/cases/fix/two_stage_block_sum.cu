// launch: grid=3 block=128 n=1000
// A legacy shuffle sits in a helper that every warp calls once and the first warp calls again.
__device__ int warpReduceSum(int x) {
    for (int delta = warpSize / 2; delta > 0; delta /= 2)
        x += __shfl_down(x, delta);
    return x;
}

__device__ int blockReduceSum(int x) {
    __shared__ int warp_sums[32];
    const int lane = threadIdx.x % warpSize;
    const int wid = threadIdx.x / warpSize;
    x = warpReduceSum(x);
    if (lane == 0) warp_sums[wid] = x;
    __syncthreads();
    if (wid == 0) {
        x = warpReduceSum(lane < blockDim.x / warpSize ? warp_sums[lane] : 0);
    }
    return x;
}

__global__ void kernel(const int* in, int* out, int n) {
    int total = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        total += in[i];
    total = blockReduceSum(total);
    if (threadIdx.x == 0) out[blockIdx.x] = total;
}
