__device__ int mirror(int* s, long long v = -1) {
    s[threadIdx.x] = v < 0 ? -1 : int(v % 1000);
    __syncthreads();
    const int found = s[63 - threadIdx.x];
    __syncthreads();
    return found;
}
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[64];
    const int t = threadIdx.x, negative = -5;
    const float half = 2.5f;
    out[t] = mirror(s, t < n ? 1 : negative);
    out[64 + t] = mirror(s, t < n ? 16777217 : int(half));
    out[128 + t] = mirror(s, t < n ? -1 : t);
}
