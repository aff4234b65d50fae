// launch: grid=2 block=64 n=200
__device__ void keep_larger(volatile int& mine, const volatile int& other) {
    const int seen = other;
    mine = mine > seen ? mine : seen;
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int best[64];
    const int t = threadIdx.x;
    best[t] = in[blockIdx.x * 64 + t];
    for (int bit = 16; bit; bit >>= 1) keep_larger(best[t], best[t ^ bit]);
    out[blockIdx.x * 64 + t] = best[t];
}
