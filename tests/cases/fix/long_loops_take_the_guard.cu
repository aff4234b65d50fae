// launch: grid=2 block=64 n=100
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[4][64];
    const int t = threadIdx.x, id = blockIdx.x * 64 + t;
    for (int k = 0; k < 4; ++k) tile[k][t] = 0;
    int kept[4];
    if (id >= n) return;
#pragma unroll
    for (int k = 0; k < 4; ++k) {
        const int value = in[id * 4 + k];
        kept[k] = value;
        tile[k][t] = value + 1;
    }
    __syncthreads();
    int total = 0;
    const int* row = &tile[0][0];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
        const int other = row[k * 64 + 63 - t];
        total += other;
        total ^= kept[k];
    }
    __syncthreads();
    out[id] = total;
}
