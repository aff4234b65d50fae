// launch: grid=2 block=128 n=150
// A macro that stands for several statements moves as it is written.
#define SWAP(x, y) x ^= y; y ^= x; x ^= y

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int a = in[g], b = t;
    SWAP(a, b);
    if (g < n) {
        SWAP(a, b);
        row[t] = a;
        __syncthreads();
        SWAP(a, b);
        out[g] = row[t / 2] + 3 * a + b;
    }
}
