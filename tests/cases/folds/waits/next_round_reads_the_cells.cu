// launch: grid=2 block=64 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int v[64];
    const int t = threadIdx.x;
    v[t] = in[t];
    __syncthreads();
    if (t >= 32) return;
    for (int round = 0; round < n / 50; ++round) {
        if (in[round] % 2) v[t] = round + t;
        v[t] += v[t + 4];
        v[t] += v[t + 2];
        v[t] += v[t + 1];
        if (t == 20) out[blockIdx.x * 8 + round] = v[t];
    }
}
