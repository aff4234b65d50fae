template <int N> struct Fold {
    static __device__ void run(int* s, bool active = true) {
        if (active && threadIdx.x < N) s[threadIdx.x] += s[threadIdx.x + N];
        __syncthreads();
        Fold<N / 2>::run(s, active);
    }
};
template <> struct Fold<0> { static __device__ void run(int*, bool active = true) {} };
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = in[i];
    __syncthreads();
    Fold<32>::run(s, i < n);
    if (i < n) {
        out[i] = s[0];
    }
}
