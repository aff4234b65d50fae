struct Best { int value, index; };
__device__ int mirror(int* s, Best v, bool active = true) {
    if (active) s[threadIdx.x] = v.value;
    __syncthreads();
    if (!active) return 0;
    return s[63 - threadIdx.x] + v.index;
}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    const int outcome = mirror(s, i < n ? Best{in[i], i} : Best(), i < n);
    if (i < n) out[i] = outcome;
}
