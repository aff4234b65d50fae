__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) out[t] = (t + 5) * 9, out[t + 64] = 3;
}
