// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int v[128];
    const int t = threadIdx.x;
    v[t] = in[t];
    __syncthreads();
    for (int s = 16; s > 0; s >>= 1)
        if (t < s) v[t] += v[t + s];
    if (t == 0) v[64 + (n & 63)] = v[0];
    __syncthreads();
    out[blockIdx.x * 128 + t] = v[t];
}
