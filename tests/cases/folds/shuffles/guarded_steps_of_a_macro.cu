// launch: grid=2 block=64 n=200
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define STEP(d) if (lane < d) low[t] = LEAST(low[t], low[t + d])

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int low[64];
    const int t = threadIdx.x, lane = t & 31;
    low[t] = in[blockIdx.x * 64 + t];
    STEP(16);
    STEP(8);
    STEP(4);
    STEP(2);
    STEP(1);
    out[blockIdx.x * 64 + t] = low[t ^ 3];
}
