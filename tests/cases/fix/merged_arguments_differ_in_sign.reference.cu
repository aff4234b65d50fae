__device__ int mirror(int* s, float v) {
    s[threadIdx.x] = v < 0 ? -1 : int(v) % 1000;
    __syncthreads();
    return s[63 - threadIdx.x];
}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    const int outcome = mirror(s, i < n ? (float)(threadIdx.x) : (float)(-1));
    if (i < n) out[i] = outcome;
}
