// launch: grid=2 block=64 n=100
template <class Op>
__device__ int combine(int* s, int v, Op op) {
    s[threadIdx.x] = v;
    __syncthreads();
    return op(v, s[63 - threadIdx.x]);
}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    if (i < n) {
        const int bias = in[i + 128];
        auto r = combine(s, in[i], [=](int a, int b) { return a - b + bias; });
        out[i] = r;
    }
}
