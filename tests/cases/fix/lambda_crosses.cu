// launch: grid=2 block=128 n=150
// The guard inside a lambda's own body hides a barrier, and the whole block calls the lambda.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    auto pass = [&](int offset) {
        if (g < n) {
            row[t] = in[g + offset];
            __syncthreads();
            out[g] += row[t / 2];
        }
        __syncthreads();
    };
    pass(0);
    pass(500);
}
