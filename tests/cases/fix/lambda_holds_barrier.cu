// launch: grid=2 block=128 n=150
// A lambda with a barrier is called under the bounds check.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    auto share = [&](int value) {
        row[t] = value;
        __syncthreads();
    };
    if (g < n) {
        share(in[g]);
        out[g] = row[t / 3];
    }
}
