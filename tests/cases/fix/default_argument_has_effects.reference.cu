__device__ int calls[128];
__device__ int ticket() { return ++calls[blockIdx.x * 64 + threadIdx.x]; }
__device__ int mirror(int* s, int v, int id = ticket(), bool active = true) {
    if (active) s[threadIdx.x] = v + id;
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
    calls[i] = 0;
    const int outcome = mirror(s, i < n ? in[i] : 0, i < n ? ticket() : 0, i < n);
    if (i < n) out[i] = outcome;
    out[i] += calls[i];
}
