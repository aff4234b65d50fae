// launch: grid=2 block=128 n=21
// Nothing is wrong: whole warps loop over rows, and only lane 0 uses the result of the shuffle tree.
__global__ void kernel(const int* in, int* out, int n) {
    const int width = 75;
    int lane = threadIdx.x % 32;
    int warps = blockDim.x / 32;
    for (int row = blockIdx.x * warps + threadIdx.x / 32; row < n; row += gridDim.x * warps) {
        int sum = 0;
        for (int col = lane; col < width; col += 32)
            sum += in[row * width + col];
        for (int delta = 16; delta > 0; delta >>= 1)
            sum += __shfl_down_sync(0xffffffffu, sum, delta);
        if (lane == 0) out[row] = sum;
    }
}
