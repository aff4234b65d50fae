// launch: grid=2 block=64 n=128
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int sums[64];
    const int t = threadIdx.x, lane = t % 32;
    sums[t] = in[blockIdx.x * 64 + t];
    if (lane < 16) sums[t] += sums[t + 16];
    if (lane < 8) sums[t] += sums[t + 8];
    if (lane < 4) sums[t] += sums[t + 4];
    if (lane < 2) sums[t] += sums[t + 2];
    if (lane < 1) sums[t] += sums[t + 1];
    if (lane == 0) out[blockIdx.x * 2 + t / 32] = sums[t];
}
