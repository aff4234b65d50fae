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
        __syncwarp();
        int other = v[tid + 16];
        __syncwarp();
        v[tid] += other;
        __syncwarp();
        other = v[tid + 8];
        __syncwarp();
        v[tid] += other;
        __syncwarp();
        other = v[tid + 4];
        __syncwarp();
        v[tid] += other;
        __syncwarp();
        other = v[tid + 2];
        __syncwarp();
        v[tid] += other;
        __syncwarp();
        other = v[tid + 1];
        __syncwarp();
        v[tid] += other;
    }
    if (tid == 0) out[blockIdx.x] = sums[0];
}
