// launch: grid=2 block=96 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int sums[96 + 16], squares[96 + 16];
    const int t = threadIdx.x, lane = t % 32;
    for (int row = (blockIdx.x * 96 + t) / 32; row < n; row += 6) {
        const int value = in[row * 32 + lane];
        sums[t] = value;
        squares[t] = value * value;
        if (lane < 16) {
#pragma unroll
            for (int reach = 16; reach > 0; reach /= 2) {
                sums[t] += sums[t + reach];
                squares[t] += squares[t + reach];
            }
        }
        if (lane == 0) out[row] = sums[t] ^ squares[t];
    }
}
