// launch: grid=2 block=32 n=64
template <int SIZE> __device__ void tree(volatile int* cells, int tid) {
    if (SIZE >= 32) cells[tid] += cells[tid + 16];
    if (SIZE >= 16) cells[tid] += cells[tid + 8];
    if (SIZE >= 8)  cells[tid] += cells[tid + 4];
    if (SIZE >= 4)  cells[tid] += cells[tid + 2];
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cells[64];
    const int tid = threadIdx.x, i = blockIdx.x * 32 + tid;
    cells[tid] = in[i];
    cells[tid + 32] = 0;
    __syncthreads();
    tree<32>(cells, tid);
    out[i] = cells[tid ^ 1];
}
