template <int N>
__device__ void fold(int* s, bool active = true) {
    if (active && threadIdx.x < N) s[threadIdx.x] += s[threadIdx.x + N];
    __syncthreads();
    fold<N / 2>(s, active);
}
template <>
__device__ void fold<0>(int* s, bool active) {}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = in[i];
    __syncthreads();
    const bool active = i < n;
    fold<32>(s, active);
    if (!active) return;
    out[i] = s[0];
}
