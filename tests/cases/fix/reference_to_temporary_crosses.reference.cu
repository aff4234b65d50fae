__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    int k = i;
    int& slot = out[k];
    int first;
    if (i < n) {
        first = in[k] + 1;
        k += 128;
        s[tid] = in[k];
    }
    __syncthreads();
    if (i < n) {
        slot = s[63 - tid] + first;
    }
}
