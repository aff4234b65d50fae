// A templated helper finishes a reduction over volatile shared memory with nothing between its steps.
template <unsigned blockSize>
__device__ void warpReduce(volatile int* cells, unsigned tid) {
    if (blockSize >= 64) {
        cells[tid] += cells[tid + 32];
        __syncwarp();
    }
    if (blockSize >= 32) {
        int other = cells[tid + 16];
        __syncwarp();
        cells[tid] += other;
        __syncwarp();
    }
    if (blockSize >= 16) {
        int other = cells[tid + 8];
        __syncwarp();
        cells[tid] += other;
        __syncwarp();
    }
    if (blockSize >= 8) {
        int other = cells[tid + 4];
        __syncwarp();
        cells[tid] += other;
        __syncwarp();
    }
    if (blockSize >= 4) {
        int other = cells[tid + 2];
        __syncwarp();
        cells[tid] += other;
        __syncwarp();
    }
    if (blockSize >= 2) {
        int other = cells[tid + 1];
        __syncwarp();
        cells[tid] += other;
    }
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int squares[128];
    unsigned tid = threadIdx.x;
    int v = in[blockIdx.x * 128 + tid];
    squares[tid] = v * v;
    __syncthreads();
    if (tid < 64) squares[tid] += squares[tid + 64];
    __syncthreads();
    if (tid < 32) warpReduce<128>(squares, tid);
    if (tid == 0) out[blockIdx.x] = squares[0];
}
