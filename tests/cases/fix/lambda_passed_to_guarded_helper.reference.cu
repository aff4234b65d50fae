template <class Op>
__device__ int combine(int* s, int v, Op op, bool active = true) {
    if (active) s[threadIdx.x] = v;
    __syncthreads();
    if (!active) return 0;
    return op(v, s[63 - threadIdx.x]);
}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    int bias;
    if (i < n) bias = in[i + 128];
    auto r = combine(s, i < n ? in[i] : 0, [=](int a, int b) { return a - b + bias; }, i < n);
    if (i < n) {
        out[i] = r;
    }
}
