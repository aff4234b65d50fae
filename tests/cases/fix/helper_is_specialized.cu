// launch: grid=2 block=64 n=100
template <class T>
__device__ T mirror(int* s, T v) {
    s[threadIdx.x] = int(v);
    __syncthreads();
    return T(s[63 - threadIdx.x]);
}
template <>
__device__ float mirror<float>(int* s, float v) {
    s[threadIdx.x] = int(v * 4);
    __syncthreads();
    return s[63 - threadIdx.x] / 4.0f;
}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    if (i < n) out[i] = mirror<int>(s, in[i]);
    __syncthreads();
    out[i] += int(mirror<float>(s, in[i] * 0.5f));
}
