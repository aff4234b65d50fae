__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) out[t] = 6 + in[in[t]] + (in[t] & 1 ? t + 1 : t * 2);
    out[t + 64] = 1;
}
