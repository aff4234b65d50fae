// launch: grid=2 block=64 n=100
struct Best { int value, index; };
__device__ int mirror(int* s, Best v) {
    s[threadIdx.x] = v.value;
    __syncthreads();
    return s[63 - threadIdx.x] + v.index;
}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    if (i < n) out[i] = mirror(s, {in[i], i});
}
