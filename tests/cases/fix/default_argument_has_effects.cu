// launch: grid=2 block=64 n=100
__device__ int calls[128];
__device__ int ticket() { return ++calls[blockIdx.x * 64 + threadIdx.x]; }
__device__ int mirror(int* s, int v, int id = ticket()) {
    s[threadIdx.x] = v + id;
    __syncthreads();
    return s[63 - threadIdx.x];
}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    calls[i] = 0;
    if (i < n) out[i] = mirror(s, in[i]);
    out[i] += calls[i];
}
