__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, id = blockIdx.x * 64 + t, other = blockIdx.x * 64 + 63 - t;
    int total = 0;
    for (int k = 0; k < 4; ++k) total = (total + (other < n ? in[other * 4 + k] + 1 : 0)) ^ in[id * 4 + k];
    if (id < n) out[id] = total;
}
