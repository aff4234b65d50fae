// launch: grid=2 block=64 n=100
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    int k = i;
    if (i < n) {
        int& slot = out[k];
        const int& first = in[k] + 1;
        k += 128;
        s[tid] = in[k];
        __syncthreads();
        slot = s[63 - tid] + first;
    }
}
