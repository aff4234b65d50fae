// launch: grid=2 block=64 n=13
__device__ int sum_of_eight(int value) {
    for (int reach = 4; reach > 0; reach /= 2) value += __shfl_down_sync(0xffffffffu, value, reach);  //! wrong-mask: the shuffle may read a lane that skips it; have all lanes call it, with a neutral value
    return value;
}

__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, row = blockIdx.x * 8 + t / 8;
    if (row < n) {
        const int sum = sum_of_eight(in[row * 8 + t % 8]);
        if (t % 8 < 2) out[row * 8 + t % 8] = sum;
    }
    out[4000 + blockIdx.x * 64 + t] = t;
}
