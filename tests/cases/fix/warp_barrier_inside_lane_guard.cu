// launch: grid=2 block=32 n=150
// The wait inside each guard moves out, and the steps share one temporary.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int row[32];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    row[t] = in[g];
    __syncwarp();
    if (t < 16) { row[t] += row[t + 8]; __syncwarp(); }
    if (t < 8) {
        row[t] += row[t + 4];
        __syncwarp();
    }
    out[g] = row[t / 2];
}
