__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, id = blockIdx.x * 64 + t, other = blockIdx.x * 64 + 63 - t;
    const int low = other < n ? min(in[other], in[other + 1]) : 0;
    if (id < n) out[id] = low + max(in[id], in[id + 1]) + in[1000 / (n - id) + t % 3];
}
