// launch: grid=2 block=128 n=150
// The same test twice is one guard, so the local stays with its use.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    if (t < 33) {
        if (t < 33) {
            const int value = in[g];
            row[t] = value;
            __syncthreads();
            out[g] = row[32 - t];
        }
    }
}
