// launch: grid=2 block=64 n=200
__device__ void add_from(volatile int* cells, int t, int distance) { cells[t] += cells[t + distance]; }

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cells[64];
    const int t = threadIdx.x;
    cells[t] = in[blockIdx.x * 64 + t];
    __syncthreads();
    if (t >= 32) return;
    add_from(cells, t, 4);
    add_from(cells, t, 2);
    add_from(cells, t, 1);
    if (t % 8 == 0) out[blockIdx.x * 4 + t / 8] = cells[t];
}
