// launch: grid=1 block=64 n=20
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
    if (t < n) out[t] = mirror(s, 1u);
    else out[t] = mirror(s, negative);
    if (t < n) out[64 + t] = mirror(s, 16777217);
    else out[64 + t] = mirror(s, half);
    if (t < n) out[128 + t] = mirror(s);
    else out[128 + t] = mirror(s, threadIdx.x);
}
