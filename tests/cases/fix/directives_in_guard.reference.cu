// The guarded barrier has an architecture test before it and an unrolled loop after it.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int bits[128];
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    int ones;
    if (i < n) {
#if __CUDA_ARCH__ >= 300
        ones = __popc(in[i]);
#else
        ones = 0;
        for (unsigned word = in[i]; word != 0; word >>= 1) ones += word & 1;
#endif
        bits[tid] = ones;
    }
    __syncthreads();
    if (i < n) {
        int window = 0;
#pragma unroll
        for (int k = 1; k <= 4; ++k) {
            if (tid >= k) window += bits[tid - k];
        }
        out[i] = window * 16 + ones;
    }
}
