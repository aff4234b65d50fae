// launch: grid=2 block=128 n=0
// The legacy shuffle is in the live arm of an architecture test whose other arm uses shared memory.
__device__ int warp_peak(int v) {
#if __CUDA_ARCH__ >= 300
    for (int bit = 16; bit > 0; bit >>= 1)
        v = max(v, __shfl_xor(v, bit));
#else
    __shared__ volatile int exchange[128];
    for (int bit = 16; bit > 0; bit >>= 1) {
        exchange[threadIdx.x] = v;
        int other = exchange[threadIdx.x ^ bit];
        v = max(v, other);
    }
#endif
    return v;
}

__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    out[gid] = warp_peak(in[gid]) - in[gid];
}
