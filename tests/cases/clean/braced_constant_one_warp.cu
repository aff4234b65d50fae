// launch: grid=1 block=128 n=4
// Only warp 0 touches the cell, with warp barriers. The width is a constant in braces.
constexpr int lanes{32};
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cursor;
    if (threadIdx.x / lanes == 0) {
        if (threadIdx.x == 0) cursor = in[0];
        __syncwarp();
        out[threadIdx.x] = cursor;
    }
}
