// A strided loop with barriers ends unevenly, and its counter is stored afterwards.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int chunk[96];
    const int tid = threadIdx.x;
    int dot = 0;
    int i;
    for (i = tid; __syncthreads_or(i < n);) {
        if (i < n) {
            chunk[tid] = in[i];
        }
        __syncthreads();
        if (i < n) {
            dot += chunk[tid] * chunk[tid / 2];
        }
        __syncthreads();
        if (i < n) i += blockDim.x;
    }
    out[2 * tid] = dot;
    out[2 * tid + 1] = i;  // where the next batch resumes
}
