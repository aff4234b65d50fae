// launch: grid=2 block=64 n=100
template <int N>
__device__ void fold(int* s) {
    if (threadIdx.x < N) s[threadIdx.x] += s[threadIdx.x + N];
    __syncthreads();
    fold<N / 2>(s);
}
template <>
__device__ void fold<0>(int* s) {}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = in[i];
    __syncthreads();
    if (i >= n) return;
    fold<32>(s);
    out[i] = s[0];
}
