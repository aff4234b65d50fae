// launch: grid=2 block=128 n=150
// The constant is used after the barrier only as a template argument.
template <int Factor>
__device__ int scaled(int value) { return Factor * value; }

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    if (g < n) {
        constexpr int factor = 3;
        row[t] = in[g];
        __syncthreads();
        out[g] = scaled<factor>(row[t / 2]);
    }
}
