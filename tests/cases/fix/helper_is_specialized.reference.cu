template <class T>
__device__ T mirror(int* s, T v, bool active = true) {
    if (active) s[threadIdx.x] = int(v);
    __syncthreads();
    if (!active) return {};
    return T(s[63 - threadIdx.x]);
}
template <>
__device__ float mirror<float>(int* s, float v, bool active) {
    if (active) s[threadIdx.x] = int(v * 4);
    __syncthreads();
    if (!active) return 0;
    return s[63 - threadIdx.x] / 4.0f;
}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    const auto outcome = mirror<int>(s, i < n ? in[i] : 0, i < n);
    if (i < n) out[i] = outcome;
    __syncthreads();
    out[i] += int(mirror<float>(s, in[i] * 0.5f));
}
