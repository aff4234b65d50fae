__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    out[t] = t < n ? 5 : 15;
    out[t + 64] = t < n ? 1 : 2;
}
