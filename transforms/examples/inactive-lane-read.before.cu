__global__ void kernel(const int* in, int* out, int n) {
    int lane = threadIdx.x % 32;
    int value = in[threadIdx.x];
    if (lane < 16) {
        value += __shfl_down_sync(0x0000ffffu, value, 16);
    }
    out[threadIdx.x] = value;
}
