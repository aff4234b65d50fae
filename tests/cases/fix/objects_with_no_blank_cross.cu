// launch: grid=2 block=64 n=100
struct Pair {
    int low, high;
    __device__ Pair(int a, const int& b) : low(min(a, b)), high(max(a, b)) {}
};
struct Row {
    const int* start;
    const int stride;
};

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int lows[64];
    const int t = threadIdx.x, id = blockIdx.x * 64 + t;
    lows[t] = 0;
    if (id >= n) return;
    const Pair pair(in[id], in[id + 1]);
    const Row row = {in + 1000 / (n - id), t % 3};
    lows[t] = pair.low;
    __syncthreads();
    out[id] = lows[63 - t] + pair.high + row.start[row.stride];
}
