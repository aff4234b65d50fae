__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) out[t] = in[t] * 8 + 2 + (t < 31 ? in[t + 1] * 8 + 2 : 0);
}
