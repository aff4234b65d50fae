// launch: grid=2 block=128 n=1
// The barriers depend only on a template argument, a constant and a kernel argument.
constexpr int RADIUS = 2;

template <bool WAIT>
__device__ void store(int* row, int value) {
    row[threadIdx.x] = value;
    if (WAIT) __syncthreads();
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int low[128], high[128];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    store<false>(low, in[gid] % 32);
    store<true>(high, in[gid] / 32);
    int value = low[tid / 2] * high[tid / 3];
    if (RADIUS > 0) {
        __syncthreads();
        store<true>(low, value);
        value += low[(tid + RADIUS) % blockDim.x];
    }
    if (n) {
        high[tid] = value;
        __syncthreads();
        value = high[blockDim.x - 1 - tid];
    }
    out[gid] = value;
}
