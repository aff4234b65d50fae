// launch: grid=2 block=32 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int s[64];
    int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    for (int o = blockDim.x / 2; o > 0; o >>= 1) {
        if (t < o) s[t] += s[t + o];
    }
    if (t == 0) out[0] = s[0];
}
void go(const int* in, int* out) { const int threads = 32; kernel<<<2, threads, threads * 4>>>(in, out, 3); }
