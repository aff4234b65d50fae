// launch: grid=2 block=64 n=100
template <int N> struct Fold {
    static __device__ void run(int* s) {
        if (threadIdx.x < N) s[threadIdx.x] += s[threadIdx.x + N];
        __syncthreads();
        Fold<N / 2>::run(s);
    }
};
template <> struct Fold<0> { static __device__ void run(int*) {} };
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = in[i];
    __syncthreads();
    if (i < n) {
        Fold<32>::run(s);
        out[i] = s[0];
    }
}
