// launch: grid=2 block=256 n=700
// The last warp of a reduction loops over plain shared memory with no synchronization.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[256];
    const int tid = threadIdx.x;
    int sum = 0;
    for (int i = tid; i < n; i += 256) sum += in[blockIdx.x * n + i];
    s[tid] = sum;
    __syncthreads();
    for (int shift = 128; shift > warpSize; shift >>= 1) {
        if (tid < shift) s[tid] += s[tid + shift];
        __syncthreads();
    }
    if (tid < warpSize) {
        for (int shift = warpSize; shift > 0; shift >>= 1)
            s[tid] += s[tid + shift];
    }
    if (tid == 0) out[blockIdx.x] = s[0];
}
