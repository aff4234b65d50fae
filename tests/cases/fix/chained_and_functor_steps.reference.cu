// Reduction steps hide their reads and writes in chained assignments and in a functor call.
struct Smaller {
    __device__ int operator()(int a, int b) const { return a < b ? a : b; }
};

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int sums[64], lows[64];
    int t = threadIdx.x;
    int sum = in[blockIdx.x * 64 + t];
    sums[t] = sum;
    lows[t] = sum;
    __syncthreads();
    if (t < 32) {
        sums[t] = sum = sum + sums[t + 32];
        __syncwarp();
        sum = sum + sums[t + 16];
        __syncwarp();
        sums[t] = sum;
        __syncwarp();
        sum = sum + sums[t + 8];
        __syncwarp();
        sums[t] = sum;
        Smaller pick;
        for (int gap = 32; gap >= 8; gap /= 2) {
            int low = pick(lows[t], lows[t + gap]);
            __syncwarp();
            lows[t] = low;
            __syncwarp();
        }
    }
    // The block is an 8 by 8 tile; these are the sum and the minimum of each column.
    if (t < 8) out[blockIdx.x * 8 + t] = sums[t] * 1000 + lows[t];
}
