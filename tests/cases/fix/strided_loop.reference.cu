// The last round of a strided loop runs in only some threads.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    int tid = threadIdx.x;
    for (int base = 0; base < n; base += blockDim.x) {
        int i = base + tid;
        if (i < n) {
            row[tid] = in[i];
        }
        __syncthreads();
        if (i < n) {
            out[i] = row[tid] + row[tid / 3];
        }
        __syncthreads();
    }
    __syncthreads();
    out[n + tid] = row[127 - tid];
}
