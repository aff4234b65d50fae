// launch: grid=2 block=256 n=6
// allow: unaligned
// A consumer and a producer warp group meet at barriers inside a loop in each arm.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[128];
    const int group = __shfl_sync(0xffffffffu, threadIdx.x / 128, 0);
    const int t = threadIdx.x % 128;
    if (group == 0) {
        int sum = 0;
        for (int step = n - 1; step >= 0; --step) {
            __syncthreads();
            sum += tile[127 - t] * (step + 1);
            __syncthreads();
        }
        out[blockIdx.x * 128 + t] = sum;
    } else {
        const int* source = in + blockIdx.x * 1024 + t;
        for (int step = n - 1; step >= 0; --step) {
            tile[t] = source[step * 128];
            __syncthreads();
            __syncthreads();
        }
    }
}

void launch(const int* in, int* out, int n, int blocks) {
    kernel<<<blocks, 256>>>(in, out, n);
}
