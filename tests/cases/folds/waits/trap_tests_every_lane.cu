// launch: grid=2 block=64 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int v[64];
    const int t = threadIdx.x;
    v[t] = t < 32 ? 1 : 0;
    __syncthreads();
    if (t < 32) {
        v[t] += v[t + 16];
        if (t >= 16 && v[t] > 1) __trap();
        v[t] += v[t + 8];
    }
    if (t == 0) out[blockIdx.x] = v[0];
}
