// launch: grid=2 block=32 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int s[64];
    int t = threadIdx.x, v = in[t];
    s[t] = v;
    s[t + 32] = 0;
    __syncthreads();
    v += s[t + 16]; s[t] = v;
    v += s[t + 8];
    v += s[t + 4]; s[t] = v;
    v += s[t + 2]; s[t] = v;
    if (t == 0) out[0] = v;
}
