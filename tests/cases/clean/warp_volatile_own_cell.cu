// launch: grid=2 block=128 n=6
// Nothing is wrong: the shared arrays are volatile, but each thread touches only its own cells.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int total[128];
    __shared__ volatile int peak[128];
    int tid = threadIdx.x;
    int gid = blockIdx.x * blockDim.x + tid;
    total[tid] = 0;
    peak[tid] = 0;
    for (int k = 0; k < n; ++k) {
        int v = in[gid * n + k];
        total[tid] += v;
        if (v > peak[tid]) peak[tid] = v;
    }
    out[gid] = peak[tid] * n - total[tid];
}
