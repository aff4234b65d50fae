// launch: grid=2 block=128 n=9
// Two warps meet at a barrier in their cases, and the warps with no case skip it.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int sums[32], gaps[32];
    const int lane = threadIdx.x % 32;
    const int* pair = in + blockIdx.x * 64 + lane * 2;
    int result = n;
    switch (threadIdx.x / 32) {
        case 0:
            sums[lane] = pair[0] + pair[1];
            __syncthreads();
            result += gaps[31 - lane];
            break;
        case 2:
            gaps[lane] = pair[0] - pair[1];
            __syncthreads();
            result *= sums[31 - lane];
            break;
    }
    out[blockIdx.x * blockDim.x + threadIdx.x] = result;
}
