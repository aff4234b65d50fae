// launch: grid=2 block=128 n=200
struct Larger {
    __device__ int operator()(const int& a, const volatile int& b) const { return a > b ? a : b; }
};

template <int N, typename T, typename Op>
__device__ void fold(volatile T* cells, Op op) {
    const int tid = threadIdx.x;
    T best = cells[tid];
    if (N >= 128) { if (tid < 64) cells[tid] = best = op(best, cells[tid + 64]); __syncthreads(); }
    if (tid < 32) {
        if (N >= 64) { cells[tid] = best = op(best, cells[tid + 32]); }
        if (N >= 32) { cells[tid] = best = op(best, cells[tid + 16]); }
        if (N >= 16) { cells[tid] = best = op(best, cells[tid + 8]); }
        if (N >= 8) { cells[tid] = best = op(best, cells[tid + 4]); }
        if (N >= 4) { cells[tid] = best = op(best, cells[tid + 2]); }
        if (N >= 2) { cells[tid] = best = op(best, cells[tid + 1]); }
    }
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cells[128];
    for (int row = 0; row < n / 50; ++row) {
        __syncthreads();
        cells[threadIdx.x] = in[(blockIdx.x * 4 + row) * 128 + threadIdx.x];
        __syncthreads();
        fold<128>(cells, Larger());
        if (threadIdx.x == 0) out[blockIdx.x * 4 + row] = cells[0];
    }
}
