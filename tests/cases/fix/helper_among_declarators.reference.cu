__device__ int mirror(int* s, int v, bool active = true) {
    if (active) s[threadIdx.x] = v;
    __syncthreads();
    if (!active) return 0;
    return s[63 - threadIdx.x];
}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    int a;
    if (i < n) a = in[i] + 1;
    int b = mirror(s, i < n ? a : 0, i < n);
    if (i < n) {
        int c = a + b;
        out[i] = c;
    }
}
