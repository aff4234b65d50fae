// launch: grid=2 block=128 n=0
// The last warp of a reduction runs unrolled over volatile shared memory.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int sums[128];
    int tid = threadIdx.x;
    sums[tid] = in[blockIdx.x * blockDim.x + tid];
    __syncthreads();
    if (tid < 64) sums[tid] += sums[tid + 64];
    __syncthreads();
    if (tid < 32) {
        volatile int* v = sums;
        v[tid] += v[tid + 32];
        v[tid] += v[tid + 16];
        v[tid] += v[tid + 8];
        v[tid] += v[tid + 4];
        v[tid] += v[tid + 2];
        v[tid] += v[tid + 1];
    }
    if (tid == 0) out[blockIdx.x] = sums[0];
}
