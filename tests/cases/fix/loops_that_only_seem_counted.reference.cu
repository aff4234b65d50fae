__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    for (int i = t; i < 200; i += 64) out[t] += i += (in[t] & 1) * 64;
    if (t < 40) out[t + 64] = 1;
}
