// launch: grid=2 block=64 n=100
__device__ int mirror(int* s, int v) {
    s[threadIdx.x] = v;
    __syncthreads();
    return s[63 - threadIdx.x];
}
__device__ int mirror(int* s, int v, int bias) { return s[threadIdx.x] + v + bias; }
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    if (i < n) out[i] = mirror(s, in[i]);
    out[i] += mirror(s, 1, 2);
}
